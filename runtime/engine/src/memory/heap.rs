//! Allocations, the quota, and the pool of pages that freed allocations leave.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::backing::{Backing, CHUNK};
use super::free_list::FreeList;
use super::{Arena, PAGE};
use crate::device::unique_id;
use crate::limits::ALIGNMENT;
use crate::{Error, Result, lock};

/// See [`vgpu_abi::wire::Variant::huge_allocations`].
const HUGE_BYTES: u64 = (4 << 30) - (256 << 20);

const NOT_ALLOCATED: Error = Error::Invalid("no such allocation starts at this address");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Device,
    Managed,
    Pinned {
        flags: u32,
    },
    /// The program's own memory. It is outside the arena, so copies can reach it and kernels cannot.
    Registered {
        flags: u32,
    },
    /// A module's.
    Variable,
    /// From `malloc` in a kernel.
    Malloc,
    /// Freed in a stream that has not yet got that far.
    Retired,
}

#[derive(Clone, Copy, Debug)]
pub struct Allocation {
    pub address: u64,
    pub bytes: u64,
    pub kind: Kind,
    /// The owner's [`crate::Context::id`].
    pub context: u64,
    pub id: u64,
}

impl Allocation {
    pub fn end(&self) -> u64 {
        self.address + self.bytes
    }
}

pub(crate) struct Heap {
    arena: Arena,
    quota: u64,
    huge: AtomicUsize,
    state: Mutex<State>,
}

struct State {
    live: BTreeMap<u64, Allocation>,
    unused: FreeList,
    backing: Backing,
    used: u64,
    /// How much the pool held when it could last give nothing more back.
    stuck: u64,
    colour: u64,
}

impl Heap {
    pub fn new(arena: Arena, quota: u64, folder: Option<&Path>) -> Result<Self> {
        let backing = Backing::new(arena.heap(), folder)
            .map_err(Error::system("create the file that backs device memory"))?;
        let unused = FreeList::new(arena.heap());
        let state = State { live: BTreeMap::new(), unused, backing, used: 0, stuck: 0, colour: 0 };
        Ok(Self { arena, quota, huge: AtomicUsize::new(0), state: Mutex::new(state) })
    }

    pub fn quota(&self) -> u64 {
        self.quota
    }

    pub fn available(&self) -> u64 {
        self.quota - lock(&self.state).used
    }

    pub fn has_huge_allocations(&self) -> bool {
        self.huge.load(Relaxed) > 0
    }

    pub fn allocate(&self, bytes: u64, align: u64, kind: Kind, context: u64) -> Result<u64> {
        if bytes == 0 {
            return Err(Error::Invalid("an allocation of no bytes"));
        }
        let mut state = lock(&self.state);
        let room = self.quota - state.used;
        let size = bytes.checked_next_multiple_of(ALIGNMENT).filter(|size| *size <= room);
        let size = size.ok_or(Error::OutOfMemory)?;
        // Programs hand pinned buffers to calls that want whole pages.
        let paged = matches!(kind, Kind::Pinned { .. }) && size >= PAGE;
        let align = align.max(if paged { PAGE } else { ALIGNMENT });
        let limit = self.quota.next_multiple_of(CHUNK);
        let (period, phase) = state.next_colour(size, align);
        let address = (state.take(size, period, phase, limit))
            .or_else(|| {
                state.trim();
                state.take(size, align, 0, limit)
            })
            .ok_or(Error::OutOfMemory)?;
        state.live.insert(address, Allocation { address, bytes, kind, context, id: unique_id() });
        if bytes >= HUGE_BYTES {
            self.huge.fetch_add(1, Relaxed);
        }
        Ok(address)
    }

    pub fn register(&self, address: u64, bytes: u64, flags: u32, context: u64) -> Result {
        let end = address.checked_add(bytes).filter(|_| address != 0 && bytes != 0);
        let end = end.ok_or(Error::Invalid("an empty range cannot be registered"))?;
        let mut state = lock(&self.state);
        if state.live.range(..end).next_back().is_some_and(|(_, other)| other.end() > address) {
            return Err(Error::AlreadyRegistered);
        }
        if self.arena.contains(address) {
            return Err(Error::Invalid("this is not host memory"));
        }
        let kind = Kind::Registered { flags };
        state.live.insert(address, Allocation { address, bytes, kind, context, id: unique_id() });
        Ok(())
    }

    pub fn find(&self, address: u64) -> Option<Allocation> {
        let state = lock(&self.state);
        let (_, allocation) = state.live.range(..=address).next_back()?;
        (address < allocation.end()).then_some(*allocation)
    }

    pub fn starting_at(&self, address: u64, accept: fn(Kind) -> bool) -> Result<Allocation> {
        lock(&self.state).starting_at(address, accept).copied()
    }

    /// Frees at once. The caller knows that no work uses the memory.
    pub fn free(&self, address: u64, accept: fn(Kind) -> bool) -> Result<Allocation> {
        let mut state = lock(&self.state);
        let allocation = *state.starting_at(address, accept)?;
        self.remove(&mut state, allocation);
        Ok(allocation)
    }

    /// The first half of a free in stream order. Returns the id for [`Self::reclaim`].
    pub fn retire(&self, address: u64, accept: fn(Kind) -> bool) -> Result<u64> {
        let mut state = lock(&self.state);
        let allocation = state.starting_at(address, accept)?;
        allocation.kind = Kind::Retired;
        Ok(allocation.id)
    }

    pub fn reclaim(&self, address: u64, id: u64) {
        let mut state = lock(&self.state);
        if let Some(&allocation) = state.live.get(&address).filter(|live| live.id == id) {
            self.remove(&mut state, allocation);
        }
    }

    pub fn free_all(&self, context: u64) {
        let mut state = lock(&self.state);
        let owned: Vec<_> = state.live.values().filter(|a| a.context == context).copied().collect();
        owned.into_iter().for_each(|allocation| self.remove(&mut state, allocation));
        state.trim();
    }

    fn remove(&self, state: &mut State, allocation: Allocation) {
        state.live.remove(&allocation.address);
        if !self.arena.contains(allocation.address) {
            return;
        }
        if allocation.bytes >= HUGE_BYTES {
            self.huge.fetch_sub(1, Relaxed);
        }
        let size = allocation.bytes.next_multiple_of(ALIGNMENT);
        state.unused.insert(allocation.address..allocation.address + size);
        state.used -= size;
        // Other processes of the pod share the quota, so the pool keeps at most half of it.
        if state.pooled() > state.stuck + (self.quota / 2).max(2 * CHUNK) {
            state.trim();
        }
    }
}

impl State {
    fn starting_at(&mut self, address: u64, accept: fn(Kind) -> bool) -> Result<&mut Allocation> {
        self.live.get_mut(&address).filter(|live| accept(live.kind)).ok_or(NOT_ALLOCATED)
    }

    fn pooled(&self) -> u64 {
        self.backing.bytes() - self.used
    }

    /// A kernel walks its buffers in step. If they all began at one offset in a page, or in the
    /// second-level cache, they would fight for the same sets. Gives a period and an offset in it.
    fn next_colour(&mut self, size: u64, align: u64) -> (u64, u64) {
        let period = match size {
            _ if align > ALIGNMENT => return (align, 0),
            ..0x8000 => return (align, 0),
            0x8000..0x10_0000 => PAGE,
            _ => 16 * PAGE,
        };
        // Odd, so every offset comes up, and such that neighbours are far apart in both periods.
        self.colour = self.colour.wrapping_add(91 * ALIGNMENT);
        (period, self.colour % period)
    }

    /// Takes `size` bytes at `phase` past a multiple of `period`, within `limit` bytes of pages.
    fn take(&mut self, size: u64, period: u64, phase: u64, limit: u64) -> Option<u64> {
        let hole = self.unused.best_fit(size)?;
        let padding = phase.wrapping_sub(hole.start) % period;
        let start = if hole.start + padding + size <= hole.end {
            hole.start + padding
        } else {
            let roomy = self.unused.best_fit(size + period)?;
            roomy.start + phase.wrapping_sub(roomy.start) % period
        };
        let range = start..start + size;
        match self.backing.missing(&range) {
            0 => {}
            more if self.backing.bytes() + more > limit => return None,
            _ => self.backing.commit(&range).ok()?,
        }
        self.unused.remove(range);
        self.used += size;
        self.stuck = self.stuck.min(self.pooled());
        Some(start)
    }

    /// Gives back every chunk that no allocation touches.
    fn trim(&mut self) {
        const EVERYWHERE: Range<u64> = 0..u64::MAX;
        self.unused.within(EVERYWHERE).for_each(|range| self.backing.release(&range));
        self.stuck = self.pooled();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: u64 = 1 << 20;

    fn heap(quota: u64) -> Heap {
        let arena = Arena::reserve().unwrap();
        Heap::new(arena, quota, Some(Path::new("/dev/shm"))).unwrap()
    }

    #[test]
    fn random_allocations_never_overlap_and_all_come_back() {
        let heap = heap(32 * MIB);
        let mut seed = 0x9e37_79b9_7f4a_7c15_u64;
        let mut random = move |below: u64| {
            seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            (seed >> 33) % below
        };
        let mut live = Vec::new();
        for _ in 0..3000 {
            if random(5) < 2 && !live.is_empty() {
                let (address, _) = live.swap_remove(random(live.len() as u64) as usize);
                heap.free(address, |_| true).unwrap();
                continue;
            }
            let scale = 1 << random(22);
            let bytes = 1 + random(scale);
            if let Ok(address) = heap.allocate(bytes, 1, Kind::Device, 1) {
                assert_eq!(address % ALIGNMENT, 0);
                assert!(live.iter().all(|&(a, n)| a + n <= address || address + bytes <= a));
                // SAFETY: it is the last byte of a live allocation.
                unsafe { ((address + bytes - 1) as *mut u8).write_volatile(1) };
                live.push((address, bytes));
            }
            assert!(lock(&heap.state).backing.bytes() <= 32 * MIB);
        }
        assert!(live.len() > 100);
        heap.free_all(1);
        assert_eq!((heap.available(), lock(&heap.state).backing.bytes()), (32 * MIB, 0));
        heap.allocate(32 * MIB, 1, Kind::Device, 1).unwrap();
    }

    #[test]
    fn the_pool_keeps_small_frees_and_gives_large_ones_back() {
        let heap = heap(16 * MIB);
        for (bytes, kept) in [(MIB, 2 * MIB), (12 * MIB, 0)] {
            heap.free(heap.allocate(bytes, 1, Kind::Device, 1).unwrap(), |_| true).unwrap();
            assert_eq!(lock(&heap.state).backing.bytes(), kept);
        }
    }
}
