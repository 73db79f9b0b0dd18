//! What each operation gives, from the PTX manual.

use std::cmp::Ordering;

use crate::tree::{FloatOp, Op, Relation, Ty};

/// A value of `bits` bits, as a number.
pub fn number(value: u64, bits: u32, signed: bool) -> i128 {
    let negative = signed && value >> (bits - 1) & 1 == 1;
    i128::from(value) - if negative { 1 << bits } else { 0 }
}

/// `from` is the first operand's type. `None` where devices may differ: in division by zero or
/// with overflow, and in the bits of a NaN.
pub fn apply(op: Op, signed: bool, ty: Ty, from: Ty, args: [u64; 3]) -> Option<u64> {
    let bits = from.bits();
    let (a, b) = (number(args[0], bits, signed), number(args[1], bits, signed));
    let result = match op {
        Op::Add => a + b,
        Op::Sub => a - b,
        Op::Mul | Op::MulWide => a.wrapping_mul(b),
        Op::MulHigh => a.wrapping_mul(b) >> bits,
        Op::Div | Op::Rem if b == 0 || b == -1 && a == -1 << (bits - 1) => return None,
        Op::Div => a / b,
        Op::Rem => a % b,
        Op::Min => a.min(b),
        Op::Max => a.max(b),
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Not => !a,
        Op::Abs => number(args[0], bits, true).abs(),
        Op::Shl => a << args[1].min(64),
        Op::Shr => a >> args[1].min(64),
        Op::Popc => args[0].count_ones().into(),
        Op::Clz => (args[0].leading_zeros() + bits - 64).into(),
        Op::Brev => (args[0].reverse_bits() >> (64 - bits)).into(),
        Op::Resize => a,
        Op::Select => args[usize::from(args[2] == 0)].into(),
        Op::Compare(relation) => holds(relation, a.cmp(&b)).into(),
        Op::CompareFloats(relation) => {
            let order = float(args[0], from).partial_cmp(&float(args[1], from));
            order.map_or(signed, |order| holds(relation, order)).into()
        }
        Op::Float(op) if from == Ty::U32 => single(op, args.map(|arg| arg as u32))?.into(),
        Op::Float(op) => double(op, args)?.into(),
        Op::ToFloat if ty == Ty::U32 => (a as f32).to_bits().into(),
        Op::ToFloat => (a as f64).to_bits().into(),
        Op::ToInteger => {
            let value = Some(float(args[0], from)).filter(|value| !value.is_nan())?;
            let most = i128::from(ty.ones() >> u32::from(signed));
            (value as i128).clamp(if signed { !most } else { 0 }, most)
        }
    };
    Some(result as u64 & ty.ones())
}

fn holds(relation: Relation, order: Ordering) -> bool {
    match relation {
        Relation::Eq => order.is_eq(),
        Relation::Ne => order.is_ne(),
        Relation::Lt => order.is_lt(),
        Relation::Le => order.is_le(),
        Relation::Gt => order.is_gt(),
        Relation::Ge => order.is_ge(),
    }
}

fn float(bits: u64, ty: Ty) -> f64 {
    if ty == Ty::U32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
}

macro_rules! arithmetic {
    ($name:ident, $float:ty, $bits:ty) => {
        fn $name(op: FloatOp, args: [$bits; 3]) -> Option<$bits> {
            let [a, b, c] = args.map(<$float>::from_bits);
            let result = match op {
                FloatOp::Add => a + b,
                FloatOp::Sub => a - b,
                FloatOp::Mul => a * b,
                FloatOp::Div => a / b,
                FloatOp::Fma => a.mul_add(b, c),
                FloatOp::Sqrt => a.sqrt(),
                FloatOp::Min | FloatOp::Max if a.is_nan() => b,
                FloatOp::Min | FloatOp::Max if b.is_nan() => a,
                FloatOp::Min => std::cmp::min_by(a, b, <$float>::total_cmp),
                FloatOp::Max => std::cmp::max_by(a, b, <$float>::total_cmp),
                FloatOp::Neg => -a,
                FloatOp::Abs => a.abs(),
            };
            (!result.is_nan()).then(|| result.to_bits())
        }
    };
}

arithmetic!(single, f32, u32);
arithmetic!(double, f64, u64);
