//! Scalars, handles, structures and callbacks.

use crate::{CUmemorytype, CUresult, c_char, c_int, c_void};

pub type CUdevice = c_int;
pub type CUdeviceptr = u64;
pub type cuuint64_t = u64;

defines! {
    CUDA_VERSION: c_int = 12080;
    CU_DEVICE_CPU: CUdevice = -1;
    CU_DEVICE_INVALID: CUdevice = -2;
    CU_STREAM_LEGACY: usize = 1 as "CUstream";
    CU_STREAM_PER_THREAD: usize = 2 as "CUstream";
    CU_LAUNCH_PARAM_END: usize = 0 as "void *";
    CU_LAUNCH_PARAM_BUFFER_POINTER: usize = 1 as "void *";
    CU_LAUNCH_PARAM_BUFFER_SIZE: usize = 2 as "void *";
    CU_MEMHOSTALLOC_PORTABLE: u32 = 1;
    CU_MEMHOSTALLOC_DEVICEMAP: u32 = 2;
    CU_MEMHOSTALLOC_WRITECOMBINED: u32 = 4;
    CU_MEMHOSTREGISTER_PORTABLE: u32 = 1;
    CU_MEMHOSTREGISTER_DEVICEMAP: u32 = 2;
    CU_MEMHOSTREGISTER_IOMEMORY: u32 = 4;
    CU_MEMHOSTREGISTER_READ_ONLY: u32 = 8;
}

handles! {
    CUcontext -> CUctx_st,
    CUmodule -> CUmod_st,
    CUfunction -> CUfunc_st,
    CUstream -> CUstream_st,
    CUevent -> CUevent_st,
    CUarray -> CUarray_st,
}

callbacks! {
    CUhostFn(data: *mut c_void) -> ();
    CUstreamCallback(stream: CUstream, status: CUresult, data: *mut c_void) -> ();
    CUoccupancyB2DSize(block_size: c_int) -> usize;
}

structs! {
    CUuuid {
        bytes: [c_char; 16],
    }
    CUexecAffinityParam {
        kind: c_int,
        value: u32,
    }
    CUctxCreateParams {
        execAffinityParams: *mut CUexecAffinityParam,
        numExecAffinityParams: c_int,
        cigParams: *mut c_void,
    }
    CUDA_MEMCPY2D {
        srcXInBytes: usize,
        srcY: usize,
        srcMemoryType: CUmemorytype,
        srcHost: *const c_void,
        srcDevice: CUdeviceptr,
        srcArray: CUarray,
        srcPitch: usize,
        dstXInBytes: usize,
        dstY: usize,
        dstMemoryType: CUmemorytype,
        dstHost: *mut c_void,
        dstDevice: CUdeviceptr,
        dstArray: CUarray,
        dstPitch: usize,
        WidthInBytes: usize,
        Height: usize,
    }
    CUDA_MEMCPY3D {
        srcXInBytes: usize,
        srcY: usize,
        srcZ: usize,
        srcLOD: usize,
        srcMemoryType: CUmemorytype,
        srcHost: *const c_void,
        srcDevice: CUdeviceptr,
        srcArray: CUarray,
        reserved0: *mut c_void,
        srcPitch: usize,
        srcHeight: usize,
        dstXInBytes: usize,
        dstY: usize,
        dstZ: usize,
        dstLOD: usize,
        dstMemoryType: CUmemorytype,
        dstHost: *mut c_void,
        dstDevice: CUdeviceptr,
        dstArray: CUarray,
        reserved1: *mut c_void,
        dstPitch: usize,
        dstHeight: usize,
        WidthInBytes: usize,
        Height: usize,
        Depth: usize,
    }
}
