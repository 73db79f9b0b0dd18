//! Prints the definition of `VGPUJob`, or given `policy` that of `VGPUPolicy`, for charts/generate.sh.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let crd = match std::env::args().nth(1).as_deref() {
        Some("policy") => vgpu_crds::policy_crd(),
        _ => vgpu_crds::crd(),
    };
    print!("{}", serde_saphyr::to_string(&crd)?);
    Ok(())
}
