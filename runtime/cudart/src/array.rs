//! Arrays, and the formats of their texels.

use crate::prelude::*;

enums! {
    cudaChannelFormatKind {
        cudaChannelFormatKindSigned = 0, cudaChannelFormatKindUnsigned = 1,
        cudaChannelFormatKindFloat = 2, cudaChannelFormatKindNone = 3,
        cudaChannelFormatKindNV12 = 4, cudaChannelFormatKindUnsignedNormalized8X1 = 5,
        cudaChannelFormatKindUnsignedNormalized8X2 = 6,
        cudaChannelFormatKindUnsignedNormalized8X4 = 7,
        cudaChannelFormatKindUnsignedNormalized16X1 = 8,
        cudaChannelFormatKindUnsignedNormalized16X2 = 9,
        cudaChannelFormatKindUnsignedNormalized16X4 = 10,
        cudaChannelFormatKindSignedNormalized8X1 = 11,
        cudaChannelFormatKindSignedNormalized8X2 = 12,
        cudaChannelFormatKindSignedNormalized8X4 = 13,
        cudaChannelFormatKindSignedNormalized16X1 = 14,
        cudaChannelFormatKindSignedNormalized16X2 = 15,
        cudaChannelFormatKindSignedNormalized16X4 = 16,
        cudaChannelFormatKindUnsignedBlockCompressed1 = 17,
        cudaChannelFormatKindUnsignedBlockCompressed1SRGB = 18,
        cudaChannelFormatKindUnsignedBlockCompressed2 = 19,
        cudaChannelFormatKindUnsignedBlockCompressed2SRGB = 20,
        cudaChannelFormatKindUnsignedBlockCompressed3 = 21,
        cudaChannelFormatKindUnsignedBlockCompressed3SRGB = 22,
        cudaChannelFormatKindUnsignedBlockCompressed4 = 23,
        cudaChannelFormatKindSignedBlockCompressed4 = 24,
        cudaChannelFormatKindUnsignedBlockCompressed5 = 25,
        cudaChannelFormatKindSignedBlockCompressed5 = 26,
        cudaChannelFormatKindUnsignedBlockCompressed6H = 27,
        cudaChannelFormatKindSignedBlockCompressed6H = 28,
        cudaChannelFormatKindUnsignedBlockCompressed7 = 29,
        cudaChannelFormatKindUnsignedBlockCompressed7SRGB = 30,
        cudaChannelFormatKindUnsignedNormalized1010102 = 31,
    }
}

records! { RECORDS:
    struct cudaChannelFormatDesc { x: c_int, y: c_int, z: c_int, w: c_int, f: cudaChannelFormatKind }
}

/// Each format that has whole bytes for its channels, with their kind and their bits.
fn formats() -> impl Iterator<Item = (CUarray_format, cudaChannelFormatKind, c_int)> {
    // Both APIs list these in one order: unsigned then signed, 8 bits then 16, 1, 2 then 4 channels.
    let normalized = (0..12).map(|index| {
        let kind = cudaChannelFormatKind(cudaChannelFormatKindUnsignedNormalized8X1.0 + index);
        (CUarray_format(CU_AD_FORMAT_UNORM_INT8X1.0 + index as u32), kind, 8 << (index / 3 % 2))
    });
    let plain = [
        (CU_AD_FORMAT_UNSIGNED_INT8, cudaChannelFormatKindUnsigned, 8),
        (CU_AD_FORMAT_UNSIGNED_INT16, cudaChannelFormatKindUnsigned, 16),
        (CU_AD_FORMAT_UNSIGNED_INT32, cudaChannelFormatKindUnsigned, 32),
        (CU_AD_FORMAT_SIGNED_INT8, cudaChannelFormatKindSigned, 8),
        (CU_AD_FORMAT_SIGNED_INT16, cudaChannelFormatKindSigned, 16),
        (CU_AD_FORMAT_SIGNED_INT32, cudaChannelFormatKindSigned, 32),
        (CU_AD_FORMAT_HALF, cudaChannelFormatKindFloat, 16),
        (CU_AD_FORMAT_FLOAT, cudaChannelFormatKindFloat, 32),
    ];
    plain.into_iter().chain(normalized)
}

impl cudaChannelFormatDesc {
    pub(crate) fn new(format: CUarray_format, channels: c_uint) -> Result<Self> {
        let found = formats().find(|row| row.0 == format);
        let (_, f, bits) = found.ok_or(cudaErrorInvalidChannelDescriptor)?;
        let [x, y, z, w] = [0, 1, 2, 3].map(|channel| if channel < channels { bits } else { 0 });
        Ok(Self { x, y, z, w, f })
    }

    /// The driver's format, and the number of channels.
    pub(crate) fn format(self) -> Result<(CUarray_format, c_uint)> {
        let channels = match [self.y, self.z, self.w] {
            [0, 0, 0] => Some(1),
            [y, 0, 0] if y == self.x => Some(2),
            rest => (rest == [self.x; 3]).then_some(4),
        };
        let format = formats().find(|row| (row.1, row.2) == (self.f, self.x)).map(|row| row.0);
        format.zip(channels).ok_or(cudaErrorInvalidChannelDescriptor)
    }
}

pub(crate) fn descriptor(array: CUarray) -> Result<CUDA_ARRAY3D_DESCRIPTOR> {
    // SAFETY: `fetch` passes a writable pointer.
    fetch(|descriptor| unsafe { current()?.cuArray3DGetDescriptor_v2(descriptor, array) })
}

fn channels(array: CUarray) -> Result<cudaChannelFormatDesc> {
    descriptor(array).and_then(|found| cudaChannelFormatDesc::new(found.Format, found.NumChannels))
}

pub(crate) fn texel_bytes(array: CUarray) -> Result<usize> {
    channels(array).map(|bits| (bits.x + bits.y + bits.z + bits.w) as usize / 8)
}

fn describe(
    channels: cudaChannelFormatDesc,
    extent: cudaExtent,
    Flags: c_uint,
) -> Result<CUDA_ARRAY3D_DESCRIPTOR> {
    let (Format, NumChannels) = channels.format()?;
    let cudaExtent { width: Width, height: Height, depth: Depth } = extent;
    Ok(CUDA_ARRAY3D_DESCRIPTOR { Width, Height, Depth, Format, NumChannels, Flags })
}

plain_api! {
    fn cudaCreateChannelDesc(
        x: c_int, y: c_int, z: c_int, w: c_int, f: cudaChannelFormatKind,
    ) -> cudaChannelFormatDesc {
        cudaChannelFormatDesc { x, y, z, w, f }
    } else Default::default();
}

api! {
    fn cudaMallocArray(
        array: *mut cudaArray_t, channels: *const cudaChannelFormatDesc, width: usize,
        height: usize = 0, flags: c_uint = 0,
    ) {
        let extent = cudaExtent { width, height, depth: 0 };
        current()?.cuArray3DCreate_v2(array, &describe(get(channels)?, extent, flags)?)
    }

    fn cudaMalloc3DArray(
        array: *mut cudaArray_t, channels: *const cudaChannelFormatDesc, extent: cudaExtent,
        flags: c_uint = 0,
    ) {
        current()?.cuArray3DCreate_v2(array, &describe(get(channels)?, extent, flags)?)
    }

    fn cudaMallocMipmappedArray(
        mipmap: *mut cudaMipmappedArray_t, channels: *const cudaChannelFormatDesc,
        extent: cudaExtent, levels: c_uint, flags: c_uint = 0,
    ) {
        current()?.cuMipmappedArrayCreate(mipmap, &describe(get(channels)?, extent, flags)?, levels)
    }

    fn cudaGetMipmappedArrayLevel(
        array: *mut cudaArray_t, mipmap: cudaMipmappedArray_const_t, level: c_uint,
    ) { => cuMipmappedArrayGetLevel }

    fn cudaFreeArray(array: cudaArray_t) {
        if array.is_null() { Ok(()) } else { current()?.cuArrayDestroy(array) }
    }

    fn cudaFreeMipmappedArray(mipmap: cudaMipmappedArray_t) {
        if mipmap.is_null() { Ok(()) } else { current()?.cuMipmappedArrayDestroy(mipmap) }
    }

    fn cudaGetChannelDesc(result: *mut cudaChannelFormatDesc, array: cudaArray_const_t) {
        put(result, channels(array)?)
    }

    // Each result is optional.
    fn cudaArrayGetInfo(
        result: *mut cudaChannelFormatDesc, extent: *mut cudaExtent, flags: *mut c_uint,
        array: cudaArray_t,
    ) {
        let found = descriptor(array)?;
        _ = put(result, channels(array)?);
        _ = put(extent, cudaExtent { width: found.Width, height: found.Height, depth: found.Depth });
        _ = put(flags, found.Flags);
        Ok(())
    }

    fn cudaDeviceGetTexture1DLinearMaxWidth(
        texels: *mut usize, channels: *const cudaChannelFormatDesc, device: c_int,
    ) {
        let (format, channels) = get(channels)?.format()?;
        driver()?.cuDeviceGetTexture1DLinearMaxWidth(texels, format, channels, device)
    }
}
