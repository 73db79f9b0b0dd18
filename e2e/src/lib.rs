//! What the end-to-end tests stand on: a namespace for each test, and the commands a user types.
//!
//! `e2e/run` starts a cluster, installs the chart and runs `tests/cluster`. Everything goes through
//! kubectl, helm and `vgpu`, so this crate depends on no other vGPU crate and on no Kubernetes
//! library. A helper that meets a failure panics, which fails its test.
#![forbid(unsafe_code)]

mod command;
mod node;
mod objects;
mod scope;
pub mod setting;

pub use command::{Cmd, Outcome, Recording, eventually, kubectl, operator, vgpu};
pub use node::Node;
pub use objects::{condition, container, job, merged, pod, units};
pub use scope::Scope;
