//! Slices of a node's CPU and memory. Units are interchangeable, so their IDs are only numbers.

use std::collections::BTreeSet;

use tokio::sync::watch;
use tracing::{info, warn};
use vgpu_grant::{Backend, Grant};

use super::{Amounts, GrantError, Inventory, Unit};
use crate::store::{COMPILER_PATH, MEMORY_PATH};

/// Keeps the list far below the kubelet's limit of 4 MiB for a message.
pub const MAX_UNITS: u32 = 10_000;
const ID_PREFIX: &str = "cpu-";

pub struct CpuInventory {
    unit: Amounts,
    fixed_count: Option<u32>,
    units: watch::Sender<Vec<Unit>>,
}

impl CpuInventory {
    /// Offers `fixed_count` units, or else as many as fit the node. `unit` must not be zero.
    pub fn new(unit: Amounts, fixed_count: Option<u32>) -> Self {
        let units = watch::Sender::new(list(fixed_count.map_or(0, u64::from)));
        Self { unit, fixed_count, units }
    }
}

fn list(count: u64) -> Vec<Unit> {
    let unit = |number| Unit { id: format!("{ID_PREFIX}{number}"), healthy: true };
    (0..count.min(MAX_UNITS.into())).map(unit).collect()
}

fn number(id: &str) -> Option<u32> {
    id.strip_prefix(ID_PREFIX)?.parse().ok()
}

impl Inventory for CpuInventory {
    fn backend(&self) -> Backend {
        Backend::Cpu
    }

    fn units(&self) -> watch::Receiver<Vec<Unit>> {
        self.units.subscribe()
    }

    fn set_allocatable(&self, allocatable: Amounts) {
        if self.fixed_count.is_some() {
            return;
        }
        let by_cpu = allocatable.cpu_millis / self.unit.cpu_millis;
        let units = list(by_cpu.min(allocatable.memory_bytes / self.unit.memory_bytes));
        if units.is_empty() {
            warn!(?allocatable, unit = ?self.unit, "no unit fits this node: make units smaller");
        }
        if *self.units.borrow() != units {
            info!(units = units.len(), ?allocatable, "counted the units that fit this node");
            self.units.send_replace(units);
        }
    }

    /// Lowest first, so that the units in use are the last to go if the list shrinks.
    fn rank(&self, _taken: &[String], free: &mut [String]) {
        free.sort_by_cached_key(|id| number(id).unwrap_or(u32::MAX));
    }

    /// Numbers past the end of the list are good too: the kubelet may not have seen it shrink yet.
    fn grant(&self, ids: &[String]) -> Result<Grant, GrantError> {
        let numbers =
            ids.iter().map(|id| number(id).ok_or_else(|| GrantError::Unknown(id.clone())));
        match numbers.collect::<Result<BTreeSet<_>, _>>()?.len() as u32 {
            0 => Err(GrantError::Empty),
            units => Ok(Grant {
                backend: Backend::Cpu,
                units,
                cpu_millis: self.unit.cpu_millis.saturating_mul(units.into()),
                memory_bytes: self.unit.memory_bytes.saturating_mul(units.into()),
                memory_dir: Some(MEMORY_PATH.into()),
                compiler: Some(COMPILER_PATH.into()),
                ..Grant::default()
            }),
        }
    }
}
