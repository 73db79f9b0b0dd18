//! Which memory queued and running work names.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use super::{Spill, fault};
use crate::device::unique_id;
use crate::memory::Heap;
use crate::schedule::{Job, Work};
use crate::{Context, Fault, lock};

/// The watcher is woken to take in this many ranges, even while nothing is spilled.
const MAX_NAMED: usize = 4096;

pub(super) type Ranges = Arc<[Range<u64>]>;

#[derive(Default)]
pub(super) struct Agenda {
    pub queued: BTreeMap<u64, Ranges>,
    pub running: BTreeMap<u64, Ranges>,
    /// For each range, the last operation to start on it since the table was told.
    pub named: HashMap<Range<u64>, u64>,
    epoch: u64,
    /// Whether the watcher wants to hear of the next start, and whether it has been woken.
    pub listening: bool,
    pub roused: bool,
}

/// A job that tells the agenda when it starts and ends.
struct Watched {
    job: Arc<dyn Job>,
    context: Arc<Context>,
    spill: &'static Spill,
    id: u64,
    started: OnceLock<()>,
}

impl Heap {
    /// From each pointer among a kernel's arguments to the end of its allocation.
    pub fn named_by(&self, arguments: &[u8]) -> Vec<Range<u64>> {
        let words = arguments.as_chunks().0.iter().map(|word| u64::from_ne_bytes(*word));
        let pointers = words.filter(|word| self.spill.is_some_and(|spill| spill.covers(*word)));
        pointers.filter_map(|pointer| Some(pointer..self.find(pointer)?.end())).collect()
    }
}

impl Spill {
    /// The same work, now with its memory fetched and counted as used.
    pub fn watch(
        &'static self,
        context: &Arc<Context>,
        work: Work,
        mut ranges: Vec<Range<u64>>,
    ) -> Work {
        ranges.retain(|range| self.covers(range.start));
        ranges.sort_by_key(|range| range.start);
        ranges.dedup();
        let id = unique_id();
        lock(&self.agenda).queued.insert(id, ranges.into());
        let (context, started) = (context.clone(), OnceLock::new());
        Work { job: Arc::new(Watched { job: work.job, context, spill: self, id, started }), ..work }
    }

    fn start(&self, id: u64) {
        let mut agenda = lock(&self.agenda);
        let Some(ranges) = agenda.queued.remove(&id) else { return };
        agenda.epoch += 1;
        let epoch = agenda.epoch + 1;
        agenda.named.extend(ranges.iter().map(|range| (range.clone(), epoch)));
        agenda.running.insert(id, ranges);
        if agenda.listening || agenda.named.len() > MAX_NAMED {
            self.rouse(agenda);
        }
    }
}

impl Job for Watched {
    fn run(&self) {
        self.started.get_or_init(|| self.spill.start(self.id));
        fault::with_handler(|| self.job.run());
        if self.spill.failed.load(Relaxed) {
            self.context.poison(Fault::FAILED);
        }
    }

    fn has_unclaimed(&self) -> bool {
        self.job.has_unclaimed()
    }
}

impl Drop for Watched {
    fn drop(&mut self) {
        let mut agenda = lock(&self.spill.agenda);
        agenda.running.remove(&self.id).or_else(|| agenda.queued.remove(&self.id));
    }
}
