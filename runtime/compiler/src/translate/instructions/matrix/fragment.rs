//! Moves fragments between memory and registers, and transposes them.

use vgpu_ptx::{Kind, Type};

use super::{Element, Shape, from_lane, sync_warp};
use crate::ir::{Access, Op, Order, Ty};
use crate::translate::emit::{Val, pack, ty_of_bits, unpack};
use crate::translate::step::{B32, Step};
use crate::translate::{Result, invalid};

const PAIRS: Element = Element { name: "b16", bits: 16 };

fn take_tile(step: &mut Step) -> Result {
    step.gather_warp()?;
    step.require(&["m8n8"])?;
    step.ty(|ty| ty == Type { kind: Kind::Bits, bits: 16 }).map(drop)
}

/// For a tile of 16-bit numbers.
fn transposed(tile: Val) -> Val {
    let lane = tile.e.lane();
    let from_row = |second: u64| {
        let pair = from_lane(tile, ((lane & 3) << 3) | (second << 2) | (lane >> 3));
        (pair >> ((lane & 4) << 2)) & 0xffff
    };
    from_row(0) | (from_row(1) << 16)
}

pub fn movmatrix(step: &mut Step) -> Result {
    take_tile(step)?;
    step.require(&["trans"])?;
    let [tile] = step.sources(B32)?;
    step.result(transposed(tile))
}

pub fn ldmatrix(step: &mut Step) -> Result {
    take_tile(step)?;
    let count = step.choose(&[("x1", 1), ("x2", 2), ("x4", 4)]);
    let count: u64 = count.ok_or_else(|| invalid("it needs .x1, .x2 or .x4"))?;
    let (transposes, (space, row)) = (step.flag("trans"), step.address(1)?);
    let (e, lane) = (step.e, step.e.lane());
    let tiles = (0..count).map(|tile| {
        let address = from_lane(row, (lane >> 2) + 8 * tile) + ((lane & 3) << 2).to(row.ty);
        let tile = e.load(Access { space, order: Order::Plain }, address, Ty::I32, 1)[0];
        if transposes { transposed(tile) } else { tile }
    });
    step.write_fragment(&tiles.collect::<Vec<_>>(), PAIRS)
}

/// `wmma.load` and `wmma.store`
pub(super) fn transfer<'e>(step: &mut Step<'_, 'e>, stores: bool) -> Result {
    step.gather_warp()?;
    let matrix = step.require(if stores { &["d"] } else { &["a", "b", "c"] })?;
    let (shape, by_rows) = (Shape::take(step)?, step.require(&["row", "col"])? == "row");
    let (element, (space, start)) = (Element::take(step)?, step.address(usize::from(!stores))?);
    // A lane holds `run` adjacent numbers of each tile's row.
    let (rows, across, run) = match matrix {
        "a" => (shape.m, shape.depth(element)?, element.packed()),
        "b" => (shape.n, shape.depth(element)?, element.packed()),
        _ if element.bits < 16 => return Err(invalid("an accumulator cannot have this type")),
        _ => (shape.m, shape.n / 8, 2),
    };
    let adjacent = by_rows != (matrix == "b");
    let stride = match step.operands.len() {
        3 => step.source(2, B32)?,
        _ => step.e.word(if adjacent { across * 4 * run } else { rows } as u32),
    };
    // One access moves a whole register where its numbers are adjacent, and otherwise one number.
    let piece =
        if adjacent { Some(element.register_ty()) } else { ty_of_bits(element.bits as u32) };
    let piece = piece.filter(|&ty| ty != Ty::I1);
    let piece = piece.ok_or_else(|| invalid("this type takes A by rows and B by columns"))?;
    let (e, lane, down) = (step.e, step.e.lane(), rows / 8);
    let bytes = |count: Val<'e>| match element.bits as u64 {
        bits @ 8.. => count.to(start.ty) * (bits / 8),
        bits => (count >> u64::from(3 - bits.ilog2())).to(start.ty),
    };
    let offset = |row: Val<'e>, column: Val<'e>| {
        let (line, within) = if adjacent { (row, column) } else { (column, row) };
        line.to(start.ty) * bytes(stride) + bytes(within)
    };
    let first = start + offset(lane >> 2, (lane & 3) * run as u64);
    let addresses = (0..down * across).flat_map(|tile| {
        let (row, column) = match matrix {
            "b" => (tile / across, tile % across),
            _ => (tile % down, tile / down),
        };
        (0..run).step_by(piece.bits() as usize / element.bits).map(move |at| {
            first + offset(e.word(8 * row as u32), e.word((4 * run * column + at) as u32))
        })
    });
    let access = Access { space, order: Order::Plain };
    if stores {
        let registers = step.fragment(1, down * across * run / element.packed(), element)?;
        let pieces = registers.into_iter().flat_map(|register| unpack(register, piece));
        addresses.zip(pieces).for_each(|(at, value)| e.effect(Op::Store(access), &[at, value]));
        sync_warp(e);
        return Ok(());
    }
    let pieces: Vec<_> = addresses.map(|at| e.load(access, at, piece, 1)[0]).collect();
    let ty = element.register_ty();
    let registers = pieces.chunks((ty.bits() / piece.bits()) as usize).map(|parts| pack(parts, ty));
    step.write_fragment(&registers.collect::<Vec<_>>(), element)
}
