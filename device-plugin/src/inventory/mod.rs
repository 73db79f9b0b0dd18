//! What a node has to offer. Each backend implements [`Inventory`].

pub mod cpu;

use tokio::sync::watch;
use vgpu_grant::{Backend, Grant};

/// One unit of the resource.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unit {
    /// At most 63 characters, and the same after a restart.
    pub id: String,
    pub healthy: bool,
}

/// CPU and memory: of one unit, or of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Amounts {
    pub cpu_millis: u64,
    pub memory_bytes: u64,
}

#[derive(Debug, thiserror::Error)]
pub enum GrantError {
    #[error("a slice needs at least one unit")]
    Empty,
    #[error("{0:?} is not one of this node's units")]
    Unknown(String),
}

/// The kubelet fails a pod for good on any error, so these answer from memory and touch no hardware.
pub trait Inventory: Send + Sync + 'static {
    fn backend(&self) -> Backend;

    /// The whole list. It signals only when something in it has changed.
    fn units(&self) -> watch::Receiver<Vec<Unit>>;

    /// Told what the kubelet leaves for pods, before the first list and whenever it may have changed.
    fn set_allocatable(&self, allocatable: Amounts);

    /// Puts the `free` units that best join the `taken` ones first.
    fn rank(&self, taken: &[String], free: &mut [String]);

    /// Fuses units into one slice. An init container's units are asked for again for the next
    /// container, and no call says when they are given back, so this must keep no account.
    fn grant(&self, ids: &[String]) -> Result<Grant, GrantError>;
}
