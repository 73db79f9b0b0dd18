//! Integer operations on constants. Floats are left to LLVM.

use super::{Binary, Compare, Convert, Op, Ty, Unary};

/// `from` is the first operand's type, and `ty` the result's.
pub fn eval(op: Op, ty: Ty, from: Ty, args: &[u64]) -> Option<u64> {
    let spare = 64 - ty.bits();
    let bits = match (op, args) {
        (Op::Unary(Unary::Popcount), &[a]) => a.count_ones().into(),
        (Op::Unary(Unary::LeadingZeros), &[a]) => (a.leading_zeros() - spare).into(),
        (Op::Unary(Unary::ReverseBits), &[a]) => a.reverse_bits() >> spare,
        (Op::Binary(op), &[a, b]) => binary(op, ty, a, b)?,
        (Op::Compare(op), &[a, b]) => compare(op, from, a, b)?.into(),
        (Op::Select, &[condition, yes, no]) => [no, yes][condition as usize],
        (Op::Convert(Convert::ZExt | Convert::Trunc), &[a]) => a,
        (Op::Convert(Convert::SExt), &[a]) => from.signed(a) as u64,
        _ => return None,
    };
    Some(bits & ty.ones())
}

fn binary(op: Binary, ty: Ty, a: u64, b: u64) -> Option<u64> {
    use Binary::*;
    let (x, y) = (ty.signed(a), ty.signed(b));
    Some(match op {
        Add => a.wrapping_add(b),
        Sub => a.wrapping_sub(b),
        Mul => a.wrapping_mul(b),
        SMulHigh => ((i128::from(x) * i128::from(y)) >> ty.bits()) as u64,
        UMulHigh => ((u128::from(a) * u128::from(b)) >> ty.bits()) as u64,
        SDiv | UDiv | SRem | URem if b == 0 => u64::MAX,
        SDiv => x.wrapping_div(y) as u64,
        UDiv => a / b,
        SRem => x.wrapping_rem(y) as u64,
        URem => a % b,
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        Shl | LShr if b >= ty.bits().into() => 0,
        Shl => a << b,
        LShr => a >> b,
        AShr => (x >> b.min(63)) as u64,
        SMin => x.min(y) as u64,
        SMax => x.max(y) as u64,
        UMin => a.min(b),
        UMax => a.max(b),
        FAdd | FSub | FMul | FDiv | FMin | FMax => return None,
    })
}

fn compare(op: Compare, ty: Ty, a: u64, b: u64) -> Option<bool> {
    Some(match op {
        Compare::Eq => a == b,
        Compare::Ne => a != b,
        Compare::SLt => ty.signed(a) < ty.signed(b),
        Compare::SLe => ty.signed(a) <= ty.signed(b),
        Compare::ULt => a < b,
        Compare::ULe => a <= b,
        _ => return None,
    })
}
