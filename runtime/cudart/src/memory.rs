//! Allocating memory, and asking about it.

use crate::driver::Driver;
use crate::prelude::*;

/// Stores a new allocation, or null if it fails or is empty. The driver refuses an empty one.
///
/// # Safety
/// `result` must be null or writable.
unsafe fn allocate(
    result: *mut *mut c_void,
    bytes: usize,
    call: impl FnOnce(&Driver, *mut CUdeviceptr) -> Result,
) -> Result {
    // SAFETY: the caller's promise.
    unsafe { put(result, null_mut()) }?;
    let cu = current()?;
    if bytes == 0 { Ok(()) } else { call(cu, result.cast()) }
}

/// # Safety
/// `result` and `pitch` must be null or writable.
unsafe fn allocate_rows(
    result: *mut *mut c_void,
    pitch: *mut usize,
    width: usize,
    rows: usize,
) -> Result {
    // SAFETY: the caller's promise.
    unsafe {
        put(pitch, 0)?;
        allocate(result, width.min(rows), |cu, address| {
            cu.cuMemAllocPitch_v2(address, pitch, width, rows, 4)
        })
    }
}

fn pointer_attributes(pointer: *const c_void) -> Result<cudaPointerAttributes> {
    let (mut kind, mut managed, mut device) = (CUmemorytype(0), 0u32, 0);
    let (mut devicePointer, mut hostPointer) = (null_mut::<c_void>(), null_mut::<c_void>());
    let mut asked = [
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
        CU_POINTER_ATTRIBUTE_IS_MANAGED,
        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
        CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
        CU_POINTER_ATTRIBUTE_HOST_POINTER,
    ];
    let mut answers: [*mut c_void; 5] = [
        (&raw mut kind).cast(),
        (&raw mut managed).cast(),
        (&raw mut device).cast(),
        (&raw mut devicePointer).cast(),
        (&raw mut hostPointer).cast(),
    ];
    let (count, address) = (asked.len() as c_uint, pointer as CUdeviceptr);
    // SAFETY: each answer points to a local of its attribute's type.
    unsafe {
        current()?.cuPointerGetAttributes(count, asked.as_mut_ptr(), answers.as_mut_ptr(), address)
    }?;
    let r#type = match kind {
        _ if managed != 0 => cudaMemoryTypeManaged,
        CU_MEMORYTYPE_HOST => cudaMemoryTypeHost,
        CU_MEMORYTYPE_DEVICE => cudaMemoryTypeDevice,
        _ => {
            (device, hostPointer) = (CU_DEVICE_INVALID, pointer.cast_mut());
            cudaMemoryTypeUnregistered
        }
    };
    Ok(cudaPointerAttributes { r#type, device, devicePointer, hostPointer })
}

api! {
    fn cudaMalloc(result: *mut *mut c_void, bytes: usize) {
        allocate(result, bytes, |cu, address| cu.cuMemAlloc_v2(address, bytes))
    }

    fn cudaMallocAsync(result: *mut *mut c_void, bytes: usize, stream: cudaStream_t) {
        allocate(result, bytes, |cu, address| cu.cuMemAllocAsync(address, bytes, resolve(stream)))
    }

    fn cudaMallocManaged(result: *mut *mut c_void, bytes: usize, flags: c_uint = cudaMemAttachGlobal) {
        allocate(result, bytes, |cu, address| cu.cuMemAllocManaged(address, bytes, flags))
    }

    fn cudaMallocPitch(result: *mut *mut c_void, pitch: *mut usize, width: usize, height: usize) {
        allocate_rows(result, pitch, width, height)
    }

    fn cudaMalloc3D(result: *mut cudaPitchedPtr, extent: cudaExtent) {
        let cudaExtent { width, height, depth } = extent;
        put(result, cudaPitchedPtr { ptr: null_mut(), pitch: 0, xsize: width, ysize: height })?;
        let rows = height.checked_mul(depth).ok_or(cudaErrorMemoryAllocation)?;
        allocate_rows(&raw mut (*result).ptr, &raw mut (*result).pitch, width, rows)
    }

    fn cudaMallocHost(result: *mut *mut c_void, bytes: usize) {
        allocate(result, bytes, |cu, address| cu.cuMemAllocHost_v2(address.cast(), bytes))
    }

    fn cudaHostAlloc(result: *mut *mut c_void, bytes: usize, flags: c_uint) {
        allocate(result, bytes, |cu, address| cu.cuMemHostAlloc(address.cast(), bytes, flags))
    }

    // Freeing null is the usual way to start the device.
    fn cudaFree(pointer: *mut c_void) {
        let cu = current()?;
        if pointer.is_null() { Ok(()) } else { cu.cuMemFree_v2(pointer as CUdeviceptr) }
    }

    fn cudaFreeAsync(pointer: *mut c_void, stream: cudaStream_t) {
        let (cu, address) = (current()?, pointer as CUdeviceptr);
        if pointer.is_null() { Ok(()) } else { cu.cuMemFreeAsync(address, resolve(stream)) }
    }

    fn cudaFreeHost(pointer: *mut c_void) {
        let cu = current()?;
        if pointer.is_null() { Ok(()) } else { cu.cuMemFreeHost(pointer) }
    }

    fn cudaHostRegister(pointer: *mut c_void, bytes: usize, flags: c_uint) {
        current()?.cuMemHostRegister_v2(pointer, bytes, flags)
    }

    fn cudaHostUnregister(pointer: *mut c_void) { current()?.cuMemHostUnregister(pointer) }

    fn cudaHostGetDevicePointer(result: *mut *mut c_void, pointer: *mut c_void, flags: c_uint) {
        current()?.cuMemHostGetDevicePointer_v2(result.cast(), pointer, flags)
    }

    fn cudaHostGetFlags(flags: *mut c_uint, pointer: *mut c_void) {
        current()?.cuMemHostGetFlags(flags, pointer)
    }

    fn cudaMemGetInfo(free: *mut usize, total: *mut usize) {
        current()?.cuMemGetInfo_v2(free, total)
    }

    fn cudaPointerGetAttributes(result: *mut cudaPointerAttributes, pointer: *const c_void) {
        put(result, pointer_attributes(pointer)?)
    }

    fn cudaMemPrefetchAsync(
        pointer: *const c_void, bytes: usize, device: c_int, stream: cudaStream_t = 0,
    ) {
        current()?.cuMemPrefetchAsync(pointer as CUdeviceptr, bytes, device, resolve(stream))
    }

    fn cudaMemAdvise(pointer: *const c_void, bytes: usize, advice: cudaMemoryAdvise, device: c_int) {
        current()?.cuMemAdvise(pointer as CUdeviceptr, bytes, CUmem_advise(advice.0 as u32), device)
    }

    fn cudaStreamAttachMemAsync(
        stream: cudaStream_t, pointer: *mut c_void, bytes: usize = 0,
        flags: c_uint = cudaMemAttachSingle,
    ) {
        current()?.cuStreamAttachMemAsync(resolve(stream), pointer as CUdeviceptr, bytes, flags)
    }

    fn cudaMemPrefetchAsync_v2(
        pointer: ConstAddress, bytes: usize, location: CUmemLocation, flags: c_uint,
        stream: cudaStream_t = 0,
    ) { => cuMemPrefetchAsync_v2 }

    fn cudaMemAdvise_v2(
        pointer: ConstAddress, bytes: usize, advice: cudaMemoryAdvise, location: CUmemLocation,
    ) {
        current()?.cuMemAdvise_v2(pointer, bytes, CUmem_advise(advice.0 as u32), location)
    }
}
