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

use super::table::{Place, Table};
use super::{Spill, Zone};
use crate::lock;
use crate::memory::map::{CHUNK, PAGE, above_standard_streams};

/// The time between looks while something may be touching spilled data.
const PAUSE: Range<Duration> = Duration::from_micros(500)..Duration::from_millis(16);
/// The time between looks at the cgroup.
const REVIEW: Range<Duration> = Duration::from_millis(10)..Duration::from_secs(2);
/// Faster than a program can fault memory in.
const GROWTH_BYTES_PER_NANOSECOND: u64 = 8;
/// The most chunks that one look searches for a touch that nothing foresaw.
const SEARCH: usize = 512;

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
        let mut touches = 0;
        for mut address in table.frontier() {
            while self.inspect(table, address) {
                (address, touches) = (address + CHUNK, touches + 1);
            }
        }
        let misses = major_faults(libc::RUSAGE_SELF) - self.spill.own_faults.load(Relaxed);
        if mem::replace(&mut self.misses, misses) < misses {
            self.search.1 = table.chunks.len();
        }
        let (from, left) = self.search;
        let order = table.chunks.range(from..).chain(table.chunks.range(..from));
        for address in order.take(left.min(SEARCH)).map(|(at, _)| *at).collect::<Vec<_>>() {
            touches += u32::from(self.inspect(table, address));
            self.search.0 = address + CHUNK;
        }
        self.search.1 = left.saturating_sub(SEARCH);
        // About two touches a look keep the reads ahead, at little cost.
        let pause = match touches {
            0 => self.pause * 5 / 4,
            1..=2 => self.pause,
            _ => self.pause / 2,
        };
        self.pause = pause.clamp(PAUSE.start, PAUSE.end);
    }

    /// Whether the chunk has newly been touched.
    fn inspect(&mut self, table: &mut Table, address: u64) -> bool {
        let touched = table.is_untouched(address) && self.spill.page_map.touched(address) > 0;
        if touched {
            self.finishing |= table.touch(address, &self.ranges);
        }
        touched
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
