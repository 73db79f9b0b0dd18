//! Where each chunk is, and which should move next. It only decides.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::time::{Duration, Instant};

use super::Location;
use crate::memory::map::{CHUNK, outer, size};

/// How much of the budget the page cache gets while some data is only on disk.
const WINDOW: Range<u64> = 16 << 20..96 << 20;
/// The most reads in flight, and the most writes.
pub(super) const LANES: u64 = 3;
/// A cached chunk that is still being used after this long goes back to video memory.
const SETTLED: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place {
    /// In video memory. The others are all in the spill file.
    Ram,
    /// Also in the page cache, and seen to be touched.
    Cached,
    /// Also in the page cache, in case it is needed.
    Ahead,
    Disk,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Task {
    /// From disk to the page cache.
    Load,
    /// From the page cache to disk.
    Drop,
    /// From video memory to disk.
    Demote,
    /// From the page cache to video memory.
    Promote,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Chunk {
    pub place: Place,
    pub task: Option<Task>,
    /// Whether it may change files.
    pub movable: bool,
    pub preference: Option<Location>,
    /// How much of it the page cache holds, if any.
    pub bytes: u64,
    /// The last operation that named it, or during which it was touched.
    used: u64,
    /// Breaks ties between cached chunks.
    order: u64,
    /// When it came into the page cache, and whether work has named it since it settled there.
    arrival: Instant,
    hot: bool,
}

pub(super) struct Table {
    pub chunks: BTreeMap<u64, Chunk>,
    /// What video memory and the page cache should hold together.
    pub budget: u64,
    /// Video memory that is not in `chunks`.
    pub pinned: u64,
    /// How much more the spill files may hold.
    pub disk_room: u64,
    /// When the file system last refused.
    pub refused: Option<Instant>,
    /// Counts operations.
    pub epoch: u64,
    pub touches: u64,
    /// Whether faults read single pages, for work that uses little of each chunk at a time.
    pub scattered: bool,
    wanted: VecDeque<u64>,
}

/// Amounts are bytes. Each candidate has its rank, and the least goes first.
#[derive(Default)]
pub(super) struct Census {
    pub ram: u64,
    pub cached: u64,
    pub absent: u64,
    reads: u64,
    writes: u64,
    dropping: u64,
    demoting: u64,
    promoting: u64,
    coldest_ram: Option<(u64, u64)>,
    coldest_cached: Option<((u64, u64), u64)>,
    hot: Option<u64>,
}

impl Table {
    pub fn new(budget: u64, disk_room: u64) -> Self {
        Self {
            chunks: BTreeMap::new(),
            budget,
            pinned: 0,
            disk_room,
            refused: None,
            epoch: 1,
            touches: 0,
            scattered: false,
            wanted: VecDeque::new(),
        }
    }

    pub fn add(&mut self, address: u64, place: Place, movable: bool) {
        let (used, arrival) = (self.epoch, Instant::now());
        let chunk = Chunk {
            place,
            task: None,
            movable,
            preference: None,
            bytes: CHUNK,
            used,
            order: 0,
            arrival,
            hot: false,
        };
        self.chunks.insert(address, chunk);
    }

    pub fn window(&self) -> u64 {
        (self.budget / 2).clamp(WINDOW.start, WINDOW.end)
    }

    /// The part of the window that is kept free for chunks on their way in.
    fn spare(&self) -> u64 {
        self.window() / 4
    }

    pub fn within(&mut self, range: &Range<u64>) -> impl Iterator<Item = (&u64, &mut Chunk)> {
        self.chunks.range_mut(outer(range, CHUNK))
    }

    fn rank(&self, chunk: &Chunk) -> u64 {
        match chunk.preference {
            Some(Location::Device) => u64::MAX,
            _ if chunk.place == Place::Ahead && chunk.order > self.touches => self.epoch,
            Some(Location::Host) => 0,
            None => chunk.used,
        }
    }

    pub fn census(&self) -> Census {
        let mut census = Census { ram: self.pinned, ..Census::default() };
        for (&address, chunk) in &self.chunks {
            match chunk.place {
                Place::Ram => census.ram += CHUNK,
                Place::Cached | Place::Ahead => {
                    census.cached += chunk.bytes;
                    census.absent += CHUNK - chunk.bytes;
                }
                Place::Disk => census.absent += CHUNK,
            }
            match (chunk.task, chunk.place) {
                (Some(Task::Load), _) => census.reads += 1,
                (Some(Task::Drop), _) => {
                    (census.writes, census.dropping) =
                        (census.writes + 1, census.dropping + chunk.bytes);
                }
                (Some(Task::Demote), _) => {
                    (census.writes, census.demoting) = (census.writes + 1, census.demoting + CHUNK);
                }
                (Some(Task::Promote), _) => census.promoting += CHUNK,
                (None, Place::Ram) if chunk.movable => {
                    // Of equals the highest goes, since work starts at the low end.
                    keep_least(&mut census.coldest_ram, (self.rank(chunk), !address));
                }
                (None, Place::Cached | Place::Ahead) => {
                    keep_least(
                        &mut census.coldest_cached,
                        ((self.rank(chunk), chunk.order), address),
                    );
                    if chunk.hot && chunk.movable {
                        census.hot.get_or_insert(address);
                    }
                }
                (None, _) => {}
            }
        }
        census
    }

    /// The least recently used chunk that can leave video memory now.
    pub fn demotable(&self, census: &Census) -> Option<(u64, u64)> {
        let patient = self.refused.is_none_or(|time| time.elapsed() > SETTLED);
        let coldest = census.coldest_ram.filter(|_| self.disk_room >= CHUNK && patient);
        coldest.map(|(rank, inverted)| (rank, !inverted))
    }

    /// Whether work is bringing data in faster than it goes out.
    pub fn is_crowded(&self) -> bool {
        let census = self.census();
        census.cached > self.window() && census.ram + census.cached > self.budget
    }

    pub fn next(&mut self) -> Option<(Task, u64)> {
        let census = self.census();
        let (resident, leaving) = (census.ram + census.cached, census.dropping + census.demoting);
        let (spare, floor) = match census.absent {
            0 => (0, 0),
            _ => (self.spare(), self.window() - self.spare()),
        };
        let from_ram = self.demotable(&census);

        let is_due = |address: &u64| {
            self.chunks.get(address).is_some_and(|c| c.place == Place::Disk && c.task.is_none())
        };
        while self.wanted.pop_front_if(|address| !is_due(address)).is_some() {}
        // When video memory cannot shrink, the window lies beyond the budget.
        let stuck = from_ram.is_none() && census.demoting == 0 && census.cached < self.window();
        if census.reads < LANES
            && (resident + CHUNK <= self.budget || stuck)
            && let Some(&address) = self.wanted.front()
        {
            return Some((Task::Load, address));
        }

        if census.writes < LANES && resident - leaving + spare > self.budget {
            let from_cache =
                census.coldest_cached.filter(|_| census.cached - census.dropping > floor);
            return match (from_ram, from_cache) {
                (Some((rank, address)), Some(((other, _), _))) if rank < other => {
                    Some((Task::Demote, address))
                }
                (_, Some((_, address))) => Some((Task::Drop, address)),
                (from_ram, None) => from_ram.map(|(_, address)| (Task::Demote, address)),
            };
        }
        let has_room = census.ram + CHUNK + spare + floor <= self.budget && census.promoting == 0;
        census.hot.filter(|_| has_room).map(|address| (Task::Promote, address))
    }

    pub fn begin(&mut self, task: Task, address: u64) {
        // A chunk that is read ahead outlasts a window of those that have been touched.
        let order = self.touches + self.window() / CHUNK;
        let chunk = self.chunks.get_mut(&address).expect("the chunk was just chosen");
        chunk.task = Some(task);
        match task {
            Task::Load => {
                (chunk.place, chunk.order, chunk.arrival) = (Place::Ahead, order, Instant::now());
                chunk.bytes = CHUNK;
            }
            Task::Demote => self.disk_room -= CHUNK,
            Task::Drop | Task::Promote => {}
        }
    }

    /// `place` is where the chunk is now, whether or not the task got it further.
    pub fn finish(&mut self, address: u64, place: Place) {
        let chunk = self.chunks.get_mut(&address).expect("a busy chunk is not released");
        chunk.hot = false;
        match (chunk.task.take(), place) {
            // It may have been seen to be touched meanwhile.
            (Some(Task::Load), _) => return,
            (Some(Task::Demote | Task::Promote), Place::Ram) => self.disk_room += CHUNK,
            (Some(Task::Demote), _) => chunk.arrival = Instant::now(),
            _ => {}
        }
        chunk.place = place;
        if place == Place::Cached {
            self.touches += 1;
            (chunk.used, chunk.order) = (self.epoch, self.touches);
        }
    }

    /// Notes that an operation named the range.
    pub fn name(&mut self, range: &Range<u64>, epoch: u64) {
        self.epoch = self.epoch.max(epoch);
        let now = Instant::now();
        for (_, chunk) in self.within(range) {
            chunk.used = chunk.used.max(epoch);
            chunk.hot = chunk.place == Place::Cached && now - chunk.arrival > SETTLED;
        }
    }

    /// Makes the range the first to leave.
    pub fn forget(&mut self, range: &Range<u64>) {
        for (_, chunk) in self.within(range) {
            (chunk.used, chunk.order) = (0, 0);
            // Or an earlier touch, seen late, would make it recent again.
            if chunk.place == Place::Ahead {
                chunk.place = Place::Cached;
            }
        }
    }

    /// How many chunks to read ahead in each of these ranges.
    fn depth(&self, ranges: &[Range<u64>]) -> usize {
        let streams = ranges.iter().filter(|range| size(range) > CHUNK).count().max(1);
        ((self.window() / 2 / CHUNK) as usize / streams).clamp(1, 16)
    }

    /// Asks for what work on these ranges will need first, and for all of it if the work has
    /// started and it fits. Returns whether anything is absent.
    pub fn expect(&mut self, ranges: &[Range<u64>], started: bool) -> bool {
        let fits = ranges.iter().map(size).sum::<u64>() + self.pinned + self.spare() <= self.budget;
        let depth = if fits && started { usize::MAX } else { self.depth(ranges) };
        let (mut first, mut any_absent) = (Vec::new(), false);
        for range in ranges {
            any_absent |= self.within(range).any(|(_, chunk)| chunk.place == Place::Disk);
            let unread =
                |(_, chunk): &(_, &mut Chunk)| matches!(chunk.place, Place::Disk | Place::Ahead);
            first.extend(
                self.within(range).filter(unread).map(|(at, _)| *at).take(depth).enumerate(),
            );
        }
        // Work walks its buffers in step.
        first.sort();
        first.iter().for_each(|(_, address)| self.want(*address));
        any_absent
    }

    /// Asks for as much of the range's start as fits.
    pub fn fetch(&mut self, range: &Range<u64>) {
        let room = self.budget.saturating_sub(self.pinned + self.spare()).max(self.spare());
        let range = range.start..range.end.min(range.start + room);
        self.name(&range, self.epoch);
        outer(&range, CHUNK).step_by(CHUNK as usize).for_each(|address| self.want(address));
    }

    fn want(&mut self, address: u64) {
        if let Some(chunk) = self.chunks.get_mut(&address).filter(|c| c.place == Place::Disk) {
            chunk.used = self.epoch;
            self.wanted.push_back(address);
        }
    }

    /// Notes the first touch of a chunk that was absent or ahead, and reads on if it continues a
    /// sweep. `running` is what the present work names. Returns whether a sweep is near its end.
    pub fn touch(&mut self, address: u64, running: &[Range<u64>]) -> bool {
        self.touches += 1;
        let follows = self.chunks.get(&(address - CHUNK)).is_some_and(|c| c.place != Place::Disk);
        let full = self.depth(running) as u64;
        let Some(chunk) = self.chunks.get_mut(&address) else { return false };
        let depth = match chunk.place {
            _ if self.scattered => 0,
            Place::Ahead => full,
            _ if follows => full.min(2),
            _ => 0,
        };
        if chunk.place == Place::Disk {
            (chunk.arrival, chunk.bytes) = (Instant::now(), CHUNK);
        }
        (chunk.place, chunk.used, chunk.order) = (Place::Cached, self.epoch, self.touches);
        // A short range is likely to be one piece of a longer sweep.
        let long = running.iter().filter(|range| size(range) > full * CHUNK);
        let named = long.filter(|range| outer(range, CHUNK).contains(&address));
        let end = named.map(|range| range.end).max().unwrap_or(u64::MAX);
        let ahead = address + CHUNK..end.min(address + (depth + 1) * CHUNK);
        ahead.clone().step_by(CHUNK as usize).for_each(|address| self.want(address));
        ahead.end == end
    }

    /// The chunks that a sweep would touch next: the first two of each run that was read ahead,
    /// and any that follows one that was lately touched.
    pub fn frontier(&self) -> Vec<u64> {
        let (mut run, mut follows) = (0, false);
        let leads = |(_, chunk): &(&u64, &Chunk)| {
            run = if chunk.place == Place::Ahead { run + 1 } else { 0 };
            let is_recent = chunk.place == Place::Cached && chunk.order + 16 > self.touches;
            std::mem::replace(&mut follows, is_recent) || (1..=2).contains(&run)
        };
        self.chunks.iter().filter(leads).map(|(address, _)| *address).collect()
    }
}

fn keep_least<T: Ord + Copy>(least: &mut Option<T>, candidate: T) {
    *least = Some(least.map_or(candidate, |least| least.min(candidate)));
}
