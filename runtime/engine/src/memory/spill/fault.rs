//! Writes to a chunk that is changing files.
//!
//! The chunk is read-only while it is copied. A kernel or a copy that writes to it faults, waits in
//! the signal handler, and tries again on the new mapping.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::SeqCst;

use crate::memory::map::{CHUNK, size};

#[derive(Clone, Copy)]
pub(super) enum Access {
    Closed,
    Open,
    Moving,
}

/// The start of the zone that moves, and each chunk's [`Access`].
static CHUNKS: OnceLock<(u64, Box<[AtomicU8]>)> = OnceLock::new();

pub(super) fn watch(zone: &Range<u64>) {
    // SAFETY: zero is a valid byte, and is `Closed`.
    let closed = || unsafe { Box::new_zeroed_slice((size(zone) / CHUNK) as usize).assume_init() };
    CHUNKS.get_or_init(|| (zone.start, closed()));
}

fn slot(address: u64) -> Option<&'static AtomicU8> {
    let (start, chunks) = CHUNKS.get()?;
    chunks.get((address.checked_sub(*start)? / CHUNK) as usize)
}

pub(super) fn set(address: u64, access: Access) {
    slot(address).inspect(|slot| slot.store(access as u8, SeqCst));
}

/// Runs `body` with SIGSEGV unblocked. A host thread that helps with work may have blocked it since
/// the scheduler looked, and would then die of a move.
pub(super) fn with_handler(body: impl FnOnce()) {
    // SAFETY: all zeros is a valid and empty set, and the thread's mask is put back.
    unsafe {
        let (mut fault, mut before) = std::mem::zeroed();
        libc::sigaddset(&mut fault, libc::SIGSEGV);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &fault, &mut before);
        body();
        if libc::sigismember(&before, libc::SIGSEGV) == 1 {
            libc::pthread_sigmask(libc::SIG_SETMASK, &before, std::ptr::null_mut());
        }
    }
}

/// For the handler of SIGSEGV. Waits out a move, and says whether the access should be tried again.
/// The move may be over already, but nothing else makes an open chunk fault.
pub(crate) fn was_moving(address: u64) -> bool {
    let Some(slot) = slot(address) else { return false };
    while slot.load(SeqCst) == Access::Moving as u8 {
        let pause = libc::timespec { tv_sec: 0, tv_nsec: 100_000 };
        // SAFETY: both calls may be made in a handler, and `errno` is this thread's own.
        unsafe {
            let errno = *libc::__errno_location();
            libc::nanosleep(&pause, std::ptr::null_mut());
            *libc::__errno_location() = errno;
        }
    }
    slot.load(SeqCst) != Access::Closed as u8
}
