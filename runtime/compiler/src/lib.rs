//! The kernel compiler: PTX in, x86-64 SIMD code out. It runs as the process `vgpu-compile`.
//!
//! It depends on `vgpu-ptx`, `vgpu-abi` and LLVM. Nothing links to it but its own binary.

pub mod analysis;
pub mod cfg;
pub mod ir;
pub mod passes;
pub mod regions;
pub mod translate;

#[cfg(feature = "llvm")]
mod backend;
#[cfg(feature = "llvm")]
pub mod compile;
#[cfg(feature = "llvm")]
mod emit;
#[cfg(feature = "llvm")]
mod link;
#[cfg(feature = "llvm")]
mod width;
