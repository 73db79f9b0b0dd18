//! Small allocations that are kept for reuse, since the driver takes longer to make and free one
//! than an operation takes to fill it.

use std::sync::{Mutex, MutexGuard, PoisonError};

const MAX_BYTES: usize = 64 << 10;
const MAX_COUNT: usize = 16;

/// Sizes and addresses, the newest last.
#[derive(Debug, Default)]
pub(crate) struct Spares(Mutex<Vec<(usize, u64)>>);

impl Spares {
    fn list(&self) -> MutexGuard<'_, Vec<(usize, u64)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// One of just this size, so that a check of bounds stays exact.
    pub fn take(&self, size: usize) -> Option<u64> {
        let mut list = self.list();
        let index = list.iter().rposition(|spare| spare.0 == size)?;
        Some(list.remove(index).1)
    }

    /// Gives back an allocation to free, if there is no room for them all.
    pub fn offer(&self, size: usize, address: u64) -> Option<u64> {
        if size > MAX_BYTES {
            return Some(address);
        }
        let mut list = self.list();
        list.push((size, address));
        (list.len() > MAX_COUNT).then(|| list.remove(0).1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_and_the_large_are_not_kept() {
        let spares = Spares::default();
        assert_eq!(spares.offer(MAX_BYTES + 1, 99), Some(99));
        let freed = (0..=MAX_COUNT).filter_map(|size| spares.offer(size, 100 + size as u64));
        assert_eq!(freed.collect::<Vec<_>>(), [100]);
        assert_eq!([0, 1, 1].map(|size| spares.take(size)), [None, Some(101), None]);
    }
}
