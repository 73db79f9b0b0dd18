//! Which context and which default stream a thread's calls use.

use std::cell::Cell;

use crate::driver::Driver;
use crate::prelude::*;

thread_local! {
    /// Set during a call from code whose stream 0 is the thread's own.
    static THREAD_STREAM: Cell<bool> = const { Cell::new(false) };
}

/// The driver, with a context current. One that the program made current itself is respected.
pub(crate) fn current() -> Result<&'static Driver> {
    if current_handle()?.is_null() {
        select(0)?;
    }
    driver()
}

/// The current context, or null.
pub(crate) fn current_handle() -> Result<CUcontext> {
    // SAFETY: `fetch` passes a writable pointer.
    fetch(|context| unsafe { driver()?.cuCtxGetCurrent(context) })
}

/// The thread's device. Asking does not start it.
pub(crate) fn current_device() -> Result<c_int> {
    match current_handle()?.is_null() {
        true => Ok(0),
        // SAFETY: `fetch` passes a writable pointer.
        false => fetch(|device| unsafe { driver()?.cuCtxGetDevice(device) }),
    }
}

/// A device's primary context. The runtime never gives its references back.
pub(crate) fn primary(device: c_int) -> Result<CUcontext> {
    // SAFETY: `fetch` passes a writable pointer.
    fetch(|context| unsafe { driver()?.cuDevicePrimaryCtxRetain(context, device) })
}

pub(crate) fn select(device: c_int) -> Result {
    // SAFETY: the driver gave this handle.
    unsafe { driver()?.cuCtxSetCurrent(primary(device)?) }
}

pub(crate) fn with_thread_stream<T>(call: impl FnOnce() -> T) -> T {
    let before = THREAD_STREAM.replace(true);
    let result = call();
    THREAD_STREAM.set(before);
    result
}

/// The driver's name for `stream`.
pub(crate) fn resolve(stream: cudaStream_t) -> CUstream {
    match stream.is_null() && THREAD_STREAM.get() {
        true => CU_STREAM_PER_THREAD as CUstream,
        false => stream,
    }
}

/// Runs the form of a copy or fill that takes no stream. `work` gets `None` for the driver's own
/// blocking form, which knows only the legacy stream.
pub(crate) fn blocking(work: impl FnOnce(Option<CUstream>) -> Result) -> Result {
    let stream = resolve(null_mut());
    if stream.is_null() {
        return work(None);
    }
    work(Some(stream))?;
    // SAFETY: the handle is a constant of the API.
    unsafe { current()?.cuStreamSynchronize(stream) }
}
