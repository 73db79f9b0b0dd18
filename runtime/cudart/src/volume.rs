//! Copies of three dimensions, and all that involve an array.
//!
//! Each `unsafe fn` here needs its host pointers to be valid for the sizes that it is given.

use crate::array::{descriptor, texel_bytes};
use crate::context::{blocking, primary};
use crate::copy::{Queue, on, sides};
use crate::prelude::*;

/// One end of a copy: an array, or else pitched memory. The corner's x is in bytes.
#[derive(Clone, Copy, Default)]
pub(crate) struct Side {
    array: CUarray,
    memory: cudaPitchedPtr,
    corner: cudaPos,
}

impl Side {
    pub(crate) fn memory(pointer: *const c_void, pitch: usize) -> Self {
        let memory = cudaPitchedPtr { ptr: pointer.cast_mut(), pitch, xsize: pitch, ysize: 0 };
        Self { memory, ..Self::default() }
    }

    fn array(array: CUarray, x: usize, y: usize) -> Self {
        Self { array, corner: cudaPos { x, y, z: 0 }, ..Self::default() }
    }

    /// What the driver should take it for, where the copy's kind says `stated`.
    fn kind(self, stated: CUmemorytype, extent: cudaExtent) -> Result<CUmemorytype> {
        if self.array.is_null() {
            let rows = extent.height.max(extent.depth);
            require(rows <= 1 || extent.width <= self.memory.pitch, cudaErrorInvalidPitchValue)?;
            return Ok(stated);
        }
        require(stated != CU_MEMORYTYPE_HOST, cudaErrorInvalidMemcpyDirection)?;
        Ok(CU_MEMORYTYPE_ARRAY)
    }
}

/// The extent's width is in bytes.
pub(crate) fn plan(
    to: Side,
    from: Side,
    extent: cudaExtent,
    kind: cudaMemcpyKind,
) -> Result<CUDA_MEMCPY3D> {
    let (source, target) = sides(kind)?;
    Ok(CUDA_MEMCPY3D {
        srcMemoryType: from.kind(source, extent)?,
        srcXInBytes: from.corner.x,
        srcY: from.corner.y,
        srcZ: from.corner.z,
        srcHost: from.memory.ptr,
        srcDevice: from.memory.ptr as CUdeviceptr,
        srcArray: from.array,
        srcPitch: from.memory.pitch,
        srcHeight: from.memory.ysize,
        dstMemoryType: to.kind(target, extent)?,
        dstXInBytes: to.corner.x,
        dstY: to.corner.y,
        dstZ: to.corner.z,
        dstHost: to.memory.ptr,
        dstDevice: to.memory.ptr as CUdeviceptr,
        dstArray: to.array,
        dstPitch: to.memory.pitch,
        dstHeight: to.memory.ysize,
        WidthInBytes: extent.width,
        Height: extent.height,
        Depth: extent.depth,
        ..Default::default()
    })
}

/// The units of x on the target's side, on the source's, and in the extent: texels for an array.
fn units(to: CUarray, from: CUarray) -> Result<[usize; 3]> {
    let unit = |array: CUarray| if array.is_null() { Ok(1) } else { texel_bytes(array) };
    let (to_unit, from_unit) = (unit(to)?, unit(from)?);
    require(to.is_null() || from.is_null() || to_unit == from_unit, cudaErrorInvalidValue)?;
    Ok([to_unit, from_unit, to_unit.max(from_unit)])
}

pub(crate) fn to_driver(p: cudaMemcpy3DParms) -> Result<CUDA_MEMCPY3D> {
    let [to_unit, from_unit, unit] = units(p.dstArray, p.srcArray)?;
    let side = |array: CUarray, memory: cudaPitchedPtr, at: cudaPos, unit| {
        require(array.is_null() != memory.ptr.is_null(), cudaErrorInvalidValue)?;
        Ok(Side { array, memory, corner: cudaPos { x: at.x.saturating_mul(unit), ..at } })
    };
    let to = side(p.dstArray, p.dstPtr, p.dstPos, to_unit)?;
    let from = side(p.srcArray, p.srcPtr, p.srcPos, from_unit)?;
    plan(to, from, cudaExtent { width: p.extent.width.saturating_mul(unit), ..p.extent }, p.kind)
}

pub(crate) fn from_driver(c: CUDA_MEMCPY3D) -> Result<cudaMemcpy3DParms> {
    let side = |kind, host: *const c_void, device, array, pitch, ysize| {
        let (array, ptr) = match kind {
            CU_MEMORYTYPE_ARRAY => (array, null_mut()),
            CU_MEMORYTYPE_HOST => (null_mut(), host.cast_mut()),
            _ => (null_mut(), device as *mut c_void),
        };
        (array, cudaPitchedPtr { ptr, pitch, xsize: c.WidthInBytes, ysize })
    };
    let (srcArray, srcPtr) =
        side(c.srcMemoryType, c.srcHost, c.srcDevice, c.srcArray, c.srcPitch, c.srcHeight);
    let (dstArray, dstPtr) =
        side(c.dstMemoryType, c.dstHost, c.dstDevice, c.dstArray, c.dstPitch, c.dstHeight);
    let [to_unit, from_unit, unit] = units(dstArray, srcArray)?;
    let kind = match (c.srcMemoryType, c.dstMemoryType) {
        (CU_MEMORYTYPE_UNIFIED, _) | (_, CU_MEMORYTYPE_UNIFIED) => cudaMemcpyDefault,
        (CU_MEMORYTYPE_HOST, CU_MEMORYTYPE_HOST) => cudaMemcpyHostToHost,
        (CU_MEMORYTYPE_HOST, _) => cudaMemcpyHostToDevice,
        (_, CU_MEMORYTYPE_HOST) => cudaMemcpyDeviceToHost,
        _ => cudaMemcpyDeviceToDevice,
    };
    Ok(cudaMemcpy3DParms {
        srcArray,
        srcPos: cudaPos { x: c.srcXInBytes / from_unit, y: c.srcY, z: c.srcZ },
        srcPtr,
        dstArray,
        dstPos: cudaPos { x: c.dstXInBytes / to_unit, y: c.dstY, z: c.dstZ },
        dstPtr,
        extent: cudaExtent { width: c.WidthInBytes / unit, height: c.Height, depth: c.Depth },
        kind,
    })
}

unsafe fn submit(copy: CUDA_MEMCPY3D, queue: Queue) -> Result {
    let cu = current()?;
    // SAFETY: the caller vouches for the host side, and the driver checks the device side.
    unsafe {
        match queue {
            _ if [copy.WidthInBytes, copy.Height, copy.Depth].contains(&0) => Ok(()),
            None => cu.cuMemcpy3D_v2(&copy),
            Some(stream) => cu.cuMemcpy3DAsync_v2(&copy, stream),
        }
    }
}

unsafe fn between_devices(p: cudaMemcpy3DPeerParms, queue: Queue) -> Result {
    let cudaMemcpy3DPeerParms {
        srcArray, srcPos, srcPtr, dstArray, dstPos, dstPtr, extent, ..
    } = p;
    primary(p.srcDevice).and(primary(p.dstDevice))?;
    let kind = cudaMemcpyDefault;
    let copy =
        cudaMemcpy3DParms { srcArray, srcPos, srcPtr, dstArray, dstPos, dstPtr, extent, kind };
    // SAFETY: the caller's promise. An address says which device it is on.
    unsafe { submit(to_driver(copy)?, queue) }
}

unsafe fn rows(
    to: Side,
    from: Side,
    [width, height]: [usize; 2],
    kind: cudaMemcpyKind,
    queue: Queue,
) -> Result {
    // SAFETY: the caller's promise.
    unsafe { submit(plan(to, from, cudaExtent { width, height, depth: 1 }, kind)?, queue) }
}

/// Copies a run of bytes, which in an array goes on from the end of one row to the next.
unsafe fn run(mut ends: [Side; 2], mut bytes: usize, kind: cudaMemcpyKind, queue: Queue) -> Result {
    let row = |side: Side| match side.array.is_null() {
        true => Ok(usize::MAX),
        false => Ok(descriptor(side.array)?.Width * texel_bytes(side.array)?),
    };
    let lengths = [row(ends[0])?, row(ends[1])?];
    while bytes > 0 {
        let left = [0, 1].map(|end| lengths[end].saturating_sub(ends[end].corner.x));
        let width = left[0].min(left[1]).min(bytes);
        require(width > 0, cudaErrorInvalidValue)?;
        let whole = lengths.iter().all(|length| [width, usize::MAX].contains(length));
        let height = if whole { bytes / width } else { 1 };
        ends.iter_mut().for_each(|end| end.memory.pitch = width);
        // SAFETY: the caller's promise.
        unsafe { rows(ends[0], ends[1], [width, height], kind, queue) }?;
        for (end, length) in ends.iter_mut().zip(lengths) {
            if end.array.is_null() {
                end.memory.ptr = end.memory.ptr.wrapping_byte_add(width * height);
            } else {
                let x = end.corner.x + width * height;
                end.corner = cudaPos { x: x % length, y: end.corner.y + x / length, z: 0 };
            }
        }
        bytes -= width * height;
    }
    Ok(())
}

api! {
    fn cudaMemcpy3D(parameters: *const cudaMemcpy3DParms) {
        blocking(|queue| submit(to_driver(get(parameters)?)?, queue))
    }

    fn cudaMemcpy3DAsync(parameters: *const cudaMemcpy3DParms, stream: cudaStream_t = 0) {
        submit(to_driver(get(parameters)?)?, on(stream))
    }

    fn cudaMemcpy3DPeer(parameters: *const cudaMemcpy3DPeerParms) {
        blocking(|queue| between_devices(get(parameters)?, queue))
    }

    fn cudaMemcpy3DPeerAsync(parameters: *const cudaMemcpy3DPeerParms, stream: cudaStream_t = 0) {
        between_devices(get(parameters)?, on(stream))
    }

    fn cudaMemcpy2DToArray(
        to: cudaArray_t, x: usize, y: usize, from: *const c_void, pitch: usize, width: usize,
        height: usize, kind: cudaMemcpyKind,
    ) {
        let (to, from) = (Side::array(to, x, y), Side::memory(from, pitch));
        blocking(|queue| rows(to, from, [width, height], kind, queue))
    }

    fn cudaMemcpy2DToArrayAsync(
        to: cudaArray_t, x: usize, y: usize, from: *const c_void, pitch: usize, width: usize,
        height: usize, kind: cudaMemcpyKind, stream: cudaStream_t = 0,
    ) {
        rows(Side::array(to, x, y), Side::memory(from, pitch), [width, height], kind, on(stream))
    }

    fn cudaMemcpy2DFromArray(
        to: *mut c_void, pitch: usize, from: cudaArray_const_t, x: usize, y: usize, width: usize,
        height: usize, kind: cudaMemcpyKind,
    ) {
        let (to, from) = (Side::memory(to, pitch), Side::array(from, x, y));
        blocking(|queue| rows(to, from, [width, height], kind, queue))
    }

    fn cudaMemcpy2DFromArrayAsync(
        to: *mut c_void, pitch: usize, from: cudaArray_const_t, x: usize, y: usize, width: usize,
        height: usize, kind: cudaMemcpyKind, stream: cudaStream_t = 0,
    ) {
        rows(Side::memory(to, pitch), Side::array(from, x, y), [width, height], kind, on(stream))
    }

    fn cudaMemcpy2DArrayToArray(
        to: cudaArray_t, to_x: usize, to_y: usize, from: cudaArray_const_t, x: usize, y: usize,
        width: usize, height: usize, kind: cudaMemcpyKind = cudaMemcpyDeviceToDevice,
    ) {
        let (to, from) = (Side::array(to, to_x, to_y), Side::array(from, x, y));
        blocking(|queue| rows(to, from, [width, height], kind, queue))
    }

    fn cudaMemcpyToArray(
        to: cudaArray_t, x: usize, y: usize, from: *const c_void, bytes: usize, kind: cudaMemcpyKind,
    ) {
        blocking(|queue| run([Side::array(to, x, y), Side::memory(from, 0)], bytes, kind, queue))
    }

    fn cudaMemcpyToArrayAsync(
        to: cudaArray_t, x: usize, y: usize, from: *const c_void, bytes: usize,
        kind: cudaMemcpyKind, stream: cudaStream_t = 0,
    ) {
        run([Side::array(to, x, y), Side::memory(from, 0)], bytes, kind, on(stream))
    }

    fn cudaMemcpyFromArray(
        to: *mut c_void, from: cudaArray_const_t, x: usize, y: usize, bytes: usize,
        kind: cudaMemcpyKind,
    ) {
        blocking(|queue| run([Side::memory(to, 0), Side::array(from, x, y)], bytes, kind, queue))
    }

    fn cudaMemcpyFromArrayAsync(
        to: *mut c_void, from: cudaArray_const_t, x: usize, y: usize, bytes: usize,
        kind: cudaMemcpyKind, stream: cudaStream_t = 0,
    ) {
        run([Side::memory(to, 0), Side::array(from, x, y)], bytes, kind, on(stream))
    }

    fn cudaMemcpyArrayToArray(
        to: cudaArray_t, to_x: usize, to_y: usize, from: cudaArray_const_t, x: usize, y: usize,
        bytes: usize, kind: cudaMemcpyKind = cudaMemcpyDeviceToDevice,
    ) {
        let ends = [Side::array(to, to_x, to_y), Side::array(from, x, y)];
        blocking(|queue| run(ends, bytes, kind, queue))
    }
}
