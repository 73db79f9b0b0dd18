//! Streams and host functions.

use std::sync::Arc;

use vgpu_cuda::*;
use vgpu_engine::Role;

use super::launch;
use crate::edge::{INVALID_VALUE, Out, Result, lock, ready, require};
use crate::graph::capture;
use crate::graph::task::Task;
use crate::state::{self, StreamEntry, driver, healthy};

pub fn cuStreamCreate(stream: Out<CUstream>, flags: c_uint) -> Result {
    cuStreamCreateWithPriority(stream, flags, 0)
}

pub fn cuStreamCreateWithPriority(stream: Out<CUstream>, flags: c_uint, priority: c_int) -> Result {
    let role = match CUstream_flags(flags) {
        CU_STREAM_DEFAULT => Role::Blocking,
        CU_STREAM_NON_BLOCKING => Role::NonBlocking,
        _ => return Err(INVALID_VALUE),
    };
    let entry = StreamEntry::new(&healthy()?.core, role, priority);
    let priority = CUlaunchAttributeValue { priority: entry.priority() };
    lock(&entry.hints).set(CU_LAUNCH_ATTRIBUTE_PRIORITY, priority)?;
    stream.fill(|| Ok(driver()?.streams.add(entry)))
}

pub fn cuStreamDestroy(stream: CUstream) -> Result {
    driver()?.streams.remove(stream).map(|stream| capture::forget_stream(stream.id()))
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

pub fn cuStreamGetCtx_v2(
    stream: CUstream,
    context: Out<CUcontext>,
    green: Out<CUgreenCtx>,
) -> Result {
    green.offer(std::ptr::null_mut());
    cuStreamGetCtx(stream, context)
}

pub fn cuStreamGetDevice(stream: CUstream, device: Out<CUdevice>) -> Result {
    state::stream(stream).and_then(|_| device.set(0))
}

/// For a call that a graph cannot hold.
fn uncaptured(stream: CUstream) -> Result<Arc<StreamEntry>> {
    let stream = state::stream(stream)?;
    capture::refuse(&stream).map(|()| stream)
}

pub fn cuStreamQuery(stream: CUstream) -> Result {
    ready(uncaptured(stream)?.is_done()?)
}

pub fn cuStreamSynchronize(stream: CUstream) -> Result {
    Ok(uncaptured(stream)?.synchronize()?)
}

pub unsafe fn cuStreamAddCallback(
    stream: CUstream,
    callback: CUstreamCallback,
    data: *mut c_void,
    flags: c_uint,
) -> Result {
    require(flags == 0)?;
    let (callback, handle, data) = (callback.ok_or(INVALID_VALUE)?, stream as usize, data as usize);
    Ok(uncaptured(stream)?.call(move |fault| {
        let status = fault.map_or(CUDA_SUCCESS, |fault| CUresult(fault.0));
        // SAFETY: it is the caller's function, with its own data.
        unsafe { callback(handle as _, status, data as _) }
    })?)
}

pub unsafe fn cuLaunchHostFunc(
    stream: CUstream,
    function: CUhostFn,
    userData: *mut c_void,
) -> Result {
    let stream = require(function.is_some()).and(state::stream(stream))?;
    if capture::divert(&stream, || {
        Ok(Task::Host(CUDA_HOST_NODE_PARAMS { r#fn: function, userData }))
    })? {
        return Ok(());
    }
    // SAFETY: it is the caller's function, with its own data.
    unsafe { launch::call(&stream, function, userData) }
}

fn check_attribute(attribute: CUlaunchAttributeID) -> Result {
    require(matches!(
        attribute,
        CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW
            | CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY
            | CU_LAUNCH_ATTRIBUTE_PRIORITY
            | CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP
            | CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN
    ))
}

pub fn cuStreamGetAttribute(
    stream: CUstream,
    attribute: CUlaunchAttributeID,
    value: Out<CUlaunchAttributeValue>,
) -> Result {
    let stream = check_attribute(attribute).and(state::stream(stream))?;
    value.set(lock(&stream.hints).get(attribute)?)
}

pub fn cuStreamSetAttribute(
    stream: CUstream,
    attribute: CUlaunchAttributeID,
    value: Option<&CUlaunchAttributeValue>,
) -> Result {
    let stream = check_attribute(attribute).and(state::stream(stream))?;
    lock(&stream.hints).set(attribute, *value.ok_or(INVALID_VALUE)?)
}

pub fn cuStreamCopyAttributes(to: CUstream, from: CUstream) -> Result {
    let (to, from) = (state::stream(to)?, state::stream(from)?);
    let hints = lock(&from.hints).clone();
    *lock(&to.hints) = hints;
    Ok(())
}

pub use cuStreamDestroy as cuStreamDestroy_v2;
