//! Links a library that stands in front of one of NVIDIA's. Both gates' build scripts use it.

use std::process::Command;

/// Names the library `libNAME.so.1`, and makes it depend on `libNAME-real.so.1`. Linking and `dlsym`
/// both search a library's dependencies, so whatever it does not define is the real one's, even
/// functions that are newer than this code.
pub fn link(name: &str) {
    let out = std::env::var("OUT_DIR").expect("cargo sets it");
    // An empty stand-in is enough for the linker to record the name.
    let made = Command::new("cc")
        .args(["-shared", "-nostdlib", "-xc", "/dev/null"])
        .arg(format!("-Wl,-soname,lib{name}-real.so.1"))
        .arg(format!("-o{out}/lib{name}-real.so"))
        .status();
    assert!(made.is_ok_and(|status| status.success()), "cc cannot link a shared library");
    for argument in [
        &format!("-Wl,-soname,lib{name}.so.1"),
        "-Wl,-rpath,/run/vgpu/driver",
        "-Wl,--no-as-needed",
        &format!("-L{out}"),
        &format!("-l{name}-real"),
        // Threads and fork handlers outlive a `dlclose`.
        "-Wl,-z,nodelete",
        "-Wl,-Bsymbolic",
    ] {
        println!("cargo:rustc-cdylib-link-arg={argument}");
    }
}
