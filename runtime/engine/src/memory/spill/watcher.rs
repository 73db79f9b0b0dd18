//! The thread that sees which spilled chunks get touched, and how much memory the cgroup has left.
//!
//! A chunk that is absent or read ahead has no page table entries, so any entry means a touch.

use std::fs::File;
use std::io;
use std::mem;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::PoisonError;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::disk::Disk;
use super::table::{Place, Table};
use super::{Spill, Zone};
use crate::lock;
use crate::memory::map::{CHUNK, PAGE, above_standard_streams, chunk_of};

/// The time between looks while something may be touching spilled data.
const PAUSE: Range<Duration> = Duration::from_micros(500)..Duration::from_millis(16);
/// The time between looks at the cgroup.
const REVIEW: Range<Duration> = Duration::from_millis(10)..Duration::from_secs(2);
/// Faster than a program can fault memory in.
const GROWTH_BYTES_PER_NANOSECOND: u64 = 8;
/// The most chunks that one look searches for a touch that nothing foresaw.
const SEARCH: usize = 512;
/// The time between searches while known sweeps may be causing the faults.
const SEARCH_PAUSE: Duration = Duration::from_millis(40);
/// Work that has read its data this often in one launch is taken to be scattered.
const SWEEPS: u64 = 2;

pub(super) struct PageMap(File);

impl PageMap {
    pub fn open() -> io::Result<Self> {
        Ok(Self(above_standard_streams(File::open("/proc/self/pagemap")?.into())?.into()))
    }

    /// How many bytes of the chunk are mapped.
    pub fn touched(&self, address: u64) -> u64 {
        const PRESENT: u8 = 0x80;
        let mut entries = [[0_u8; 8]; (CHUNK / PAGE) as usize];
        _ = self.0.read_at(entries.as_flattened_mut(), address / PAGE * 8);
        entries.iter().filter(|entry| entry[7] & PRESENT != 0).count() as u64 * PAGE
    }
}

pub(super) fn major_faults(who: i32) -> i64 {
    // SAFETY: all zeros is a valid `rusage`, and the call only writes to it.
    unsafe {
        let mut usage: libc::rusage = mem::zeroed();
        libc::getrusage(who, &mut usage);
        usage.ru_majflt
    }
}

pub(super) struct Watcher<'a> {
    spill: &'a Spill,
    pause: Duration,
    next_review: Instant,
    /// The running work as last seen, and the ranges that it names.
    running: Vec<u64>,
    ranges: Vec<Range<u64>>,
    /// Whether that work needs little more, so that it is time to read for the next.
    finishing: bool,
    foreseen: u64,
    /// Faults that had to read, and were not a mover's.
    misses: i64,
    /// Where the search for them has got to, and how many chunks it has left.
    search: (u64, usize),
    /// When the last search began, and how many looks in a row have seen no touch.
    searched: Instant,
    quiet: u32,
    /// The table's touches when this work began, and how often it may read each chunk.
    first_touch: u64,
    sweeps: u64,
}

impl<'a> Watcher<'a> {
    pub fn new(spill: &'a Spill) -> Self {
        Self {
            spill,
            pause: PAUSE.start,
            next_review: Instant::now(),
            running: Vec::new(),
            ranges: Vec::new(),
            finishing: false,
            foreseen: 0,
            misses: 0,
            search: (0, 0),
            searched: Instant::now(),
            quiet: 0,
            first_touch: 0,
            sweeps: SWEEPS,
        }
    }

    pub fn run(mut self) {
        let spill = self.spill;
        loop {
            let start = Instant::now();
            let mut table = spill.table();
            if start >= self.next_review {
                let room = spill.review(&mut table);
                let time = Duration::from_nanos(room / GROWTH_BYTES_PER_NANOSECOND);
                self.next_review = start + time.clamp(REVIEW.start, REVIEW.end);
            }
            let spilled = |(_, chunk): (_, &super::table::Chunk)| chunk.place != Place::Ram;
            let any_spilled = table.chunks.iter().any(spilled);
            // The host touches managed memory whenever it likes.
            let managed = table.chunks.range(spill.zone(Zone::Managed)).next().is_some();
            if any_spilled {
                self.look(&mut table);
            }
            if table.next().is_some() {
                spill.has_task.notify_one();
            }
            spill.crowded.store(table.is_crowded(), Relaxed);
            drop(table);

            let busy = any_spilled && (managed || !self.running.is_empty() || self.search.1 > 0);
            let pause = match busy || self.pause < PAUSE.end / 8 && any_spilled {
                true => self.pause.max(start.elapsed().min(PAUSE.end) * 4),
                false => self.next_review.saturating_duration_since(start),
            };
            let mut agenda = lock(&spill.agenda);
            agenda.listening = any_spilled && pause > 2 * PAUSE.start;
            // Work that started during the look must not wait out a long pause.
            agenda.roused |= agenda.listening && !agenda.named.is_empty();
            let woken = spill.news.wait_timeout_while(agenda, pause, |agenda| !agenda.roused);
            let (mut agenda, _) = woken.unwrap_or_else(PoisonError::into_inner);
            agenda.listening = false;
            if mem::take(&mut agenda.roused) {
                self.pause = PAUSE.start;
            }
        }
    }

    fn look(&mut self, table: &mut Table) {
        self.follow_work(table);
        let before = table.touches;
        for mut address in table.frontier() {
            while self.inspect(table, address) {
                address += CHUNK;
            }
        }
        self.quiet = if table.touches == before { self.quiet.saturating_add(1) } else { 0 };
        self.search(table);
        // About two touches a look keep the reads ahead, at little cost.
        let pause = match table.touches - before {
            0 => self.pause * 5 / 4,
            1..=2 => self.pause,
            _ => self.pause / 2,
        };
        self.pause = if table.scattered { PAUSE.end } else { pause.clamp(PAUSE.start, PAUSE.end) };

        let spilled =
            table.chunks.values().filter(|chunk| chunk.place != Place::Ram).count() as u64;
        let thrashes = table.touches - self.first_touch > self.sweeps * spilled + 16;
        if thrashes && !table.scattered && !self.running.is_empty() {
            self.scatter(table, true);
        }
    }

    /// Looks for touches that no sweep led to.
    fn search(&mut self, table: &mut Table) {
        if self.search.1 == 0 && (self.quiet > 2 || self.searched.elapsed() > SEARCH_PAUSE) {
            let misses = major_faults(libc::RUSAGE_SELF) - self.spill.own_faults.load(Relaxed);
            if mem::replace(&mut self.misses, misses) < misses {
                (self.search.1, self.searched) = (table.chunks.len(), Instant::now());
            }
        }
        let (from, left) = self.search;
        let order = table.chunks.range(from..).chain(table.chunks.range(..from));
        for address in order.take(left.min(SEARCH)).map(|(at, _)| *at).collect::<Vec<_>>() {
            self.inspect(table, address);
            self.search.0 = address + CHUNK;
        }
        self.search.1 = left.saturating_sub(SEARCH);
    }

    /// Whether the chunk has newly been touched.
    fn inspect(&mut self, table: &mut Table, address: u64) -> bool {
        let Some(&chunk) = table.chunks.get(&address).filter(|chunk| chunk.task.is_none()) else {
            return false;
        };
        let is_partial = chunk.place == Place::Cached && chunk.bytes < CHUNK;
        if !is_partial && !matches!(chunk.place, Place::Ahead | Place::Disk) {
            return false;
        }
        let bytes = self.spill.page_map.touched(address);
        let is_new = bytes > 0 && !is_partial;
        if is_new {
            self.finishing |= table.touch(address, &self.ranges);
        }
        if table.scattered && bytes > 0 && chunk.place != Place::Ahead {
            table.chunks.entry(address).and_modify(|chunk| chunk.bytes = bytes);
            // The work uses whole chunks after all, and only sweeps many times.
            if is_partial && bytes == CHUNK {
                self.sweeps *= 4;
                self.scatter(table, false);
            }
        }
        is_new
    }

    fn scatter(&mut self, table: &mut Table, scattered: bool) {
        (table.scattered, self.first_touch) = (scattered, table.touches);
        for (address, chunk) in table.chunks.iter_mut().filter(|(_, c)| c.place != Place::Ram) {
            Disk::read_whole(&chunk_of(*address), !scattered);
            chunk.bytes = CHUNK;
        }
    }

    fn follow_work(&mut self, table: &mut Table) {
        let agenda = lock(&self.spill.agenda);
        let running = agenda.running.clone();
        // Small work often lies between one large kernel and the next.
        let upcoming: Vec<_> =
            agenda.queued.iter().take(4).map(|(id, r)| (*id, r.clone())).collect();
        drop(agenda);
        if !running.keys().eq(&self.running) {
            self.running = running.keys().copied().collect();
            (self.first_touch, self.sweeps) = (table.touches, SWEEPS);
            if table.scattered {
                self.scatter(table, false);
            }
            self.ranges = running.values().flat_map(|ranges| ranges.iter().cloned()).collect();
            self.finishing = !table.expect(&self.ranges, true);
        }
        for (id, ranges) in upcoming.into_iter().take_while(|_| self.finishing) {
            if id == self.foreseen || table.expect(&ranges, false) {
                self.foreseen = id;
                break;
            }
        }
    }
}
