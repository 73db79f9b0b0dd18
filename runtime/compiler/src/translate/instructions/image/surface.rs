//! `suld.b` and `sust.b`, whose first coordinate counts bytes.

use super::Location;
use crate::ir::{Access, Op, Order, Space};
use crate::translate::step::{B32, Step, width};
use crate::translate::{Result, unsupported};

/// `CUDA_ERROR_ILLEGAL_ADDRESS`
const OUT_OF_BOUNDS: u64 = 700;

pub fn surface(step: &mut Step) -> Result {
    if !step.flag("b") {
        return Err(unsupported("only the unformatted form, `.b`, is supported"));
    }
    let (e, loads) = (step.e, step.opcode == "suld");
    let (ty, length) = (step.integer(8)?, step.vector_length());
    step.one_of(&["ca", "cg", "cs", "cv", "wb", "wt"]);
    let Location { image, layer, coordinates, .. } = Location::take(step, loads.into(), B32)?;
    let grid = image.first_level();
    let mut at = [0, 1, 2].map(|axis| coordinates.get(axis).copied().unwrap_or(e.word(0)));
    at[2] = layer.unwrap_or(at[2]);
    let mut last = grid.extent.map(|extent| extent - 1);
    last[0] = (grid.extent[0] << image.texel_shift) - u64::from(ty.bytes() * u32::from(length));
    let clamped = [0, 1, 2].map(|axis| at[axis].smin(last[axis]).smax(0));
    let mut inside =
        (0..3).fold(!last[0].is_negative(), |all, axis| all & clamped[axis].eq(at[axis]));
    match step.one_of(&["trap", "clamp", "zero"]) {
        Some("zero") => {}
        Some("clamp") => inside = !last[0].is_negative(),
        _ => {
            e.when(!inside, || e.trap(OUT_OF_BOUNDS));
            inside = e.truth(true);
        }
    }
    let (address, access) =
        (grid.address(clamped), Access { space: Space::Global, order: Order::Plain });
    if !loads {
        let args = [vec![address], step.vector_source(1, length, ty)?].concat();
        e.when(inside, || e.effect(Op::Store(access), &args));
        return Ok(());
    }
    let zeros = vec![e.constant(width(ty), 0); length.into()];
    let values = e.replace_if(inside, &zeros, || e.load(access, address, width(ty), length));
    let mut targets = step.vector(0, length)?.iter().zip(values);
    targets.try_for_each(|(target, value)| step.write_extended(target, value, ty))
}
