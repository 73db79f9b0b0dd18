//! The queued ops, and what should run next. Nothing here blocks or starts a thread.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, Release};
use std::time::{Duration, Instant};

use smallvec::SmallVec;

use super::{Class, Fence, Job, Op, Queue, Work};

/// Work below this cost is done sooner by the thread that queued it than handed to another core.
const WORTH_HANDING_OVER: Duration = Duration::from_nanos(1500);
/// Work of this cost is shared with threads that are awake.
const WORTH_SHARING: Duration = Duration::from_micros(4);
/// Work of this cost is worth waking a thread for.
const WORTH_WAKING: Duration = Duration::from_micros(40);

/// A queue that has unfinished ops.
struct Backlog {
    queue: Arc<Queue>,
    /// Each with its ticket, which orders ops across queues.
    ops: VecDeque<(u64, Op)>,
    /// Threads inside the first op.
    crew: usize,
    /// The ticket of the last op that is worth handing over.
    last_substantial: u64,
    /// The ticket that was first when a worker last inspected the board.
    inspected: u64,
}

impl Backlog {
    fn end(&self) -> u64 {
        self.queue.finished.load(Relaxed) + self.ops.len() as u64
    }

    fn fence(&self) -> Fence {
        Fence { queue: self.queue.clone(), position: self.end() }
    }

    /// The first op, if it could use another thread.
    fn open_work(&self) -> Option<&Work> {
        let (_, Op::Run(work)) = self.ops.front()? else { return None };
        (self.crew == 0 || self.crew < work.width && work.job.has_unclaimed()).then_some(work)
    }

    fn finish_first(&mut self) {
        self.ops.pop_front();
        self.queue.finished.store(self.queue.finished.load(Relaxed) + 1, Release);
    }

    /// Finishes the leading ops that need no thread. Returns whether there were any.
    fn advance(&mut self) -> bool {
        let before = self.ops.len();
        loop {
            match self.ops.front() {
                Some((_, Op::Wait(fence))) if fence.is_reached() => {}
                Some((_, Op::Stamp(time))) => _ = time.set(Instant::now()),
                _ => return self.ops.len() < before,
            }
            self.finish_first();
        }
    }
}

/// Which work a worker takes, beyond the usual.
#[derive(Clone, Copy, Default)]
pub(super) struct Appetite {
    /// The host is queueing fast, and will run its trivial ops itself when it waits.
    pub flooded: bool,
    /// Nothing has finished for a long time: running kernels may be waiting for a queued one.
    pub stalled: bool,
}

/// What the open work asks of idle workers.
#[derive(Default)]
pub(super) struct Demand {
    /// Threads that spin would be of use.
    pub spinners: bool,
    /// How many threads are worth waking.
    pub urgent: usize,
    /// Someone should look again soon.
    pub lazy: bool,
    /// A kernel cannot start, because others hold every core.
    pub starved: bool,
}

/// One thread's part in an op.
pub(super) struct Shift {
    pub job: Arc<dyn Job>,
    pub class: Class,
    pub worth_sharing: bool,
    queue: u64,
}

pub(super) struct Board {
    threads: usize,
    backlogs: Vec<Backlog>,
    /// Kept for its capacity.
    spare: VecDeque<(u64, Op)>,
    /// How many ops have been queued.
    pub tickets: u64,
    /// Threads that are using a core.
    pub active: usize,
    /// How many shifts have ended.
    pub progress: u64,
}

impl Board {
    pub fn new(threads: usize) -> Self {
        let (backlogs, spare) = Default::default();
        Self { threads, backlogs, spare, tickets: 0, active: 0, progress: 0 }
    }

    fn index_of(&self, queue: u64) -> Option<usize> {
        self.backlogs.iter().position(|backlog| backlog.queue.id == queue)
    }

    /// The ends of the queues that `select` picks.
    pub fn fences(&self, select: impl Fn(&Queue) -> bool) -> SmallVec<[Fence; 4]> {
        self.backlogs.iter().filter(|b| select(&b.queue)).map(Backlog::fence).collect()
    }

    /// Returns the position after the op.
    pub fn push(&mut self, queue: &Arc<Queue>, op: Op) -> u64 {
        let earlier = self.fences(|other| queue.waits_for(other));
        let index = self.index_of(queue.id).unwrap_or_else(|| {
            let ops = std::mem::take(&mut self.spare);
            self.backlogs.push(Backlog {
                queue: queue.clone(),
                ops,
                crew: 0,
                last_substantial: 0,
                inspected: 0,
            });
            self.backlogs.len() - 1
        });
        self.tickets += 1;
        let backlog = &mut self.backlogs[index];
        backlog.ops.extend(earlier.into_iter().map(|fence| (self.tickets, Op::Wait(fence))));
        if matches!(&op, Op::Run(work) if work.cost >= WORTH_HANDING_OVER) {
            backlog.last_substantial = self.tickets;
        }
        backlog.ops.push_back((self.tickets, op));
        let position = backlog.end();
        if backlog.advance() {
            self.settle();
        }
        position
    }

    fn settle(&mut self) {
        while self.backlogs.iter_mut().fold(false, |moved, backlog| backlog.advance() | moved) {}
        while let Some(index) = self.backlogs.iter().position(|backlog| backlog.ops.is_empty()) {
            self.spare = self.backlogs.swap_remove(index).ops;
        }
    }

    fn can_take(&self, backlog: &Backlog, appetite: Appetite) -> Option<Class> {
        let work = backlog.open_work()?;
        let has_room = self.active < self.threads;
        let allowed = match (backlog.crew, work.class) {
            (0, _) if appetite.flooded && backlog.ops[0].0 > backlog.last_substantial => false,
            (0, Class::Transfer | Class::Host) => true,
            (0, _) => has_room || appetite.stalled,
            _ => has_room && work.cost >= WORTH_SHARING,
        };
        allowed.then_some(work.class)
    }

    /// Work that is still running since the last inspection has outrun its guess.
    pub fn inspect(&mut self) {
        for backlog in self.backlogs.iter_mut().filter(|backlog| backlog.crew > 0) {
            if let Some((ticket, Op::Run(work))) = backlog.ops.front_mut()
                && std::mem::replace(&mut backlog.inspected, *ticket) == *ticket
            {
                work.cost = work.cost.max(WORTH_WAKING);
            }
        }
    }

    /// A worker takes the oldest op of the highest priority. Among kernels, it starts one before it
    /// joins another, unless that one needs all of its threads.
    pub fn take(&mut self, appetite: Appetite) -> Option<Shift> {
        let ranked = self.backlogs.iter().enumerate().filter_map(|(index, backlog)| {
            let stage = match (self.can_take(backlog, appetite)?, backlog.crew) {
                (Class::Cooperative, 1..) => (0, 0),
                (_, crew) => (1, crew.min(1)),
            };
            Some((stage.0, backlog.queue.priority, stage.1, backlog.ops[0].0, index))
        });
        let (.., index) = ranked.min()?;
        self.join(index)
    }

    /// A host thread takes only what its fence depends on: anything else may be waiting for it.
    pub fn take_for(&mut self, fence: &Fence) -> Option<Shift> {
        let index = self.index_of(fence.queue.id)?;
        let backlog = &self.backlogs[index];
        if let (_, Op::Wait(earlier)) = &backlog.ops[0] {
            return self.take_for(&earlier.clone());
        }
        match (self.can_take(backlog, Appetite::default())?, backlog.crew) {
            (Class::Host, _) | (Class::Cooperative, 0) => None,
            _ => self.join(index),
        }
    }

    fn join(&mut self, index: usize) -> Option<Shift> {
        let backlog = &mut self.backlogs[index];
        let (_, Op::Run(work)) = backlog.ops.front()? else { return None };
        backlog.crew += 1;
        self.active += usize::from(work.class != Class::Host);
        Some(Shift {
            job: work.job.clone(),
            class: work.class,
            worth_sharing: work.cost >= WORTH_SHARING,
            queue: backlog.queue.id,
        })
    }

    pub fn leave(&mut self, shift: &Shift) {
        let index = self.index_of(shift.queue).expect("an op stays queued while it runs");
        let backlog = &mut self.backlogs[index];
        backlog.crew -= 1;
        self.active -= usize::from(shift.class != Class::Host);
        self.progress += 1;
        if backlog.crew == 0 {
            backlog.finish_first();
            self.settle();
        }
    }

    pub fn demand(&self) -> Demand {
        let mut demand = Demand::default();
        let mut room = self.threads.saturating_sub(self.active);
        for backlog in &self.backlogs {
            let Some(work) = backlog.open_work() else { continue };
            let unconditional =
                backlog.crew == 0 && matches!(work.class, Class::Transfer | Class::Host);
            let wanted = (work.width - backlog.crew).min(room).max(unconditional.into());
            if wanted == 0 {
                demand.starved |= backlog.crew == 0;
                continue;
            }
            demand.spinners |= work.cost >= WORTH_SHARING;
            let helpers = match (work.class, backlog.crew) {
                (Class::Host, _) | (Class::Cooperative, 0) => 0,
                _ => backlog.queue.hovering.load(Relaxed),
            };
            if work.cost >= WORTH_WAKING {
                demand.urgent += wanted.saturating_sub(helpers);
                room -= if work.class == Class::Host { 0 } else { wanted.min(room) };
            } else {
                demand.lazy = true;
            }
        }
        demand
    }
}
