//! Prints the limits that `libcuda.so.1` would apply to this process.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("{}", serde_json::to_string_pretty(&vgpu_grant::Grant::load()?)?);
    Ok(())
}
