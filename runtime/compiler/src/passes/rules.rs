//! The algebra of [`super::simplify`]. Constants move right and outwards, shifts become products,
//! and offsets are computed in 32 bits, so that later passes have few forms to match.

use super::simplify::Folder;
use crate::ir::Binary::{self, *};
use crate::ir::{Compare, Convert, Op, Ty, Value};

/// Bounds the rules that descend into their operands.
const DEEPEST: u32 = 8;

impl Folder<'_, '_> {
    pub fn apply_rules(&mut self, op: Op, ty: Ty, args: &[Value]) -> Option<Value> {
        match (op, args) {
            (Op::Binary(op), &[a, b]) => match self.f().constant(b) {
                Some(bits) => self.with_constant(op, ty, a, bits),
                None => self.with_values(op, ty, a, b),
            },
            (Op::Compare(op), &[a, b]) if op < Compare::FEq => self.compare(op, a, b),
            (Op::Convert(op), &[a]) if op <= Convert::Trunc => self.resize(op, ty, a),
            (Op::Convert(Convert::UToF), &[a]) if self.facts()[a].is_natural() => {
                Some(self.make(Op::Convert(Convert::SToF), ty, &[a]))
            }
            (Op::Select, &[condition, yes, no]) => self.select(ty, condition, yes, no),
            _ => None,
        }
    }

    /// Whether `a` has no bit where `b` may have one, being the lower of the two.
    fn is_below(&self, a: Value, b: Value) -> bool {
        let (a, b) = (self.facts()[a], self.facts()[b]);
        a.is_natural() && 64 - a.max.leading_zeros() <= b.zeros
    }

    fn with_constant(&mut self, op: Binary, ty: Ty, a: Value, c: u64) -> Option<Value> {
        let fact = self.facts()[a];
        let low = 64 - c.leading_zeros() <= fact.zeros;
        let covers = fact.is_natural() && 64 - fact.max.leading_zeros() <= c.trailing_ones();
        let inner = self.f().as_immediate(a, op);
        Some(match (op, inner) {
            (Add | Or | Xor | Shl | LShr | AShr, _) if c == 0 => a,
            (Mul | UDiv | SDiv, _) if c == 1 => a,
            (Mul, _) if c == 0 => self.constant(ty, 0),
            (And, _) if low => self.constant(ty, 0),
            (And, _) if c == ty.ones() || covers => a,
            (Or, _) if c == ty.ones() => self.constant(ty, c),
            (Or, _) if low && ty != Ty::I1 => self.immediate(Add, a, c),
            (Sub, _) => self.immediate(Add, a, c.wrapping_neg()),
            (Shl | LShr, _) if c >= ty.bits().into() => self.constant(ty, 0),
            (LShr, _)
                if c >= 32
                    && let Some((x, y)) = self.narrow_factors(a) =>
            {
                let high = self.binary(UMulHigh, x, y);
                let shifted = self.immediate(LShr, high, c - 32);
                self.make(Op::Convert(Convert::ZExt), ty, &[shifted])
            }
            (Shl, _) => self.immediate(Mul, a, 1 << c),
            (UDiv, _) if c.is_power_of_two() => self.immediate(LShr, a, c.ilog2().into()),
            (URem, _) if c.is_power_of_two() => self.immediate(And, a, c - 1),
            (SDiv, _) if fact.is_natural() && ty.signed(c) > 0 => self.immediate(UDiv, a, c),
            (SRem, _) if fact.is_natural() && ty.signed(c) > 0 => self.immediate(URem, a, c),
            (UMin | SMin, _) if fact.is_natural() && fact.max <= ty.signed(c) => a,
            (SMax, _) if fact.min >= ty.signed(c) => a,
            (Add, Some((x, d))) => self.immediate(Add, x, c.wrapping_add(d)),
            (Mul, Some((x, d))) => self.immediate(Mul, x, c.wrapping_mul(d)),
            (And, Some((x, d))) => self.immediate(And, x, c & d),
            (Xor, Some((x, d))) => self.immediate(Xor, x, c ^ d),
            (Xor, None) if ty == Ty::I1 => return self.negate(a),
            (Mul, None) if self.depth < DEEPEST => {
                let (x, d) = self.f().as_immediate(a, Add)?;
                let product = self.immediate(Mul, x, c);
                self.immediate(Add, product, c.wrapping_mul(d))
            }
            _ => return None,
        })
    }

    /// The unsigned words whose whole product `value` is. Vectors of those are half as long.
    fn narrow_factors(&mut self, value: Value) -> Option<(Value, Value)> {
        let (a, b) = self.f().as_binary(value, Mul).filter(|_| self.f()[value].ty == Ty::I64)?;
        let fits =
            |factor| self.facts()[factor].is_natural() && self.facts()[factor].max >> 32 == 0;
        let is_shift = self.f().constant(b).is_some_and(u64::is_power_of_two);
        (fits(a) && fits(b) && !is_shift && self.depth < DEEPEST).then(|| {
            [a, b].map(|factor| self.make(Op::Convert(Convert::Trunc), Ty::I32, &[factor])).into()
        })
    }

    fn negate(&mut self, condition: Value) -> Option<Value> {
        let inst = &self.f()[condition];
        let opposite = match inst.op {
            Op::Compare(Compare::Eq) => Compare::Ne,
            Op::Compare(Compare::Ne) => Compare::Eq,
            Op::Compare(Compare::SLt) => Compare::SLe,
            Op::Compare(Compare::SLe) => Compare::SLt,
            Op::Compare(Compare::ULt) => Compare::ULe,
            Op::Compare(Compare::ULe) => Compare::ULt,
            _ => return None,
        };
        Some(self.make(Op::Compare(opposite), Ty::I1, &[inst.args[1], inst.args[0]]))
    }

    fn with_values(&mut self, op: Binary, ty: Ty, a: Value, b: Value) -> Option<Value> {
        let commutes = matches!(op, Add | Mul | And | Or | Xor | SMin | SMax | UMin | UMax);
        if commutes && self.f().constant(a).is_some() {
            return Some(self.binary(op, b, a));
        }
        let offsets = (self.f().as_immediate(a, Add), self.f().as_immediate(b, Add));
        Some(match (op, offsets) {
            (Sub | Xor, _) if a == b => self.constant(ty, 0),
            (And | Or, _) if a == b => a,
            (Or, _) if ty != Ty::I1 && (self.is_below(a, b) || self.is_below(b, a)) => {
                self.binary(Add, a, b)
            }
            (Add | Sub, (Some((x, c)), _)) => {
                let sum = self.binary(op, x, b);
                self.immediate(Add, sum, c)
            }
            (Add | Sub, (_, Some((y, c)))) => {
                let sum = self.binary(op, a, y);
                self.immediate(op, sum, c)
            }
            (Sub, _) => match self.f().as_binary(a, Add)? {
                (x, y) if y == b => x,
                (x, y) if x == b => y,
                _ => return None,
            },
            _ if commutes && a > b => self.binary(op, b, a),
            _ => return None,
        })
    }

    fn compare(&mut self, op: Compare, a: Value, b: Value) -> Option<Value> {
        use Compare::*;
        let (x, y) = (self.facts()[a], self.facts()[b]);
        let make = |this: &mut Self, op, a, b| this.make(Op::Compare(op), Ty::I1, &[a, b]);
        let natural = x.is_natural() && y.is_natural();
        let decided = match op {
            ULt if natural => return Some(make(self, SLt, a, b)),
            ULe if natural => return Some(make(self, SLe, a, b)),
            Eq | Ne if self.f().constant(a).is_some() => return Some(make(self, op, b, a)),
            _ if a == b => Some(matches!(op, Eq | SLe | ULe)),
            Eq | Ne if x.max < y.min || y.max < x.min => Some(op == Ne),
            SLt if x.max < y.min || x.min >= y.max => Some(x.max < y.min),
            SLe if x.max <= y.min || x.min > y.max => Some(x.max <= y.min),
            _ => None,
        };
        if let Some(holds) = decided {
            return Some(self.constant(Ty::I1, holds.into()));
        }
        if let (Eq | Ne, Some(c)) = (op, self.f().constant(b)) {
            return self.equality(op, a, c);
        }
        // clang merges two bounds checks into one on a maximum, which is not consecutive.
        let (max, min) = if matches!(op, SLt | SLe) { (SMax, SMin) } else { (UMax, UMin) };
        if matches!(op, Eq | Ne) || self.depth >= DEEPEST / 2 {
            return None;
        }
        let split = |value| {
            let as_max = self.f().as_binary(value, max).map(|pair| (pair, true));
            as_max.or(self.f().as_binary(value, min).map(|pair| (pair, false)))
        };
        let (pairs, all) = match (split(a), split(b)) {
            (Some(((p, q), is_max)), None) => ([(p, b), (q, b)], is_max),
            (None, Some(((p, q), is_max))) => ([(a, p), (a, q)], !is_max),
            _ => return None,
        };
        let [first, second] = pairs.map(|(a, b)| make(self, op, a, b));
        Some(self.binary(if all { And } else { Or }, first, second))
    }

    fn equality(&mut self, op: Compare, a: Value, c: u64) -> Option<Value> {
        let inst = self.f()[a].clone();
        if let Some((x, d)) = self.f().as_immediate(a, Add) {
            // A counter is best compared after its step, when the old value is dead.
            if self.f()[x].op == Op::Param {
                return None;
            }
            let moved = self.constant(inst.ty, c.wrapping_sub(d));
            return Some(self.make(Op::Compare(op), Ty::I1, &[x, moved]));
        }
        let widens = matches!(inst.op, Op::Convert(Convert::ZExt | Convert::SExt));
        (widens && c == 0 && self.f()[inst.args[0]].ty == Ty::I1)
            .then(|| self.immediate(Xor, inst.args[0], (op == Compare::Eq).into()))
    }

    fn select(&mut self, ty: Ty, condition: Value, yes: Value, no: Value) -> Option<Value> {
        if let Some((opposite, 1)) = self.f().as_immediate(condition, Xor) {
            return Some(self.make(Op::Select, ty, &[opposite, no, yes]));
        }
        Some(match [condition, yes, no].map(|value| self.f().constant(value)) {
            [Some(0), ..] => no,
            [Some(_), ..] => yes,
            _ if yes == no => yes,
            [_, Some(1), Some(0)] => self.make(Op::Convert(Convert::ZExt), ty, &[condition]),
            [_, _, Some(0)] if ty == Ty::I1 => self.binary(And, condition, yes),
            [_, Some(1), _] if ty == Ty::I1 => self.binary(Or, condition, no),
            _ => return None,
        })
    }

    fn resize(&mut self, op: Convert, to: Ty, a: Value) -> Option<Value> {
        use Convert::*;
        let inst = self.f()[a].clone();
        let convert = |this: &mut Self, op, a| this.make(Op::Convert(op), to, &[a]);
        let descends = self.depth < DEEPEST && to != Ty::I1;
        let immediate = inst.args.get(1).and_then(|&b| self.f().constant(b));
        Some(match (op, inst.op) {
            _ if inst.ty == to => a,
            (Trunc, Op::Convert(inner @ (ZExt | SExt | Trunc))) => {
                let narrows = self.f()[inst.args[0]].ty > to;
                convert(self, if narrows { Trunc } else { inner }, inst.args[0])
            }
            (ZExt | SExt, Op::Convert(ZExt)) => convert(self, ZExt, inst.args[0]),
            (SExt, Op::Convert(SExt)) => convert(self, SExt, inst.args[0]),
            (ZExt, _) if inst.ty == Ty::I32 && self.facts()[a].is_natural() => {
                convert(self, SExt, a)
            }
            (Trunc, Op::Binary(Mul))
                if to == Ty::I32
                    && let Some((x, y)) = self.narrow_factors(a) =>
            {
                self.binary(Mul, x, y)
            }
            (Trunc, Op::Binary(inner @ (Add | Sub | Mul | And)))
                if descends
                    && to == Ty::I32
                    && (matches!(inner, Add | Sub) || immediate.is_some()) =>
            {
                let [x, y] = [0, 1].map(|index| convert(self, Trunc, inst.args[index]));
                self.binary(inner, x, y)
            }
            (SExt, Op::Binary(Add)) if descends => {
                let (x, c) = (inst.args[0], inst.ty.signed(immediate?));
                let reach = self.facts()[x].magnitude() + c.unsigned_abs();
                let wide = (reach < inst.ty.ones() / 2).then(|| convert(self, SExt, x))?;
                self.immediate(Add, wide, c as u64)
            }
            _ => return None,
        })
    }
}
