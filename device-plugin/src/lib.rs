//! The device plugin: offers a node's units to its kubelet, and gives each container its slice.
//!
//! [`cards`] watches the hardware, and the [`inventory`] turns it into units and units into a grant.
//! The [`store`] keeps the files on the node that deliver a grant. `kubelet` serves both over the
//! [`api`], [`node`] and [`policies`] talk to the API server, and [`metrics`] to Prometheus. Of vGPU's crates it
//! depends only on `vgpu-grant` and `vgpu-ledger`: the runtime is just files that it copies.
#![forbid(unsafe_code)]

pub mod api;
pub mod cards;
mod chores;
pub mod events;
pub mod inventory;
mod kubelet;
pub mod metrics;
pub mod node;
pub mod pods;
pub mod policies;
mod service;
pub mod settings;
pub mod store;

use std::error::Error;
use std::path::PathBuf;

/// What the plugin's tasks share.
pub struct Plugin {
    /// The kubelet's `device-plugins` directory.
    pub dir: PathBuf,
    pub inventory: inventory::Inventory,
    pub store: store::Store,
    pub pods: pods::Pods,
    pub events: events::Events,
    pub activity: service::Activity,
}

/// An error and its causes, on one line.
fn describe(error: &dyn Error) -> String {
    let chain = std::iter::successors(Some(error), |&error| error.source());
    let mut messages: Vec<_> = chain.map(ToString::to_string).collect();
    messages.dedup();
    messages.join(": ")
}
