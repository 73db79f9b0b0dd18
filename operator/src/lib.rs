//! The operator: runs each `VGPUJob` as one batch/v1 Job, and reports on it.
//!
//! `facts` reduces objects to what matters, `cache` keeps those facts current, `plan` decides from
//! them in pure functions, and `act` writes. `controller` ties them together, on the replica that
//! `leader` has picked. Placement, deadlines and the making of pods stay Kubernetes'.
#![forbid(unsafe_code)]

mod act;
mod admissions;
mod cache;
mod controller;
mod facts;
mod leader;
mod metrics;
mod plan;
mod policy;
mod progress;
mod watched;

pub use controller::run;
pub use leader::Election;
pub use metrics::Metrics;
pub use plan::Settings;
