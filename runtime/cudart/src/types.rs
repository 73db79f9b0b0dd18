//! The API's handles, flags, enums and structures. Numbers are the driver's wherever it has them.

use crate::prelude::*;

macro_rules! aliases {
    ($($name:ident = $ty:ty, $c:literal;)*) => {
        $(
            #[allow(dead_code, reason = "some are only for C")]
            pub(crate) type $name = $ty;
        )*
        #[cfg(test)]
        pub(crate) const TYPEDEFS: &[(&str, &str, &str)] =
            &[$((stringify!($name), stringify!($ty), $c)),*];
    };
}

aliases! {
    cudaStream_t = CUstream, "struct CUstream_st *cudaStream_t";
    cudaEvent_t = CUevent, "struct CUevent_st *cudaEvent_t";
    cudaFunction_t = CUfunction, "struct CUfunc_st *cudaFunction_t";
    cudaArray_t = CUarray, "struct cudaArray *cudaArray_t";
    cudaArray_const_t = CUarray, "const struct cudaArray *cudaArray_const_t";
    cudaMipmappedArray_t = CUmipmappedArray, "struct cudaMipmappedArray *cudaMipmappedArray_t";
    cudaLibrary_t = CUlibrary, "struct CUlib_st *cudaLibrary_t";
    cudaKernel_t = CUkernel, "struct CUkern_st *cudaKernel_t";
    cudaMemPool_t = CUmemoryPool, "struct CUmemPoolHandle_st *cudaMemPool_t";
    cudaGraph_t = CUgraph, "struct CUgraph_st *cudaGraph_t";
    cudaGraphNode_t = CUgraphNode, "struct CUgraphNode_st *cudaGraphNode_t";
    cudaGraphDeviceNode_t = CUgraphDeviceNode, "struct CUgraphDeviceUpdatableNode_st *cudaGraphDeviceNode_t";
    cudaGraphExec_t = CUgraphExec, "struct CUgraphExec_st *cudaGraphExec_t";
    cudaUserObject_t = CUuserObject, "struct CUuserObject_st *cudaUserObject_t";
    cudaTextureObject_t = CUtexObject, "unsigned long long cudaTextureObject_t";
    cudaSurfaceObject_t = CUsurfObject, "unsigned long long cudaSurfaceObject_t";
    cudaGraphConditionalHandle = CUgraphConditionalHandle, "unsigned long long cudaGraphConditionalHandle";
    cudaMipmappedArray_const_t = CUmipmappedArray,
        "const struct cudaMipmappedArray *cudaMipmappedArray_const_t";
    cudaGraphicsResource_t = *mut u8, "struct cudaGraphicsResource *cudaGraphicsResource_t";
    cudaUUID_t = CUuuid, "struct CUuuid_st cudaUUID_t";
    cudaHostFn_t = CUhostFn, "void (*cudaHostFn_t)(void *)";
    __vgpuSharedSize = CUoccupancyB2DSize, "size_t (*__vgpuSharedSize)(int)";
    cudaStreamCallback_t = CUstreamCallback,
        "void (*cudaStreamCallback_t)(cudaStream_t, cudaError_t, void *)";
}

/// A device address that C passes as a `const void *`.
pub(crate) type ConstAddress = CUdeviceptr;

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
    ("cudaArrayDefault", "0"),
    ("cudaArrayLayered", "1"),
    ("cudaArraySurfaceLoadStore", "2"),
    ("cudaArrayCubemap", "4"),
    ("cudaArrayTextureGather", "8"),
    ("cudaTextureType1D", "1"),
    ("cudaTextureType2D", "2"),
    ("cudaTextureType3D", "3"),
    ("cudaTextureTypeCubemap", "12"),
    ("cudaTextureType1DLayered", "241"),
    ("cudaTextureType2DLayered", "242"),
    ("cudaTextureTypeCubemapLayered", "252"),
    ("cudaIpcMemLazyEnablePeerAccess", "1"),
    ("CUDA_IPC_HANDLE_SIZE", "64"),
    ("cudaStreamAttrID", "cudaLaunchAttributeID"),
    ("cudaStreamAttrValue", "cudaLaunchAttributeValue"),
    ("cudaStreamAttributeAccessPolicyWindow", "cudaLaunchAttributeAccessPolicyWindow"),
    ("cudaStreamAttributeSynchronizationPolicy", "cudaLaunchAttributeSynchronizationPolicy"),
    ("cudaStreamAttributePriority", "cudaLaunchAttributePriority"),
    ("cudaKernelNodeAttrID", "cudaLaunchAttributeID"),
    ("cudaKernelNodeAttrValue", "cudaLaunchAttributeValue"),
    ("cudaKernelNodeAttributeAccessPolicyWindow", "cudaLaunchAttributeAccessPolicyWindow"),
    ("cudaKernelNodeAttributeCooperative", "cudaLaunchAttributeCooperative"),
    ("cudaKernelNodeAttributePriority", "cudaLaunchAttributePriority"),
    ("cudaKernelNodeParamsV2", "cudaKernelNodeParams"),
    ("cudaMemsetParamsV2", "cudaMemsetParams"),
    ("cudaHostNodeParamsV2", "cudaHostNodeParams"),
    ("cudaMemAllocNodeParamsV2", "cudaMemAllocNodeParams"),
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
    cudaMemRangeAttribute {
        cudaMemRangeAttributeReadMostly = 1, cudaMemRangeAttributePreferredLocation = 2,
        cudaMemRangeAttributeAccessedBy = 3, cudaMemRangeAttributeLastPrefetchLocation = 4,
        cudaMemRangeAttributePreferredLocationType = 5,
        cudaMemRangeAttributePreferredLocationId = 6,
        cudaMemRangeAttributeLastPrefetchLocationType = 7,
        cudaMemRangeAttributeLastPrefetchLocationId = 8,
    }
    cudaGraphConditionalHandleFlags {
        cudaGraphCondAssignDefault = 1,
    }
    cudaGraphicsRegisterFlags {
        cudaGraphicsRegisterFlagsNone = 0, cudaGraphicsRegisterFlagsReadOnly = 1,
        cudaGraphicsRegisterFlagsWriteDiscard = 2, cudaGraphicsRegisterFlagsSurfaceLoadStore = 4,
        cudaGraphicsRegisterFlagsTextureGather = 8,
    }
    cudaGraphicsMapFlags {
        cudaGraphicsMapFlagsNone = 0, cudaGraphicsMapFlagsReadOnly = 1,
        cudaGraphicsMapFlagsWriteDiscard = 2,
    }
    cudaDeviceNumaConfig {
        cudaDeviceNumaConfigNone = 0, cudaDeviceNumaConfigNumaNode = 1,
    }
    cudaFlushGPUDirectRDMAWritesOptions {
        cudaFlushGPUDirectRDMAWritesOptionHost = 1, cudaFlushGPUDirectRDMAWritesOptionMemOps = 2,
    }
    cudaGPUDirectRDMAWritesOrdering {
        cudaGPUDirectRDMAWritesOrderingNone = 0, cudaGPUDirectRDMAWritesOrderingOwner = 100,
        cudaGPUDirectRDMAWritesOrderingAllDevices = 200,
    }
    cudaRoundMode {
        cudaRoundNearest = 0,
        cudaRoundZero = 1,
        cudaRoundPosInf = 2,
        cudaRoundMinInf = 3,
    }
}

records! { RECORDS:
    struct cudaExtent { width: usize, height: usize, depth: usize }
    struct cudaPos { x: usize, y: usize, z: usize }
    struct cudaPitchedPtr { ptr: *mut c_void, pitch: usize, xsize: usize, ysize: usize }
    struct cudaMemcpy3DParms {
        srcArray: cudaArray_t,
        srcPos: cudaPos,
        srcPtr: cudaPitchedPtr,
        dstArray: cudaArray_t,
        dstPos: cudaPos,
        dstPtr: cudaPitchedPtr,
        extent: cudaExtent,
        kind: cudaMemcpyKind,
    }
    struct cudaMemcpy3DPeerParms {
        srcArray: cudaArray_t, srcPos: cudaPos, srcPtr: cudaPitchedPtr, srcDevice: c_int,
        dstArray: cudaArray_t, dstPos: cudaPos, dstPtr: cudaPitchedPtr, dstDevice: c_int,
        extent: cudaExtent,
    }
    struct cudaLaunchConfig_t {
        gridDim: dim3, blockDim: dim3, dynamicSmemBytes: usize, stream: cudaStream_t,
        attrs: *mut CUlaunchAttribute, numAttrs: c_uint,
    }
    struct cudaPointerAttributes {
        r#type: cudaMemoryType,
        device: c_int,
        devicePointer: *mut c_void,
        hostPointer: *mut c_void,
    }
    struct cudaFuncAttributes {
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
