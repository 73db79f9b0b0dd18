//! A nameless file that holds part of the heap. It dies with the process.
//!
//! A byte's offset in the file follows from its address, so two stores can take turns to hold a
//! chunk at the same addresses.

use std::fs::{File, OpenOptions};
use std::io;
use std::ops::Range;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::sync::Mutex;

use super::map::{CHUNK, PAGE, above_standard_streams, advise, checked, length};
use crate::lock;

pub(super) const MADV_POPULATE_READ: i32 = 22;
pub(super) const MADV_POPULATE_WRITE: i32 = 23;
const MADV_COLLAPSE: i32 = 25;

pub(super) struct Store {
    pub file: File,
    base: u64,
    length: Mutex<u64>,
}

/// An empty file in `folder`, or else a memfd.
pub(super) fn nameless_file(folder: Option<&Path>) -> io::Result<File> {
    let descriptor = match folder {
        Some(folder) => OpenOptions::new()
            .read(true)
            .write(true)
            .mode(0o600)
            .custom_flags(libc::O_TMPFILE | libc::O_EXCL)
            .open(folder)?
            .into(),
        None => memfd()?,
    };
    Ok(above_standard_streams(descriptor)?.into())
}

impl Store {
    /// For addresses from `base` on.
    pub fn new(base: u64, folder: Option<&Path>) -> io::Result<Self> {
        Ok(Self { file: nameless_file(folder)?, base, length: Mutex::new(0) })
    }

    pub fn offset(&self, address: u64) -> u64 {
        address - self.base
    }

    /// Makes the file long enough for the chunk that ends at or after `end`.
    pub fn reach(&self, end: u64) -> io::Result<()> {
        let (mut length, needed) = (lock(&self.length), self.offset(end).next_multiple_of(CHUNK));
        if *length < needed {
            // Going past `ulimit -f` would be a fatal signal.
            let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
            // SAFETY: `limit` is writable.
            checked(unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) })?;
            if needed > limit.rlim_cur {
                return Err(io::ErrorKind::FileTooLarge.into());
            }
            self.file.set_len(needed)?;
            *length = needed;
        }
        Ok(())
    }

    /// Takes space for the range now, so that touching it can never be a SIGBUS.
    pub fn allocate(&self, range: &Range<u64>) -> io::Result<()> {
        self.reach(range.end)?;
        self.fallocate(0, range).inspect_err(|_| self.punch(range))
    }

    /// Allocates a chunk of a tmpfs, as a huge page if it can. The chunk is mapped at `view`.
    pub fn allocate_huge(&self, chunk: &Range<u64>, view: u64) -> io::Result<()> {
        // Collapsing gives huge pages even where tmpfs is set never to. It needs one page to start
        // from, and is cheapest when there is no more than that to copy.
        self.allocate(&(chunk.start..chunk.start + PAGE))?;
        collapse(&(view..view + CHUNK));
        self.allocate(chunk)
    }

    /// If it fails the space stays taken, which harms nothing.
    pub fn punch(&self, range: &Range<u64>) {
        _ = self.fallocate(libc::FALLOC_FL_PUNCH_HOLE | libc::FALLOC_FL_KEEP_SIZE, range);
    }

    /// Puts the range's bytes at `view`. Other threads see the old mapping or the new, and no gap.
    ///
    /// # Safety
    ///
    /// The caller owns those addresses. If they are in use, the file holds the same bytes.
    pub unsafe fn map(&self, range: &Range<u64>, view: u64) -> io::Result<()> {
        let (access, flags) =
            (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_SHARED | libc::MAP_FIXED);
        let (file, offset) = (self.file.as_raw_fd(), self.offset(range.start) as i64);
        // SAFETY: passed on to the caller.
        match unsafe { libc::mmap(view as _, length(range), access, flags, file, offset) } {
            libc::MAP_FAILED => Err(io::Error::last_os_error()),
            _ => Ok(()),
        }
    }

    fn fallocate(&self, mode: i32, range: &Range<u64>) -> io::Result<()> {
        let (offset, bytes) = (self.offset(range.start) as i64, length(range) as i64);
        loop {
            // SAFETY: the call takes no pointer.
            match checked(unsafe { libc::fallocate(self.file.as_raw_fd(), mode, offset, bytes) }) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                done => return done,
            }
        }
    }
}

/// Joins a mapped chunk's pages into a huge one.
pub(super) fn collapse(chunk: &Range<u64>) {
    advise(chunk, libc::MADV_HUGEPAGE);
    advise(chunk, MADV_COLLAPSE);
}

fn memfd() -> io::Result<OwnedFd> {
    // SAFETY: the name is a C string. Old C libraries have no wrapper for the call.
    match unsafe { libc::syscall(libc::SYS_memfd_create, c"vgpu".as_ptr(), libc::MFD_CLOEXEC) } {
        -1 => Err(io::Error::last_os_error()),
        // SAFETY: the descriptor is new.
        descriptor => Ok(unsafe { OwnedFd::from_raw_fd(descriptor as i32) }),
    }
}
