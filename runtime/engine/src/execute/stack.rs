//! The stacks that kernels run on, and the way off them.
//!
//! A kernel never runs on its thread's own stack. That one may be small, and this way a signal
//! handler can tell a kernel's fault from the program's by the stack pointer alone.

use std::arch::naked_asm;
use std::io;
use std::sync::OnceLock;

use crate::Fault;
use crate::memory::{MAX_SEATS, Reservation, open_pages};

const STRIDE: u64 = 64 << 20;
/// The lower half of each stride stays inaccessible.
const STACK_BYTES: u64 = STRIDE / 2;

static BASE: OnceLock<u64> = OnceLock::new();

/// Sits at the top of a stack.
#[repr(C, align(64))]
pub(super) struct Anchor {
    /// Where [`enter`] left the thread's own stack.
    caller: u64,
    /// What a signal handler saw.
    pub address: Option<u64>,
}

pub(super) fn reserve() -> io::Result<()> {
    let reservation = Reservation::new(0, MAX_SEATS as u64 * STRIDE)?;
    BASE.get_or_init(|| reservation.leak());
    Ok(())
}

/// Opens a seat's stack.
pub(super) fn open(seat: usize) -> io::Result<*mut Anchor> {
    let top = BASE.get().expect("the stacks are reserved") + (seat as u64 + 1) * STRIDE;
    // SAFETY: the range is this seat's part of the reservation.
    unsafe { open_pages(top - STACK_BYTES..top)? };
    Ok((top as *mut Anchor).wrapping_sub(1))
}

/// The anchor of the kernel stack that holds `address`, if one does.
pub(super) fn anchor_of(address: u64) -> Option<*mut Anchor> {
    let base = *BASE.get()?;
    let seat = address.wrapping_sub(base) / STRIDE;
    (seat < MAX_SEATS as u64).then(|| ((base + (seat + 1) * STRIDE) as *mut Anchor).wrapping_sub(1))
}

const DEFAULT_MXCSR: u32 = 0x1f80;
const FLUSH_RESULTS_AND_OPERANDS: u32 = 0x8040;

/// Calls `body` on the anchor's stack, with MXCSR at its default but for `flush_subnormals`.
///
/// # Safety
///
/// No other thread is on that stack. Wherever `body` may fault or [`escape`], its frames hold
/// nothing that needs dropping.
pub(super) unsafe fn run<F: FnMut()>(
    anchor: *mut Anchor,
    flush_subnormals: bool,
    mut body: F,
) -> Result<(), Fault> {
    extern "C" fn call<F: FnMut()>(body: *mut u8) {
        // SAFETY: it is the closure below, which outlives the call.
        unsafe { (*body.cast::<F>())() }
    }
    let mxcsr = DEFAULT_MXCSR | if flush_subnormals { FLUSH_RESULTS_AND_OPERANDS } else { 0 };
    // SAFETY: passed on to the caller.
    let code = unsafe {
        (*anchor).address = None;
        enter((&raw mut body).cast(), call::<F>, anchor, mxcsr)
    };
    if code == 0 { Ok(()) } else { Err(Fault(code)) }
}

#[unsafe(naked)]
unsafe extern "C" fn enter(
    arg: *mut u8,
    call: extern "C" fn(*mut u8),
    anchor: *mut Anchor,
    mxcsr: u32,
) -> u32 {
    naked_asm!(
        "push rbp", "push rbx", "push r12", "push r13", "push r14", "push r15",
        "push rcx", "stmxcsr [rsp + 4]", "ldmxcsr [rsp]",
        "mov [rdx], rsp",
        "mov rsp, rdx",
        "call rsi",
        "mov rdi, rsp", "xor esi, esi",
        "jmp {escape}",
        escape = sym escape,
    )
}

/// Makes [`run`] return at once, with `code` as its fault.
///
/// # Safety
///
/// This thread is inside [`run`] for this anchor.
#[unsafe(naked)]
pub(super) unsafe extern "C" fn escape(anchor: *mut Anchor, code: u32) -> ! {
    naked_asm!(
        "mov rsp, [rdi]",
        "ldmxcsr [rsp + 4]",
        "pop rax",
        "pop r15",
        "pop r14",
        "pop r13",
        "pop r12",
        "pop rbx",
        "pop rbp",
        "mov eax, esi",
        "ret",
    )
}
