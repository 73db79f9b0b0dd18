//! Links a program so that it prefers the driver of the machine it runs on, and falls back on this
//! toolkit's.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::build::{Build, write};
use super::options::Cudart;
use crate::Error;

/// Where a pod or a GPU driver puts libcuda.so.1.
const DRIVER_FOLDERS: &str =
    "/usr/lib/x86_64-linux-gnu:/usr/lib64:/usr/lib:/usr/local/nvidia/lib64:/usr/lib/wsl/lib";

impl Build {
    pub(super) fn link(
        &self,
        objects: &[PathBuf],
        output: &Path,
        scratch: &Path,
    ) -> Result<(), Error> {
        let (options, lib) = (&self.options, self.toolkit.lib());
        let mut clang = self.toolkit.clang();
        clang.args(["--driver-mode=g++", "-Qunused-arguments", "-Wno-unknown-warning-option"]);
        clang.args(objects).arg("-o").arg(output);
        if options.cudart != Cudart::None {
            let source = scratch.join("start.cpp");
            write(&source, &start_source(&lib.join("libcuda.so.1")))?;
            clang.arg("-fPIC").arg(source);
        }
        // The dependency flags would describe start.cpp, over the list that the user asked for.
        let mut host_flags = options.host_flags.iter();
        while let Some(flag) = host_flags.next() {
            match flag.as_str() {
                "-MF" | "-MT" => drop(host_flags.next()),
                "-MD" | "-MMD" | "-MP" => {}
                _ => drop(clang.arg(flag)),
            }
        }
        clang.arg("-L").arg(&lib).args(&options.link_flags);
        match options.cudart {
            Cudart::Static => {
                clang.arg(lib.join("libcudart.a"));
                clang.args(["-Wl,--gc-sections,--exclude-libs=libcudart.a", "-ldl", "-lpthread"]);
            }
            Cudart::Shared => drop(clang.arg("-lcudart")),
            Cudart::None => {}
        }
        if options.cudart == Cudart::Shared
            || options.link_flags.iter().any(|flag| flag == "-lcuda")
        {
            clang.arg(format!("-Wl,--enable-new-dtags,-rpath,{DRIVER_FOLDERS}"));
            clang.args(["-Xlinker", "-rpath", "-Xlinker"]).arg(&lib);
        }
        self.execute(&mut clang)
    }
}

/// Code that tells libcudart where `driver` is, before any constructor of the program's can call it.
/// A run path would not do: the loader searches it before the system's folders.
fn start_source(driver: &Path) -> String {
    let bytes = driver.as_os_str().as_bytes();
    let quoted: String = bytes.iter().map(|byte| format!("\\{byte:03o}")).collect();
    format!(
        "extern \"C\" void __vgpuSetFallbackDriver(const char*);\n\
         __attribute__((constructor(101))) static void start() {{\n\
         __vgpuSetFallbackDriver(\"{quoted}\");\n}}\n"
    )
}
