//! A seeded sample of generated kernels, at each instruction set and width.

use std::process::Command;

fn check(first: &str, count: &str, flags: &[&str]) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_vgpu-differential"));
    let output = command.args([first, count, "--shrink", "10"]).args(flags).output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(report.starts_with(&format!("{count} kernels, 0 failed")), "{report}");
}

#[test]
fn generated_kernels_agree_with_the_reference() {
    check("0", "750", &["--jobs", "2"]);
}

/// Each met a fault of LLVM's, which the compiler now avoids.
#[test]
fn seeds_that_once_failed_pass() {
    for seed in ["52342", "300089"] {
        check(seed, "1", &["--isa", "", "--width", ""]);
    }
}
