//! Putting off SIGTERM and SIGINT until the next safe point.

use std::ffi::c_int;
use std::sync::atomic::{AtomicI32, AtomicI64, Ordering::SeqCst};
use std::{mem, ptr};

/// Tools such as `timeout` send one signal twice. A person's second Ctrl-C comes later than this.
const IMPATIENCE_MILLIS: i64 = 500;

static RECEIVED: AtomicI32 = AtomicI32::new(0);
static RECEIVED_MILLIS: AtomicI64 = AtomicI64::new(0);

extern "C" fn on_signal(signal: c_int) {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a live local, and a handler may make this call.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut now) };
    let millis = now.tv_sec * 1000 + now.tv_nsec / 1_000_000;
    if RECEIVED.load(SeqCst) == 0 {
        RECEIVED_MILLIS.store(millis, SeqCst);
        RECEIVED.store(signal, SeqCst);
    } else if signal == libc::SIGINT && millis - RECEIVED_MILLIS.load(SeqCst) > IMPATIENCE_MILLIS {
        // SAFETY: a handler may make this call, and the store survives an end at any moment.
        unsafe { libc::_exit(128 + signal) };
    }
}

/// The signals that are being caught, each with what was done with it before.
#[derive(Default)]
pub(super) struct Signals(Vec<(c_int, libc::sigaction)>);

impl Signals {
    /// Catches each signal whose present handler passes `replaces`.
    pub fn catch(&mut self, replaces: impl Fn(libc::sighandler_t) -> bool) {
        for signal in [libc::SIGTERM, libc::SIGINT] {
            // SAFETY: all zeros is a valid `sigaction`, the pointers are to live locals, and the
            // handler makes only calls that a handler may.
            unsafe {
                let (mut old, mut new): (libc::sigaction, libc::sigaction) = mem::zeroed();
                libc::sigaction(signal, ptr::null(), &mut old);
                if replaces(old.sa_sigaction) {
                    new.sa_sigaction = on_signal as *const () as libc::sighandler_t;
                    new.sa_flags = libc::SA_RESTART;
                    libc::sigaction(signal, &new, ptr::null_mut());
                    self.0.push((signal, old));
                }
            }
        }
    }

    pub fn received(&self) -> Option<c_int> {
        Some(RECEIVED.load(SeqCst)).filter(|&signal| signal != 0)
    }

    /// The signal has been acted on.
    pub fn forget(&self) {
        RECEIVED.store(0, SeqCst);
    }
}

impl Drop for Signals {
    /// A signal that met no safe point now does what it would have done.
    fn drop(&mut self) {
        for (signal, old) in self.0.iter().rev() {
            // SAFETY: `old` came from the kernel.
            unsafe { libc::sigaction(*signal, old, ptr::null_mut()) };
        }
        if let signal @ 1.. = RECEIVED.swap(0, SeqCst) {
            // SAFETY: the call takes no pointer.
            unsafe { libc::raise(signal) };
        }
    }
}
