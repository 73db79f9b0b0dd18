//! Expressions.

use super::{Feature, Generator};
use crate::tree::*;

/// How a value is meant to differ between threads. It only steers the generator.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Class {
    Uniform,
    /// A simple function of the thread's index.
    Index,
    Data,
}

/// Far below the 4 KiB that a kernel's parameters may take.
const MOST_ARGUMENT_BYTES: usize = 1024;
const RELATIONS: [Relation; 6] = {
    use Relation::*;
    [Eq, Ne, Lt, Le, Gt, Ge]
};

pub fn apply(op: Op, signed: bool, ty: Ty, args: impl Into<Vec<Expr>>) -> Expr {
    Expr::Apply { op, signed, ty, args: args.into() }
}

pub fn constant(ty: Ty, value: i64) -> Expr {
    Expr::Const(ty, value as u64 & ty.ones())
}

pub fn word(value: u32) -> Expr {
    constant(Ty::U32, value.into())
}

pub fn binary(op: Op, a: Expr, b: Expr) -> Expr {
    apply(op, false, a.ty(), [a, b])
}

pub fn with(op: Op, a: Expr, value: u32) -> Expr {
    let ty = if matches!(op, Op::Shl | Op::Shr) { Ty::U32 } else { a.ty() };
    binary(op, a, constant(ty, value.into()))
}

pub fn compare(relation: Relation, signed: bool, a: Expr, b: Expr) -> Expr {
    apply(Op::Compare(relation), signed, Ty::Bool, [a, b])
}

pub fn resize(value: Expr, ty: Ty, signed: bool) -> Expr {
    if value.ty() == ty { value } else { apply(Op::Resize, signed, ty, [value]) }
}

pub fn tid(axis: usize) -> Expr {
    Expr::Special(Special::Tid, axis)
}

/// Folds a value of any size into a 32-bit hash.
pub fn mix(hash: Expr, value: Expr) -> Expr {
    let value = match value.ty() {
        Ty::Bool => apply(Op::Select, false, Ty::U32, [word(5), word(0), value]),
        Ty::U64 => binary(Op::Add, with(Op::Shr, value.clone(), 32), value),
        _ => value,
    };
    binary(Op::Add, with(Op::Mul, hash, 33), resize(value, Ty::U32, false))
}

impl Generator {
    pub(super) fn integer_type(&mut self) -> Ty {
        self.pick(&[Ty::U16, Ty::U32, Ty::U32, Ty::U32, Ty::U32, Ty::U64])
    }

    /// Often hides the value from the compiler, in an argument.
    pub(super) fn known(&mut self, ty: Ty, value: i64) -> Expr {
        if self.chance(60) || self.program.array(Array::Arguments).len() >= MOST_ARGUMENT_BYTES {
            return constant(ty, value);
        }
        let arguments = &mut self.program.arrays[Array::Arguments as usize];
        arguments.extend(value.to_le_bytes());
        Expr::Argument(ty, arguments.len() as u32 - 8, value as u64 & ty.ones())
    }

    /// Numbers that meet the threads' indices, also across the ends of a type's ranges.
    fn number(&mut self, ty: Ty) -> i64 {
        let (threads, near) = (i64::from(self.threads()), self.rng.i64(-1..=1));
        let among = self.rng.i64(0..=threads);
        match self.rng.u32(..14) {
            0..3 => self.rng.i64(0..9),
            3..5 => among,
            5 => -among,
            6 => (1 << self.rng.u32(1..9)) + near,
            7 => 1 << self.rng.u32(..ty.bits()),
            8 => self.pick(&[threads, self.program.block[0].into(), among / 32 * 32]) + near,
            9 => (1i64 << (ty.bits() - 1)).wrapping_sub(self.pick(&[among, near])),
            10 => (1 << self.pick(&[15, 16, 31, 32])) - among,
            11 => -1 << self.rng.u32(..8),
            12 => (1 << self.rng.u32(1..7)) - 1,
            _ => self.rng.i64(..),
        }
    }

    fn linear(&mut self, [index, size]: [Special; 2], sizes: [u32; 3]) -> Expr {
        let last = sizes.iter().rposition(|&size| size > 1).unwrap_or(0);
        (0..last).rev().fold(Expr::Special(index, last), |outer, axis| {
            let rows = binary(Op::Mul, outer, Expr::Special(size, axis));
            binary(Op::Add, rows, Expr::Special(index, axis))
        })
    }

    pub(super) fn thread_index(&mut self) -> Expr {
        self.linear([Special::Tid, Special::Ntid], self.program.block)
    }

    pub(super) fn block_index(&mut self) -> Expr {
        self.linear([Special::Ctaid, Special::Nctaid], self.program.grid)
    }

    pub(super) fn grid_index(&mut self) -> Expr {
        binary(Op::Add, with(Op::Mul, self.block_index(), self.threads()), self.thread_index())
    }

    fn leaf(&mut self, ty: Ty, class: Class) -> Expr {
        let vars = self.pool.iter().filter(|it| it.1 == class && it.0.ty != Ty::Bool);
        let vars: Vec<Var> = vars.map(|it| it.0).collect();
        let value = match (class, self.rng.u32(..10)) {
            (_, 0..3) | (Class::Data, _) if !vars.is_empty() => Expr::Var(self.pick(&vars)),
            (Class::Uniform, 3) => Expr::Special(Special::Ctaid, self.pick(&[0, 0, 1, 2])),
            (Class::Uniform, _) => {
                let number = self.number(ty);
                self.known(ty, number)
            }
            (_, 3) => tid(self.rng.usize(1..3)),
            (_, 4) if self.has(Feature::Warps) => Expr::Lane,
            (_, 4 | 5) => self.thread_index(),
            (_, 6) => self.grid_index(),
            _ => tid(0),
        };
        resize(value, ty, self.rng.bool())
    }

    pub(super) fn expr(&mut self, ty: Ty, class: Class, depth: u32) -> Expr {
        use Op::*;
        if ty == Ty::Bool {
            return self.condition(class, depth);
        } else if depth == 0 || self.chance(15) {
            return self.leaf(ty, class);
        } else if class != Class::Index && self.has(Feature::Floats) && self.chance(40) {
            let size = self.pick(&[Ty::U32, Ty::U32, Ty::U64]);
            let float = self.float(size, class, depth);
            let as_bits = size == ty && self.rng.bool();
            return if as_bits { float } else { apply(ToInteger, self.rng.bool(), ty, [float]) };
        }
        let (signed, depth) = (self.rng.bool(), depth - 1);
        let common = [Add, Add, Add, Sub, Mul, And, Or, Xor, Shl, Shr, Div, Rem, Min, Max, Resize];
        let rare = [Select, Select, Not, Abs, MulHigh, MulWide, Popc, Clz, Brev];
        let op = if self.chance(85) { self.pick(&common) } else { self.pick(&rare) };
        let from = match op {
            Resize => self.integer_type(),
            Popc | Clz | Brev => self.pick(&[Ty::U32, Ty::U64]),
            MulWide => self.pick(&[Ty::U16, Ty::U32]),
            _ => ty,
        };
        let a = self.expr(from, class, depth);
        let other = if self.chance(65) { Class::Uniform } else { class };
        let result = match op {
            Resize => a,
            Not | Abs | Brev => apply(op, signed, from, [a]),
            Popc | Clz => apply(op, signed, Ty::U32, [a]),
            Select => {
                apply(op, signed, ty, [a, self.expr(ty, other, 0), self.condition(class, depth)])
            }
            Shl | Shr | Div | Rem => {
                let kind = if matches!(op, Shl | Shr) { Ty::U32 } else { ty };
                let small = self.pick(&[1, 2, 3, 4, 5, 7, 8, 15, 16, 31, 32, 33, 64]);
                let b = match self.chance(75) {
                    true => self.known(kind, small),
                    false => with(Or, self.expr(kind, other, 0), (kind == ty).into()),
                };
                apply(op, signed, ty, [a, b])
            }
            _ => {
                let mut args = [a, self.expr(from, other, depth / 2)];
                args.rotate_left(self.chance(25).into());
                let wider = if from == Ty::U16 { Ty::U32 } else { Ty::U64 };
                apply(op, signed, if op == MulWide { wider } else { from }, args)
            }
        };
        resize(result, ty, signed)
    }

    fn float(&mut self, ty: Ty, class: Class, depth: u32) -> Expr {
        use FloatOp::*;
        if self.chance(15) {
            let value = self.pick(&[0.0, -0.0, 0.1, -2.5, 3e9, 1e-40, 1e30, f64::INFINITY]);
            let bits =
                if ty == Ty::U32 { (value as f32).to_bits().into() } else { value.to_bits() };
            return self.known(ty, bits as i64);
        } else if depth == 0 || self.chance(25) {
            let from = self.integer_type();
            return apply(Op::ToFloat, self.rng.bool(), ty, [self.leaf(from, class)]);
        }
        let op = self.pick(&[Add, Sub, Mul, Div, Fma, Sqrt, Min, Max, Neg, Abs]);
        let count = match op {
            Sqrt | Neg | Abs => 1,
            Fma => 3,
            _ => 2,
        };
        let args: Vec<Expr> = (0..count).map(|_| self.float(ty, class, depth - 1)).collect();
        apply(Op::Float(op), false, ty, args)
    }

    pub(super) fn condition(&mut self, class: Class, depth: u32) -> Expr {
        let (relation, signed) = (self.pick(&RELATIONS), self.rng.bool());
        let vars = self.pool.iter().filter(|it| it.0.ty == Ty::Bool && it.1 <= class);
        let (vars, ty): (Vec<Var>, _) = (vars.map(|it| it.0).collect(), self.integer_type());
        match self.rng.u32(..20) {
            0..3 if !vars.is_empty() => Expr::Var(self.pick(&vars)),
            3..6 if depth > 0 => {
                let other = self.pick(&[class, class, Class::Uniform]);
                let op = self.pick(&[Op::And, Op::And, Op::Or, Op::Xor]);
                binary(op, self.condition(class, depth - 1), self.condition(other, 0))
            }
            6 => apply(Op::Not, false, Ty::Bool, [self.condition(class, depth)]),
            7 | 8 if class != Class::Uniform => {
                let column = word(self.rng.u32(..self.program.block[0]));
                compare(self.pick(&[Relation::Eq, Relation::Ne, relation]), signed, tid(0), column)
            }
            9 | 10 if self.has(Feature::Floats) => {
                let size = self.pick(&[Ty::U32, Ty::U64]);
                let args = [(); 2].map(|()| self.float(size, class, 1));
                apply(Op::CompareFloats(relation), signed, Ty::Bool, args)
            }
            // Unlike most comparisons of two arbitrary values, this goes both ways.
            11..15 => {
                let bits =
                    with(Op::And, self.expr(ty, class, depth), self.pick(&[1, 2, 3, 4, 8, 32]));
                compare(self.pick(&RELATIONS[..2]), signed, bits, constant(ty, 0))
            }
            15 | 16 => {
                let (shift, among) = (self.number(ty), self.rng.i64(0..self.threads().into()));
                let moved = binary(Op::Add, self.leaf(ty, class), self.known(ty, shift));
                compare(relation, signed, moved, self.known(ty, shift.wrapping_add(among)))
            }
            _ => {
                let other = if self.chance(75) { Class::Uniform } else { class };
                let mut args = [self.expr(ty, class, depth), self.expr(ty, other, 0)];
                args.rotate_left(self.chance(30).into());
                apply(Op::Compare(relation), signed, Ty::Bool, args)
            }
        }
    }
}
