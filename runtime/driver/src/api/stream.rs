//! Streams, host functions and events.

use std::sync::Arc;

use vgpu_cuda::*;
use vgpu_engine::{Event, Role, Stream};

use crate::edge::{INVALID_VALUE, Out, Result, require, unsupported};
use crate::state::{self, EventEntry, driver, healthy};

pub fn cuStreamCreate(stream: Out<CUstream>, flags: c_uint) -> Result {
    cuStreamCreateWithPriority(stream, flags, 0)
}

pub fn cuStreamCreateWithPriority(stream: Out<CUstream>, flags: c_uint, priority: c_int) -> Result {
    let role = match CUstream_flags(flags) {
        CU_STREAM_DEFAULT => Role::Blocking,
        CU_STREAM_NON_BLOCKING => Role::NonBlocking,
        _ => return Err(INVALID_VALUE),
    };
    stream.fill(|| Ok(driver()?.streams.add(Stream::new(healthy()?.core.clone(), role, priority))))
}

pub fn cuStreamDestroy(stream: CUstream) -> Result {
    driver()?.streams.remove(stream).map(drop)
}

pub fn cuStreamGetPriority(stream: CUstream, priority: Out<c_int>) -> Result {
    priority.set(state::stream(stream)?.priority())
}

pub fn cuStreamGetFlags(stream: CUstream, flags: Out<c_uint>) -> Result {
    let blocks = state::stream(stream)?.role() != Role::NonBlocking;
    flags.set(if blocks { CU_STREAM_DEFAULT } else { CU_STREAM_NON_BLOCKING }.0)
}

pub fn cuStreamGetId(stream: CUstream, id: Out<c_ulonglong>) -> Result {
    id.set(state::stream(stream)?.id())
}

pub fn cuStreamGetCtx(stream: CUstream, context: Out<CUcontext>) -> Result {
    context.set(driver()?.handle_of(state::stream(stream)?.context().id()))
}

fn ready(done: bool) -> Result {
    if done { Ok(()) } else { Err(CUDA_ERROR_NOT_READY.into()) }
}

pub fn cuStreamQuery(stream: CUstream) -> Result {
    ready(state::stream(stream)?.is_done()?)
}

pub fn cuStreamSynchronize(stream: CUstream) -> Result {
    Ok(state::stream(stream)?.synchronize()?)
}

pub fn cuStreamWaitEvent(stream: CUstream, event: CUevent, flags: c_uint) -> Result {
    require(flags == CU_EVENT_WAIT_DEFAULT.0)?;
    Ok(state::stream(stream)?.wait(&entry(event)?.core)?)
}

pub fn cuStreamIsCapturing(stream: CUstream, status: Out<CUstreamCaptureStatus>) -> Result {
    state::stream(stream)?;
    status.set(CU_STREAM_CAPTURE_STATUS_NONE)
}

pub unsafe fn cuStreamAddCallback(
    stream: CUstream,
    callback: CUstreamCallback,
    data: *mut c_void,
    flags: c_uint,
) -> Result {
    require(flags == 0)?;
    let (callback, handle, data) = (callback.ok_or(INVALID_VALUE)?, stream as usize, data as usize);
    Ok(state::stream(stream)?.call(move |fault| {
        let status = fault.map_or(CUDA_SUCCESS, |fault| CUresult(fault.0));
        // SAFETY: it is the caller's function, with its own data.
        unsafe { callback(handle as _, status, data as _) }
    })?)
}

/// Unlike a callback, it is not called after a fault.
pub unsafe fn cuLaunchHostFunc(stream: CUstream, function: CUhostFn, data: *mut c_void) -> Result {
    let (function, data) = (function.ok_or(INVALID_VALUE)?, data as usize);
    Ok(state::stream(stream)?.call(move |fault| {
        if fault.is_none() {
            // SAFETY: it is the caller's function, with its own data.
            unsafe { function(data as _) }
        }
    })?)
}

fn entry(event: CUevent) -> Result<Arc<EventEntry>> {
    driver()?.events.get(event)
}

pub fn cuEventCreate(event: Out<CUevent>, flags: c_uint) -> Result {
    require(flags < 2 * CU_EVENT_INTERPROCESS.0)?;
    if flags & CU_EVENT_INTERPROCESS.0 != 0 {
        return Err(unsupported("an interprocess event"));
    }
    let (context, timed) = (healthy()?.core.id(), flags & CU_EVENT_DISABLE_TIMING.0 == 0);
    event.fill(|| Ok(driver()?.events.add(EventEntry { core: Event::default(), context, timed })))
}

pub fn cuEventDestroy(event: CUevent) -> Result {
    driver()?.events.remove(event).map(drop)
}

pub fn cuEventRecord(event: CUevent, stream: CUstream) -> Result {
    Ok(state::stream(stream)?.record(&entry(event)?.core)?)
}

pub fn cuEventRecordWithFlags(event: CUevent, stream: CUstream, flags: c_uint) -> Result {
    require(flags == CU_EVENT_RECORD_DEFAULT.0)?;
    cuEventRecord(event, stream)
}

pub fn cuEventQuery(event: CUevent) -> Result {
    ready(entry(event)?.core.is_done()?)
}

pub fn cuEventSynchronize(event: CUevent) -> Result {
    Ok(entry(event)?.core.synchronize()?)
}

pub fn cuEventElapsedTime(milliseconds: Out<f32>, start: CUevent, end: CUevent) -> Result {
    let events = [entry(start)?, entry(end)?];
    if !events.iter().all(|event| event.timed && event.core.is_recorded()) {
        return Err(CUDA_ERROR_INVALID_HANDLE.into());
    }
    ready(events[0].core.is_done()? && events[1].core.is_done()?)?;
    let [Some(start), Some(end)] = events.map(|event| event.core.time()) else {
        return ready(false);
    };
    // One of the two differences is zero.
    milliseconds.set(((end - start).as_secs_f32() - (start - end).as_secs_f32()) * 1e3)
}

pub use {
    cuEventDestroy as cuEventDestroy_v2, cuEventElapsedTime as cuEventElapsedTime_v2,
    cuStreamDestroy as cuStreamDestroy_v2,
};
