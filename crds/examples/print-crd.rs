//! Prints the definition of `VGPUJob`, for charts/generate.sh.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    print!("{}", serde_saphyr::to_string(&vgpu_crds::crd())?);
    Ok(())
}
