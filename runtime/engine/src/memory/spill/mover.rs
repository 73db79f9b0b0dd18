//! Doing the table's tasks.

use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{MutexGuard, PoisonError};
use std::time::Instant;

use super::disk::Disk;
use super::fault::{self, Access};
use super::table::{Place, Table, Task};
use super::{Spill, watcher};
use crate::execute::signals;
use crate::memory::Reservation;
use crate::memory::map::{CHUNK, advise, chunk_of, length, protect};
use crate::{lock, report};

impl Spill {
    /// A mover's life.
    pub(super) fn work(&self) {
        let mut table = lock(&self.table);
        loop {
            table = match table.next() {
                Some((task, address)) => {
                    self.has_task.notify_one();
                    self.perform(table, task, address)
                }
                None => self.has_task.wait(table).unwrap_or_else(PoisonError::into_inner),
            };
        }
    }

    /// The table is unlocked meanwhile.
    pub(super) fn perform<'a>(
        &'a self,
        mut table: MutexGuard<'a, Table>,
        task: Task,
        address: u64,
    ) -> MutexGuard<'a, Table> {
        table.begin(task, address);
        drop(table);
        let chunk = chunk_of(address);
        let place = match task {
            Task::Load => {
                let before = watcher::major_faults(libc::RUSAGE_THREAD);
                self.disk(address).load(&chunk);
                let faults = watcher::major_faults(libc::RUSAGE_THREAD) - before;
                self.own_faults.fetch_add(faults, Relaxed);
                Place::Ahead
            }
            Task::Drop => self.unload(&chunk),
            Task::Demote => self.demote(&chunk).map_or(Place::Ram, |()| self.unload(&chunk)),
            Task::Promote => self.promote(&chunk).map_or(Place::Cached, |()| Place::Ram),
        };
        let mut table = lock(&self.table);
        if (task, place) == (Task::Demote, Place::Ram) {
            table.refused = Some(Instant::now());
        }
        if task == Task::Demote && place != Place::Ram && table.scattered {
            Disk::read_whole(&chunk, false);
        }
        table.finish(address, place);
        self.crowded.store(table.is_crowded(), Relaxed);
        self.task_done.notify_all();
        table
    }

    fn unload(&self, chunk: &Range<u64>) -> Place {
        if let Err(error) = self.disk(chunk.start).unload(chunk)
            && !self.failed.swap(true, Relaxed)
        {
            report(format!("cannot write to the spill folder, so data may be lost: {error}"));
        }
        if self.page_map.touched(chunk.start) > 0 { Place::Cached } else { Place::Disk }
    }

    fn demote(&self, chunk: &Range<u64>) -> io::Result<()> {
        let disk = self.disk(chunk.start);
        disk.0.allocate(chunk).inspect_err(|error| self.say_full(error))?;
        let moved = frozen(chunk, || {
            // SAFETY: the chunk is mapped and read-only, and the file then holds its bytes.
            unsafe {
                let bytes = std::slice::from_raw_parts(chunk.start as *const u8, length(chunk));
                disk.0.file.write_all_at(bytes, disk.0.offset(chunk.start))?;
                disk.map(chunk)
            }
        });
        moved.inspect_err(|_| disk.0.punch(chunk))?;
        self.ram.punch(chunk);
        self.account.release(CHUNK);
        Ok(())
    }

    fn promote(&self, chunk: &Range<u64>) -> io::Result<()> {
        let disk = &self.disk(chunk.start).0;
        let scratch = Reservation::new(0, 2 * CHUNK)?;
        let view = scratch.start().next_multiple_of(CHUNK);
        self.take_ram(chunk, view)?;
        let moved = frozen(chunk, || {
            // SAFETY: the view is this thread's alone, and the store then holds the chunk's bytes.
            unsafe {
                let bytes = std::slice::from_raw_parts_mut(view as *mut u8, length(chunk));
                disk.file.read_exact_at(bytes, disk.offset(chunk.start))?;
                self.ram.map(chunk, chunk.start)
            }
        });
        moved.inspect_err(|_| self.release_ram(chunk))?;
        advise(chunk, libc::MADV_HUGEPAGE);
        disk.punch(chunk);
        Ok(())
    }
}

/// Holds writers back while `remap` runs. It maps the chunk anew, or fails and leaves it.
fn frozen(chunk: &Range<u64>, remap: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    signals::arm();
    fault::set(chunk.start, Access::Moving);
    // SAFETY: the chunk is busy, so it stays mapped, and a write to it waits in the handler.
    let allow = |access| unsafe { protect(chunk.clone(), access) };
    let outcome = allow(libc::PROT_READ).and_then(|()| remap());
    // Undoing a split of the mapping takes no resources, but a chunk must never look open when it
    // is not: a write to it would be retried for ever.
    let is_open = outcome.is_ok() || allow(libc::PROT_READ | libc::PROT_WRITE).is_ok();
    fault::set(chunk.start, if is_open { Access::Open } else { Access::Closed });
    outcome
}
