//! What `--version` and `-v` print. Build systems read both, so they take nvcc's form.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;

use crate::{RELEASE, Toolkit};

/// CMake knows which flags to pass by the words after "for".
pub(super) fn version() -> String {
    let (major, minor) = RELEASE;
    format!(
        "vgpu cc {}, a stand-in for nvcc: NVIDIA (R) Cuda compiler driver\n\
         It drives clang, and holds none of NVIDIA's toolkit.\n\
         Cuda compilation tools, release {major}.{minor}, V{major}.{minor}.0\n",
        env!("CARGO_PKG_VERSION")
    )
}

pub(super) fn settings(toolkit: &Toolkit) {
    let home = toolkit.home();
    eprintln!("#$ TOP={}", home.display());
    // CMake takes the toolkit's root from this path, and does not look inside.
    eprintln!("#$ NVVMIR_LIBRARY_DIR={}", home.join("nvvm/libdevice").display());
    eprintln!("#$ INCLUDES={}", quoted(&joined("-I", &toolkit.include())));
    eprintln!("#$ LIBRARIES={}", quoted(&joined("-L", &toolkit.lib())));
}

pub(super) fn device_pass(source: &Path, arch: u32) {
    eprintln!("#$ # device code: -arch compute_{arch} {}", quoted(source.as_os_str()));
}

pub(super) fn command(command: &Command) {
    let words = [command.get_program()].into_iter().chain(command.get_args());
    eprintln!("#$ {}", words.map(quoted).collect::<Vec<_>>().join(" "));
}

pub(super) fn joined(flag: &str, path: &Path) -> OsString {
    [OsStr::new(flag), path.as_os_str()].join(OsStr::new(""))
}

/// `word` as a shell would take it.
fn quoted(word: &OsStr) -> String {
    let word = word.to_string_lossy();
    match word.chars().all(|c| c.is_alphanumeric() || "-_=+/.,:".contains(c)) {
        true => word.into(),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}
