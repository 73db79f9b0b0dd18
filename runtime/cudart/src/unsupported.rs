//! Functions that are exported, and return "not supported" on every backend.

use std::sync::Once;

use crate::prelude::*;

/// Those with arguments are declared in the header, for programs that name them but can do without.
macro_rules! refuse {
    ($($name:ident $(($($arg:ident: $ty:ty $(= $default:expr)?),*))?,)*) => {
        $(
            // In this ABI the caller removes the arguments, so one signature stands for all.
            #[unsafe(no_mangle)]
            extern "C" fn $name() -> cudaError_t {
                static SAID: Once = Once::new();
                let say = || eprintln!("vgpu: {} is not supported", stringify!($name));
                crate::declare::contain((), || SAID.call_once(say));
                record(Err(cudaErrorNotSupported))
            }
        )*
        #[cfg(test)]
        pub(crate) const FUNCTIONS: &[crate::header::Function] =
            &[$(describe!($name($($($arg: $ty $(= $default)?),*)?) -> cudaError_t, false)),*];
    };
}

refuse! {
    cudaGetKernel(kernel_ptr: *mut cudaKernel_t, entry_func_addr: *const c_void),
    cudaMemRangeGetAttribute(data: *mut c_void, data_size: usize, attribute: cudaMemRangeAttribute,
        pointer: *const c_void, count: usize),
    cudaMemRangeGetAttributes(data: *mut *mut c_void, data_sizes: *mut usize,
        attributes: *mut cudaMemRangeAttribute, count: usize, pointer: *const c_void,
        other_count: usize),
    cudaOccupancyMaxActiveClusters(count: *mut c_int, function: *const c_void,
        launch_config: *const cudaLaunchConfig_t),
    cudaOccupancyMaxPotentialClusterSize(cluster_size: *mut c_int, function: *const c_void,
        launch_config: *const cudaLaunchConfig_t),
    cudaGraphicsMapResources(count: c_int, resources: *mut cudaGraphicsResource_t,
        stream: cudaStream_t = 0),
    cudaGraphicsUnmapResources(count: c_int, resources: *mut cudaGraphicsResource_t,
        stream: cudaStream_t = 0),
    cudaGraphicsUnregisterResource(resource: cudaGraphicsResource_t),
    cudaGraphicsResourceSetMapFlags(resource: cudaGraphicsResource_t, flags: c_uint),
    cudaGraphicsResourceGetMappedPointer(pointer: *mut *mut c_void, bytes: *mut usize,
        resource: cudaGraphicsResource_t),
    cudaGraphicsSubResourceGetMappedArray(array: *mut cudaArray_t, resource: cudaGraphicsResource_t,
        array_index: c_uint, mip_level: c_uint),
    cudaGraphicsResourceGetMappedMipmappedArray(mipmap: *mut cudaMipmappedArray_t,
        resource: cudaGraphicsResource_t),

    cudaArrayGetMemoryRequirements, cudaArrayGetPlane, cudaArrayGetSparseProperties,
    cudaDestroyExternalMemory, cudaDestroyExternalSemaphore, cudaDeviceFlushGPUDirectRDMAWrites,
    cudaDeviceRegisterAsyncNotification, cudaDeviceUnregisterAsyncNotification,
    cudaExternalMemoryGetMappedBuffer, cudaExternalMemoryGetMappedMipmappedArray,
    cudaGetExportTable, cudaGraphAddExternalSemaphoresSignalNode,
    cudaGraphAddExternalSemaphoresWaitNode, cudaGraphExecExternalSemaphoresSignalNodeSetParams,
    cudaGraphExecExternalSemaphoresWaitNodeSetParams,
    cudaGraphExternalSemaphoresSignalNodeGetParams, cudaGraphExternalSemaphoresSignalNodeSetParams,
    cudaGraphExternalSemaphoresWaitNodeGetParams, cudaGraphExternalSemaphoresWaitNodeSetParams,
    cudaImportExternalMemory, cudaImportExternalSemaphore, cudaLaunchCooperativeKernelMultiDevice,
    cudaLibraryGetUnifiedFunction, cudaMemcpy3DBatchAsync, cudaMemcpyBatchAsync,
    cudaMipmappedArrayGetMemoryRequirements, cudaMipmappedArrayGetSparseProperties,
    cudaSetDoubleForDevice, cudaSetDoubleForHost, cudaSignalExternalSemaphoresAsync_v2,
    cudaWaitExternalSemaphoresAsync_v2,
}
