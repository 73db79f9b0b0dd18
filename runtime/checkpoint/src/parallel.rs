//! Sharing a list of work among a few threads.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{panic, thread};

use crate::Result;

/// Gives the numbers up to a count, each to one thread.
pub(crate) struct Queue {
    next: AtomicUsize,
    count: usize,
}

impl Queue {
    pub fn take(&self) -> Option<usize> {
        Some(self.next.fetch_add(1, Relaxed)).filter(|&index| index < self.count)
    }
}

/// Runs `work` on each thread, this one included. One that fails empties the queue.
pub(crate) fn share<T: Send>(
    count: usize,
    work: impl Fn(&Queue) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    // Even with one CPU, a second thread works while the first waits for the disk.
    let threads = thread::available_parallelism().map_or(1, usize::from).clamp(2, 4).min(count);
    let queue = Queue { next: AtomicUsize::new(0), count };
    let run = || work(&queue).inspect_err(|_| queue.next.store(count, Relaxed));
    thread::scope(|scope| {
        // If a thread cannot start, the rest do its share.
        let spawn = |_| thread::Builder::new().spawn_scoped(scope, run).ok();
        let others: Vec<_> = (1..threads).filter_map(spawn).collect();
        let own = run();
        let others =
            others.into_iter().map(|t| t.join().unwrap_or_else(|p| panic::resume_unwind(p)));
        [own].into_iter().chain(others).collect()
    })
}
