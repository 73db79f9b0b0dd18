//! Copies and fills. The helpers take a stream, or `None` for the form that blocks.
//!
//! Each `unsafe fn` here needs its host pointers to be valid for the sizes that it is given.

use crate::context::{blocking, primary};
use crate::prelude::*;
use crate::registry::variable;

pub(crate) type Queue = Option<CUstream>;

pub(crate) fn on(stream: cudaStream_t) -> Queue {
    Some(resolve(stream))
}

/// Where a copy's source and destination are.
pub(crate) fn sides(kind: cudaMemcpyKind) -> Result<(CUmemorytype, CUmemorytype)> {
    match kind {
        cudaMemcpyHostToHost => Ok((CU_MEMORYTYPE_HOST, CU_MEMORYTYPE_HOST)),
        cudaMemcpyHostToDevice => Ok((CU_MEMORYTYPE_HOST, CU_MEMORYTYPE_DEVICE)),
        cudaMemcpyDeviceToHost => Ok((CU_MEMORYTYPE_DEVICE, CU_MEMORYTYPE_HOST)),
        cudaMemcpyDeviceToDevice => Ok((CU_MEMORYTYPE_DEVICE, CU_MEMORYTYPE_DEVICE)),
        cudaMemcpyDefault => Ok((CU_MEMORYTYPE_UNIFIED, CU_MEMORYTYPE_UNIFIED)),
        _ => Err(cudaErrorInvalidMemcpyDirection),
    }
}

unsafe fn copy(
    to: *mut c_void,
    from: *const c_void,
    bytes: usize,
    kind: cudaMemcpyKind,
    queue: Queue,
) -> Result {
    let (cu, target, source) = (current()?, to as CUdeviceptr, from as CUdeviceptr);
    sides(kind)?;
    if bytes == 0 {
        return Ok(());
    }
    require(!to.is_null() && !from.is_null(), cudaErrorInvalidValue)?;
    // SAFETY: the caller vouches for the host side, and the driver checks the device side.
    unsafe {
        match (kind, queue) {
            (cudaMemcpyHostToDevice, None) => cu.cuMemcpyHtoD_v2(target, from, bytes),
            (cudaMemcpyHostToDevice, Some(s)) => cu.cuMemcpyHtoDAsync_v2(target, from, bytes, s),
            (cudaMemcpyDeviceToHost, None) => cu.cuMemcpyDtoH_v2(to, source, bytes),
            (cudaMemcpyDeviceToHost, Some(s)) => cu.cuMemcpyDtoHAsync_v2(to, source, bytes, s),
            (cudaMemcpyDeviceToDevice, None) => cu.cuMemcpyDtoD_v2(target, source, bytes),
            (cudaMemcpyDeviceToDevice, Some(s)) => {
                cu.cuMemcpyDtoDAsync_v2(target, source, bytes, s)
            }
            (_, None) => cu.cuMemcpy(target, source, bytes),
            (_, Some(s)) => cu.cuMemcpyAsync(target, source, bytes, s),
        }
    }
}

unsafe fn copy_2d(
    (to, to_pitch): (*mut c_void, usize),
    (from, from_pitch): (*const c_void, usize),
    (width, height): (usize, usize),
    kind: cudaMemcpyKind,
    queue: Queue,
) -> Result {
    let cu = current()?;
    let (srcMemoryType, dstMemoryType) = sides(kind)?;
    let copy = CUDA_MEMCPY2D {
        srcMemoryType,
        srcHost: from,
        srcDevice: from as CUdeviceptr,
        srcPitch: from_pitch,
        dstMemoryType,
        dstHost: to,
        dstDevice: to as CUdeviceptr,
        dstPitch: to_pitch,
        WidthInBytes: width,
        Height: height,
        ..Default::default()
    };
    if width == 0 || height == 0 {
        return Ok(());
    }
    require(width <= to_pitch.min(from_pitch), cudaErrorInvalidPitchValue)?;
    // SAFETY: as in `copy`.
    unsafe {
        match queue {
            None => cu.cuMemcpy2DUnaligned_v2(&copy),
            Some(stream) => cu.cuMemcpy2DAsync_v2(&copy, stream),
        }
    }
}

fn copy_peer(
    to: (*mut c_void, c_int),
    from: (*const c_void, c_int),
    bytes: usize,
    queue: Queue,
) -> Result {
    let (target, source) = (to.0 as CUdeviceptr, from.0 as CUdeviceptr);
    let (cu, there, here) = (current()?, primary(to.1)?, primary(from.1)?);
    // SAFETY: the driver checks device addresses.
    unsafe {
        match queue {
            _ if bytes == 0 => Ok(()),
            None => cu.cuMemcpyPeer(target, there, source, here, bytes),
            Some(stream) => cu.cuMemcpyPeerAsync(target, there, source, here, bytes, stream),
        }
    }
}

/// The address of part of a variable, for a copy whose `kind` may be `usual` or involve no host.
pub(crate) fn part(
    symbol: *const c_void,
    offset: usize,
    bytes: usize,
    kind: cudaMemcpyKind,
    usual: cudaMemcpyKind,
) -> Result<*mut c_void> {
    let (address, size) = variable(symbol)?;
    let allowed = [usual, cudaMemcpyDeviceToDevice, cudaMemcpyDefault].contains(&kind);
    require(allowed, cudaErrorInvalidMemcpyDirection)?;
    require(offset <= size && bytes <= size - offset, cudaErrorInvalidValue)?;
    Ok(address.wrapping_byte_add(offset))
}

fn fill(to: *mut c_void, value: c_int, bytes: usize, queue: Queue) -> Result {
    let (cu, to, value) = (current()?, to as CUdeviceptr, value as u8);
    // SAFETY: the driver checks device addresses.
    unsafe {
        match queue {
            _ if bytes == 0 => Ok(()),
            None => cu.cuMemsetD8_v2(to, value, bytes),
            Some(stream) => cu.cuMemsetD8Async(to, value, bytes, stream),
        }
    }
}

fn fill_2d(
    to: *mut c_void,
    pitch: usize,
    value: c_int,
    width: usize,
    height: usize,
    queue: Queue,
) -> Result {
    let (cu, to, value) = (current()?, to as CUdeviceptr, value as u8);
    // SAFETY: the driver checks device addresses.
    unsafe {
        match queue {
            _ if width == 0 || height == 0 => Ok(()),
            None => cu.cuMemsetD2D8_v2(to, pitch, value, width, height),
            Some(stream) => cu.cuMemsetD2D8Async(to, pitch, value, width, height, stream),
        }
    }
}

fn fill_3d(to: cudaPitchedPtr, value: c_int, extent: cudaExtent, queue: Queue) -> Result {
    let cudaExtent { width, height, depth } = extent;
    if height == to.ysize || depth <= 1 || width == 0 || height == 0 {
        let rows = height.checked_mul(depth).ok_or(cudaErrorInvalidValue)?;
        return fill_2d(to.ptr, to.pitch, value, width, rows, queue);
    }
    require(height < to.ysize, cudaErrorInvalidValue)?;
    let slice = to.pitch.checked_mul(to.ysize).ok_or(cudaErrorInvalidValue)?;
    (0..depth).try_for_each(|z| {
        fill_2d(to.ptr.wrapping_byte_add(z * slice), to.pitch, value, width, height, queue)
    })
}

api! {
    fn cudaMemcpy(to: *mut c_void, from: *const c_void, bytes: usize, kind: cudaMemcpyKind) {
        blocking(|queue| copy(to, from, bytes, kind, queue))
    }

    fn cudaMemcpyAsync(
        to: *mut c_void, from: *const c_void, bytes: usize, kind: cudaMemcpyKind,
        stream: cudaStream_t = 0,
    ) {
        copy(to, from, bytes, kind, on(stream))
    }

    fn cudaMemcpy2D(
        to: *mut c_void, to_pitch: usize, from: *const c_void, from_pitch: usize, width: usize,
        height: usize, kind: cudaMemcpyKind,
    ) {
        blocking(|queue| copy_2d((to, to_pitch), (from, from_pitch), (width, height), kind, queue))
    }

    fn cudaMemcpy2DAsync(
        to: *mut c_void, to_pitch: usize, from: *const c_void, from_pitch: usize, width: usize,
        height: usize, kind: cudaMemcpyKind, stream: cudaStream_t = 0,
    ) {
        copy_2d((to, to_pitch), (from, from_pitch), (width, height), kind, on(stream))
    }

    fn cudaMemcpyPeer(
        to: *mut c_void, to_device: c_int, from: *const c_void, from_device: c_int, bytes: usize,
    ) {
        blocking(|queue| copy_peer((to, to_device), (from, from_device), bytes, queue))
    }

    fn cudaMemcpyPeerAsync(
        to: *mut c_void, to_device: c_int, from: *const c_void, from_device: c_int, bytes: usize,
        stream: cudaStream_t = 0,
    ) {
        copy_peer((to, to_device), (from, from_device), bytes, on(stream))
    }

    fn cudaMemcpyToSymbol(
        symbol: *const c_void, from: *const c_void, bytes: usize, offset: usize = 0,
        kind: cudaMemcpyKind = cudaMemcpyHostToDevice,
    ) {
        let to = part(symbol, offset, bytes, kind, cudaMemcpyHostToDevice)?;
        blocking(|queue| copy(to, from, bytes, kind, queue))
    }

    fn cudaMemcpyToSymbolAsync(
        symbol: *const c_void, from: *const c_void, bytes: usize, offset: usize,
        kind: cudaMemcpyKind, stream: cudaStream_t = 0,
    ) {
        let to = part(symbol, offset, bytes, kind, cudaMemcpyHostToDevice)?;
        copy(to, from, bytes, kind, on(stream))
    }

    fn cudaMemcpyFromSymbol(
        to: *mut c_void, symbol: *const c_void, bytes: usize, offset: usize = 0,
        kind: cudaMemcpyKind = cudaMemcpyDeviceToHost,
    ) {
        let from = part(symbol, offset, bytes, kind, cudaMemcpyDeviceToHost)?;
        blocking(|queue| copy(to, from, bytes, kind, queue))
    }

    fn cudaMemcpyFromSymbolAsync(
        to: *mut c_void, symbol: *const c_void, bytes: usize, offset: usize, kind: cudaMemcpyKind,
        stream: cudaStream_t = 0,
    ) {
        let from = part(symbol, offset, bytes, kind, cudaMemcpyDeviceToHost)?;
        copy(to, from, bytes, kind, on(stream))
    }

    fn cudaMemset(to: *mut c_void, value: c_int, bytes: usize) {
        blocking(|queue| fill(to, value, bytes, queue))
    }

    fn cudaMemsetAsync(to: *mut c_void, value: c_int, bytes: usize, stream: cudaStream_t = 0) {
        fill(to, value, bytes, on(stream))
    }

    fn cudaMemset2D(to: *mut c_void, pitch: usize, value: c_int, width: usize, height: usize) {
        blocking(|queue| fill_2d(to, pitch, value, width, height, queue))
    }

    fn cudaMemset2DAsync(
        to: *mut c_void, pitch: usize, value: c_int, width: usize, height: usize,
        stream: cudaStream_t = 0,
    ) {
        fill_2d(to, pitch, value, width, height, on(stream))
    }

    fn cudaMemset3D(to: cudaPitchedPtr, value: c_int, extent: cudaExtent) {
        blocking(|queue| fill_3d(to, value, extent, queue))
    }

    fn cudaMemset3DAsync(
        to: cudaPitchedPtr, value: c_int, extent: cudaExtent, stream: cudaStream_t = 0,
    ) {
        fill_3d(to, value, extent, on(stream))
    }
}
