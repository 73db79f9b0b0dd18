//! The device plugin: offers a node's units to its kubelet, and gives each container its slice.
//!
//! An [`inventory`] knows the hardware and turns units into a grant. The [`store`] keeps the files
//! on the node that deliver a grant. [`kubelet`] serves both over the [`api`], and [`node`] talks
//! to the API server. Of vGPU's crates it depends only on `vgpu-grant`: the runtime is just files
//! that it copies.
#![forbid(unsafe_code)]

pub mod api;
pub mod inventory;
pub mod kubelet;
pub mod node;
mod service;
pub mod store;

use std::error::Error;

/// An error and its causes, on one line.
fn describe(error: &dyn Error) -> String {
    let chain = std::iter::successors(Some(error), |&error| error.source());
    let mut messages: Vec<_> = chain.map(ToString::to_string).collect();
    messages.dedup();
    messages.join(": ")
}
