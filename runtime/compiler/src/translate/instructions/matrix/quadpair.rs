//! `mma.m8n8k4` on f16, which has a layout of its own. Lanes `4q` to `4q + 3`, and the four that are
//! 16 above them, compute product `q` of four.

use super::{Element, from_lane};
use crate::translate::emit::Val;
use crate::translate::step::Step;
use crate::translate::{Result, unsupported};

/// What that lane has at that place in `held`.
fn fetch<'e>(held: &[Val<'e>], lane: Val<'e>, place: Val<'e>) -> Val<'e> {
    let each = (1..).zip(&held[1..]);
    each.fold(from_lane(held[0], lane), |found, (at, &value)| {
        found.unless(place.eq(at), from_lane(value, lane))
    })
}

pub(super) fn mma<'e>(
    step: &mut Step<'_, 'e>,
    layouts: [&str; 2],
    [d, a, b, c]: [Element; 4],
) -> Result {
    if c != d {
        return Err(unsupported("C and D of different types are not supported in this shape"));
    }
    let (e, lane) = (step.e, step.e.lane());
    let a = a.numbers(&step.fragment(1, 2, a)?);
    let b = b.numbers(&step.fragment(2, 2, b)?);
    let c = c.numbers(&step.fragment(3, 8 / c.packed(), c)?);
    // `side` is a row of A or a column of B.
    let factor = |held: &[Val<'e>], along_k: bool, side: Val<'e>, k: u64| {
        let first = (lane & 12) | ((side & 4) << 2);
        match along_k {
            true => fetch(held, first | (side & 3), e.word(k as u32)),
            false => fetch(held, first | k, side & 3),
        }
    };
    let sums = (0..).zip(c).map(|(at, c): (u64, _)| {
        let (row, column) = match d.name {
            "f16" => (lane & 3, e.word(at as u32)),
            _ => ((lane & 1) | (at & 2), (lane & 2) | (at & 5)),
        };
        let row = row | ((lane & 16) >> 2);
        (0..4).fold(c, |sum, k| {
            let of_row = factor(&a, layouts[0] == "row", row, k);
            of_row.fma(factor(&b, layouts[1] == "col", column, k), sum)
        })
    });
    let registers = d.registers(sums.collect())?;
    step.write_fragment(&registers, d)
}
