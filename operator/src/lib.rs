//! The operator: runs each `VGPUJob` as one batch/v1 Job, and reports on it.
//!
//! `facts` reduces Jobs, pods and Events to what matters, `cache` keeps those facts current,
//! `plan` decides from them in pure functions, and `controller` acts. Retries, deadlines and
//! placement stay Kubernetes'. Of vGPU's crates, this one may depend on crds and grant alone.
#![forbid(unsafe_code)]

mod cache;
mod controller;
mod facts;
mod plan;
pub mod policy;

pub use controller::run;
pub use plan::Settings;
