//! The memory of allocation nodes.
//!
//! It is taken when the node is added, and kept for as long as a graph, a queued launch or the
//! program can use it. So a launch cannot run out of memory, and only notes what is allocated.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard, Weak};

use vgpu_cuda::*;
use vgpu_engine::Block;

use super::task::Task;
use super::{Graphs, Id};
use crate::api::pool::check_location;
use crate::edge::{INVALID_VALUE, Result, lock, require};
use crate::state;

pub type Slot = Block;

pub struct Slots {
    all: BTreeMap<u64, Weak<Slot>>,
    /// Those that a launch has allocated, and nothing has freed.
    live: BTreeMap<u64, Arc<Slot>>,
    pub most_bytes: u64,
}

pub fn slots() -> MutexGuard<'static, Slots> {
    static SLOTS: Mutex<Slots> =
        Mutex::new(Slots { all: BTreeMap::new(), live: BTreeMap::new(), most_bytes: 0 });
    lock(&SLOTS)
}

impl Slots {
    pub fn bytes(&mut self) -> u64 {
        self.all.retain(|_, slot| slot.strong_count() > 0);
        self.all.values().filter_map(Weak::upgrade).map(|slot| slot.bytes()).sum()
    }

    /// Frees an allocation that a launch made.
    pub fn take(&mut self, address: u64) -> Option<Arc<Slot>> {
        self.live.remove(&address)
    }

    pub fn forget(&mut self, context: u64) {
        self.live.retain(|_, slot| slot.context().id() != context);
        self.all
            .retain(|_, slot| slot.upgrade().is_some_and(|slot| slot.context().id() != context));
    }

    /// Notes what a launch allocates and frees, or nothing if one of its steps cannot be taken.
    pub fn apply<'a>(&mut self, tasks: impl Iterator<Item = &'a Task>, auto_free: bool) -> Result {
        let mut live = self.live.clone();
        for task in tasks {
            require(match task {
                Task::Allocate(_, slot) => {
                    live.insert(slot.address(), slot.clone()).is_none() || auto_free
                }
                Task::Free(slot) => live.remove(&slot.address()).is_some(),
                _ => true,
            })?;
        }
        self.live = live;
        Ok(())
    }
}

impl Graphs {
    /// Uses again memory that the graph allocates and, before `after`, frees.
    pub fn allocation(
        &self,
        graph: Id,
        after: &[Id],
        params: &mut CUDA_MEM_ALLOC_NODE_PARAMS,
    ) -> Result<Task> {
        require(params.poolProps.allocType == CU_MEM_ALLOCATION_TYPE_PINNED)?;
        check_location(params.poolProps.location)?;
        let (mut own, mut freed) = (BTreeSet::new(), BTreeMap::new());
        for (id, node) in self.nodes_of(graph)? {
            match &node.task {
                Task::Allocate(_, slot) => {
                    _ = (own.insert(slot.address()), freed.remove(&slot.address()))
                }
                Task::Free(slot) if own.contains(&slot.address()) => {
                    freed.insert(slot.address(), (id, slot));
                }
                _ => {}
            }
        }
        let (bytes, earlier) = (params.bytesize as u64, self.ancestry(after));
        let usable =
            freed.values().filter(|(id, slot)| earlier.contains(id) && slot.bytes() >= bytes);
        let slot = match usable.min_by_key(|(_, slot)| slot.bytes()) {
            Some((_, slot)) if bytes > 0 => Arc::clone(slot),
            _ => {
                let slot = Arc::new(Block::new(&state::current()?.core, bytes)?);
                let mut slots = slots();
                slots.all.insert(slot.address(), Arc::downgrade(&slot));
                slots.most_bytes = slots.bytes().max(slots.most_bytes);
                slot
            }
        };
        params.dptr = slot.address();
        let (accessDescs, accessDescCount) = (std::ptr::null(), 0);
        let kept = CUDA_MEM_ALLOC_NODE_PARAMS { accessDescs, accessDescCount, ..*params };
        Ok(Task::Allocate(kept.into(), slot))
    }

    /// Only what a graph allocates can be freed by one, and only once.
    pub fn release(&self, graph: Id, address: u64) -> Result<Task> {
        let slot = slots().all.get(&address).and_then(Weak::upgrade).ok_or(INVALID_VALUE)?;
        let tasks = self.nodes_of(graph)?.map(|(_, node)| &node.task);
        let last = tasks.filter(|task| task.slot().is_some_and(|s| Arc::ptr_eq(s, &slot))).last();
        require(!matches!(last, Some(Task::Free(_)))).map(|()| Task::Free(slot))
    }
}
