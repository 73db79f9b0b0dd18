//! Copies and fills.

use vgpu_cuda::*;
use vgpu_engine::Completion::{self, Async, Sync};
use vgpu_engine::Space::{self, Any, Device};
use vgpu_engine::{Extent, Region};

use crate::edge::{INVALID_VALUE, Result, require, unsupported};
use crate::state::{self, DEFAULT_STREAM, driver};

/// Defines a copy's two forms.
macro_rules! copies {
    ($($sync:ident, $queued:ident($($arg:ident: $ty:ty),*) => $plan:expr;)*) => {$(
        pub unsafe fn $sync($($arg: $ty),*) -> Result {
            // SAFETY: host memory is as large as the call says.
            unsafe { copy($plan, DEFAULT_STREAM, Sync) }
        }

        pub unsafe fn $queued($($arg: $ty,)* stream: CUstream) -> Result {
            // SAFETY: the same, and registered memory outlives the copy.
            unsafe { copy($plan, stream, Async) }
        }
    )*};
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
}

pub use cuMemcpy2D_v2 as cuMemcpy2DUnaligned_v2;

/// To, from, and how much.
type Plan = (Region, Region, Extent);

unsafe fn copy((to, from, extent): Plan, stream: CUstream, how: Completion) -> Result {
    let stream = state::stream(stream)?;
    // SAFETY: passed on to the caller.
    Ok(unsafe { stream.copy(to, from, extent, how) }?)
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

fn volume(c: &CUDA_MEMCPY3D) -> Result<Plan> {
    let extent =
        Extent { width: c.WidthInBytes as u64, height: c.Height as u64, depth: c.Depth as u64 };
    let to = base(c.dstMemoryType, c.dstHost, c.dstDevice)?;
    let from = base(c.srcMemoryType, c.srcHost, c.srcDevice)?;
    let to = region(to, [c.dstXInBytes, c.dstY, c.dstZ], c.dstPitch, c.dstHeight, extent);
    let from = region(from, [c.srcXInBytes, c.srcY, c.srcZ], c.srcPitch, c.srcHeight, extent);
    Ok((to.ok_or(INVALID_VALUE)?, from.ok_or(INVALID_VALUE)?, extent))
}

fn base(kind: CUmemorytype, host: *const c_void, device: u64) -> Result<(Space, u64)> {
    match kind {
        CU_MEMORYTYPE_HOST => Ok((Any, host as u64)),
        CU_MEMORYTYPE_DEVICE => Ok((Device, device)),
        CU_MEMORYTYPE_UNIFIED => Ok((Any, device)),
        CU_MEMORYTYPE_ARRAY => Err(unsupported("a copy to or from a CUDA array")),
        _ => Err(INVALID_VALUE),
    }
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
            fill(to, pitch, &value.to_le_bytes(), [width, height], DEFAULT_STREAM, Sync)
        }

        pub fn $queued_plane(
            to: u64,
            pitch: usize,
            value: $ty,
            width: usize,
            height: usize,
            stream: CUstream,
        ) -> Result {
            fill(to, pitch, &value.to_le_bytes(), [width, height], stream, Async)
        }
    )*};
}

fills! {
    u8: cuMemsetD8_v2, cuMemsetD8Async, cuMemsetD2D8_v2, cuMemsetD2D8Async;
    u16: cuMemsetD16_v2, cuMemsetD16Async, cuMemsetD2D16_v2, cuMemsetD2D16Async;
    u32: cuMemsetD32_v2, cuMemsetD32Async, cuMemsetD2D32_v2, cuMemsetD2D32Async;
}

fn fill(
    address: u64,
    pitch: usize,
    element: &[u8],
    [width, height]: [usize; 2],
    stream: CUstream,
    how: Completion,
) -> Result {
    let size = element.len();
    require((address as usize).is_multiple_of(size) && pitch.is_multiple_of(size))?;
    let pattern = u32::from_le_bytes(std::array::from_fn(|byte| element[byte % size]));
    let width = width.checked_mul(size).ok_or(INVALID_VALUE)? as u64;
    let to = Region { pitch: pitch as u64, ..Region::linear(Device, address) };
    let extent = Extent { width, height: height as u64, depth: 1 };
    Ok(state::stream(stream)?.fill(to, pattern, extent, how)?)
}
