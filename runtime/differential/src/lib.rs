//! Differential tests of the kernel compiler. A seed gives a program as a [`tree`]. The
//! [`reference`] evaluates the tree thread by thread, a [`device`] runs its PTX, and the memory that
//! they leave must be the same.
//!
//! It reaches a device only through `vgpu-conformance`, and shares no code with the parser, the
//! compiler or the engine.

#![forbid(unsafe_code)]

pub mod device;
pub mod generate;
pub mod print;
pub mod reference;
pub mod shrink;
pub mod tree;
