//! `tex` and `tld4`. Filtering loops over the texels, which keeps the code of each one short.

use std::mem::offset_of;

use vgpu_abi::texture::{Texture, flags};
use vgpu_ptx::{Kind, Operand, Type};

use super::super::approx::log2;
use super::super::convert::F32;
use super::super::half::{self, Short};
use super::texel::Reader;
use super::{Grid, Location};
use crate::ir::{Binary, Convert, Ty, Unary};
use crate::translate::emit::Val;
use crate::translate::step::{Step, is_integer, is_signed};
use crate::translate::{Result, invalid, unsupported};

/// Weights have this many fractional bits.
const FRACTION_BITS: u64 = 8;
const ONE: f64 = (1 << FRACTION_BITS) as f64;

fn float(integer: Val) -> Val {
    integer.convert(Convert::SToF, Ty::I32)
}

/// A place among samples, such as texels or levels, that lie at the whole numbers plus a half.
#[derive(Clone, Copy)]
struct Between<'e> {
    /// The nearest, or where `linear` the lower of two.
    first: Val<'e>,
    /// The second's weight.
    fraction: Val<'e>,
}

impl<'e> Between<'e> {
    fn new(position: Val<'e>, linear: Val<'e>) -> Self {
        let when_linear = |yes: f64, no: f64| linear.select(position.like(yes), no);
        let fixed = position.fma(when_linear(ONE, 1.0), when_linear(0.5 - ONE / 2.0, 0.0));
        let fixed = fixed.unary(Unary::Floor).convert(Convert::FToS, Ty::I32);
        let bits = linear.select(position.like(FRACTION_BITS), 0);
        let first = fixed.ashr(bits);
        Between { first, fraction: float(fixed - (first << bits)).fmul(1.0 / ONE) }
    }

    fn weight(self, second: Val<'e>) -> Val<'e> {
        second.eq(0).select(self.fraction.like(1.0).fsub(self.fraction), self.fraction)
    }
}

/// Adds `weight * value` to each sum. The first has no sum, and so keeps a lone texel's own bits.
fn blend<'e>(turn: Val<'e>, sums: &[Val<'e>], weight: Val<'e>, values: &[Val<'e>]) -> Vec<Val<'e>> {
    let each = sums.iter().zip(values).map(|(&sum, &value)| {
        let blended = weight.fma(value, sum).unless(weight.feq(0.0), sum);
        blended.unless(turn.eq(0) & weight.feq(1.0), value)
    });
    each.collect()
}

struct Sampler<'e> {
    reader: Reader<'e>,
    normalized: Val<'e>,
    linear: Val<'e>,
    coordinates: Vec<Val<'e>>,
    slice: Val<'e>,
}

impl<'e> Sampler<'e> {
    /// `floats` says whether the results and the coordinates are floats.
    fn new(location: &Location<'e>, floats: [bool; 2]) -> Self {
        let (image, e) = (location.image, location.image.handle.e);
        let normalized = image.has(flags::NORMALIZED_COORDINATES) | u64::from(location.cube);
        let normalized = normalized & u64::from(floats[1]);
        let slices = image.first_level().extent[2];
        let layer = |count: Val<'e>| location.layer.map_or(e.word(0), |at| at.umin(count - 1));
        let (slice, coordinates) = match location.coordinates[..] {
            [x, y, z] if location.cube => {
                let (face, coordinates) = cube_face(x, y, z);
                let cubes = slices.binary(Binary::UDiv, 6);
                (layer(cubes) * 6 + face, coordinates)
            }
            _ => (layer(slices), location.coordinates.clone()),
        };
        let reader = Reader::new(image, floats[0], normalized);
        let each = coordinates.into_iter().zip(reader.edges).map(|(x, edge)| {
            let folded = || {
                let wrapped = x.fsub(x.unary(Unary::Floor));
                let even = x.fmul(0.5).unary(Unary::RoundToEven).fmul(2.0);
                vec![edge.wraps.select(wrapped, x.fsub(even).fabs())]
            };
            e.replace_if(edge.wraps | edge.mirrors, &[x], folded)[0]
        });
        let coordinates = each.collect();
        let linear = image.has(flags::LINEAR) & u64::from(floats[0]);
        Sampler { reader, normalized, linear, coordinates, slice }
    }

    fn scale(&self, grid: &Grid<'e>, axis: usize) -> Val<'e> {
        self.normalized.select(float(grid.extent[axis]), 1.0)
    }

    fn places(&self, grid: &Grid<'e>, linear: Val<'e>) -> Vec<Between<'e>> {
        let each = self.coordinates.iter().enumerate();
        each.map(|(axis, x)| Between::new(x.fmul(self.scale(grid, axis)), linear)).collect()
    }

    /// Each bit of `corner` picks the second texel along one axis. Gives its weight too.
    fn corner(
        &self,
        grid: &Grid<'e>,
        places: &[Between<'e>],
        corner: Val<'e>,
    ) -> (Val<'e>, Vec<Val<'e>>) {
        let (mut weight, mut indices) = (corner.like(1.0), Vec::new());
        for (axis, place) in (0..).zip(places) {
            let second = corner.field(axis, 1, false);
            weight = weight.fmul(place.weight(second));
            indices.push(place.first + second);
        }
        (weight, self.reader.texel(grid, &indices, self.slice))
    }

    fn filter(&self, grid: &Grid<'e>) -> Vec<Val<'e>> {
        let (e, places) = (self.slice.e, self.places(grid, self.linear));
        let corners = self.linear.select(e.word(1 << places.len()), 1);
        e.repeat(corners, &[e.word(0); 4], |corner, sums| {
            let (weight, texel) = self.corner(grid, &places, corner);
            blend(corner, sums, weight, &texel)
        })
    }

    /// The level at which the longer of two steps is one texel long.
    fn detail(&self, grid: &Grid<'e>, steps: [Vec<Val<'e>>; 2]) -> Val<'e> {
        let [x, y] = steps.map(|step| {
            let each = step.into_iter().enumerate().map(|(axis, d)| d.fmul(self.scale(grid, axis)));
            each.fold(self.slice.e.word(0), |sum, texels| texels.fma(texels, sum))
        });
        log2(x.fmax(y), true).fmul(0.5)
    }
}

/// The face that a direction points at, and the normalised coordinates on it.
fn cube_face<'e>(x: Val<'e>, y: Val<'e>, z: Val<'e>) -> (Val<'e>, Vec<Val<'e>>) {
    let along_z = !z.fabs().flt(x.fabs().fmax(y.fabs()));
    let along_y = !y.fabs().flt(x.fabs());
    let by_axis = |[x, y, z]: [Val<'e>; 3]| along_z.select(z, along_y.select(y, x));
    let major = by_axis([x, y, z]);
    let sign = major & major.sign_bit();
    let across = [by_axis([z.fneg() ^ sign, x, x ^ sign]), by_axis([y.fneg(), z ^ sign, y.fneg()])];
    let face = by_axis([0, 2, 4].map(|face| x.e.word(face))) + (major >> 31);
    (face, across.map(|side| side.fdiv(major.fabs()).fma(0.5, 0.5)).into())
}

fn results<'e>(step: &mut Step<'_, 'e>, used: usize, values: Vec<Val<'e>>) -> Result {
    if step.operands.len() > used {
        return Err(unsupported("offsets and depth comparison are not supported"));
    }
    let mut targets = step.operand(0)?;
    if let Operand::Pair(pair) = targets {
        // No texture is sparse, so every texel is resident.
        step.write(&pair[1], step.e.truth(true))?;
        targets = &pair[0];
    }
    if targets.parts().len() != values.len() {
        return Err(invalid(format!("expected {} destinations", values.len())));
    }
    targets.parts().iter().zip(values).try_for_each(|(target, value)| step.write(target, value))
}

fn is_word(ty: Type) -> bool {
    ty == F32 || is_integer(ty) && ty.bits == 32
}

pub fn sample(step: &mut Step) -> Result {
    let e = step.e;
    step.require(&["v4", "v2"])?;
    let to = step.ty(|ty| {
        is_word(ty) || matches!(ty.kind, Kind::Float | Kind::FloatPair) && ty.bits <= 32
    })?;
    let from = step.ty(|ty| ty == F32 || is_signed(ty) && ty.bits == 32)?;
    let location = Location::take(step, 1, from)?;
    let (image, sampler) =
        (location.image, Sampler::new(&location, [!is_integer(to), from == F32]));
    let (first, mode) = (image.first_level(), step.one_of(&["base", "level", "grad"]));
    let detail = match mode {
        None | Some("base") => None,
        _ if from != F32 => return Err(unsupported("levels need float coordinates")),
        Some("level") => Some(step.source(2, F32)?),
        _ if location.cube => return Err(unsupported("gradients on a cubemap are not supported")),
        _ => {
            let mut steps = |index| {
                let parts = step.operand(index)?.parts().iter().take(sampler.coordinates.len());
                parts.map(|part| step.read(part, F32)).collect::<Result<Vec<_>>>()
            };
            Some(sampler.detail(&first, [steps(2)?, steps(3)?]))
        }
    };
    let mut values = match detail {
        None if from != F32 => sampler.reader.texel(&first, &sampler.coordinates, sampler.slice),
        None => sampler.filter(&first),
        Some(detail) => {
            let [least, greatest] =
                [0, 1].map(|at| image.word(offset_of!(Texture, level_clamp), at));
            let detail = detail.fadd(image.word(offset_of!(Texture, level_bias), 0));
            let detail =
                detail.fmin(greatest).fmax(least).fmax(0.0).fmin(float(image.last_level()));
            let linear = image.has(flags::LINEAR_LEVELS) & u64::from(!is_integer(to));
            let place = Between::new(detail.fadd(0.5), linear);
            e.repeat(linear.select(e.word(2), 1), &[e.word(0); 4], |second, sums| {
                let level = image.level((place.first + second).umin(image.last_level()));
                blend(second, sums, place.weight(second), &sampler.filter(&level))
            })
        }
    };
    if let Some(element) = half::element(to) {
        let groups = values.chunks(to.bits as usize / 16).map(|group| group.iter().copied());
        let short = Short { element, ftz: false };
        values = groups.map(|group| short.register(group)).collect::<Result<_>>()?;
    }
    let used = [("level", 3), ("grad", 4)].into_iter().find(|(name, _)| mode == Some(name));
    results(step, used.map_or(2, |(_, used)| used), values)
}

/// `tld4`: one channel of the four texels that filtering would blend.
pub fn gather(step: &mut Step) -> Result {
    let e = step.e;
    let channel = step.choose(&[("r", 0), ("g", 1), ("b", 2), ("a", 3)]);
    let channel: usize = channel.ok_or_else(|| invalid("it needs .r, .g, .b or .a"))?;
    step.require(&["v4"])?;
    let (to, from) = (step.ty(is_word)?, step.ty(|ty| ty == F32)?);
    let location = Location::take(step, 1, from)?;
    let (sampler, grid) =
        (Sampler::new(&location, [to == F32, true]), location.image.first_level());
    let places = sampler.places(&grid, e.truth(true));
    if places.len() != 2 {
        return Err(invalid("it takes only textures of two dimensions"));
    }
    let corners = e.repeat(e.word(4), &[e.word(0); 4], |corner, earlier| {
        [&earlier[1..], &[sampler.corner(&grid, &places, corner).1[channel]]].concat()
    });
    results(step, 2, [2, 3, 1, 0].map(|corner| corners[corner]).into())
}
