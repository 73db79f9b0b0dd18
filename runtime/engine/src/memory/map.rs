//! Address ranges from the operating system.

use std::io;
use std::ops::Range;
use std::os::fd::{AsRawFd, OwnedFd};

pub(crate) const PAGE: u64 = 4096;

const UNBACKED: i32 = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;

/// Inaccessible addresses that nothing else in the process will be given.
pub(crate) struct Reservation(Range<u64>);

impl Reservation {
    /// Starts at `hint` if that is free.
    pub fn new(hint: u64, bytes: u64) -> io::Result<Self> {
        let bytes = bytes.max(1).next_multiple_of(PAGE);
        // SAFETY: without MAP_FIXED, no mapping is replaced.
        let start = unsafe { libc::mmap(hint as _, bytes as _, libc::PROT_NONE, UNBACKED, -1, 0) };
        if start == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        Ok(Self(start as u64..start as u64 + bytes))
    }

    pub fn start(&self) -> u64 {
        self.0.start
    }

    pub fn protect(&self, protection: i32) -> io::Result<()> {
        // SAFETY: the range is this reservation's own.
        unsafe { protect(self.0.clone(), protection) }
    }

    /// Keeps the range until the process ends.
    pub fn leak(self) -> u64 {
        std::mem::ManuallyDrop::new(self).start()
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        // SAFETY: the range is this reservation's own.
        unsafe { libc::munmap(self.0.start as _, length(&self.0)) };
    }
}

pub(super) fn length(range: &Range<u64>) -> usize {
    (range.end - range.start) as usize
}

pub(super) fn checked(status: i32) -> io::Result<()> {
    if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// # Safety
///
/// The caller owns the range.
pub(super) unsafe fn protect(range: Range<u64>, protection: i32) -> io::Result<()> {
    // SAFETY: passed on to the caller.
    checked(unsafe { libc::mprotect(range.start as _, length(&range), protection) })
}

/// Makes reserved pages readable and writable.
///
/// # Safety
///
/// The caller owns the range.
pub(crate) unsafe fn open_pages(range: Range<u64>) -> io::Result<()> {
    let pages = range.start / PAGE * PAGE..range.end.next_multiple_of(PAGE);
    // SAFETY: passed on to the caller.
    unsafe { protect(pages, libc::PROT_READ | libc::PROT_WRITE) }
}

/// A program that has closed its standard output must not find our file in its place.
pub(crate) fn above_standard_streams(descriptor: OwnedFd) -> io::Result<OwnedFd> {
    if descriptor.as_raw_fd() > 2 { Ok(descriptor) } else { descriptor.try_clone() }
}
