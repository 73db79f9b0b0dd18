//! What the C libraries over these operations share.

use std::collections::BTreeSet;
use std::ffi::c_void;
use std::io::{Write, stderr};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use vgpu_runtime::{Device, Scalar, library_of, use_installation};

use crate::error::ensure;
use crate::{Array, Error, Layout, Queue, Result};

/// Prints why a call failed, since a status code cannot name a cause. No line is printed twice,
/// and a program that goes on failing gets only the first hundred.
pub fn report(call: &str, cause: &dyn std::fmt::Display) {
    static REPORTED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    let line = format!("vgpu: {call}: {cause}\n");
    let mut reported = REPORTED.lock().unwrap_or_else(PoisonError::into_inner);
    if reported.len() < 100 && reported.insert(line.clone()) {
        _ = stderr().write_all(line.as_bytes());
    }
}

/// Runs the body of an exported function, and reports its error or its panic.
pub fn guard<T, E>(call: &'static str, body: impl FnOnce() -> Result<T, E>) -> Result<T, E>
where
    E: From<Error> + std::fmt::Display,
{
    let panicked = |_| Err(Error::Internal("it panicked".into()).into());
    let result = catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(panicked);
    result.inspect_err(|cause| report(call, cause))
}

/// Exports functions that say that they are not supported, and return `$status`.
#[macro_export]
macro_rules! unsupported {
    ($status:expr; $($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name() -> ::std::ffi::c_int {
            $crate::edge::report(stringify!($name), &"this call is not supported");
            $status as ::std::ffi::c_int
        }
    )*};
}

impl Queue {
    /// A `CUstream` of the calling thread's context, or null for its default stream.
    ///
    /// # Safety
    ///
    /// The context and the stream live for as long as the queue is used.
    pub unsafe fn current(stream: *mut c_void) -> Result<Self> {
        // The program may not have called libcudart yet, which would have loaded a driver.
        if let Some(lib) = library_of(report as *const u8).as_deref().and_then(Path::parent) {
            use_installation(lib);
        }
        // SAFETY: passed on to the caller.
        Ok(Self::new(unsafe { Device::current()?.borrow_stream(stream) }))
    }

    /// The caller's device memory as an array, whose first element is at `address`. Its drop does
    /// not wait. Memory that the driver has not allocated is refused.
    ///
    /// # Safety
    ///
    /// The memory stays allocated until the work that is queued on the array is done.
    pub unsafe fn foreign(&self, address: u64, layout: Layout) -> Result<Array> {
        let span = layout.span();
        ensure!(address != 0 || span.is_empty(), Value, "a pointer to device memory is null");
        let lowest = address.wrapping_add_signed(span.start as i64);
        // SAFETY: passed on to the caller.
        let buffer = unsafe { self.device().borrow(lowest, span.len(), Scalar::U8) }?;
        Array::new(buffer.into(), span.start.unsigned_abs(), layout)
    }
}
