//! A device's attributes, and `cudaDeviceProp`, which gathers them.

use crate::prelude::*;

enums! {
    cudaDeviceAttr {
        cudaDevAttrMaxThreadsPerBlock = 1,
        cudaDevAttrMaxBlockDimX = 2,
        cudaDevAttrMaxBlockDimY = 3,
        cudaDevAttrMaxBlockDimZ = 4,
        cudaDevAttrMaxGridDimX = 5,
        cudaDevAttrMaxGridDimY = 6,
        cudaDevAttrMaxGridDimZ = 7,
        cudaDevAttrMaxSharedMemoryPerBlock = 8,
        cudaDevAttrTotalConstantMemory = 9,
        cudaDevAttrWarpSize = 10,
        cudaDevAttrMaxPitch = 11,
        cudaDevAttrMaxRegistersPerBlock = 12,
        cudaDevAttrClockRate = 13,
        cudaDevAttrTextureAlignment = 14,
        cudaDevAttrGpuOverlap = 15,
        cudaDevAttrMultiProcessorCount = 16,
        cudaDevAttrKernelExecTimeout = 17,
        cudaDevAttrIntegrated = 18,
        cudaDevAttrCanMapHostMemory = 19,
        cudaDevAttrComputeMode = 20,
        cudaDevAttrMaxTexture1DWidth = 21,
        cudaDevAttrMaxTexture2DWidth = 22,
        cudaDevAttrMaxTexture2DHeight = 23,
        cudaDevAttrMaxTexture3DWidth = 24,
        cudaDevAttrMaxTexture3DHeight = 25,
        cudaDevAttrMaxTexture3DDepth = 26,
        cudaDevAttrMaxTexture2DLayeredWidth = 27,
        cudaDevAttrMaxTexture2DLayeredHeight = 28,
        cudaDevAttrMaxTexture2DLayeredLayers = 29,
        cudaDevAttrSurfaceAlignment = 30,
        cudaDevAttrConcurrentKernels = 31,
        cudaDevAttrEccEnabled = 32,
        cudaDevAttrPciBusId = 33,
        cudaDevAttrPciDeviceId = 34,
        cudaDevAttrTccDriver = 35,
        cudaDevAttrMemoryClockRate = 36,
        cudaDevAttrGlobalMemoryBusWidth = 37,
        cudaDevAttrL2CacheSize = 38,
        cudaDevAttrMaxThreadsPerMultiProcessor = 39,
        cudaDevAttrAsyncEngineCount = 40,
        cudaDevAttrUnifiedAddressing = 41,
        cudaDevAttrMaxTexture1DLayeredWidth = 42,
        cudaDevAttrMaxTexture1DLayeredLayers = 43,
        cudaDevAttrMaxTexture2DGatherWidth = 45,
        cudaDevAttrMaxTexture2DGatherHeight = 46,
        cudaDevAttrMaxTexture3DWidthAlt = 47,
        cudaDevAttrMaxTexture3DHeightAlt = 48,
        cudaDevAttrMaxTexture3DDepthAlt = 49,
        cudaDevAttrPciDomainId = 50,
        cudaDevAttrTexturePitchAlignment = 51,
        cudaDevAttrMaxTextureCubemapWidth = 52,
        cudaDevAttrMaxTextureCubemapLayeredWidth = 53,
        cudaDevAttrMaxTextureCubemapLayeredLayers = 54,
        cudaDevAttrMaxSurface1DWidth = 55,
        cudaDevAttrMaxSurface2DWidth = 56,
        cudaDevAttrMaxSurface2DHeight = 57,
        cudaDevAttrMaxSurface3DWidth = 58,
        cudaDevAttrMaxSurface3DHeight = 59,
        cudaDevAttrMaxSurface3DDepth = 60,
        cudaDevAttrMaxSurface1DLayeredWidth = 61,
        cudaDevAttrMaxSurface1DLayeredLayers = 62,
        cudaDevAttrMaxSurface2DLayeredWidth = 63,
        cudaDevAttrMaxSurface2DLayeredHeight = 64,
        cudaDevAttrMaxSurface2DLayeredLayers = 65,
        cudaDevAttrMaxSurfaceCubemapWidth = 66,
        cudaDevAttrMaxSurfaceCubemapLayeredWidth = 67,
        cudaDevAttrMaxSurfaceCubemapLayeredLayers = 68,
        cudaDevAttrMaxTexture1DLinearWidth = 69,
        cudaDevAttrMaxTexture2DLinearWidth = 70,
        cudaDevAttrMaxTexture2DLinearHeight = 71,
        cudaDevAttrMaxTexture2DLinearPitch = 72,
        cudaDevAttrMaxTexture2DMipmappedWidth = 73,
        cudaDevAttrMaxTexture2DMipmappedHeight = 74,
        cudaDevAttrComputeCapabilityMajor = 75,
        cudaDevAttrComputeCapabilityMinor = 76,
        cudaDevAttrMaxTexture1DMipmappedWidth = 77,
        cudaDevAttrStreamPrioritiesSupported = 78,
        cudaDevAttrGlobalL1CacheSupported = 79,
        cudaDevAttrLocalL1CacheSupported = 80,
        cudaDevAttrMaxSharedMemoryPerMultiprocessor = 81,
        cudaDevAttrMaxRegistersPerMultiprocessor = 82,
        cudaDevAttrManagedMemory = 83,
        cudaDevAttrIsMultiGpuBoard = 84,
        cudaDevAttrMultiGpuBoardGroupID = 85,
        cudaDevAttrHostNativeAtomicSupported = 86,
        cudaDevAttrSingleToDoublePrecisionPerfRatio = 87,
        cudaDevAttrPageableMemoryAccess = 88,
        cudaDevAttrConcurrentManagedAccess = 89,
        cudaDevAttrComputePreemptionSupported = 90,
        cudaDevAttrCanUseHostPointerForRegisteredMem = 91,
        cudaDevAttrCooperativeLaunch = 95,
        cudaDevAttrCooperativeMultiDeviceLaunch = 96,
        cudaDevAttrMaxSharedMemoryPerBlockOptin = 97,
        cudaDevAttrCanFlushRemoteWrites = 98,
        cudaDevAttrHostRegisterSupported = 99,
        cudaDevAttrPageableMemoryAccessUsesHostPageTables = 100,
        cudaDevAttrDirectManagedMemAccessFromHost = 101,
        cudaDevAttrMaxBlocksPerMultiprocessor = 106,
        cudaDevAttrMaxPersistingL2CacheSize = 108,
        cudaDevAttrMaxAccessPolicyWindowSize = 109,
        cudaDevAttrReservedSharedMemoryPerBlock = 111,
        cudaDevAttrSparseCudaArraySupported = 112,
        cudaDevAttrHostRegisterReadOnlySupported = 113,
        cudaDevAttrTimelineSemaphoreInteropSupported = 114,
        cudaDevAttrMemoryPoolsSupported = 115,
        cudaDevAttrGPUDirectRDMASupported = 116,
        cudaDevAttrGPUDirectRDMAFlushWritesOptions = 117,
        cudaDevAttrGPUDirectRDMAWritesOrdering = 118,
        cudaDevAttrMemoryPoolSupportedHandleTypes = 119,
        cudaDevAttrClusterLaunch = 120,
        cudaDevAttrDeferredMappingCudaArraySupported = 121,
        cudaDevAttrIpcEventSupport = 125,
        cudaDevAttrMemSyncDomainCount = 126,
        cudaDevAttrNumaConfig = 130,
        cudaDevAttrNumaId = 131,
        cudaDevAttrMpsEnabled = 133,
        cudaDevAttrHostNumaId = 134,
        cudaDevAttrD3D12CigSupported = 135,
        cudaDevAttrGpuPciDeviceId = 139,
        cudaDevAttrGpuPciSubsystemId = 140,
        cudaDevAttrHostNumaMultinodeIpcSupported = 143,
        cudaDevAttrMax = 144,
    }
}

/// The runtime has no name for this one.
const UNIFIED_FUNCTION_POINTERS: cudaDeviceAttr =
    cudaDeviceAttr(CU_DEVICE_ATTRIBUTE_UNIFIED_FUNCTION_POINTERS.0 as c_int);

pub(crate) fn attribute(attribute: cudaDeviceAttr, device: c_int) -> Result<c_int> {
    let (cu, attribute) = (driver()?, CUdevice_attribute(attribute.0 as u32));
    // SAFETY: `fetch` passes a writable pointer.
    fetch(|value| unsafe { cu.cuDeviceGetAttribute(value, attribute, device) })
}

/// A field that is made of attributes.
trait Field {
    fn of(values: &[c_int]) -> Self;
}

macro_rules! scalar_fields {
    ($($ty:ty),*) => {$(
        impl Field for $ty {
            fn of(values: &[c_int]) -> Self {
                values[0] as Self
            }
        }
    )*};
}
scalar_fields!(c_int, c_uint, usize);

impl<const N: usize> Field for [c_int; N] {
    fn of(values: &[c_int]) -> Self {
        std::array::from_fn(|index| values[index])
    }
}

macro_rules! properties {
    ($($field:ident: $ty:ty = $($attribute:ident),+;)*) => {
        records! { RECORDS:
            struct cudaDeviceProp {
                name: [c_char; 256],
                uuid: cudaUUID_t,
                luid: [c_char; 8],
                luidDeviceNodeMask: c_uint,
                totalGlobalMem: usize,
                $($field: $ty,)*
                reserved: [c_int; 63],
            }
        }

        fn properties(device: c_int) -> Result<cudaDeviceProp> {
            let cu = driver()?;
            // A driver refuses attributes that are newer than it is. It has none of those features.
            let read = |which| match attribute(which, device) {
                Err(cudaErrorInvalidValue) => Ok(0),
                other => other,
            };
            let mut name = [0; 256];
            // SAFETY: each pointer is to a local of the size that is asked for.
            let (uuid, totalGlobalMem) = unsafe {
                cu.cuDeviceGetName(name.as_mut_ptr(), name.len() as c_int, device)?;
                (
                    fetch(|uuid| cu.cuDeviceGetUuid(uuid, device))?,
                    fetch(|bytes| cu.cuDeviceTotalMem_v2(bytes, device))?,
                )
            };
            Ok(cudaDeviceProp {
                name,
                uuid,
                luid: [0; 8],
                luidDeviceNodeMask: 0,
                totalGlobalMem,
                $($field: Field::of(&[$(read($attribute)?),+]),)*
                reserved: [0; 63],
            })
        }
    };
}

properties! {
    sharedMemPerBlock: usize = cudaDevAttrMaxSharedMemoryPerBlock;
    regsPerBlock: c_int = cudaDevAttrMaxRegistersPerBlock;
    warpSize: c_int = cudaDevAttrWarpSize;
    memPitch: usize = cudaDevAttrMaxPitch;
    maxThreadsPerBlock: c_int = cudaDevAttrMaxThreadsPerBlock;
    maxThreadsDim: [c_int; 3] =
        cudaDevAttrMaxBlockDimX, cudaDevAttrMaxBlockDimY, cudaDevAttrMaxBlockDimZ;
    maxGridSize: [c_int; 3] =
        cudaDevAttrMaxGridDimX, cudaDevAttrMaxGridDimY, cudaDevAttrMaxGridDimZ;
    clockRate: c_int = cudaDevAttrClockRate;
    totalConstMem: usize = cudaDevAttrTotalConstantMemory;
    major: c_int = cudaDevAttrComputeCapabilityMajor;
    minor: c_int = cudaDevAttrComputeCapabilityMinor;
    textureAlignment: usize = cudaDevAttrTextureAlignment;
    texturePitchAlignment: usize = cudaDevAttrTexturePitchAlignment;
    deviceOverlap: c_int = cudaDevAttrGpuOverlap;
    multiProcessorCount: c_int = cudaDevAttrMultiProcessorCount;
    kernelExecTimeoutEnabled: c_int = cudaDevAttrKernelExecTimeout;
    integrated: c_int = cudaDevAttrIntegrated;
    canMapHostMemory: c_int = cudaDevAttrCanMapHostMemory;
    computeMode: c_int = cudaDevAttrComputeMode;
    maxTexture1D: c_int = cudaDevAttrMaxTexture1DWidth;
    maxTexture1DMipmap: c_int = cudaDevAttrMaxTexture1DMipmappedWidth;
    maxTexture1DLinear: c_int = cudaDevAttrMaxTexture1DLinearWidth;
    maxTexture2D: [c_int; 2] = cudaDevAttrMaxTexture2DWidth, cudaDevAttrMaxTexture2DHeight;
    maxTexture2DMipmap: [c_int; 2] =
        cudaDevAttrMaxTexture2DMipmappedWidth, cudaDevAttrMaxTexture2DMipmappedHeight;
    maxTexture2DLinear: [c_int; 3] =
        cudaDevAttrMaxTexture2DLinearWidth, cudaDevAttrMaxTexture2DLinearHeight,
        cudaDevAttrMaxTexture2DLinearPitch;
    maxTexture2DGather: [c_int; 2] =
        cudaDevAttrMaxTexture2DGatherWidth, cudaDevAttrMaxTexture2DGatherHeight;
    maxTexture3D: [c_int; 3] =
        cudaDevAttrMaxTexture3DWidth, cudaDevAttrMaxTexture3DHeight, cudaDevAttrMaxTexture3DDepth;
    maxTexture3DAlt: [c_int; 3] =
        cudaDevAttrMaxTexture3DWidthAlt, cudaDevAttrMaxTexture3DHeightAlt,
        cudaDevAttrMaxTexture3DDepthAlt;
    maxTextureCubemap: c_int = cudaDevAttrMaxTextureCubemapWidth;
    maxTexture1DLayered: [c_int; 2] =
        cudaDevAttrMaxTexture1DLayeredWidth, cudaDevAttrMaxTexture1DLayeredLayers;
    maxTexture2DLayered: [c_int; 3] =
        cudaDevAttrMaxTexture2DLayeredWidth, cudaDevAttrMaxTexture2DLayeredHeight,
        cudaDevAttrMaxTexture2DLayeredLayers;
    maxTextureCubemapLayered: [c_int; 2] =
        cudaDevAttrMaxTextureCubemapLayeredWidth, cudaDevAttrMaxTextureCubemapLayeredLayers;
    maxSurface1D: c_int = cudaDevAttrMaxSurface1DWidth;
    maxSurface2D: [c_int; 2] = cudaDevAttrMaxSurface2DWidth, cudaDevAttrMaxSurface2DHeight;
    maxSurface3D: [c_int; 3] =
        cudaDevAttrMaxSurface3DWidth, cudaDevAttrMaxSurface3DHeight, cudaDevAttrMaxSurface3DDepth;
    maxSurface1DLayered: [c_int; 2] =
        cudaDevAttrMaxSurface1DLayeredWidth, cudaDevAttrMaxSurface1DLayeredLayers;
    maxSurface2DLayered: [c_int; 3] =
        cudaDevAttrMaxSurface2DLayeredWidth, cudaDevAttrMaxSurface2DLayeredHeight,
        cudaDevAttrMaxSurface2DLayeredLayers;
    maxSurfaceCubemap: c_int = cudaDevAttrMaxSurfaceCubemapWidth;
    maxSurfaceCubemapLayered: [c_int; 2] =
        cudaDevAttrMaxSurfaceCubemapLayeredWidth, cudaDevAttrMaxSurfaceCubemapLayeredLayers;
    surfaceAlignment: usize = cudaDevAttrSurfaceAlignment;
    concurrentKernels: c_int = cudaDevAttrConcurrentKernels;
    ECCEnabled: c_int = cudaDevAttrEccEnabled;
    pciBusID: c_int = cudaDevAttrPciBusId;
    pciDeviceID: c_int = cudaDevAttrPciDeviceId;
    pciDomainID: c_int = cudaDevAttrPciDomainId;
    tccDriver: c_int = cudaDevAttrTccDriver;
    asyncEngineCount: c_int = cudaDevAttrAsyncEngineCount;
    unifiedAddressing: c_int = cudaDevAttrUnifiedAddressing;
    memoryClockRate: c_int = cudaDevAttrMemoryClockRate;
    memoryBusWidth: c_int = cudaDevAttrGlobalMemoryBusWidth;
    l2CacheSize: c_int = cudaDevAttrL2CacheSize;
    persistingL2CacheMaxSize: c_int = cudaDevAttrMaxPersistingL2CacheSize;
    maxThreadsPerMultiProcessor: c_int = cudaDevAttrMaxThreadsPerMultiProcessor;
    streamPrioritiesSupported: c_int = cudaDevAttrStreamPrioritiesSupported;
    globalL1CacheSupported: c_int = cudaDevAttrGlobalL1CacheSupported;
    localL1CacheSupported: c_int = cudaDevAttrLocalL1CacheSupported;
    sharedMemPerMultiprocessor: usize = cudaDevAttrMaxSharedMemoryPerMultiprocessor;
    regsPerMultiprocessor: c_int = cudaDevAttrMaxRegistersPerMultiprocessor;
    managedMemory: c_int = cudaDevAttrManagedMemory;
    isMultiGpuBoard: c_int = cudaDevAttrIsMultiGpuBoard;
    multiGpuBoardGroupID: c_int = cudaDevAttrMultiGpuBoardGroupID;
    hostNativeAtomicSupported: c_int = cudaDevAttrHostNativeAtomicSupported;
    singleToDoublePrecisionPerfRatio: c_int = cudaDevAttrSingleToDoublePrecisionPerfRatio;
    pageableMemoryAccess: c_int = cudaDevAttrPageableMemoryAccess;
    concurrentManagedAccess: c_int = cudaDevAttrConcurrentManagedAccess;
    computePreemptionSupported: c_int = cudaDevAttrComputePreemptionSupported;
    canUseHostPointerForRegisteredMem: c_int = cudaDevAttrCanUseHostPointerForRegisteredMem;
    cooperativeLaunch: c_int = cudaDevAttrCooperativeLaunch;
    cooperativeMultiDeviceLaunch: c_int = cudaDevAttrCooperativeMultiDeviceLaunch;
    sharedMemPerBlockOptin: usize = cudaDevAttrMaxSharedMemoryPerBlockOptin;
    pageableMemoryAccessUsesHostPageTables: c_int =
        cudaDevAttrPageableMemoryAccessUsesHostPageTables;
    directManagedMemAccessFromHost: c_int = cudaDevAttrDirectManagedMemAccessFromHost;
    maxBlocksPerMultiProcessor: c_int = cudaDevAttrMaxBlocksPerMultiprocessor;
    accessPolicyMaxWindowSize: c_int = cudaDevAttrMaxAccessPolicyWindowSize;
    reservedSharedMemPerBlock: usize = cudaDevAttrReservedSharedMemoryPerBlock;
    hostRegisterSupported: c_int = cudaDevAttrHostRegisterSupported;
    sparseCudaArraySupported: c_int = cudaDevAttrSparseCudaArraySupported;
    hostRegisterReadOnlySupported: c_int = cudaDevAttrHostRegisterReadOnlySupported;
    timelineSemaphoreInteropSupported: c_int = cudaDevAttrTimelineSemaphoreInteropSupported;
    memoryPoolsSupported: c_int = cudaDevAttrMemoryPoolsSupported;
    gpuDirectRDMASupported: c_int = cudaDevAttrGPUDirectRDMASupported;
    gpuDirectRDMAFlushWritesOptions: c_uint = cudaDevAttrGPUDirectRDMAFlushWritesOptions;
    gpuDirectRDMAWritesOrdering: c_int = cudaDevAttrGPUDirectRDMAWritesOrdering;
    memoryPoolSupportedHandleTypes: c_uint = cudaDevAttrMemoryPoolSupportedHandleTypes;
    deferredMappingCudaArraySupported: c_int = cudaDevAttrDeferredMappingCudaArraySupported;
    ipcEventSupported: c_int = cudaDevAttrIpcEventSupport;
    clusterLaunch: c_int = cudaDevAttrClusterLaunch;
    unifiedFunctionPointers: c_int = UNIFIED_FUNCTION_POINTERS;
}

/// How many of the wishes that programs commonly state are met.
fn suitability(has: &cudaDeviceProp, wants: &cudaDeviceProp) -> usize {
    let met = [
        (has.major, has.minor) >= (wants.major, wants.minor),
        has.totalGlobalMem >= wants.totalGlobalMem,
        has.multiProcessorCount >= wants.multiProcessorCount,
        has.name == wants.name,
    ];
    met.into_iter().filter(|&met| met).count()
}

api! {
    fn cudaDeviceGetAttribute(value: *mut c_int, which: cudaDeviceAttr, device: c_int) {
        put(value, attribute(which, device)?)
    }

    fn cudaGetDeviceProperties(result: *mut cudaDeviceProp, device: c_int) {
        put(result, properties(device)?)
    }

    fn cudaGetDeviceProperties_v2(result: *mut cudaDeviceProp, device: c_int) {
        put(result, properties(device)?)
    }

    fn cudaChooseDevice(device: *mut c_int, wants: *const cudaDeviceProp) {
        let wants = wants.as_ref().ok_or(cudaErrorInvalidValue)?;
        let count = fetch(|count| driver()?.cuDeviceGetCount(count))?;
        let rank = |index| Ok((suitability(&properties(index)?, wants), -index));
        let best = (0..count).map(rank).collect::<Result<Vec<_>>>()?.into_iter().max();
        put(device, -best.ok_or(cudaErrorNoDevice)?.1)
    }
}

#[test]
fn the_layout_is_that_of_cuda_12() {
    use std::mem::offset_of;
    assert_eq!(offset_of!(cudaDeviceProp, totalGlobalMem), 288);
    assert_eq!(offset_of!(cudaDeviceProp, major), 360);
    assert_eq!(offset_of!(cudaDeviceProp, multiProcessorCount), 388);
    assert_eq!(size_of::<cudaDeviceProp>(), 1032);
}
