//! The CUDA driver API, stated once: its types, and the table of its functions.
//!
//! `libcuda.so.1`'s exports, `cuGetProcAddress` and `cuda.h` all come from here. It is written from
//! the public API reference, holds no behaviour, and depends on nothing.

#![forbid(unsafe_code)]
#![allow(non_camel_case_types, non_snake_case, non_upper_case_globals)]

#[macro_use]
mod declare;

mod attributes;
mod enums;
pub mod header;
mod result;
mod table;
mod types;
mod unsupported;

pub use std::ffi::{c_char, c_int, c_uint, c_ulonglong, c_void};

pub use attributes::*;
pub use enums::*;
pub use result::*;
pub use table::{FUNCTIONS, Function, Symbol};
pub use types::*;
