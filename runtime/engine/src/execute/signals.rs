//! Turns a kernel's fault into an error, and passes every other signal to the program.
//!
//! A program may install its own handlers after ours, and they may call the ones that they
//! replaced. So ours go back on top as another generation, which remembers what it covered, and no
//! chain of handlers can loop.

use std::cell::Cell;
use std::ffi::c_void;
use std::sync::{Mutex, OnceLock};
use std::{mem, ptr};

use libc::{REG_RDI, REG_RIP, REG_RSI, REG_RSP, SIGBUS, SIGFPE, SIGILL, SIGSEGV, siginfo_t};

use super::stack;
use crate::memory::spill;
use crate::{Fault, lock};

const FAULTS: [i32; 4] = [SIGSEGV, SIGBUS, SIGILL, SIGFPE];

type Handler = extern "C" fn(i32, *mut siginfo_t, *mut c_void);

const HANDLERS: [Handler; 8] = [
    handle::<0>,
    handle::<1>,
    handle::<2>,
    handle::<3>,
    handle::<4>,
    handle::<5>,
    handle::<6>,
    handle::<7>,
];

/// For each signal and generation, the action that it replaced.
static COVERED: [[OnceLock<libc::sigaction>; HANDLERS.len()]; FAULTS.len()] =
    [const { [const { OnceLock::new() }; HANDLERS.len()] }; FAULTS.len()];

fn action(signal: i32) -> libc::sigaction {
    // SAFETY: all zeros is a valid action, and the call only writes to it.
    unsafe {
        let mut action = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action);
        action
    }
}

fn is_ours(action: &libc::sigaction) -> bool {
    HANDLERS.iter().any(|handler| *handler as usize == action.sa_sigaction)
}

/// Makes sure that our handlers are on top. It costs one system call if they are.
pub(crate) fn arm() {
    static INSTALLING: Mutex<()> = Mutex::new(());
    if is_ours(&action(SIGSEGV)) {
        return;
    }
    let _installing = lock(&INSTALLING);
    // SIGSEGV goes last, because other threads take it as the sign that all are in place.
    for (signal, covered) in FAULTS.into_iter().zip(&COVERED).rev() {
        let theirs = action(signal);
        if is_ours(&theirs) {
            continue;
        }
        let same = |slot: &OnceLock<libc::sigaction>| {
            let known = slot.get_or_init(|| theirs);
            (known.sa_sigaction, known.sa_flags) == (theirs.sa_sigaction, theirs.sa_flags)
        };
        if let Some(generation) = covered.iter().position(same) {
            let kept = theirs.sa_flags & (libc::SA_NODEFER | libc::SA_RESTART);
            let ours = libc::sigaction {
                sa_sigaction: HANDLERS[generation] as usize,
                sa_flags: libc::SA_SIGINFO | libc::SA_ONSTACK | kept,
                ..theirs
            };
            // SAFETY: the handler has the type that SA_SIGINFO calls for.
            unsafe { libc::sigaction(signal, &ours, ptr::null_mut()) };
        }
    }
}

extern "C" fn handle<const GENERATION: usize>(signal: i32, info: *mut siginfo_t, raw: *mut c_void) {
    // SAFETY: the operating system passes valid pointers. An anchor is found only on a kernel's
    // stack, so this thread is inside `stack::run`, and `escape` may take over from the fault.
    unsafe {
        let registers = &mut (*raw.cast::<libc::ucontext_t>()).uc_mcontext.gregs;
        let was_sent = (*info).si_code <= 0;
        if signal == SIGSEGV && !was_sent && spill::was_moving((*info).si_addr() as u64) {
            return;
        }
        if let Some(anchor) = stack::anchor_of(registers[REG_RSP as usize] as u64)
            && !was_sent
        {
            let fault = match signal {
                SIGILL | SIGFPE => Fault::ILLEGAL_INSTRUCTION,
                // A general-protection fault has no address. Kernels' pointers are confined, so it
                // can only be a vector access that is out of line.
                _ if (*info).si_code == libc::SI_KERNEL => Fault::MISALIGNED,
                _ => {
                    (*anchor).address = Some((*info).si_addr() as u64);
                    Fault::ILLEGAL_ADDRESS
                }
            };
            registers[REG_RIP as usize] = stack::escape as *const () as i64;
            registers[REG_RDI as usize] = anchor as i64;
            registers[REG_RSI as usize] = fault.0.into();
            return;
        }
        let index = FAULTS.iter().position(|fault| *fault == signal).unwrap_or_default();
        if let Some(theirs) = COVERED[index][GENERATION].get() {
            pass_on(theirs, signal, info, raw, was_sent);
        }
    }
}

/// Does what would have happened without us.
///
/// # Safety
///
/// The arguments are those of a running signal handler.
unsafe fn pass_on(
    theirs: &libc::sigaction,
    signal: i32,
    info: *mut siginfo_t,
    raw: *mut c_void,
    was_sent: bool,
) {
    // SAFETY: the flags say which type the program's handler has.
    unsafe {
        match theirs.sa_sigaction {
            libc::SIG_IGN if was_sent => {}
            libc::SIG_DFL | libc::SIG_IGN => {
                // A real fault comes again on return, with its own address for the core dump.
                libc::signal(signal, libc::SIG_DFL);
                if was_sent {
                    libc::raise(signal);
                }
            }
            handler => {
                if theirs.sa_flags & libc::SA_RESETHAND != 0 {
                    libc::signal(signal, libc::SIG_DFL);
                }
                if theirs.sa_flags & libc::SA_SIGINFO != 0 {
                    mem::transmute::<usize, Handler>(handler)(signal, info, raw);
                } else {
                    mem::transmute::<usize, extern "C" fn(i32)>(handler)(signal);
                }
            }
        }
    }
}

/// A fault on a thread that blocks it kills the process, so such a thread runs no kernels.
pub(crate) fn can_recover_here() -> bool {
    thread_local!(static KNOWN: Cell<Option<bool>> = const { Cell::new(None) });
    KNOWN.get().unwrap_or_else(|| {
        // SAFETY: all zeros is a valid set, and the mask is only read.
        let open = unsafe {
            let mut mask = mem::zeroed();
            libc::pthread_sigmask(libc::SIG_BLOCK, ptr::null(), &mut mask);
            FAULTS.iter().all(|fault| libc::sigismember(&mask, *fault) == 0)
        };
        KNOWN.set(Some(open));
        open
    })
}

/// A thread that `body` starts takes none of the program's signals.
pub(crate) fn with_only_faults<T>(body: impl FnOnce() -> T) -> T {
    with_only(&FAULTS, body)
}

pub(crate) fn with_none<T>(body: impl FnOnce() -> T) -> T {
    with_only(&[], body)
}

fn with_only<T>(open: &[i32], body: impl FnOnce() -> T) -> T {
    // SAFETY: all zeros is a valid set, and the thread's mask is put back.
    unsafe {
        let (mut mask, mut before) = mem::zeroed();
        libc::sigfillset(&mut mask);
        open.iter().for_each(|signal| _ = libc::sigdelset(&mut mask, *signal));
        libc::pthread_sigmask(libc::SIG_SETMASK, &mask, &mut before);
        let result = body();
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, ptr::null_mut());
        result
    }
}
