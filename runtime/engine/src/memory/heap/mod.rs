//! Allocations and the quota.

use std::collections::BTreeMap;
use std::fs::File;
use std::ops::Range;
use std::os::fd::{AsRawFd, RawFd};
use std::path::PathBuf;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex};
use std::time::Instant;
use std::{io, thread};

use vgpu_grant::Grant;
use vgpu_grant::policy::Pooling;
use vgpu_ledger::Account;

use super::backing::Pages;
use super::guard::{Freed, Nearest, RECENT, around};
use super::pool::{PATIENCE, Pool, Shortage};
use super::spill::{self, Spill};
use super::store::nameless_file;
use super::{Allocation, Arena, Kind, PAGE};
use crate::device::unique_id;
use crate::execute::signals;
use crate::limits::ALIGNMENT;
use crate::{Error, Result, lock};

/// See [`vgpu_abi::wire::Variant::huge_allocations`].
const HUGE_BYTES: u64 = (4 << 30) - (256 << 20);

const NOT_ALLOCATED: Error = Error::Invalid("no such allocation starts at this address");

pub(crate) struct Heap {
    arena: Arena,
    /// The slice's memory, and its spill.
    capacity: u64,
    folder: Option<PathBuf>,
    /// Without spill it is charged for allocations. With spill, for the chunks that are in memory.
    account: Account,
    pub spill: Option<&'static Spill>,
    huge: AtomicUsize,
    /// Mappings may adjoin, so together they count as one allocation.
    mapped: AtomicU64,
    /// Changes at each free.
    generation: AtomicU64,
    state: Arc<Mutex<State>>,
}

struct State {
    live: BTreeMap<u64, Allocation>,
    /// One, or with spill, one for each [`spill::Zone`].
    pools: Vec<Pool>,
    used: u64,
    /// The part of `used` that is outside the pools.
    charged: u64,
    /// Whether a thread is ageing the pools.
    tended: bool,
    /// Kept when allocations are guarded.
    freed: Option<Freed>,
}

impl Heap {
    pub fn new(arena: Arena, grant: &Grant, account: Account) -> Result<Self> {
        let folder = grant.memory_dir.clone();
        let pages = Pages::new(arena.heap().start, folder.as_deref())
            .map_err(Error::system("create the file that backs device memory"))?;
        let spill = Spill::open(arena.heap(), grant, account)?;
        let pools = match spill {
            Some(spill) => spill.pools(pages),
            None => vec![Pool::new(arena.heap(), pages)],
        };
        let state =
            State { live: BTreeMap::new(), pools, used: 0, charged: 0, tended: false, freed: None };
        let heap = Self {
            arena,
            capacity: grant.memory_bytes + spill.map_or(0, Spill::size),
            folder,
            account,
            spill,
            huge: 0.into(),
            mapped: 0.into(),
            generation: 1.into(),
            state: Arc::new(Mutex::new(state)),
        };
        heap.set_pooling(grant.policy.profile.pool);
        Ok(heap)
    }

    pub fn set_pooling(&self, pooling: Pooling) {
        // With spill, idle pages that were kept would push live ones out to the disk.
        let in_the_way = pooling == Pooling::Keep && self.spill.is_some();
        let pooling = if in_the_way { Pooling::Adaptive } else { pooling };
        lock(&self.state).pools.iter_mut().for_each(|pool| pool.pooling = pooling);
    }

    /// From now on allocations have unused addresses on both sides, and take new addresses.
    pub fn guard(&self) {
        lock(&self.state).freed.get_or_insert_default();
    }

    pub fn quota(&self) -> u64 {
        self.capacity
    }

    /// What the slice's other processes hold is not available.
    pub fn available(&self) -> u64 {
        let taken = match self.spill {
            Some(spill) => lock(&self.state).used + spill.held_by_others(),
            None => self.account.used(),
        };
        self.capacity.saturating_sub(taken)
    }

    pub fn has_huge_allocations(&self) -> bool {
        self.huge.load(Relaxed) > 0 || self.mapped.load(Relaxed) >= HUGE_BYTES
    }

    pub fn allocate(&self, bytes: u64, align: u64, kind: Kind, context: u64) -> Result<u64> {
        if bytes == 0 {
            return Err(Error::Invalid("an allocation of no bytes"));
        }
        let mut refused_since = None;
        loop {
            match self.try_allocate(bytes, align, kind, context) {
                Ok(address) => return Ok(address),
                // Another process's pool may be filling the tmpfs, and will soon give it back.
                Err(Shortage::Space)
                    if self.spill.is_none()
                        && refused_since.get_or_insert_with(Instant::now).elapsed()
                            < PATIENCE.end * 5 / 2 =>
                {
                    thread::sleep(4 * PATIENCE.start);
                }
                Err(_) => return Err(self.refuse()),
            }
        }
    }

    fn try_allocate(
        &self,
        bytes: u64,
        align: u64,
        kind: Kind,
        context: u64,
    ) -> Result<u64, Shortage> {
        let size = bytes.checked_next_multiple_of(ALIGNMENT).ok_or(Shortage::Limit)?;
        // Programs hand pinned buffers to calls that want whole pages.
        let paged = matches!(kind, Kind::Pinned { .. }) && size >= PAGE;
        let align = align.max(if paged { PAGE } else { ALIGNMENT });
        let mut state = lock(&self.state);
        self.count(&mut state, size)?;
        let (index, limit) = match self.spill {
            Some(_) => (spill::Zone::of(kind) as usize, u64::MAX),
            None => (0, self.capacity + vgpu_grant::EDGE_BYTES - state.charged),
        };
        let take = if state.freed.is_some() { Pool::take_guarded } else { Pool::take };
        let mut taken = take(&mut state.pools[index], size, align, limit);
        if taken.is_err() {
            state.trim();
            if self.spill.is_some() {
                taken = take(&mut state.pools[index], size, align, limit);
            }
        }
        let address = taken.inspect_err(|_| self.discount(&mut state, size))?;
        state.live.insert(address, Allocation { address, bytes, kind, context, id: unique_id() });
        if bytes >= HUGE_BYTES {
            self.huge.fetch_add(1, Relaxed);
        }
        Ok(address)
    }

    fn count(&self, state: &mut State, bytes: u64) -> Result<(), Shortage> {
        let fits = bytes <= self.capacity - state.used
            && (self.spill.is_some() || self.account.reserve(bytes, self.capacity));
        fits.then(|| state.used += bytes).ok_or(Shortage::Limit)
    }

    fn discount(&self, state: &mut State, bytes: u64) {
        state.used -= bytes;
        if self.spill.is_none() {
            self.account.release(bytes);
        }
    }

    fn refuse(&self) -> Error {
        self.account.refused();
        Error::OutOfMemory
    }

    /// Counts memory that is held outside the heap, and makes room for it.
    pub fn charge(&self, bytes: u64) -> Result {
        let mut state = lock(&self.state);
        self.count(&mut state, bytes).map_err(|_| self.refuse())?;
        if state.pools.iter().map(Pool::held).sum::<u64>() + state.charged + bytes > self.capacity {
            state.trim();
        }
        if self.spill.is_some_and(|spill| spill.pin(bytes).is_err()) {
            self.discount(&mut state, bytes);
            return Err(self.refuse());
        }
        state.charged += bytes;
        Ok(())
    }

    pub fn refund(&self, bytes: u64) {
        let mut state = lock(&self.state);
        state.charged -= bytes;
        self.discount(&mut state, bytes);
        self.spill.inspect(|spill| spill.unpin(bytes));
    }

    /// An empty file on the tmpfs that holds the heap.
    pub fn new_file(&self) -> io::Result<File> {
        nameless_file(self.folder.as_deref())
    }

    /// A descriptor and an offset from which another process can map an allocation. It is never
    /// spilled after this.
    pub fn share(&self, address: u64) -> Result<(RawFd, u64)> {
        let mut state = lock(&self.state);
        let range = address..state.starting_at(address, |_| true)?.end();
        let pool = state.pools.iter_mut().find(|pool| pool.addresses.contains(&address));
        let store = pool.ok_or(NOT_ALLOCATED)?.backing.share(&range).map_err(|_| self.refuse())?;
        Ok((store.file.as_raw_fd(), store.offset(address)))
    }

    /// Lists a range that the caller has mapped and made accessible.
    pub fn adopt(&self, address: u64, bytes: u64, context: u64) {
        let allocation =
            Allocation { address, bytes, kind: Kind::Mapped, context, id: unique_id() };
        if lock(&self.state).live.insert(address, allocation).is_none() {
            self.mapped.fetch_add(bytes, Relaxed);
        }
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
        lock(&self.state).find(address).copied()
    }

    /// The kind of the allocation, or of the adjoining mappings, that the range lies in.
    pub fn kind_of(&self, range: Range<u64>) -> Option<Kind> {
        lock(&self.state).holding(&range).map(|first| first.kind)
    }

    /// Whether a kernel may touch these bytes. If not, gives the allocation that they are nearest
    /// to, which may be a freed one if allocations are guarded.
    pub fn check(&self, address: u64, bytes: u64) -> Result<(), Option<Nearest>> {
        let range = address..address.saturating_add(bytes.max(1));
        RECENT.with(|recent| {
            if recent.holds(self.generation.load(Acquire), &range) {
                return Ok(());
            }
            let state = lock(&self.state);
            if let Some(found) = state.holding(&range).filter(|_| self.arena.contains(address)) {
                recent.add(found.address..found.end());
                return Ok(());
            }
            let live = around(&state.live, address).filter(|(at, _)| self.arena.contains(**at));
            let live =
                live.map(|(_, a)| Nearest { address: a.address, bytes: a.bytes, freed: false });
            let freed = state.freed.iter().flat_map(|freed| freed.around(address));
            Err(live.chain(freed).min_by_key(|nearest| nearest.distance(address)))
        })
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

    pub fn trim(&self) {
        lock(&self.state).trim();
    }

    fn remove(&self, state: &mut State, allocation: Allocation) {
        let Allocation { address, bytes, .. } = allocation;
        state.live.remove(&address);
        self.generation.store(self.generation.load(Relaxed) + 1, Release);
        if let Some(freed) = state.freed.as_mut().filter(|_| self.arena.contains(address)) {
            freed.note(&allocation);
        }
        match (allocation.kind, self.spill) {
            (Kind::Mapped, _) => _ = self.mapped.fetch_sub(bytes, Relaxed),
            (Kind::Managed, Some(spill)) => spill.prefer(&(address..allocation.end()), None),
            _ => {}
        }
        let Some(pool) = state.pools.iter_mut().find(|pool| pool.addresses.contains(&address))
        else {
            return;
        };
        if bytes >= HUGE_BYTES {
            self.huge.fetch_sub(1, Relaxed);
        }
        let size = bytes.next_multiple_of(ALIGNMENT);
        pool.give(address..address + size);
        // Other processes share the slice, so the pool does not keep most of it.
        if pool.surplus() > self.capacity / 2 && pool.pooling != Pooling::Keep {
            pool.trim(0);
        }
        if pool.surplus() > 0 && !state.tended {
            state.tended = self.start_tending().is_ok();
        }
        self.discount(state, size);
    }

    /// The thread ends with the surplus, so an idle device uses no CPU.
    fn start_tending(&self) -> io::Result<()> {
        let (state, account) = (self.state.clone(), self.account);
        let tend = move || {
            let mut keeps = false;
            loop {
                thread::sleep(if keeps { PATIENCE.end / 2 } else { PATIENCE.start });
                let mut state = lock(&state);
                keeps = state.pools[0].pooling == Pooling::Keep;
                // What is kept is kept from the slice's other processes.
                if keeps && !account.is_alone() {
                    state.trim();
                }
                state.pools.iter_mut().for_each(Pool::age);
                state.tended = state.pools.iter().any(|pool| pool.surplus() > 0);
                if !state.tended {
                    break;
                }
            }
        };
        signals::with_none(|| thread::Builder::new().name("vgpu-pool".into()).spawn(tend)).map(drop)
    }
}

impl State {
    fn find(&self, address: u64) -> Option<&Allocation> {
        let (_, allocation) = self.live.range(..=address).next_back()?;
        (address < allocation.end()).then_some(allocation)
    }

    fn holding(&self, range: &Range<u64>) -> Option<&Allocation> {
        let first = self.find(range.start)?;
        let mut last = first;
        while last.end() < range.end {
            let joins = |next: &&Allocation| (last.kind, next.kind) == (Kind::Mapped, Kind::Mapped);
            last = self.live.get(&last.end()).filter(joins)?;
        }
        Some(first)
    }

    fn starting_at(&mut self, address: u64, accept: fn(Kind) -> bool) -> Result<&mut Allocation> {
        self.live.get_mut(&address).filter(|live| accept(live.kind)).ok_or(NOT_ALLOCATED)
    }

    fn trim(&mut self) {
        self.pools.iter_mut().for_each(|pool| pool.trim(0));
    }
}

#[cfg(test)]
mod tests;
