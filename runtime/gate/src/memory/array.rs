//! The size of an array, whose layout the driver keeps to itself.

use vgpu_cuda::c_uint;

const LAYERED: c_uint = 0x01;
const CUBEMAP: c_uint = 0x04;
/// Sparse, or with deferred mapping: its memory comes from `cuMemCreate`.
const UNBACKED: c_uint = 0x40 | 0x80;

/// `CUDA_ARRAY3D_DESCRIPTOR`.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Shape {
    pub extent: [u64; 3],
    pub format: c_uint,
    pub channels: c_uint,
    pub flags: c_uint,
}

impl Shape {
    pub fn bytes(&self, levels: c_uint) -> u64 {
        if self.flags & UNBACKED != 0 {
            return 0;
        }
        let layered = self.flags & (LAYERED | CUBEMAP) != 0;
        let level = |level: c_uint| {
            let [width, height, depth] = self.extent;
            let extent =
                [width >> level, height >> level, if layered { depth } else { depth >> level }];
            extent.iter().fold(self.texel_bits(), |bits, n| bits.saturating_mul(*n.max(&1))) / 8
        };
        (0..levels.clamp(1, 32)).map(level).fold(0, u64::saturating_add)
    }

    fn texel_bits(&self) -> u64 {
        let channel = match self.format {
            // Block compression: BC1 and BC4, then the rest.
            0x91 | 0x92 | 0x97 | 0x98 => return 4,
            0x93..=0x9e => return 8,
            0x01 | 0x08 | 0xb0 | 0xc0..=0xc2 | 0xc6..=0xc8 => 8,
            0x03 | 0x0a | 0x20 => 32,
            // The 16-bit formats. No video format takes more.
            _ => 16,
        };
        channel * u64::from(self.channels.min(4))
    }
}
