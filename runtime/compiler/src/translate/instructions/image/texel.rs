//! Reads one texel, in whichever format the texture has.

use std::mem::offset_of;

use vgpu_abi::texture::{AddressMode, Format, Texture, flags};

use super::super::approx::polynomial;
use super::{Grid, Image, read};
use crate::ir::{Convert, Ty};
use crate::translate::emit::Val;

/// A fit of the curved part of sRGB's transfer function.
const SRGB: [f64; 7] =
    [0.00089908672, 0.033661925, 0.50634455, 0.73764216, -0.47372408, 0.26137484, -0.06619829];

/// What an axis does with an index outside the texture. Otherwise it clamps.
#[derive(Clone, Copy)]
pub struct Edge<'e> {
    pub wraps: Val<'e>,
    pub mirrors: Val<'e>,
    borders: Val<'e>,
}

/// The descriptor's fields, read before any branch so that later instructions can share them.
pub struct Reader<'e> {
    image: Image<'e>,
    pub edges: [Edge<'e>; 3],
    /// Whether the instruction asks for floats.
    floats: bool,
    border: [Val<'e>; 4],
    /// The bits of a word that a channel does not fill.
    spare: Val<'e>,
    signed: Val<'e>,
    /// Whether channels narrower than a word become floats.
    converts: Val<'e>,
    greatest: Val<'e>,
    srgb: Val<'e>,
}

impl<'e> Reader<'e> {
    pub fn new(image: Image<'e>, floats: bool, normalized: Val<'e>) -> Self {
        let (e, format, buffer) = (normalized.e, image.format, image.has(flags::BUFFER));
        let edges = [0, 1, 2].map(|axis| {
            let mode = image.word(offset_of!(Texture, address_modes), axis);
            Edge {
                wraps: normalized & mode.eq(AddressMode::Wrap as u64),
                mirrors: normalized & mode.eq(AddressMode::Mirror as u64),
                borders: buffer | mode.eq(AddressMode::Border as u64),
            }
        });
        let spare = e.word(32) - (e.word(8) << image.channel_shift);
        let signed = (format - Format::S8 as u64).ult(3);
        let scales = !image.has(flags::READ_AS_INTEGER) | format.eq(Format::F16 as u64);
        let greatest = e.word(u32::MAX) >> (spare + signed.to(Ty::I32));
        Reader {
            image,
            edges,
            floats,
            border: [0, 1, 2, 3]
                .map(|channel| image.word(offset_of!(Texture, border), channel).unless(buffer, 0)),
            spare,
            signed,
            converts: spare.ne(0) & scales,
            greatest: greatest.convert(Convert::SToF, Ty::I32),
            srgb: image.has(flags::SRGB) & format.eq(Format::U8 as u64),
        }
    }

    /// Takes an index for each axis, which is at most one outside the texture where that wraps.
    pub fn texel(&self, grid: &Grid<'e>, indices: &[Val<'e>], slice: Val<'e>) -> Vec<Val<'e>> {
        let e = slice.e;
        let (mut at, mut on_border) = ([e.word(0), e.word(0), slice], e.truth(false));
        for (axis, (&index, edge)) in indices.iter().zip(self.edges).enumerate() {
            let last = grid.extent[axis] - 1;
            let nearest = index.smin(last).smax(0);
            at[axis] = nearest.unless(nearest.ne(index) & edge.wraps, last - nearest);
            on_border = on_border | (nearest.ne(index) & edge.borders);
        }
        at[0] = at[0] << self.image.texel_shift;
        let start = grid.address(at);
        let mut channels: Vec<_> = (0..4).map(|channel| self.channel(start, channel)).collect();
        if self.floats {
            channels = e.replace_if(self.converts, &channels, || self.to_floats(&channels));
        }
        let each = (0..).zip(channels).zip(self.border).map(|((channel, value), border)| {
            let present = e.word(channel).ult(self.image.channels);
            present.select(value.unless(on_border, border), 0)
        });
        each.collect()
    }

    /// Reading the whole word around it serves every format with one gather.
    fn channel(&self, texel: Val<'e>, channel: u32) -> Val<'e> {
        let within = texel.e.word(channel) & (self.image.channels - 1);
        let address = texel + (within << self.image.channel_shift).to(Ty::I64);
        let below = (address.to(Ty::I32) & 3) << 3;
        let top = read(address & !3, 0, Ty::I32) << (self.spare - below);
        self.signed.select(top.ashr(self.spare), top >> self.spare)
    }

    fn to_floats(&self, channels: &[Val<'e>]) -> Vec<Val<'e>> {
        let half = self.image.format.eq(Format::F16 as u64);
        let each = channels.iter().map(|&bits| {
            let fraction = bits.convert(Convert::SToF, Ty::I32).fdiv(self.greatest).fmax(-1.0);
            half.select(bits.to(Ty::I16).convert(Convert::FToF, Ty::I32), fraction)
        });
        let floats: Vec<_> = each.collect();
        let linear = |&x: &Val<'e>| {
            polynomial(x, &SRGB).fmin(1.0).unless(x.flt(0.04045), x.fmul(1.0 / 12.92))
        };
        let colours = || floats[..3].iter().map(linear).collect();
        [half.e.replace_if(self.srgb, &floats[..3], colours), vec![floats[3]]].concat()
    }
}
