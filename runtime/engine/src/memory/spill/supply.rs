//! What backs the pools when there is spill, and how new chunks are placed.

use std::ops::Range;
use std::sync::{MutexGuard, PoisonError};
use std::{io, mem};

use super::fault::{self, Access};
use super::table::{Place, Table, Task};
use super::{Spill, Zone};
use crate::lock;
use crate::memory::backing::{Backing, Pages};
use crate::memory::map::{CHUNK, advise, close, pieces, size};
use crate::memory::pool::Pool;
use crate::memory::store::{MADV_POPULATE_WRITE, Store};

/// Video memory that stays where it is.
struct Fixed(Pages, &'static Spill);

/// Chunks that may be on either tier.
struct Tiered(&'static Spill);

impl Backing for Fixed {
    fn grain(&self) -> u64 {
        self.0.grain()
    }

    fn fill(&mut self, range: &Range<u64>) -> io::Result<()> {
        self.1.pin(size(range))?;
        self.0.fill(range).inspect_err(|_| self.1.unpin(size(range)))
    }

    fn empty(&mut self, range: &Range<u64>) {
        self.0.empty(range);
        self.1.unpin(size(range));
    }

    fn share(&mut self, range: &Range<u64>) -> io::Result<&Store> {
        self.0.share(range)
    }
}

impl Backing for Tiered {
    fn grain(&self) -> u64 {
        CHUNK
    }

    fn fill(&mut self, range: &Range<u64>) -> io::Result<()> {
        let spill = self.0;
        let movable = spill.zone(Zone::Device).contains(&range.start);
        let mut table = spill.table();
        spill.review(&mut table);
        let census = table.census();
        let mut room = table.budget.saturating_sub(census.ram + census.cached);
        if census.absent > 0 || size(range) > room {
            room = room.min(table.budget.saturating_sub(census.ram + table.window()));
        }
        drop(table);
        let filled = pieces(range).try_for_each(|chunk| {
            let (ram, disk) = (|| spill.add_to_ram(&chunk), || spill.add_to_disk(&chunk));
            let placed = match movable && chunk.end - range.start <= room {
                true => ram().or_else(|_| disk()),
                false => disk().or_else(|_| ram()),
            };
            let place = placed.inspect_err(|_| self.empty(&(range.start..chunk.start)))?;
            fault::set(chunk.start, Access::Open);
            lock(&spill.table).add(chunk.start, place, movable);
            Ok(())
        });
        spill.rouse(lock(&spill.agenda));
        filled
    }

    fn empty(&mut self, range: &Range<u64>) {
        let spill = self.0;
        for chunk in pieces(range).filter(|chunk| !chunk.is_empty()) {
            let mut table = spill.when_idle(lock(&spill.table), chunk.start);
            let in_ram = table.chunks.remove(&chunk.start).is_some_and(|c| c.place == Place::Ram);
            table.disk_room += if in_ram { 0 } else { CHUNK };
            drop(table);
            fault::set(chunk.start, Access::Closed);
            // SAFETY: no allocation lies in the chunk, and no mover has it.
            unsafe { close(&chunk) };
            if in_ram { spill.release_ram(&chunk) } else { spill.disk(chunk.start).0.punch(&chunk) }
        }
    }

    fn share(&mut self, range: &Range<u64>) -> io::Result<&Store> {
        let spill = self.0;
        let mut table = spill.table();
        if size(range) + table.pinned > spill.quota {
            return Err(io::ErrorKind::OutOfMemory.into());
        }
        let mut held = Vec::new();
        for address in pieces(range).map(|piece| piece.start / CHUNK * CHUNK) {
            table = spill.when_idle(table, address);
            let chunk = table.chunks.get_mut(&address).expect("the range is filled");
            held.push((address, mem::replace(&mut chunk.movable, false)));
        }
        for &(address, _) in &held {
            if table.chunks[&address].place != Place::Ram {
                table = spill.when_idle(spill.make_room(table, CHUNK), address);
                table = spill.perform(table, Task::Promote, address);
            }
            if table.chunks[&address].place != Place::Ram {
                for &(address, movable) in &held {
                    table.chunks.entry(address).and_modify(|chunk| chunk.movable = movable);
                }
                return Err(io::ErrorKind::OutOfMemory.into());
            }
        }
        Ok(&spill.ram)
    }
}

impl Spill {
    /// One for each [`Zone`], in order.
    pub(in crate::memory) fn pools(&'static self, pages: Pages) -> Vec<Pool> {
        vec![
            Pool::new(self.zone(Zone::Fixed), Fixed(pages, self)),
            Pool::new(self.zone(Zone::Device), Tiered(self)),
            Pool::new(self.zone(Zone::Managed), Tiered(self)),
        ]
    }

    /// Counts video memory that cannot be spilled, after spilling what is in its way.
    pub fn pin(&self, bytes: u64) -> io::Result<()> {
        let mut table = self.make_room(self.table(), bytes);
        self.reserve(bytes)?;
        table.pinned += bytes;
        self.has_task.notify_one();
        Ok(())
    }

    pub fn unpin(&self, bytes: u64) {
        lock(&self.table).pinned -= bytes;
        self.account.release(bytes);
    }

    /// Demotes on this thread until `bytes` more fit in video memory, or nothing more can go.
    fn make_room<'a>(
        &'a self,
        mut table: MutexGuard<'a, Table>,
        bytes: u64,
    ) -> MutexGuard<'a, Table> {
        self.review(&mut table);
        loop {
            let census = table.census();
            if census.ram + bytes <= table.budget || table.pinned + bytes > self.quota {
                return table;
            }
            let busy = table.chunks.iter().find(|(_, chunk)| chunk.task == Some(Task::Demote));
            table = match (table.demotable(&census), busy.map(|(address, _)| *address)) {
                (Some((_, address)), _) => self.perform(table, Task::Demote, address),
                (None, Some(address)) => self.when_idle(table, address),
                (None, None) => return table,
            };
        }
    }

    fn when_idle<'a>(&self, table: MutexGuard<'a, Table>, address: u64) -> MutexGuard<'a, Table> {
        let is_busy =
            |table: &mut Table| table.chunks.get(&address).is_some_and(|c| c.task.is_some());
        self.task_done.wait_while(table, is_busy).unwrap_or_else(PoisonError::into_inner)
    }

    fn reserve(&self, bytes: u64) -> io::Result<()> {
        let fits = self.account.reserve(bytes, self.quota);
        fits.then_some(()).ok_or(io::ErrorKind::OutOfMemory.into())
    }

    /// Takes video memory for a chunk, and maps it at `view`, which is the caller's and unused.
    pub(super) fn take_ram(&self, chunk: &Range<u64>, view: u64) -> io::Result<()> {
        self.reserve(CHUNK)?;
        let take = || {
            self.ram.reach(chunk.end)?;
            // SAFETY: see above.
            unsafe { self.ram.map(chunk, view)? };
            self.ram.allocate_huge(chunk, view)
        };
        take().inspect_err(|_| self.release_ram(chunk))
    }

    pub(super) fn release_ram(&self, chunk: &Range<u64>) {
        self.ram.punch(chunk);
        self.account.release(CHUNK);
    }

    fn add_to_ram(&self, chunk: &Range<u64>) -> io::Result<Place> {
        // SAFETY: the chunk is the pool's, and holds nothing.
        self.take_ram(chunk, chunk.start).inspect_err(|_| unsafe { close(chunk) })?;
        advise(chunk, MADV_POPULATE_WRITE);
        Ok(Place::Ram)
    }

    fn add_to_disk(&self, chunk: &Range<u64>) -> io::Result<Place> {
        let (disk, mut table) = (self.disk(chunk.start), lock(&self.table));
        let room = table.disk_room.checked_sub(CHUNK).ok_or(io::ErrorKind::OutOfMemory)?;
        disk.0.allocate(chunk).inspect_err(|error| self.say_full(error))?;
        // SAFETY: the chunk is the pool's, and holds nothing.
        unsafe { disk.map(chunk) }.inspect_err(|_| disk.0.punch(chunk))?;
        table.disk_room = room;
        Ok(Place::Disk)
    }
}
