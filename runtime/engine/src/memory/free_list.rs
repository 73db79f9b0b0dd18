//! A set of addresses, as ranges that merge with their neighbours.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

#[derive(Default)]
pub(crate) struct FreeList {
    /// From start to end.
    ranges: BTreeMap<u64, u64>,
    /// Length, then start.
    by_length: BTreeSet<(u64, u64)>,
}

impl FreeList {
    pub fn new(range: Range<u64>) -> Self {
        let mut list = Self::default();
        list.link(range);
        list
    }

    /// The smallest range of at least `bytes`, and the lowest of those.
    pub fn best_fit(&self, bytes: u64) -> Option<Range<u64>> {
        self.by_length.range((bytes, 0)..).next().map(|&(length, start)| start..start + length)
    }

    pub fn longest_first(&self) -> impl Iterator<Item = Range<u64>> {
        self.by_length.iter().rev().map(|&(length, start)| start..start + length)
    }

    /// The lowest `bytes` in a row from `address` on.
    pub fn first_fit(&self, address: u64, bytes: u64) -> Option<u64> {
        let later = self.ranges.range(address..).map(|(start, end)| *start..*end);
        let holding = self.last_from(address).map(|range| address..range.end);
        let mut ranges = holding.into_iter().chain(later);
        ranges.find(|range| range.start + bytes <= range.end).map(|range| range.start)
    }

    pub fn contains(&self, range: &Range<u64>) -> bool {
        self.last_from(range.start).is_some_and(|whole| whole.end >= range.end)
    }

    /// The parts of `bounds` that are in the set, from the highest.
    pub fn within(&self, bounds: Range<u64>) -> impl Iterator<Item = Range<u64>> {
        let below = self.ranges.range(..bounds.end).rev();
        below
            .take_while(move |(_, end)| **end > bounds.start)
            .map(move |(start, end)| bounds.start.max(*start)..bounds.end.min(*end))
    }

    /// Adds a range, none of which is in the set.
    pub fn insert(&mut self, mut range: Range<u64>) {
        if range.is_empty() {
            return;
        }
        if let Some(&end) = self.ranges.get(&range.end) {
            self.unlink(range.end..end);
            range.end = end;
        }
        if let Some(before) = self.last_from(range.start).filter(|r| r.end == range.start) {
            range.start = before.start;
            self.unlink(before);
        }
        self.link(range);
    }

    /// Takes out a range, all of which is in the set.
    pub fn remove(&mut self, range: Range<u64>) {
        let whole = self.last_from(range.start).filter(|whole| whole.end >= range.end);
        let whole = whole.expect("the range is in the set");
        self.unlink(whole.clone());
        self.link(whole.start..range.start);
        self.link(range.end..whole.end);
    }

    fn last_from(&self, address: u64) -> Option<Range<u64>> {
        self.ranges.range(..=address).next_back().map(|(start, end)| *start..*end)
    }

    fn link(&mut self, range: Range<u64>) {
        if !range.is_empty() {
            self.ranges.insert(range.start, range.end);
            self.by_length.insert((range.end - range.start, range.start));
        }
    }

    fn unlink(&mut self, range: Range<u64>) {
        self.ranges.remove(&range.start);
        self.by_length.remove(&(range.end - range.start, range.start));
    }
}
