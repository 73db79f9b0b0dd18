//! Slices of a node's CPU and memory. Units are interchangeable, so their IDs are only numbers.

use super::{Amounts, Unit};

/// Keeps the list far below the kubelet's limit of 4 MiB for a message.
pub const MAX_UNITS: u32 = 10_000;
/// What the units' IDs start with, as a card's start with its UUID.
pub(super) const OWNER: &str = "cpu";

pub(super) fn units_that_fit(allocatable: Amounts, unit: Amounts) -> u32 {
    let by_cpu = allocatable.cpu_millis / unit.cpu_millis;
    by_cpu.min(allocatable.memory_bytes / unit.memory_bytes).min(MAX_UNITS.into()) as u32
}

pub(super) fn list(count: u32) -> Vec<Unit> {
    let unit = |number| Unit { id: super::id(OWNER, number), healthy: true, numa_node: None };
    (0..count).map(unit).collect()
}
