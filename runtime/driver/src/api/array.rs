//! Arrays and mipmapped arrays.

use std::sync::Arc;

use vgpu_abi::texture::{Format, Level};
use vgpu_cuda::*;
use vgpu_engine::{ArrayShape, Block, Extent, Region, Space};

use crate::edge::{INVALID_VALUE, Out, Result, require, unsupported};
use crate::graph::capture;
use crate::handles::Handles;
use crate::state::healthy;

pub static ARRAYS: Handles<Array> = Handles::new();
pub static MIPMAPS: Handles<Mipmap> = Handles::new();

pub struct Array {
    pub descriptor: CUDA_ARRAY3D_DESCRIPTOR,
    pub texel: Texel,
    pub level: Level,
    block: Arc<Block>,
    /// A mipmap's level is destroyed only with it.
    in_mipmap: bool,
}

pub struct Mipmap {
    pub levels: Vec<usize>,
    context: u64,
}

#[derive(Clone, Copy)]
pub struct Texel {
    pub format: Format,
    pub channels: u32,
    /// Whether the format itself says that it is read as floats.
    pub normalized: bool,
}

impl Texel {
    pub fn new(format: CUarray_format, channels: c_uint) -> Result<Self> {
        const NORMALIZED: [Format; 4] = [Format::U8, Format::U16, Format::S8, Format::S16];
        require(matches!(channels, 1 | 2 | 4))?;
        let format = match format {
            CU_AD_FORMAT_UNSIGNED_INT8 => Format::U8,
            CU_AD_FORMAT_UNSIGNED_INT16 => Format::U16,
            CU_AD_FORMAT_UNSIGNED_INT32 => Format::U32,
            CU_AD_FORMAT_SIGNED_INT8 => Format::S8,
            CU_AD_FORMAT_SIGNED_INT16 => Format::S16,
            CU_AD_FORMAT_SIGNED_INT32 => Format::S32,
            CU_AD_FORMAT_HALF => Format::F16,
            CU_AD_FORMAT_FLOAT => Format::F32,
            // Each type has three numbers, for 1, 2 and 4 channels.
            _ if (CU_AD_FORMAT_UNORM_INT8X1.0..=CU_AD_FORMAT_SNORM_INT16X4.0)
                .contains(&format.0) =>
            {
                let index = format.0 - CU_AD_FORMAT_UNORM_INT8X1.0;
                require(channels == 1 << (index % 3))?;
                return Ok(Self {
                    format: NORMALIZED[index as usize / 3],
                    channels,
                    normalized: true,
                });
            }
            _ if format.0 > CU_AD_FORMAT_FLOAT.0 => {
                return Err(unsupported("a compressed, packed or video format"));
            }
            _ => return Err(INVALID_VALUE),
        };
        Ok(Self { format, channels, normalized: false })
    }

    pub fn bytes(self) -> u32 {
        self.channels
            * match self.format {
                Format::U8 | Format::S8 => 1,
                Format::U16 | Format::S16 | Format::F16 => 2,
                Format::U32 | Format::S32 | Format::F32 => 4,
            }
    }
}

impl Array {
    /// Where a box lies, whose corner's x is in bytes.
    pub fn region(&self, corner: [usize; 3], extent: Extent) -> Result<Region> {
        let Level { base, slice_pitch, row_pitch, extent: [_, rows, slices] } = self.level;
        let ([x, y, z], pitch) = (corner.map(|at| at as u64), u64::from(row_pitch));
        let within =
            |start: u64, size, most| start.checked_add(size).is_some_and(|end| end <= most);
        require(
            within(x, extent.width, pitch)
                && within(y, extent.height, rows.into())
                && within(z, extent.depth, slices.into()),
        )?;
        let address = base + z * slice_pitch + y * pitch + x;
        Ok(Region { space: Space::Device, address, pitch, slice_pitch })
    }
}

/// Gives a handle for each level.
fn create(given: &CUDA_ARRAY3D_DESCRIPTOR, levels: Option<u32>) -> Result<Vec<usize>> {
    let (context, texel) = (healthy()?, Texel::new(given.Format, given.NumChannels)?);
    capture::refuse_unless_relaxed()?;
    if given.Flags >= 2 * CUDA_ARRAY3D_TEXTURE_GATHER {
        return Err(unsupported("a sparse, deferred, depth or video array"));
    }
    let shape = ArrayShape {
        size: [given.Width, given.Height, given.Depth].map(|size| size as u64),
        texel_bytes: texel.bytes(),
        layered: given.Flags & CUDA_ARRAY3D_LAYERED != 0,
        cubemap: given.Flags & CUDA_ARRAY3D_CUBEMAP != 0,
    };
    let (block, laid_out) = shape.allocate(&context.core, levels.unwrap_or(1))?;
    let (block, in_mipmap) = (Arc::new(block), levels.is_some());
    let add = |(level, index)| {
        let [Width, Height, Depth] = shape.level(index).map(|size| size as usize);
        let descriptor = CUDA_ARRAY3D_DESCRIPTOR { Width, Height, Depth, ..*given };
        ARRAYS.add::<()>(Array { descriptor, texel, level, block: block.clone(), in_mipmap })
            as usize
    };
    Ok(laid_out.into_iter().zip(0..).map(add).collect())
}

fn destroy(levels: &[usize]) -> Result {
    let arrays = levels.iter().map(|level| ARRAYS.remove(*level as CUarray));
    let arrays = arrays.collect::<Result<Vec<_>>>()?;
    Ok(arrays[0].block.context().synchronize()?)
}

pub fn forget_arrays(context: u64) {
    MIPMAPS.remove_all(|mipmap| mipmap.context == context);
    ARRAYS.remove_all(|array| array.block.context().id() == context);
}

pub fn cuArrayCreate_v2(array: Out<CUarray>, given: Option<&CUDA_ARRAY_DESCRIPTOR>) -> Result {
    let CUDA_ARRAY_DESCRIPTOR { Width, Height, Format, NumChannels } =
        *given.ok_or(INVALID_VALUE)?;
    let volume = CUDA_ARRAY3D_DESCRIPTOR { Width, Height, Depth: 0, Format, NumChannels, Flags: 0 };
    cuArray3DCreate_v2(array, Some(&volume))
}

pub fn cuArray3DCreate_v2(array: Out<CUarray>, given: Option<&CUDA_ARRAY3D_DESCRIPTOR>) -> Result {
    array.fill(|| Ok(create(given.ok_or(INVALID_VALUE)?, None)?[0] as _))
}

pub fn cuArrayGetDescriptor_v2(out: Out<CUDA_ARRAY_DESCRIPTOR>, array: CUarray) -> Result {
    let CUDA_ARRAY3D_DESCRIPTOR { Width, Height, Depth, Format, NumChannels, .. } =
        ARRAYS.get(array)?.descriptor;
    require(Depth == 0)?;
    out.set(CUDA_ARRAY_DESCRIPTOR { Width, Height, Format, NumChannels })
}

pub fn cuArray3DGetDescriptor_v2(out: Out<CUDA_ARRAY3D_DESCRIPTOR>, array: CUarray) -> Result {
    out.set(ARRAYS.get(array)?.descriptor)
}

pub fn cuArrayDestroy(array: CUarray) -> Result {
    require(!ARRAYS.get(array)?.in_mipmap)?;
    capture::refuse_unless_relaxed()?;
    destroy(&[array as usize])
}

pub fn cuMipmappedArrayCreate(
    mipmap: Out<CUmipmappedArray>,
    given: Option<&CUDA_ARRAY3D_DESCRIPTOR>,
    levels: c_uint,
) -> Result {
    mipmap.fill(|| {
        let (context, given) = (healthy()?.core.id(), given.ok_or(INVALID_VALUE)?);
        Ok(MIPMAPS.add(Mipmap { levels: create(given, Some(levels))?, context }))
    })
}

pub fn cuMipmappedArrayGetLevel(
    array: Out<CUarray>,
    mipmap: CUmipmappedArray,
    level: c_uint,
) -> Result {
    array.set(*MIPMAPS.get(mipmap)?.levels.get(level as usize).ok_or(INVALID_VALUE)? as _)
}

pub fn cuMipmappedArrayDestroy(mipmap: CUmipmappedArray) -> Result {
    capture::refuse_unless_relaxed()?;
    destroy(&MIPMAPS.remove(mipmap)?.levels)
}
