//! Serves a kernel's [`HostCall`]s. Its pointers are checked before they are read.

use std::borrow::Cow;
use std::cell::Cell;
use std::io::Write;
use std::sync::OnceLock;
use std::time::Instant;

use vgpu_abi::call::{Frame, HostCall, HostWords};

use super::seat::Seat;
use super::{Launch, printf, stack};
use crate::Fault;

/// One thread's stay in a launch. Compiled code sees only the frame.
#[repr(C)]
pub(super) struct Visit<'a> {
    pub frame: Frame,
    pub launch: &'a Launch,
    pub seat: &'a Seat,
    /// Why it was stopped, where the fault's code does not say.
    pub reason: Cell<Option<Cow<'static, str>>>,
}

/// Ends the thread's part in the launch.
///
/// # Safety
///
/// The frame is that of the [`Visit`] that this thread is in, and no caller needs dropping.
pub(super) unsafe fn stop(frame: *mut Frame, fault: Fault, reason: Option<&'static str>) -> ! {
    // SAFETY: passed on to the caller.
    unsafe {
        let visit = &*frame.cast::<Visit>();
        if let Some(reason) = reason {
            visit.reason.set(Some(reason.into()));
        }
        stack::escape(visit.seat.anchor, fault.0)
    }
}

pub(super) unsafe extern "C" fn serve(
    frame: *mut Frame,
    call: HostCall,
    thread: u32,
    words: *mut HostWords,
) {
    // SAFETY: compiled code passes back the frame that it was given, and its own words.
    unsafe {
        match (*frame.cast::<Visit>()).answer(call, thread, words.cast()) {
            Ok(result) => words.cast::<u64>().write(result),
            Err((fault, reason)) => stop(frame, fault, reason),
        }
    }
}

type Stop = (Fault, Option<&'static str>);

impl Visit<'_> {
    /// # Safety
    ///
    /// `words` holds the call's arguments.
    unsafe fn answer(&self, call: HostCall, thread: u32, words: *const u64) -> Result<u64, Stop> {
        // SAFETY: only the words that a call defines are read.
        let word = |index| unsafe { words.add(index).read() };
        let context = &self.launch.context;
        let illegal = |reason| (Fault::ILLEGAL_ADDRESS, Some(reason));
        match call {
            HostCall::Trap if word(0) as u32 == 0 => Err((Fault::FAILED, None)),
            HostCall::Trap => Err((Fault(word(0) as u32), None)),
            HostCall::AssertFail => {
                self.print_assertion([word(0), word(1), word(3)], word(2) as u32, thread);
                Err((Fault::ASSERT, None))
            }
            HostCall::Printf if word(0) == 0 => Ok(u64::from(u32::MAX)),
            HostCall::Printf => {
                let printed = printf::format(word(0), word(1), &|address| self.readable(address));
                let (text, count) =
                    printed.ok_or(illegal("printf was given an illegal address"))?;
                context.output.push(&text);
                Ok(count)
            }
            HostCall::Malloc => Ok(context.kernel_malloc(word(0)).unwrap_or(0)),
            HostCall::Free if word(0) == 0 => Ok(0),
            HostCall::Free => match context.kernel_free(word(0)) {
                Ok(()) => Ok(0),
                Err(_) => Err(illegal("free was given an address that is not from malloc")),
            },
            HostCall::Check => match self.check(word(0), word(1) as usize, thread) {
                None => Ok(0),
                Some((fault, problem)) => {
                    self.reason.set(Some(problem.into()));
                    Err((fault, None))
                }
            },
            HostCall::Clock => {
                static START: OnceLock<Instant> = OnceLock::new();
                Ok(START.get_or_init(Instant::now).elapsed().as_nanos() as u64)
            }
        }
    }

    /// From `address` to the end of the memory that holds it. It is empty if nothing does.
    fn readable(&self, address: u64) -> &[u8] {
        let own = [&self.seat.local, &self.seat.shared, &self.seat.params];
        let device = self.launch.context.device;
        let end = match own.into_iter().find(|range| range.contains(&address)) {
            Some(range) => range.end,
            None => match device.heap.find(address) {
                Some(allocation) if device.arena.contains(address) => allocation.end(),
                _ => return &[],
            },
        };
        // SAFETY: the range is mapped, and a free waits for this launch.
        unsafe { std::slice::from_raw_parts(address as *const u8, (end - address) as usize) }
    }

    /// In the words that CUDA documents, which tools and people search for.
    fn print_assertion(&self, strings: [u64; 3], line: u32, thread: u32) {
        let [message, file, function] = strings.map(|address| {
            String::from_utf8_lossy(printf::c_string(self.readable(address)).unwrap_or(b"?"))
        });
        let ([bx, by, bz], [x, y, z]) = (self.frame.block_id, self.launch.shape.thread_id(thread));
        let text = format!(
            "{file}:{line}: {function}: block: [{bx},{by},{bz}], thread: [{x},{y},{z}] \
             Assertion `{message}` failed.\n"
        );
        _ = std::io::stderr().write_all(text.as_bytes());
    }
}
