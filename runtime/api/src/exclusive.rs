//! What a device can do once it knows of all its work: frees that do not wait, and reuse.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{fmt, mem};

use crate::{Device, Result};

/// With this much put off, the next allocation waits. Each free counts as a page at least.
const MAX_PUT_OFF_BYTES: usize = 64 << 20;
const PAGE: usize = 4096;
const MAX_SPARE_BYTES: usize = 64 << 10;
const MAX_SPARES: usize = 16;

#[derive(Default)]
pub(crate) struct Exclusive {
    put_off: Mutex<Vec<Box<dyn FnOnce() + Send>>>,
    put_off_bytes: AtomicUsize,
    spares: Spares,
}

impl fmt::Debug for Exclusive {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Exclusive").finish_non_exhaustive()
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Device {
    /// Calls `free`, which waits for queued work and gives back `bytes`. An exclusive device that
    /// is busy puts the call off.
    pub(crate) fn release(&self, bytes: usize, free: impl FnOnce(&Self) + Send + 'static) {
        let Some(own) = self.exclusive_state().filter(|_| self.is_busy()) else {
            return free(self);
        };
        let device = self.clone();
        lock(&own.put_off).push(Box::new(move || free(&device)));
        own.put_off_bytes.fetch_add(bytes.max(PAGE), Relaxed);
    }

    fn put_off_bytes(&self) -> usize {
        self.exclusive_state().map_or(0, |own| own.put_off_bytes.load(Relaxed))
    }

    /// Makes the frees that were put off, unless they would wait.
    pub(crate) fn sweep(&self) {
        if self.put_off_bytes() > 0 && !self.is_busy() {
            self.free_put_off();
        }
    }

    fn free_put_off(&self) {
        if let Some(own) = self.exclusive_state() {
            own.put_off_bytes.store(0, Relaxed);
            let frees = mem::take(&mut *lock(&own.put_off));
            frees.into_iter().for_each(|free| free());
        }
    }

    /// Whether an allocation of `bytes` would first wait for the frees that were put off.
    pub fn lacks_room(&self, bytes: usize) -> Result<bool> {
        let put_off = self.put_off_bytes();
        // A driver rounds sizes up, so some of what is free may be of no use.
        let wanted = bytes.saturating_add(MAX_PUT_OFF_BYTES);
        Ok(put_off > MAX_PUT_OFF_BYTES || put_off > 0 && self.memory()?.free < wanted)
    }

    /// Comes before an allocation of `bytes`.
    pub(crate) fn make_room(&self, bytes: usize) -> Result<()> {
        self.sweep();
        if self.lacks_room(bytes)? {
            self.free_put_off();
        }
        Ok(())
    }

    /// Only an exclusive CPU slice has them, and only while it is known to have no work.
    pub(crate) fn spares_if_idle(&self) -> Option<&Spares> {
        let own = self.exclusive_state().filter(|_| self.is_host() && !self.may_be_busy())?;
        Some(&own.spares)
    }
}

/// The sizes and addresses of small allocations, the newest last. The driver takes longer to make
/// and free one than an operation takes to fill it.
#[derive(Default)]
pub(crate) struct Spares(Mutex<Vec<(usize, u64)>>);

impl Spares {
    /// One of just this size, so that a check of bounds stays exact.
    pub fn take(&self, size: usize) -> Option<u64> {
        let mut list = lock(&self.0);
        let index = list.iter().rposition(|spare| spare.0 == size)?;
        Some(list.remove(index).1)
    }

    /// Gives back an allocation to free, if there is no room for them all.
    pub fn offer(&self, size: usize, address: u64) -> Option<u64> {
        if size > MAX_SPARE_BYTES {
            return Some(address);
        }
        let mut list = lock(&self.0);
        list.push((size, address));
        (list.len() > MAX_SPARES).then(|| list.remove(0).1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_and_the_large_are_not_kept() {
        let spares = Spares::default();
        assert_eq!(spares.offer(MAX_SPARE_BYTES + 1, 99), Some(99));
        let freed = (0..=MAX_SPARES).filter_map(|size| spares.offer(size, 100 + size as u64));
        assert_eq!(freed.collect::<Vec<_>>(), [100]);
        assert_eq!([0, 1, 1].map(|size| spares.take(size)), [None, Some(101), None]);
    }
}
