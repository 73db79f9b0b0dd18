//! Pools, and memory and events that processes share.

use crate::prelude::*;

api! {
    fn cudaDeviceGetDefaultMemPool(pool: *mut CUmemoryPool, device: c_int)
        { => cuDeviceGetDefaultMemPool }
    fn cudaDeviceGetMemPool(pool: *mut CUmemoryPool, device: c_int) { => cuDeviceGetMemPool }
    fn cudaDeviceSetMemPool(device: c_int, pool: CUmemoryPool) { => cuDeviceSetMemPool }
    fn cudaMemPoolCreate(pool: *mut CUmemoryPool, properties: *const CUmemPoolProps)
        { => cuMemPoolCreate }
    fn cudaMemPoolDestroy(pool: CUmemoryPool) { => cuMemPoolDestroy }
    fn cudaMemPoolGetAttribute(
        pool: CUmemoryPool, attribute: CUmemPool_attribute, value: *mut c_void,
    ) { => cuMemPoolGetAttribute }
    fn cudaMemPoolSetAttribute(
        pool: CUmemoryPool, attribute: CUmemPool_attribute, value: *mut c_void,
    ) { => cuMemPoolSetAttribute }
    fn cudaMemPoolGetAccess(
        flags: *mut CUmemAccess_flags, pool: CUmemoryPool, location: *mut CUmemLocation,
    ) { => cuMemPoolGetAccess }
    fn cudaMemPoolSetAccess(pool: CUmemoryPool, access: *const CUmemAccessDesc, count: usize)
        { => cuMemPoolSetAccess }
    fn cudaMemPoolTrimTo(pool: CUmemoryPool, keep: usize) { => cuMemPoolTrimTo }
    fn cudaMallocFromPoolAsync(
        address: *mut CUdeviceptr, bytes: usize, pool: CUmemoryPool, stream: cudaStream_t,
    ) { => cuMemAllocFromPoolAsync }
    fn cudaMemPoolExportPointer(shared: *mut CUmemPoolPtrExportData, address: CUdeviceptr)
        { => cuMemPoolExportPointer }
    fn cudaMemPoolImportPointer(
        address: *mut CUdeviceptr, pool: CUmemoryPool, shared: *mut CUmemPoolPtrExportData,
    ) { => cuMemPoolImportPointer }
    fn cudaIpcGetMemHandle(handle: *mut CUipcMemHandle, pointer: CUdeviceptr)
        { => cuIpcGetMemHandle }
    fn cudaIpcOpenMemHandle(pointer: *mut CUdeviceptr, handle: CUipcMemHandle, flags: c_uint)
        { => cuIpcOpenMemHandle_v2 }
    fn cudaIpcCloseMemHandle(pointer: CUdeviceptr) { => cuIpcCloseMemHandle }
    fn cudaIpcGetEventHandle(handle: *mut CUipcEventHandle, event: cudaEvent_t)
        { => cuIpcGetEventHandle }
    fn cudaIpcOpenEventHandle(event: *mut cudaEvent_t, handle: CUipcEventHandle)
        { => cuIpcOpenEventHandle }

    fn cudaMemPoolExportToShareableHandle(
        handle: *mut c_void, pool: CUmemoryPool, kind: CUmemAllocationHandleType, flags: c_uint,
    ) {
        current()?.cuMemPoolExportToShareableHandle(handle, pool, kind, flags.into())
    }

    fn cudaMemPoolImportFromShareableHandle(
        pool: *mut CUmemoryPool, handle: *mut c_void, kind: CUmemAllocationHandleType, flags: c_uint,
    ) {
        current()?.cuMemPoolImportFromShareableHandle(pool, handle, kind, flags.into())
    }
}
