//! Streams and events.

use crate::prelude::*;

api! {
    fn cudaStreamCreate(stream: *mut cudaStream_t) { current()?.cuStreamCreate(stream, 0) }

    fn cudaStreamCreateWithFlags(stream: *mut cudaStream_t, flags: c_uint) {
        current()?.cuStreamCreate(stream, flags)
    }

    fn cudaStreamCreateWithPriority(stream: *mut cudaStream_t, flags: c_uint, priority: c_int) {
        current()?.cuStreamCreateWithPriority(stream, flags, priority)
    }

    fn cudaStreamDestroy(stream: cudaStream_t) { current()?.cuStreamDestroy_v2(stream) }

    fn cudaStreamGetFlags(stream: cudaStream_t, flags: *mut c_uint) {
        current()?.cuStreamGetFlags(resolve(stream), flags)
    }

    fn cudaStreamGetPriority(stream: cudaStream_t, priority: *mut c_int) {
        current()?.cuStreamGetPriority(resolve(stream), priority)
    }

    fn cudaStreamGetId(stream: cudaStream_t, id: *mut c_ulonglong) {
        current()?.cuStreamGetId(resolve(stream), id)
    }

    fn cudaStreamGetAttribute(
        stream: cudaStream_t, attribute: CUlaunchAttributeID, value: *mut CUlaunchAttributeValue,
    ) { => cuStreamGetAttribute }
    fn cudaStreamSetAttribute(
        stream: cudaStream_t, attribute: CUlaunchAttributeID, value: *const CUlaunchAttributeValue,
    ) { => cuStreamSetAttribute }
    fn cudaStreamGetDevice(stream: cudaStream_t, device: *mut c_int) { => cuStreamGetDevice }

    fn cudaStreamCopyAttributes(to: cudaStream_t, from: cudaStream_t) {
        current()?.cuStreamCopyAttributes(resolve(to), resolve(from))
    }

    fn cudaStreamQuery(stream: cudaStream_t) { current()?.cuStreamQuery(resolve(stream)) }

    fn cudaStreamSynchronize(stream: cudaStream_t) {
        current()?.cuStreamSynchronize(resolve(stream))
    }

    fn cudaStreamWaitEvent(stream: cudaStream_t, event: cudaEvent_t, flags: c_uint = 0) {
        current()?.cuStreamWaitEvent(resolve(stream), event, flags)
    }

    fn cudaStreamAddCallback(
        stream: cudaStream_t, callback: cudaStreamCallback_t, data: *mut c_void, flags: c_uint,
    ) {
        current()?.cuStreamAddCallback(resolve(stream), callback, data, flags)
    }

    fn cudaLaunchHostFunc(stream: cudaStream_t, function: cudaHostFn_t, data: *mut c_void) {
        current()?.cuLaunchHostFunc(resolve(stream), function, data)
    }

    fn cudaEventCreate(event: *mut cudaEvent_t) { current()?.cuEventCreate(event, 0) }

    fn cudaEventCreateWithFlags(event: *mut cudaEvent_t, flags: c_uint) {
        current()?.cuEventCreate(event, flags)
    }

    fn cudaEventDestroy(event: cudaEvent_t) { current()?.cuEventDestroy_v2(event) }

    fn cudaEventRecord(event: cudaEvent_t, stream: cudaStream_t = 0) {
        current()?.cuEventRecord(event, resolve(stream))
    }

    fn cudaEventRecordWithFlags(event: cudaEvent_t, stream: cudaStream_t = 0, flags: c_uint = 0) {
        current()?.cuEventRecordWithFlags(event, resolve(stream), flags)
    }

    fn cudaEventQuery(event: cudaEvent_t) { current()?.cuEventQuery(event) }

    fn cudaEventSynchronize(event: cudaEvent_t) { current()?.cuEventSynchronize(event) }

    fn cudaEventElapsedTime(milliseconds: *mut f32, start: cudaEvent_t, end: cudaEvent_t) {
        current()?.cuEventElapsedTime(milliseconds, start, end)
    }

    fn cudaEventElapsedTime_v2(milliseconds: *mut f32, start: cudaEvent_t, end: cudaEvent_t)
        { => cuEventElapsedTime }
}
