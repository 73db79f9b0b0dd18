//! Copies and fills.

use vgpu_cuda::*;
use vgpu_engine::Completion::{self, Async, Sync};
use vgpu_engine::Space::{self, Any, Device};
use vgpu_engine::{Extent, Region, Stream};

use super::array::ARRAYS;
use crate::edge::{INVALID_VALUE, Result, require};
use crate::graph::capture;
use crate::graph::task::Task;
use crate::state::{self, DEFAULT_STREAM, driver};

/// Defines a copy's two forms, or only the one that takes no stream.
macro_rules! copies {
    ($($sync:ident $(, $queued:ident)? ($($args:tt)*) => $plan:expr;)*) => {$(
        copies!(@define $sync, [$($queued)?], ($($args)*), $plan);
    )*};
    (@define $sync:ident, [], ($($arg:ident: $ty:ty),*), $plan:expr) => {
        pub unsafe fn $sync($($arg: $ty),*) -> Result {
            // SAFETY: host memory is as large as the call says.
            unsafe { copy($plan, DEFAULT_STREAM, Sync) }
        }
    };
    (@define $sync:ident, [$queued:ident], ($($arg:ident: $ty:ty),*), $plan:expr) => {
        copies!(@define $sync, [], ($($arg: $ty),*), $plan);

        pub unsafe fn $queued($($arg: $ty,)* stream: CUstream) -> Result {
            // SAFETY: the same, and registered memory outlives the copy.
            unsafe { copy($plan, stream, Async) }
        }
    };
}

copies! {
    cuMemcpy, cuMemcpyAsync(to: u64, from: u64, bytes: usize) => linear(Any, to, Any, from, bytes);
    cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2(to: u64, from: *const c_void, bytes: usize) =>
        linear(Device, to, Any, from as u64, bytes);
    cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2(to: *mut c_void, from: u64, bytes: usize) =>
        linear(Any, to as u64, Device, from, bytes);
    cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2(to: u64, from: u64, bytes: usize) =>
        linear(Device, to, Device, from, bytes);
    cuMemcpyPeer, cuMemcpyPeerAsync(to: u64, a: CUcontext, from: u64, b: CUcontext, bytes: usize) =>
        driver()?.context(a).and(driver()?.context(b)).map(|_| linear(Device, to, Device, from, bytes))?;
    cuMemcpy2D_v2, cuMemcpy2DAsync_v2(plane: Option<&CUDA_MEMCPY2D>) =>
        volume(&as_volume(plane.ok_or(INVALID_VALUE)?))?;
    cuMemcpy3D_v2, cuMemcpy3DAsync_v2(given: Option<&CUDA_MEMCPY3D>) =>
        volume(given.ok_or(INVALID_VALUE)?)?;
    cuMemcpy3DPeer, cuMemcpy3DPeerAsync(given: Option<&CUDA_MEMCPY3D_PEER>) =>
        volume(&without_contexts(given.ok_or(INVALID_VALUE)?))?;
    cuMemcpyHtoA_v2, cuMemcpyHtoAAsync_v2(to: CUarray, at: usize, from: *const c_void, bytes: usize) =>
        linear(Device, row(to, at, bytes)?, Any, from as u64, bytes);
    cuMemcpyAtoH_v2, cuMemcpyAtoHAsync_v2(to: *mut c_void, from: CUarray, at: usize, bytes: usize) =>
        linear(Any, to as u64, Device, row(from, at, bytes)?, bytes);
    cuMemcpyDtoA_v2(to: CUarray, at: usize, from: u64, bytes: usize) =>
        linear(Device, row(to, at, bytes)?, Device, from, bytes);
    cuMemcpyAtoD_v2(to: u64, from: CUarray, at: usize, bytes: usize) =>
        linear(Device, to, Device, row(from, at, bytes)?, bytes);
    cuMemcpyAtoA_v2(to: CUarray, to_at: usize, from: CUarray, from_at: usize, bytes: usize) =>
        linear(Device, row(to, to_at, bytes)?, Device, row(from, from_at, bytes)?, bytes);
}

pub use cuMemcpy2D_v2 as cuMemcpy2DUnaligned_v2;

/// To, from, and how much.
type Plan = (Region, Region, Extent);

unsafe fn copy((to, from, extent): Plan, stream: CUstream, how: Completion) -> Result {
    let stream = state::stream(stream)?;
    if is_captured(&stream, how, || Task::copy(describe((to, from, extent))))? {
        return Ok(());
    }
    // SAFETY: passed on to the caller.
    Ok(unsafe { stream.copy(to, from, extent, how) }?)
}

fn is_captured(
    stream: &Stream,
    how: Completion,
    task: impl FnOnce() -> Result<Task>,
) -> Result<bool> {
    if how == Sync {
        capture::refuse(stream).map(|()| false)
    } else {
        capture::divert(stream, task)
    }
}

/// The inverse of [`volume`].
fn describe((to, from, extent): Plan) -> CUDA_MEMCPY3D {
    let kind = |side: Region| {
        if side.space == Device { CU_MEMORYTYPE_DEVICE } else { CU_MEMORYTYPE_UNIFIED }
    };
    let rows = |side: Region| side.slice_pitch.checked_div(side.pitch).unwrap_or(0) as usize;
    CUDA_MEMCPY3D {
        srcMemoryType: kind(from),
        srcDevice: from.address,
        srcPitch: from.pitch as usize,
        srcHeight: rows(from),
        dstMemoryType: kind(to),
        dstDevice: to.address,
        dstPitch: to.pitch as usize,
        dstHeight: rows(to),
        WidthInBytes: extent.width as usize,
        Height: extent.height as usize,
        Depth: extent.depth as usize,
        ..CUDA_MEMCPY3D::default()
    }
}

fn without_contexts(copy: &CUDA_MEMCPY3D_PEER) -> CUDA_MEMCPY3D {
    // SAFETY: the two differ only in that the contexts' places are reserved, and those are not read.
    unsafe { std::mem::transmute_copy(copy) }
}

/// The address of part of an array's first row.
fn row(array: CUarray, at: usize, bytes: usize) -> Result<u64> {
    Ok(ARRAYS.get(array)?.region([at, 0, 0], Extent::linear(bytes as u64))?.address)
}

fn linear(to_space: Space, to: u64, from_space: Space, from: u64, bytes: usize) -> Plan {
    (Region::linear(to_space, to), Region::linear(from_space, from), Extent::linear(bytes as u64))
}

fn as_volume(plane: &CUDA_MEMCPY2D) -> CUDA_MEMCPY3D {
    CUDA_MEMCPY3D {
        srcXInBytes: plane.srcXInBytes,
        srcY: plane.srcY,
        srcMemoryType: plane.srcMemoryType,
        srcHost: plane.srcHost,
        srcDevice: plane.srcDevice,
        srcArray: plane.srcArray,
        srcPitch: plane.srcPitch,
        dstXInBytes: plane.dstXInBytes,
        dstY: plane.dstY,
        dstMemoryType: plane.dstMemoryType,
        dstHost: plane.dstHost,
        dstDevice: plane.dstDevice,
        dstArray: plane.dstArray,
        dstPitch: plane.dstPitch,
        WidthInBytes: plane.WidthInBytes,
        Height: plane.Height,
        Depth: 1,
        ..CUDA_MEMCPY3D::default()
    }
}

pub fn volume(c: &CUDA_MEMCPY3D) -> Result<Plan> {
    let extent =
        Extent { width: c.WidthInBytes as u64, height: c.Height as u64, depth: c.Depth as u64 };
    let side = |kind, host: *const c_void, device, array, corner, pitch, rows| {
        let base = match kind {
            CU_MEMORYTYPE_HOST => (Any, host as u64),
            CU_MEMORYTYPE_DEVICE => (Device, device),
            CU_MEMORYTYPE_UNIFIED => (Any, device),
            CU_MEMORYTYPE_ARRAY => return ARRAYS.get::<CUarray_st>(array)?.region(corner, extent),
            _ => return Err(INVALID_VALUE),
        };
        region(base, corner, pitch, rows, extent).ok_or(INVALID_VALUE)
    };
    let (to, from) = ([c.dstXInBytes, c.dstY, c.dstZ], [c.srcXInBytes, c.srcY, c.srcZ]);
    Ok((
        side(c.dstMemoryType, c.dstHost, c.dstDevice, c.dstArray, to, c.dstPitch, c.dstHeight)?,
        side(c.srcMemoryType, c.srcHost, c.srcDevice, c.srcArray, from, c.srcPitch, c.srcHeight)?,
        extent,
    ))
}

fn region(
    (space, base): (Space, u64),
    corner: [usize; 3],
    pitch: usize,
    rows: usize,
    extent: Extent,
) -> Option<Region> {
    let ([x, y, z], pitch) = (corner.map(|at| at as u64), pitch as u64);
    if extent.height > 1 && x.checked_add(extent.width)? > pitch {
        return None;
    }
    let slice_pitch = pitch.checked_mul(rows as u64)?;
    let offset = z.checked_mul(slice_pitch)?.checked_add(y.checked_mul(pitch)?)?.checked_add(x)?;
    Some(Region { space, address: base.checked_add(offset)?, pitch, slice_pitch })
}

/// Defines the four forms of fill for one type of element.
macro_rules! fills {
    ($($ty:ty: $line:ident, $queued_line:ident, $plane:ident, $queued_plane:ident;)*) => {$(
        pub fn $line(to: u64, value: $ty, count: usize) -> Result {
            $plane(to, 0, value, count, 1)
        }

        pub fn $queued_line(to: u64, value: $ty, count: usize, stream: CUstream) -> Result {
            $queued_plane(to, 0, value, count, 1, stream)
        }

        pub fn $plane(to: u64, pitch: usize, value: $ty, width: usize, height: usize) -> Result {
            fill(to, pitch, (value.into(), <$ty>::BITS / 8), [width, height], DEFAULT_STREAM, Sync)
        }

        pub fn $queued_plane(
            to: u64,
            pitch: usize,
            value: $ty,
            width: usize,
            height: usize,
            stream: CUstream,
        ) -> Result {
            fill(to, pitch, (value.into(), <$ty>::BITS / 8), [width, height], stream, Async)
        }
    )*};
}

fills! {
    u8: cuMemsetD8_v2, cuMemsetD8Async, cuMemsetD2D8_v2, cuMemsetD2D8Async;
    u16: cuMemsetD16_v2, cuMemsetD16Async, cuMemsetD2D16_v2, cuMemsetD2D16Async;
    u32: cuMemsetD32_v2, cuMemsetD32Async, cuMemsetD2D32_v2, cuMemsetD2D32Async;
}

fn fill(
    dst: u64,
    pitch: usize,
    (value, elementSize): (u32, u32),
    [width, height]: [usize; 2],
    stream: CUstream,
    how: Completion,
) -> Result {
    let fill = CUDA_MEMSET_NODE_PARAMS { dst, pitch, value, elementSize, width, height };
    let stream = state::stream(stream)?;
    if is_captured(&stream, how, || Task::fill(fill))? {
        return Ok(());
    }
    let (to, pattern, extent) = rows(&fill)?;
    Ok(stream.fill(to, pattern, extent, how)?)
}

/// Where a fill goes, its four bytes, and how much.
pub fn rows(fill: &CUDA_MEMSET_NODE_PARAMS) -> Result<(Region, u32, Extent)> {
    let (size, element) = (fill.elementSize as usize, fill.value.to_le_bytes());
    let pitch = if fill.height > 1 { fill.pitch } else { 0 };
    require(matches!(size, 1 | 2 | 4) && (fill.dst as usize | pitch).is_multiple_of(size))?;
    let pattern = u32::from_le_bytes(std::array::from_fn(|byte| element[byte % size]));
    let width = fill.width.checked_mul(size).ok_or(INVALID_VALUE)? as u64;
    let to = Region { pitch: pitch as u64, ..Region::linear(Device, fill.dst) };
    Ok((to, pattern, Extent { width, height: fill.height as u64, depth: 1 }))
}
