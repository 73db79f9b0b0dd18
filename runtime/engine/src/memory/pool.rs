//! Addresses for allocations, and the pages that freed ones leave for the next.
//!
//! Pages go back one by one if need be, so where allocations lie costs addresses and no memory.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::{Duration, Instant};

use vgpu_grant::policy::Pooling;

use super::backing::Backing;
use super::free_list::FreeList;
use super::map::{CHUNK, PAGE, chunk_of, outer, size};
use crate::limits::ALIGNMENT;

/// How long idle pages are kept. It grows while a program asks again for what was just given back.
pub(super) const PATIENCE: Range<Duration> = Duration::from_millis(25)..Duration::from_millis(800);

/// Allocations of this size start at different offsets. Each may waste a page, so only so many do.
const COLOURED_BYTES: u64 = 32 << 10;
const MOST_COLOURED: u64 = vgpu_grant::EDGE_BYTES / PAGE / 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shortage {
    Limit,
    /// The backing refused, although the limit allows more.
    Space,
}

pub(super) struct Pool {
    pub addresses: Range<u64>,
    pub backing: Box<dyn Backing>,
    pub pooling: Pooling,
    unused: FreeList,
    /// `unused` is these two together. Holes have nothing behind them, and are whole grains.
    warm: FreeList,
    holes: FreeList,
    held: u64,
    used: u64,
    /// Idle bytes that share their grains with allocations, as last counted.
    stuck: u64,
    /// The least that has been idle since a time.
    untouched: (u64, Instant),
    patience: Duration,
    /// The sizes that lately needed new pages.
    missed: VecDeque<u64>,
    colour: u64,
    /// Live allocations of [`COLOURED_BYTES`] or more.
    large: u64,
    /// Where the next guarded allocation may start.
    frontier: u64,
}

impl Pool {
    pub fn new(addresses: Range<u64>, backing: impl Backing + 'static) -> Self {
        Self {
            backing: Box::new(backing),
            pooling: Pooling::Adaptive,
            unused: FreeList::new(addresses.clone()),
            warm: FreeList::default(),
            holes: FreeList::new(addresses.clone()),
            held: 0,
            used: 0,
            stuck: 0,
            untouched: (0, Instant::now()),
            patience: PATIENCE.start,
            missed: VecDeque::new(),
            colour: 0,
            large: 0,
            frontier: addresses.start,
            addresses,
        }
    }

    pub fn held(&self) -> u64 {
        self.held
    }

    fn idle(&self) -> u64 {
        self.held - self.used
    }

    /// Idle bytes beyond those that are kept for good, and those that cannot go.
    pub fn surplus(&self) -> u64 {
        self.idle().saturating_sub(self.stuck + self.slack())
    }

    fn slack(&self) -> u64 {
        match self.pooling {
            Pooling::Release => CHUNK,
            _ => (self.used / 16).max(2 * CHUNK),
        }
    }

    /// Takes `bytes`, while holding at most `limit`.
    pub fn take(&mut self, bytes: u64, align: u64, limit: u64) -> Result<u64, Shortage> {
        let (period, phase) = self.next_colour(bytes, align);
        if let Some(range) = fit(&self.warm, bytes, period, phase) {
            return Ok(self.claim(range));
        }
        self.note_miss(bytes);
        let mut attempt = |period, phase| {
            let range = fit(&self.unused, bytes, period, phase).ok_or(Shortage::Limit)?;
            self.commit(&range, limit).map(|()| self.claim(range))
        };
        // The offset may cost the last page that there is room for.
        attempt(period, phase).or_else(|_| attempt(align, 0))
    }

    /// Like [`Self::take`], but leaves unused addresses on both sides, and moves ever upward.
    pub fn take_guarded(&mut self, bytes: u64, align: u64, limit: u64) -> Result<u64, Shortage> {
        let margin = bytes.clamp(PAGE, 1 << 20);
        let mut origins = [self.frontier, self.addresses.start].into_iter();
        let start = origins.find_map(|at| self.unused.first_fit(at, bytes + align + 2 * margin));
        let start = (start.ok_or(Shortage::Limit)? + margin).next_multiple_of(align);
        self.commit(&(start..start + bytes), limit)?;
        self.frontier = start + bytes + margin;
        Ok(self.claim(start..start + bytes))
    }

    pub fn give(&mut self, range: Range<u64>) {
        let (bytes, idle) = (size(&range), self.idle());
        self.used -= bytes;
        self.large -= u64::from(bytes >= COLOURED_BYTES);
        self.warm.insert(range.clone());
        self.unused.insert(range);
        // A burst of large frees does not wait, unless the program is known to ask again.
        let is_burst = bytes >= CHUNK && idle > self.stuck + (self.used / 8).max(16 * CHUNK);
        match self.pooling {
            Pooling::Adaptive if is_burst && self.patience == PATIENCE.start => {
                self.trim(bytes + self.slack() / 2);
            }
            Pooling::Release if self.surplus() > 0 => self.trim(self.slack() / 2),
            _ => {}
        }
    }

    /// Gives back the pages that nothing has needed for a while. It should be called often.
    pub fn age(&mut self) {
        let (untouched, since) = self.untouched;
        if since.elapsed() >= self.patience && self.pooling != Pooling::Keep {
            if self.surplus() > 0 {
                self.trim((self.idle() - untouched).max(self.slack() / 2));
            }
            self.untouched = (self.idle(), Instant::now());
        }
    }

    /// Gives pages back until only `keep` bytes are idle. Whole chunks go first, since a hole in
    /// one breaks its huge page.
    pub fn trim(&mut self, keep: u64) {
        for grain in [CHUNK, self.backing.grain()] {
            let mut excess = self.idle().saturating_sub(keep).next_multiple_of(grain);
            let mut doomed = Vec::new();
            for range in self.warm.longest_first() {
                if excess == 0 || size(&range) < grain {
                    break;
                }
                let end = range.end / grain * grain;
                let bytes = end.saturating_sub(range.start.next_multiple_of(grain)).min(excess);
                doomed.extend((bytes > 0).then_some(end - bytes..end));
                excess -= bytes;
            }
            for range in doomed {
                self.backing.empty(&range);
                self.held -= size(&range);
                self.warm.remove(range.clone());
                self.holes.insert(range);
            }
        }
        self.stuck = if self.idle() > keep { self.idle() } else { 0 };
        self.untouched.0 = self.untouched.0.min(self.idle());
    }

    fn claim(&mut self, range: Range<u64>) -> u64 {
        self.used += size(&range);
        self.large += u64::from(size(&range) >= COLOURED_BYTES);
        self.warm.remove(range.clone());
        self.unused.remove(range.clone());
        self.stuck = self.stuck.min(self.idle());
        self.untouched.0 = self.untouched.0.min(self.idle());
        range.start
    }

    /// Puts pages behind an unused range. Only a pool that keeps grows while it has a surplus.
    fn commit(&mut self, range: &Range<u64>, limit: u64) -> Result<(), Shortage> {
        let tight = outer(range, self.backing.grain());
        let fresh = |address| Some(chunk_of(address)).filter(|chunk| self.holes.contains(chunk));
        let start = fresh(range.start).map_or(tight.start, |chunk| chunk.start);
        let end = fresh(range.end - 1).map_or(tight.end, |chunk| chunk.end);
        self.spare(range, |pool| {
            if pool.surplus() > 0 && pool.pooling != Pooling::Keep {
                pool.trim(pool.slack() / 2);
            }
        });
        self.fill(start..end, limit).or_else(|_| {
            self.spare(range, |pool| pool.trim(0));
            self.fill(tight, limit)
        })
    }

    /// Runs `body` as though the range were allocated.
    fn spare(&mut self, range: &Range<u64>, body: impl FnOnce(&mut Self)) {
        let parts: Vec<_> = self.warm.within(range.clone()).collect();
        let bytes: u64 = parts.iter().map(size).sum();
        parts.iter().for_each(|part| self.warm.remove(part.clone()));
        self.used += bytes;
        body(self);
        self.used -= bytes;
        parts.into_iter().for_each(|part| self.warm.insert(part));
    }

    fn fill(&mut self, range: Range<u64>, limit: u64) -> Result<(), Shortage> {
        let holes: Vec<_> = self.holes.within(range).collect();
        if self.held + holes.iter().map(size).sum::<u64>() > limit {
            return Err(Shortage::Limit);
        }
        for hole in holes {
            self.backing.fill(&hole).map_err(|_| Shortage::Space)?;
            self.held += size(&hole);
            self.holes.remove(hole.clone());
            self.warm.insert(hole);
        }
        Ok(())
    }

    fn note_miss(&mut self, bytes: u64) {
        if bytes < CHUNK {
            return;
        }
        let patience =
            if self.missed.contains(&bytes) { self.patience * 4 } else { self.patience / 2 };
        self.patience = patience.clamp(PATIENCE.start, PATIENCE.end);
        self.missed.truncate(15);
        self.missed.push_front(bytes);
    }

    /// A kernel walks its buffers in step. If they all began at one offset in a page, or in the
    /// second-level cache, they would fight for the same sets. Gives a period and an offset in it.
    fn next_colour(&mut self, bytes: u64, align: u64) -> (u64, u64) {
        let period = match bytes {
            _ if align > ALIGNMENT || self.large >= MOST_COLOURED => return (align, 0),
            ..COLOURED_BYTES => return (align, 0),
            COLOURED_BYTES..0x10_0000 => PAGE,
            _ => 16 * PAGE,
        };
        // Odd, so every offset comes up, and such that neighbours are far apart in both periods.
        self.colour = self.colour.wrapping_add(91 * ALIGNMENT);
        (period, self.colour % period)
    }
}

/// `bytes` of the list, at `phase` past a multiple of `period`.
fn fit(list: &FreeList, bytes: u64, period: u64, phase: u64) -> Option<Range<u64>> {
    let place = |hole: Range<u64>| {
        let start = hole.start + phase.wrapping_sub(hole.start) % period;
        (start + bytes <= hole.end).then_some(start..start + bytes)
    };
    place(list.best_fit(bytes)?).or_else(|| place(list.best_fit(bytes + period)?))
}
