//! The CUDA C++ toolchain: `vgpu cc`, which takes nvcc's flags and drives clang with the headers in
//! `include/`. It knows nothing of devices, and of vGPU may depend only on `vgpu-cuda`
//! and `vgpu-ptx`.
#![forbid(unsafe_code)]

pub mod cc;
mod device;
mod error;
mod files;
mod prelude;
mod rewrite;
pub mod rtc;
mod statics;
mod toolkit;

pub use device::{ARCHS, MAX_SOURCE_BYTES, PtxOptions};
pub use error::Error;
pub use toolkit::{RELEASE, Toolkit};

/// Compiles CUDA C++ to self-contained PTX. Diagnostics call the source `file_name`.
///
/// It writes no file, so it works on a read-only file system.
pub fn compile_to_ptx(
    source: &str,
    file_name: &str,
    options: &PtxOptions,
) -> Result<String, Error> {
    Toolkit::locate()?.compile_to_ptx(source, file_name, options)
}
