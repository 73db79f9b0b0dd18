//! Whether an access lies inside an allocation, and if not, which one it is nearest to.

use std::cell::Cell;
use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use super::Allocation;

const REMEMBERED_FREES: usize = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Nearest {
    pub address: u64,
    pub bytes: u64,
    pub freed: bool,
}

/// The latest frees.
#[derive(Default)]
pub(super) struct Freed {
    bytes_at: BTreeMap<u64, u64>,
    order: VecDeque<u64>,
}

impl Freed {
    pub fn note(&mut self, allocation: &Allocation) {
        self.bytes_at.insert(allocation.address, allocation.bytes);
        self.order.push_front(allocation.address);
        if self.order.len() > REMEMBERED_FREES {
            self.order.pop_back().map(|oldest| self.bytes_at.remove(&oldest));
        }
    }

    pub fn around(&self, address: u64) -> impl Iterator<Item = Nearest> {
        let freed = |(&address, &bytes)| Nearest { address, bytes, freed: true };
        around(&self.bytes_at, address).map(freed)
    }
}

/// The entries on each side of `address`.
pub(super) fn around<T>(map: &BTreeMap<u64, T>, address: u64) -> impl Iterator<Item = (&u64, &T)> {
    map.range(..=address).next_back().into_iter().chain(map.range(address..).next())
}

impl Nearest {
    pub(super) fn distance(&self, address: u64) -> u64 {
        let last = self.address + self.bytes - 1;
        self.address.saturating_sub(address).max(address.saturating_sub(last))
    }
}

/// The allocations that a thread lately found, which hold while the heap's generation stays.
pub(super) struct Recent {
    generation: Cell<u64>,
    ranges: [Cell<(u64, u64)>; 8],
    next: Cell<usize>,
}

thread_local! {
    pub(super) static RECENT: Recent = const {
        Recent {
            generation: Cell::new(0),
            ranges: [const { Cell::new((0, 0)) }; 8],
            next: Cell::new(0),
        }
    };
}

impl Recent {
    pub fn holds(&self, generation: u64, range: &Range<u64>) -> bool {
        if self.generation.replace(generation) != generation {
            self.ranges.iter().for_each(|range| range.set((0, 0)));
        }
        self.ranges
            .iter()
            .map(Cell::get)
            .any(|(start, end)| start <= range.start && range.end <= end)
    }

    pub fn add(&self, range: Range<u64>) {
        let slot = self.next.replace((self.next.get() + 1) % self.ranges.len());
        self.ranges[slot].set((range.start, range.end));
    }
}
