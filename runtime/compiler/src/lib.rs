//! The kernel compiler: PTX in, x86-64 SIMD code out. It runs as the process `vgpu-compile`.
//!
//! It depends on `vgpu-ptx`, `vgpu-abi` and LLVM. Nothing links to it but its own binary.

pub mod analysis;
pub mod cfg;
pub mod ir;
pub mod passes;
pub mod regions;
pub mod translate;
