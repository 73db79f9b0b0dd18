//! The tmpfs file behind the heap, and which chunks of it hold pages.
//!
//! A byte's offset in the file is its offset in the heap, so a chunk can be moved to another file
//! and mapped over the same addresses.

use std::fs::{File, OpenOptions};
use std::io;
use std::ops::Range;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use super::free_list::FreeList;
use super::map::{PAGE, above_standard_streams, checked, length, protect};

/// A huge page.
pub(super) const CHUNK: u64 = 2 << 20;

const MADV_POPULATE_WRITE: i32 = 23;
const MADV_COLLAPSE: i32 = 25;

pub(super) struct Backing {
    file: File,
    base: u64,
    /// Addresses with no pages behind them.
    holes: FreeList,
    bytes: u64,
}

impl Backing {
    /// Uses a nameless file in `folder`, or else a memfd. Either dies with the process.
    pub fn new(heap: Range<u64>, folder: Option<&Path>) -> io::Result<Self> {
        let descriptor = match folder {
            Some(folder) => OpenOptions::new()
                .read(true)
                .write(true)
                .mode(0o600)
                .custom_flags(libc::O_TMPFILE)
                .open(folder)?
                .into(),
            None => memfd()?,
        };
        let file = above_standard_streams(descriptor)?.into();
        Ok(Self { file, base: heap.start, holes: FreeList::new(heap), bytes: 0 })
    }

    /// How much memory the file holds.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// How much [`Self::commit`] would add.
    pub fn missing(&self, range: &Range<u64>) -> u64 {
        self.holes.within(outer_chunks(range)).map(|hole| hole.end - hole.start).sum()
    }

    /// Puts pages behind the range now, so that touching it can never be a SIGBUS.
    pub fn commit(&mut self, range: &Range<u64>) -> io::Result<()> {
        for hole in self.holes.within(outer_chunks(range)).collect::<Vec<_>>() {
            self.populate(&hole).inspect_err(|_| self.punch(&hole))?;
            self.bytes += hole.end - hole.start;
            self.holes.remove(hole);
        }
        Ok(())
    }

    /// Gives back the chunks that lie wholly in an unused range.
    pub fn release(&mut self, unused: &Range<u64>) {
        let chunks = unused.start.next_multiple_of(CHUNK)..unused.end / CHUNK * CHUNK;
        if chunks.is_empty() {
            return;
        }
        let holes: Vec<_> = self.holes.within(chunks.clone()).collect();
        let held = length(&chunks) - holes.iter().map(length).sum::<usize>();
        if held > 0 {
            self.punch(&chunks);
            self.bytes -= held as u64;
            holes.into_iter().for_each(|hole| self.holes.remove(hole));
            self.holes.insert(chunks);
        }
    }

    fn populate(&self, range: &Range<u64>) -> io::Result<()> {
        if self.file.metadata()?.len() < range.end - self.base {
            self.file.set_len(range.end - self.base)?;
        }
        let (protection, flags) =
            (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_SHARED | libc::MAP_FIXED);
        let (file, offset) = (self.file.as_raw_fd(), (range.start - self.base) as i64);
        // SAFETY: the range is an unused part of the heap.
        if unsafe { libc::mmap(range.start as _, length(range), protection, flags, file, offset) }
            == libc::MAP_FAILED
        {
            return Err(io::Error::last_os_error());
        }
        // Advice is only for speed, and older kernels refuse some of it.
        let advise = |range: &Range<u64>, advice| {
            // SAFETY: this advice changes no contents.
            unsafe { libc::madvise(range.start as _, length(range), advice) };
        };
        advise(range, libc::MADV_HUGEPAGE);
        // Collapsing gives huge pages even where tmpfs is set never to. It needs one page to start
        // from, and is cheapest when there is no more than that to copy.
        for chunk in range.clone().step_by(CHUNK as usize) {
            self.fallocate(0, &(chunk..chunk + PAGE))?;
            advise(&(chunk..chunk + CHUNK), MADV_COLLAPSE);
            self.fallocate(0, &(chunk..chunk + CHUNK))?;
        }
        advise(range, MADV_POPULATE_WRITE);
        Ok(())
    }

    fn punch(&self, range: &Range<u64>) {
        // If either fails the pages stay, which wastes memory and harms nothing.
        // SAFETY: no allocation lies in the range.
        _ = unsafe { protect(range.clone(), libc::PROT_NONE) };
        _ = self.fallocate(libc::FALLOC_FL_PUNCH_HOLE | libc::FALLOC_FL_KEEP_SIZE, range);
    }

    fn fallocate(&self, mode: i32, range: &Range<u64>) -> io::Result<()> {
        let (offset, bytes) = ((range.start - self.base) as i64, length(range) as i64);
        loop {
            // SAFETY: the call takes no pointer.
            match checked(unsafe { libc::fallocate(self.file.as_raw_fd(), mode, offset, bytes) }) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                done => return done,
            }
        }
    }
}

fn outer_chunks(range: &Range<u64>) -> Range<u64> {
    range.start / CHUNK * CHUNK..range.end.next_multiple_of(CHUNK)
}

fn memfd() -> io::Result<OwnedFd> {
    // SAFETY: the name is a C string. Old C libraries have no wrapper for the call.
    match unsafe { libc::syscall(libc::SYS_memfd_create, c"vgpu".as_ptr(), libc::MFD_CLOEXEC) } {
        -1 => Err(io::Error::last_os_error()),
        // SAFETY: the descriptor is new.
        descriptor => Ok(unsafe { OwnedFd::from_raw_fd(descriptor as i32) }),
    }
}
