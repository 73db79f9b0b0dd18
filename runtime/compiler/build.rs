//! Links the few LLVM libraries that we use, statically.

use std::env;
use std::process::Command;

fn llvm_config(args: &[&str]) -> String {
    let program = env::var("LLVM_CONFIG").unwrap_or_else(|_| "llvm-config-22".into());
    match Command::new(&program).arg("--link-static").args(args).output() {
        Ok(output) if output.status.success() => String::from_utf8_lossy(&output.stdout).into(),
        failure => panic!("{program} failed; install llvm-22-dev or set LLVM_CONFIG: {failure:?}"),
    }
}

fn main() {
    println!("cargo::rerun-if-env-changed=LLVM_CONFIG");
    if env::var_os("CARGO_FEATURE_LLVM").is_none() {
        return;
    }
    println!("cargo::rustc-link-search=native={}", llvm_config(&["--libdir"]).trim());
    let components = llvm_config(&["--libs", "x86", "passes", "irreader", "mcjit"]);
    for library in components.split_whitespace().chain(["-lz", "-lzstd", "-lstdc++"]) {
        println!("cargo::rustc-link-lib=static:-bundle={}", library.trim_start_matches("-l"));
    }
}
