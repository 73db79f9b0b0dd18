//! `mma` and `wmma.mma`

use super::{Element, Shape, from_lane, quadpair};
use crate::ir::{Binary, Ty, Unary};
use crate::translate::emit::Val;
use crate::translate::step::Step;
use crate::translate::{Result, invalid, unsupported};

use super::super::rounding::{self, Rounding};

/// How a value of A and one of B add to a sum. Small integers stay packed in their registers.
#[derive(Clone, Copy)]
enum Product {
    Float(Rounding),
    Integers { bits: u64, signed: [bool; 2] },
    Bits(Binary),
}

impl Product {
    fn take(step: &mut Step, [d, a, b, c]: [Element; 4]) -> Result<Product> {
        let signed = [a, b].map(|element| element.name.starts_with('s'));
        let product = match (a.name, c.name, d.name) {
            ("s8" | "u8" | "s4" | "u4", "s32", "s32") if a.bits == b.bits => {
                Product::Integers { bits: a.bits as u64, signed }
            }
            _ if a != b => return Err(invalid("A and B differ in type")),
            ("f16", "f16" | "f32", "f16" | "f32") | ("bf16" | "tf32", "f32", "f32") => {
                Product::Float(Rounding::Nearest)
            }
            ("f64", "f64", "f64") => {
                Product::Float(Rounding::take(step).unwrap_or(Rounding::Nearest))
            }
            ("b1", "s32", "s32") => {
                step.require(&["popc"])?;
                let xor = step.require(&["xor", "and"])? == "xor";
                Product::Bits(if xor { Binary::Xor } else { Binary::And })
            }
            _ => return Err(invalid("these types do not go together")),
        };
        Ok(product)
    }

    fn add<'e>(self, sum: Val<'e>, a: Val<'e>, b: Val<'e>) -> Val<'e> {
        match self {
            Product::Float(mode) => rounding::fma(mode, a, b, sum),
            Product::Bits(op) => sum + a.binary(op, b).unary(Unary::Popcount),
            Product::Integers { bits, signed } => (0..32 / bits).fold(sum, |sum, at| {
                sum + a.field(at * bits, bits, signed[0]) * b.field(at * bits, bits, signed[1])
            }),
        }
    }
}

pub fn mma(step: &mut Step) -> Result {
    if step.take(|word| word.starts_with("sp").then_some(())).is_some() {
        return Err(unsupported("sparse matrices are not supported"));
    }
    step.gather_warp()?;
    let shape = Shape::take(step)?;
    let layouts = [step.require(&["row", "col"])?, step.require(&["row", "col"])?];
    let (d, second) = (Element::take(step)?, Element::take(step)?);
    // `wmma` on f16 names only the types of D and C.
    let types @ [_, a, b, c] = match Element::take(step) {
        Err(_) if step.opcode == "wmma" => {
            let half = Element { name: "f16", bits: 16 };
            [d, half, half, second]
        }
        b => [d, second, b?, Element::take(step)?],
    };
    let product = Product::take(step, types)?;
    if step.opcode == "mma" && a.name == "f16" && shape == (Shape { m: 8, n: 8, k: 4 }) {
        return quadpair::mma(step, layouts, types);
    }
    if step.opcode == "mma" && layouts != ["row", "col"] {
        return Err(invalid("this shape takes only .row.col"));
    }
    let tiles = [shape.m / 8, shape.n / 8, shape.depth(a)?];
    let a = a.numbers(&step.fragment(1, tiles[0] * tiles[2], a)?);
    let b = b.numbers(&step.fragment(2, tiles[1] * tiles[2], b)?);
    let c = c.numbers(&step.fragment(3, 2 * tiles[0] * tiles[1] / c.packed(), c)?);
    let sums = if d.name == "s32" && step.flag("satfinite") {
        let products = multiply(tiles, product, &a, &b, &vec![step.e.word(0); c.len()]);
        let saturated = products.into_iter().zip(c).map(|(product, c)| {
            let sum = product.resize(Ty::I64, true) + c.resize(Ty::I64, true);
            sum.smin(0x7fff_ffff).smax(!0x7fff_ffff).to(Ty::I32)
        });
        saturated.collect()
    } else {
        multiply(tiles, product, &a, &b, &c)
    };
    step.write_fragment(&d.registers(sums)?, d)
}

/// Goes through the four quarters of the tiles' rows in a loop, since kernels hold dozens of these.
/// Each turn rotates A and B by a quarter, so that every move between lanes has a fixed pattern.
fn multiply<'e>(
    [rows, columns, depth]: [usize; 3],
    product: Product,
    a: &[Val<'e>],
    b: &[Val<'e>],
    c: &[Val<'e>],
) -> Vec<Val<'e>> {
    let (e, in_register) = (a[0].e, a.len() / (rows * depth));
    let lane = e.lane();
    let (own_row, next) = (lane & 28, (lane & 28) | ((lane + 1) & 3));
    let own_columns = [0, 4].map(|second| ((lane & 3) << 3) | second);
    let mut state = e.repeat(e.word(4), &[c, a, b].concat(), |_, state| {
        let (sums, factors) = state.split_at(c.len());
        let (a, b) = factors.split_at(a.len());
        let mut sums = sums.to_vec();
        for (k, at) in (0..depth).flat_map(|k| (0..in_register).map(move |at| (k, at))) {
            let of_row = |row| from_lane(a[(k * rows + row) * in_register + at], own_row);
            let of_rows: Vec<_> = (0..rows).map(of_row).collect();
            for column in 0..2 * columns {
                let held = b[(column / 2 * depth + k) * in_register + at];
                let of_column = from_lane(held, own_columns[column % 2]);
                for (row, &of_row) in of_rows.iter().enumerate() {
                    let sum = &mut sums[2 * (column / 2 * rows + row) + column % 2];
                    *sum = product.add(*sum, of_row, of_column);
                }
            }
        }
        sums.extend(factors.iter().map(|&factor| from_lane(factor, next)));
        sums
    });
    state.truncate(c.len());
    state
}
