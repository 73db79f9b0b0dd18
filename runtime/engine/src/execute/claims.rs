//! Which thread runs which blocks of a launch.
//!
//! The grid is cut into a stretch for each thread, and a thread starts on the stretch that it had
//! last time. So in a series of launches over the same data, the data stays in one core's caches.
//! A thread whose stretch is done helps with the others.

use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// Blocks that are claimed in ascending order.
struct Stretch {
    next: AtomicU64,
    end: u64,
    is_taken: AtomicBool,
}

/// Keeps each thread's counter out of the others' cache lines.
#[repr(align(128))]
struct Apart(Stretch);

pub(super) struct Claims {
    /// Not boxed, so that a small launch allocates nothing more.
    first: Stretch,
    others: Box<[Apart]>,
}

/// One thread's place among the stretches.
pub(super) struct Claimant<'a> {
    claims: &'a Claims,
    at: usize,
}

impl Stretch {
    fn left(&self) -> u64 {
        self.end.saturating_sub(self.next.load(Relaxed))
    }
}

impl Claims {
    /// With one stretch, all blocks start in ascending order.
    pub fn new(blocks: u64, stretches: u64) -> Self {
        let edge =
            |index: u64| (u128::from(blocks) * u128::from(index) / u128::from(stretches)) as u64;
        let stretch = |index| Stretch {
            next: edge(index).into(),
            end: edge(index + 1),
            is_taken: false.into(),
        };
        Self { first: stretch(0), others: (1..stretches).map(stretch).map(Apart).collect() }
    }

    fn len(&self) -> usize {
        1 + self.others.len()
    }

    fn get(&self, index: usize) -> &Stretch {
        index.checked_sub(1).map_or(&self.first, |index| &self.others[index].0)
    }

    /// Every index, starting at `first`.
    fn around(&self, first: usize) -> impl Iterator<Item = usize> {
        (first..self.len()).chain(0..first)
    }

    pub fn any_left(&self) -> bool {
        self.around(0).any(|index| self.get(index).left() > 0)
    }

    pub fn join(&self) -> Claimant<'_> {
        thread_local!(static HOME: Cell<usize> = const { Cell::new(0) });
        if self.others.is_empty() {
            return Claimant { claims: self, at: 0 };
        }
        let home = HOME.get() % self.len();
        let free = self.around(home).find(|&index| !self.get(index).is_taken.swap(true, Relaxed));
        HOME.set(free.unwrap_or(home));
        Claimant { claims: self, at: HOME.get() }
    }
}

impl Claimant<'_> {
    /// The blocks left in this thread's stretch, or in the next that has any.
    pub fn left(&mut self) -> u64 {
        let claims = self.claims;
        let mut found = claims.around(self.at).map(|index| (index, claims.get(index).left()));
        let left;
        (self.at, left) = found.find(|&(_, left)| left > 0).unwrap_or((self.at, 0));
        left
    }

    /// How many threads draw on one stretch, of `threads` in all.
    pub fn sharers(&self, threads: u64) -> u64 {
        threads.div_ceil(self.claims.len() as u64)
    }

    /// Up to `count` neighbouring blocks.
    pub fn claim(&self, count: u64) -> Range<u64> {
        let stretch = self.claims.get(self.at);
        let start = stretch.next.fetch_add(count, Relaxed);
        start.min(stretch.end)..stretch.end.min(start + count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn drain(mut claimant: Claimant) -> Vec<u64> {
        let claims = std::iter::from_fn(|| (claimant.left() > 0).then(|| claimant.claim(3)));
        claims.flatten().collect()
    }

    #[test]
    fn each_block_is_claimed_once_whoever_comes() {
        for (blocks, stretches, threads) in
            [(1, 1, 1), (100, 1, 3), (100, 4, 1), (7, 7, 2), (1001, 3, 5)]
        {
            let claims = Claims::new(blocks, stretches);
            let mut all: Vec<u64> = std::thread::scope(|scope| {
                let runs: Vec<_> =
                    (0..threads).map(|_| scope.spawn(|| drain(claims.join()))).collect();
                runs.into_iter().flat_map(|run| run.join().unwrap()).collect()
            });
            all.sort_unstable();
            assert!(all.into_iter().eq(0..blocks) && !claims.any_left());
        }
    }

    #[test]
    fn a_thread_returns_to_its_stretch() {
        let earlier = Claims::new(100, 2);
        std::thread::scope(|scope| _ = scope.spawn(|| earlier.join().claim(1)));
        assert_eq!(earlier.join().claim(1), 50..51);
        assert_eq!(Claims::new(100, 2).join().claim(1), 50..51);
    }
}
