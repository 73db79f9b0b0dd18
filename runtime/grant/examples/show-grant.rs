//! Prints the limits that `libcuda.so.1` would apply to this process.

fn main() -> Result<(), vgpu_grant::Error> {
    print!("{}", vgpu_grant::Grant::load()?.to_json());
    Ok(())
}
