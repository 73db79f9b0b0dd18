use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use vgpu_abi::wire::Isa;
use vgpu_grant::Grant;

use crate::Result;
use crate::execute::Seats;
use crate::jit::Compiler;
use crate::memory::{Allocation, Arena, Heap, MAX_SEATS};
use crate::schedule::Scheduler;
use crate::settings::Settings;

/// The process's one device. It lives until the process ends, as its workers do.
pub struct Device {
    pub(crate) settings: Settings,
    pub(crate) arena: Arena,
    pub(crate) heap: Heap,
    pub(crate) seats: Seats,
    pub(crate) compiler: Compiler,
    pub(crate) scheduler: Scheduler,
}

impl Device {
    /// Opens the slice that the grant describes. Call it once.
    pub fn open() -> Result<&'static Self> {
        let grant = Grant::load()?;
        let arena = Arena::reserve()?;
        let device = Box::leak(Box::new(Self {
            settings: Settings::load()?,
            arena,
            heap: Heap::new(arena, grant.memory_bytes, grant.memory_dir.as_deref())?,
            seats: Seats::new(arena)?,
            compiler: Compiler::new(grant.compiler.clone())?,
            // Some seats are left for the threads that the scheduler adds when work stalls.
            scheduler: Scheduler::new(grant.threads().min(MAX_SEATS - 16)),
        }));
        device.scheduler.start()?;
        Ok(device)
    }

    /// How many blocks run at once.
    pub fn workers(&self) -> usize {
        self.scheduler.threads()
    }

    pub fn isa(&self) -> Isa {
        self.settings.isa
    }

    pub fn total_bytes(&self) -> u64 {
        self.heap.quota()
    }

    pub fn free_bytes(&self) -> u64 {
        self.heap.available()
    }

    /// The live allocation that holds `address`.
    pub fn allocation_at(&self, address: u64) -> Option<Allocation> {
        self.heap.find(address)
    }
}

/// A number that no other context, stream or allocation has had.
pub(crate) fn unique_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Relaxed)
}
