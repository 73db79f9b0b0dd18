//! A seeded sample of generated kernels, at each instruction set and width.

use std::process::Command;

#[test]
fn generated_kernels_agree_with_the_reference() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_vgpu-differential"));
    let output = command.args(["0", "750", "--jobs", "2", "--shrink", "10"]).output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && report.starts_with("750 kernels, 0 failed"), "{report}");
}
