//! `libcuda.so.1` for CPU slices: the CUDA driver API as a thin C edge over `vgpu-engine`.
//!
//! The exports come from `vgpu-cuda`'s table. Each converts its arguments and calls the function of
//! the same name in [`api`]. This crate keeps handles and per-thread state, and no device logic.

#![allow(non_snake_case, non_upper_case_globals, clippy::too_many_arguments)]

mod api;
mod edge;
mod exports;
mod handles;
mod state;
