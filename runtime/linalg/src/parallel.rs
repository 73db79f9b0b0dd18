//! Spreads work over rayon's current pool when there is enough to pay for waking a thread.
//!
//! Costs are in multiply-adds of a matrix product. The closures are `dyn`, so that rayon's generic
//! code is compiled once.

use std::ops::Range;
use std::sync::OnceLock;

use crate::Result;

/// What is worth sharing: about 40 µs.
pub const WORTHWHILE: usize = 1 << 20;
/// What it costs to bring one element from memory.
pub const MOVE: usize = 12;

pub fn threads() -> usize {
    rayon::current_num_threads()
}

pub fn join(cost: usize, first: &(dyn Fn() + Sync), second: &(dyn Fn() + Sync)) {
    if cost < WORTHWHILE || threads() == 1 {
        first();
        second();
    } else {
        rayon::join(first, second);
    }
}

/// Calls `work` on ranges that cover `0..count`, where each index costs `cost`.
pub fn ranges(count: usize, cost: usize, work: &(dyn Fn(Range<usize>) + Sync)) {
    fn divide(range: Range<usize>, pieces: usize, work: &(dyn Fn(Range<usize>) + Sync)) {
        if pieces < 2 {
            return work(range);
        }
        let half = pieces / 2;
        let middle = range.start + range.len() * half / pieces;
        let first = || divide(range.start..middle, half, work);
        join(WORTHWHILE, &first, &|| divide(middle..range.end, pieces - half, work));
    }
    let pieces = (count.saturating_mul(cost) / (WORTHWHILE / 2)).min(count);
    let alone = pieces < 2 || threads() == 1;
    divide(0..count, if alone { 1 } else { pieces.min(4 * threads()) }, work);
}

/// As `ranges`, for work that can fail.
pub fn try_ranges(
    count: usize,
    cost: usize,
    work: &(dyn Fn(Range<usize>) -> Result<()> + Sync),
) -> Result<()> {
    let failure = OnceLock::new();
    ranges(count, cost, &|range| {
        if failure.get().is_none()
            && let Err(error) = work(range)
        {
            failure.get_or_init(|| error);
        }
    });
    failure.into_inner().map_or(Ok(()), Err)
}

/// As `join`, for work that can fail.
pub fn try_join(
    cost: usize,
    first: &(dyn Fn() -> Result<()> + Sync),
    second: &(dyn Fn() -> Result<()> + Sync),
) -> Result<()> {
    try_ranges(2, cost / 2, &|mut sides| sides.try_for_each(|side| [first, second][side]()))
}

/// Runs `work` in the pool if it is large. Each hand-over from a thread outside the pool puts that
/// thread to sleep, which an algorithm of many short parallel steps would pay for at each one.
pub fn inside(cost: usize, work: &(dyn Fn() -> Result<()> + Sync)) -> Result<()> {
    if cost < 4 * WORTHWHILE || rayon::current_thread_index().is_some() {
        return work();
    }
    try_join(cost, work, &|| Ok(()))
}
