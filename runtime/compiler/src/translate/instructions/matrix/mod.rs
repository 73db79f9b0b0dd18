//! Matrices that a warp holds together: `mma`, `wmma`, `ldmatrix` and `movmatrix`.
//!
//! A matrix is cut into tiles of 8 rows, counting B by its columns. Lane `4 * g + t` holds the `t`th
//! quarter of row `g` of each tile: one register of A or B, or two numbers of C or D. The tiles of A
//! and C go down the columns, and those of B along k first. `wmma` keeps to the same layout.

mod fragment;
mod multiply;
mod quadpair;

use vgpu_ptx::{Operand, Type};

use super::half::Short;
use crate::ir::{Op, Ty};
use crate::translate::emit::{Emitter, Val};
use crate::translate::step::{B32, Step, width};
use crate::translate::{Result, invalid, unsupported};
pub use fragment::{ldmatrix, movmatrix};
pub use multiply::mma;

pub fn wmma(step: &mut Step) -> Result {
    match step.require(&["load", "store", "mma"])? {
        "mma" => mma(step),
        direction => fragment::transfer(step, direction == "store"),
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Shape {
    m: usize,
    n: usize,
    k: usize,
}

impl Shape {
    fn take(step: &mut Step) -> Result<Shape> {
        let read = |word: &str| {
            let (m, rest) = word.strip_prefix('m')?.split_once('n')?;
            let (n, k) = rest.split_once('k')?;
            let [m, n, k] = [m, n, k].map(|text| text.parse::<usize>().unwrap_or(0));
            let sides = [m, n].iter().all(|side| [8, 16, 32].contains(side));
            (sides && k.is_power_of_two() && k <= 256).then_some(Shape { m, n, k })
        };
        step.take(read).ok_or_else(|| invalid("it needs a shape, such as .m16n8k16"))
    }

    /// How many tiles lie along k, for A or B of this type.
    fn depth(self, element: Element) -> Result<usize> {
        match self.k / (4 * element.packed()) {
            tiles @ 1..=4 => Ok(tiles),
            _ => Err(invalid("the shape does not suit the type")),
        }
    }
}

/// The type of a matrix's numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Element {
    name: &'static str,
    bits: usize,
}

impl Element {
    fn take(step: &mut Step) -> Result<Element> {
        let known =
            [("f16", 16), ("bf16", 16), ("tf32", 32), ("f32", 32), ("f64", 64), ("s32", 32)]
                .into_iter()
                .chain([("s8", 8), ("u8", 8), ("s4", 4), ("u4", 4), ("b1", 1)]);
        let read = |word: &str| known.clone().find(|(name, _)| *name == word);
        let (name, bits) =
            step.take(read).ok_or_else(|| unsupported("a type is missing, or not supported"))?;
        Ok(Element { name, bits })
    }

    fn register(self) -> Type {
        Type { bits: self.bits.max(32) as u32, ..B32 }
    }

    fn register_ty(self) -> Ty {
        width(self.register())
    }

    /// How many numbers one register holds.
    fn packed(self) -> usize {
        (32 / self.bits).max(1)
    }

    fn short(self) -> Option<Short> {
        let element = Type::named(self.name).filter(|_| self.bits == 16)?;
        Some(Short { element, ftz: false })
    }

    /// The floats of 16 bits as f32, and other registers as they are.
    fn numbers<'e>(self, registers: &[Val<'e>]) -> Vec<Val<'e>> {
        let each = |&register: &Val<'e>| match self.short() {
            Some(short) => short.numbers(register),
            None if self.name == "tf32" => vec![register & !0x1fff],
            None => vec![register],
        };
        registers.iter().flat_map(each).collect()
    }

    /// The opposite of [`Self::numbers`], for D.
    fn registers<'e>(self, numbers: Vec<Val<'e>>) -> Result<Vec<Val<'e>>> {
        let Some(short) = self.short() else { return Ok(numbers) };
        numbers.chunks(2).map(|pair| short.register(pair.iter().copied())).collect()
    }
}

impl<'e> Step<'_, 'e> {
    /// Reads the `count` registers of a fragment. `wmma` repeats those of f16 until there are eight.
    fn fragment(&mut self, index: usize, count: usize, element: Element) -> Result<Vec<Val<'e>>> {
        let length = self.fragment_length(index, count, element)?;
        let mut registers = self.vector_source(index, length, element.register())?;
        registers.truncate(count);
        Ok(registers)
    }

    fn write_fragment(&mut self, registers: &[Val<'e>], element: Element) -> Result {
        let length = self.fragment_length(0, registers.len(), element)?;
        let mut targets = self.vector(0, length)?.iter().zip(registers.iter().cycle());
        targets.try_for_each(|(target, &value)| self.write(target, value))
    }

    fn fragment_length(&mut self, index: usize, count: usize, element: Element) -> Result<u8> {
        let eight = matches!(self.operand(index)?, Operand::Vector(parts) if parts.len() == 8);
        let repeats = self.opcode == "wmma" && element.name == "f16" && eight && count < 8;
        Ok(if repeats { 8 } else { count as u8 })
    }

    /// Takes `.sync.aligned`, and waits for the whole warp, which [`from_lane`] relies on.
    fn gather_warp(&mut self) -> Result {
        self.require(&["sync"])?;
        self.flag("aligned");
        sync_warp(self.e);
        Ok(())
    }
}

fn sync_warp(e: &Emitter) {
    e.effect(Op::WarpSync, &[e.word(u32::MAX)]);
}

/// Unlike a shuffle it never waits, so the free schedule does not cut the kernel at each one.
fn from_lane<'e>(value: Val<'e>, lane: Val<'e>) -> Val<'e> {
    value.e.emit(Op::Permute, value.ty, &[value, lane])
}
