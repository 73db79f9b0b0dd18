//! Host functions in a stream's order.

use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;

use cudarc::driver::result;
use cudarc::driver::sys::{self, CUresult, CUstreamCaptureStatus};

use crate::error::failed_to;
use crate::{Result, Stream};

type Function = Box<dyn Fn() + Send + Sync>;

impl Stream {
    /// Whether work that is queued now would start at once. A stream that records a graph is not.
    pub fn is_idle(&self) -> Result<bool> {
        if self.device.spares_if_idle().is_some() {
            return Ok(true);
        } else if self.is_capturing()? {
            return Ok(false);
        }
        // New work also waits for the default stream.
        for handle in [self.handle().cast(), ptr::null_mut()] {
            // SAFETY: both streams are alive, and `is_capturing` has bound their device.
            match unsafe { sys::cuStreamQuery(handle) } {
                CUresult::CUDA_ERROR_NOT_READY => return Ok(false),
                status => status.result().map_err(failed_to("finish the stream's work"))?,
            }
        }
        Ok(true)
    }

    /// Waits until work that is queued now would start.
    pub fn drain(&self) -> Result<()> {
        self.device().bind()?;
        let failed = failed_to("finish the stream's work");
        // An event waits for all that new work would, which may be more than this stream's own.
        let event = result::event::create(sys::CUevent_flags::CU_EVENT_DISABLE_TIMING);
        let event = event.map_err(&failed)?;
        // SAFETY: the stream is alive, and the event is this function's own.
        unsafe {
            let recorded = result::event::record(event, self.handle().cast());
            let reached = recorded.and_then(|()| result::event::synchronize(event));
            reached.and(result::event::destroy(event)).map_err(failed)
        }
    }

    /// Whether the stream records its work into a graph in place of running it.
    pub fn is_capturing(&self) -> Result<bool> {
        self.device().bind()?;
        let mut status = CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE;
        // SAFETY: the stream is alive, and the pointer is to a live local.
        let asked = unsafe { sys::cuStreamIsCapturing(self.handle().cast(), &mut status) };
        asked.result().map_err(failed_to("query the stream"))?;
        Ok(status != CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE)
    }

    /// Queues `function` for one of the driver's threads. Neither it nor its drop may call the
    /// driver, so it must own no buffer. A graph that records it calls it at each launch.
    pub fn call(&self, function: impl Fn() + Send + Sync + 'static) -> Result<()> {
        let entry = if self.is_capturing()? { call_and_keep } else { call_and_drop };
        let function = Box::into_raw(Box::new(Box::new(function) as Function));
        // SAFETY: the stream is alive, and both entries take such a pointer.
        let status =
            unsafe { sys::cuLaunchHostFunc(self.handle().cast(), Some(entry), function.cast()) };
        self.device().note_work();
        status.result().map_err(failed_to("queue a host function"))
    }
}

/// # Safety
///
/// `function` points to a live [`Function`].
unsafe extern "C" fn call_and_keep(function: *mut c_void) {
    // SAFETY: passed on to the caller.
    let _ = catch_unwind(AssertUnwindSafe(unsafe { &*function.cast::<Function>() }));
}

/// # Safety
///
/// `function` came from a box of a [`Function`], and is not used again.
unsafe extern "C" fn call_and_drop(function: *mut c_void) {
    // SAFETY: passed on to the caller.
    let _ = catch_unwind(AssertUnwindSafe(unsafe { Box::from_raw(function.cast::<Function>()) }));
}
