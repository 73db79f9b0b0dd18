//! The API's handles, flags, enums and structures. Numbers are the driver's wherever it has them.

use crate::prelude::*;

macro_rules! aliases {
    ($($name:ident = $ty:ty, $c:literal;)*) => {
        $(pub(crate) type $name = $ty;)*
        #[cfg(test)]
        pub(crate) const TYPEDEFS: &[&str] = &[$($c),*];
    };
}

aliases! {
    cudaStream_t = CUstream, "struct CUstream_st *cudaStream_t";
    cudaEvent_t = CUevent, "struct CUevent_st *cudaEvent_t";
    cudaFunction_t = CUfunction, "struct CUfunc_st *cudaFunction_t";
    cudaArray_t = CUarray, "struct cudaArray *cudaArray_t";
    cudaUUID_t = CUuuid, "struct CUuuid_st cudaUUID_t";
    cudaHostFn_t = CUhostFn, "void (*cudaHostFn_t)(void *)";
    __vgpuSharedSize = CUoccupancyB2DSize, "size_t (*__vgpuSharedSize)(int)";
    cudaStreamCallback_t = CUstreamCallback,
        "void (*cudaStreamCallback_t)(cudaStream_t, cudaError_t, void *)";
}

/// Flags, which the driver reads as they are.
#[cfg(test)]
pub(crate) const DEFINES: &[(&str, &str)] = &[
    ("cudaStreamLegacy", "((cudaStream_t)1)"),
    ("cudaStreamPerThread", "((cudaStream_t)2)"),
    ("cudaStreamDefault", "0"),
    ("cudaStreamNonBlocking", "1"),
    ("cudaEventDefault", "0"),
    ("cudaEventBlockingSync", "1"),
    ("cudaEventDisableTiming", "2"),
    ("cudaEventInterprocess", "4"),
    ("cudaEventRecordDefault", "0"),
    ("cudaEventRecordExternal", "1"),
    ("cudaEventWaitDefault", "0"),
    ("cudaEventWaitExternal", "1"),
    ("cudaHostAllocDefault", "0"),
    ("cudaHostAllocPortable", "1"),
    ("cudaHostAllocMapped", "2"),
    ("cudaHostAllocWriteCombined", "4"),
    ("cudaHostRegisterDefault", "0"),
    ("cudaHostRegisterPortable", "1"),
    ("cudaHostRegisterMapped", "2"),
    ("cudaHostRegisterIoMemory", "4"),
    ("cudaHostRegisterReadOnly", "8"),
    ("cudaDeviceScheduleAuto", "0"),
    ("cudaDeviceScheduleSpin", "1"),
    ("cudaDeviceScheduleYield", "2"),
    ("cudaDeviceScheduleBlockingSync", "4"),
    ("cudaDeviceBlockingSync", "4"),
    ("cudaDeviceScheduleMask", "7"),
    ("cudaDeviceMapHost", "8"),
    ("cudaDeviceLmemResizeToMax", "16"),
    ("cudaDeviceSyncMemops", "128"),
    ("cudaDeviceMask", "255"),
    ("cudaInitDeviceFlagsAreValid", "1"),
    ("cudaMemAttachGlobal", "1"),
    ("cudaMemAttachHost", "2"),
    ("cudaMemAttachSingle", "4"),
    ("cudaOccupancyDefault", "0"),
    ("cudaOccupancyDisableCachingOverride", "1"),
    ("cudaPeerAccessDefault", "0"),
    ("cudaCpuDeviceId", "(-1)"),
    ("cudaInvalidDeviceId", "(-2)"),
];

enums! {
    cudaMemcpyKind {
        cudaMemcpyHostToHost = 0,
        cudaMemcpyHostToDevice = 1,
        cudaMemcpyDeviceToHost = 2,
        cudaMemcpyDeviceToDevice = 3,
        cudaMemcpyDefault = 4,
    }
    cudaMemoryType {
        cudaMemoryTypeUnregistered = 0,
        cudaMemoryTypeHost = 1,
        cudaMemoryTypeDevice = 2,
        cudaMemoryTypeManaged = 3,
    }
    cudaMemoryAdvise {
        cudaMemAdviseSetReadMostly = 1,
        cudaMemAdviseUnsetReadMostly = 2,
        cudaMemAdviseSetPreferredLocation = 3,
        cudaMemAdviseUnsetPreferredLocation = 4,
        cudaMemAdviseSetAccessedBy = 5,
        cudaMemAdviseUnsetAccessedBy = 6,
    }
    cudaComputeMode {
        cudaComputeModeDefault = 0,
        cudaComputeModeExclusive = 1,
        cudaComputeModeProhibited = 2,
        cudaComputeModeExclusiveProcess = 3,
    }
    cudaLimit {
        cudaLimitStackSize = 0,
        cudaLimitPrintfFifoSize = 1,
        cudaLimitMallocHeapSize = 2,
        cudaLimitDevRuntimeSyncDepth = 3,
        cudaLimitDevRuntimePendingLaunchCount = 4,
        cudaLimitMaxL2FetchGranularity = 5,
        cudaLimitPersistingL2CacheSize = 6,
    }
    cudaFuncCache {
        cudaFuncCachePreferNone = 0,
        cudaFuncCachePreferShared = 1,
        cudaFuncCachePreferL1 = 2,
        cudaFuncCachePreferEqual = 3,
    }
    cudaSharedMemConfig {
        cudaSharedMemBankSizeDefault = 0,
        cudaSharedMemBankSizeFourByte = 1,
        cudaSharedMemBankSizeEightByte = 2,
    }
    cudaSharedCarveout {
        cudaSharedmemCarveoutDefault = -1,
        cudaSharedmemCarveoutMaxL1 = 0,
        cudaSharedmemCarveoutMaxShared = 100,
    }
    cudaFuncAttribute {
        cudaFuncAttributeMaxDynamicSharedMemorySize = 8,
        cudaFuncAttributePreferredSharedMemoryCarveout = 9,
        cudaFuncAttributeClusterDimMustBeSet = 10,
        cudaFuncAttributeRequiredClusterWidth = 11,
        cudaFuncAttributeRequiredClusterHeight = 12,
        cudaFuncAttributeRequiredClusterDepth = 13,
        cudaFuncAttributeNonPortableClusterSizeAllowed = 14,
        cudaFuncAttributeClusterSchedulingPolicyPreference = 15,
    }
    cudaStreamCaptureStatus {
        cudaStreamCaptureStatusNone = 0,
        cudaStreamCaptureStatusActive = 1,
        cudaStreamCaptureStatusInvalidated = 2,
    }
    cudaRoundMode {
        cudaRoundNearest = 0,
        cudaRoundZero = 1,
        cudaRoundPosInf = 2,
        cudaRoundMinInf = 3,
    }
}

structs! {
    cudaExtent { width: usize, height: usize, depth: usize }
    cudaPos { x: usize, y: usize, z: usize }
    cudaPitchedPtr { ptr: *mut c_void, pitch: usize, xsize: usize, ysize: usize }
    cudaMemcpy3DParms {
        srcArray: cudaArray_t,
        srcPos: cudaPos,
        srcPtr: cudaPitchedPtr,
        dstArray: cudaArray_t,
        dstPos: cudaPos,
        dstPtr: cudaPitchedPtr,
        extent: cudaExtent,
        kind: cudaMemcpyKind,
    }
    cudaPointerAttributes {
        r#type: cudaMemoryType,
        device: c_int,
        devicePointer: *mut c_void,
        hostPointer: *mut c_void,
    }
    cudaFuncAttributes {
        sharedSizeBytes: usize,
        constSizeBytes: usize,
        localSizeBytes: usize,
        maxThreadsPerBlock: c_int,
        numRegs: c_int,
        ptxVersion: c_int,
        binaryVersion: c_int,
        cacheModeCA: c_int,
        maxDynamicSharedSizeBytes: c_int,
        preferredShmemCarveout: c_int,
        clusterDimMustBeSet: c_int,
        requiredClusterWidth: c_int,
        requiredClusterHeight: c_int,
        requiredClusterDepth: c_int,
        clusterSchedulingPolicyPreference: c_int,
        nonPortableClusterSizeAllowed: c_int,
        reserved: [c_int; 16],
    }
}

/// C has it in `vector_types.h`, with its constructors.
#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) struct dim3 {
    pub x: c_uint,
    pub y: c_uint,
    pub z: c_uint,
}
