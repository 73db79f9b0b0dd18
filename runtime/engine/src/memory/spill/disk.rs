//! A spill file, and its chunks' ways into and out of the page cache.
//!
//! The file is mapped, so whatever these calls do or fail to do, every reader sees every write.

use std::io;
use std::mem;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::path::Path;

use crate::memory::map::{PAGE, advise, checked, length};
use crate::memory::store::{MADV_POPULATE_READ, Store};

/// The system reads no more than its read-ahead size at one request, and this is the usual one.
const REQUEST_BYTES: usize = 128 << 10;
const FS_NOCOW_FL: libc::c_int = 0x0080_0000;
const RAMFS_MAGIC: libc::c_long = 0x8584_58f6;

pub(super) struct Disk(pub Store);

impl Disk {
    pub fn new(base: u64, folder: &Path) -> io::Result<Self> {
        let store = Store::new(base, Some(folder))?;
        let file = store.file.as_raw_fd();
        // SAFETY: all zeros is a valid `statfs`, and both calls are given what they expect.
        let system = unsafe {
            // Btrfs would need new space for each overwrite. Others refuse the flag.
            libc::ioctl(file, libc::FS_IOC_SETFLAGS, &FS_NOCOW_FL);
            let mut system: libc::statfs = mem::zeroed();
            checked(libc::fstatfs(file, &mut system))?;
            system.f_type
        };
        if matches!(system, libc::TMPFS_MAGIC | RAMFS_MAGIC) {
            return Err(io::Error::other("it is in memory, not on a disk"));
        }
        Ok(Self(store))
    }

    /// # Safety
    ///
    /// As for [`Store::map`].
    pub unsafe fn map(&self, chunk: &Range<u64>) -> io::Result<()> {
        // SAFETY: passed on to the caller.
        unsafe { self.0.map(chunk, chunk.start)? };
        // Together these make a fault read its own chunk, in one piece, and no other.
        advise(chunk, libc::MADV_RANDOM);
        Self::read_whole(chunk, true);
        Ok(())
    }

    /// Whether a fault reads all of the chunk, or one page.
    pub fn read_whole(chunk: &Range<u64>, whole: bool) {
        advise(chunk, if whole { libc::MADV_HUGEPAGE } else { libc::MADV_NOHUGEPAGE });
    }

    /// Reads a chunk in. It is left unmapped, so that its next touch can be seen.
    pub fn load(&self, chunk: &Range<u64>) {
        advise(&(chunk.start..chunk.start + 1), MADV_POPULATE_READ);
        advise(chunk, libc::MADV_DONTNEED);
        let mut last_page = 0;
        // SAFETY: there is room for one page's answer.
        unsafe { libc::mincore((chunk.end - PAGE) as _, 1, &mut last_page) };
        if last_page & 1 != 0 {
            return;
        }
        // Older kernels have read only the one page.
        for start in chunk.clone().step_by(REQUEST_BYTES) {
            self.advise_file(&(start..start + REQUEST_BYTES as u64), libc::POSIX_FADV_WILLNEED);
        }
    }

    /// Writes a chunk out and drops it, except for what is touched meanwhile.
    pub fn unload(&self, chunk: &Range<u64>) -> io::Result<()> {
        advise(chunk, libc::MADV_DONTNEED);
        let (offset, bytes) = (self.0.offset(chunk.start) as i64, length(chunk) as i64);
        let flags = libc::SYNC_FILE_RANGE_WAIT_BEFORE
            | libc::SYNC_FILE_RANGE_WRITE
            | libc::SYNC_FILE_RANGE_WAIT_AFTER;
        // SAFETY: the call takes no pointer.
        checked(unsafe { libc::sync_file_range(self.0.file.as_raw_fd(), offset, bytes, flags) })?;
        self.advise_file(chunk, libc::POSIX_FADV_DONTNEED);
        Ok(())
    }

    fn advise_file(&self, range: &Range<u64>, advice: i32) {
        let (offset, bytes) = (self.0.offset(range.start) as i64, length(range) as i64);
        // SAFETY: the call takes no pointer.
        unsafe { libc::posix_fadvise(self.0.file.as_raw_fd(), offset, bytes, advice) };
    }
}
