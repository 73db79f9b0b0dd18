//! Integer arithmetic.

use vgpu_ptx::Type;

use crate::ir::{Binary, Ty};
use crate::translate::emit::Val;
use crate::translate::step::{B32, Step, is_signed, width};
use crate::translate::{Result, invalid};

pub fn add(step: &mut Step) -> Result {
    let ty = step.integer(16)?;
    let [a, b] = step.sources(ty)?;
    let sum = accumulate(step, a, b, ty)?;
    step.result(sum)
}

/// The addition in `add`, `sub`, `mad` and their forms that carry or saturate.
fn accumulate<'e>(step: &mut Step<'_, 'e>, a: Val<'e>, b: Val<'e>, ty: Type) -> Result<Val<'e>> {
    let subtracts = step.opcode.starts_with("sub");
    let (carries_in, carries_out) = (step.opcode.ends_with('c'), step.flag("cc"));
    if !carries_in && !carries_out {
        let sum = if subtracts { a - b } else { a + b };
        if !(is_signed(ty) && ty.bits == 32 && step.flag("sat")) {
            return Ok(sum);
        }
        let overflows = ((sum ^ a) & if subtracts { a ^ b } else { sum ^ b }).is_negative();
        return Ok(sum.unless(overflows, a.ashr(31) ^ 0x7fff_ffff));
    }
    // To subtract is to add the complement and one, so the flag is set where nothing is borrowed.
    let b = if subtracts { !b } else { b };
    let carry = if carries_in { step.e.read(step.scope.carry) } else { step.e.truth(subtracts) };
    let partial = a + b;
    let sum = partial + carry.to(a.ty);
    if carries_out {
        step.assign(step.scope.carry, partial.ult(a) | sum.ult(partial));
    }
    Ok(sum)
}

pub fn multiply(step: &mut Step) -> Result {
    let short = step.opcode.ends_with("24");
    let ty = if short { step.word_type()? } else { step.integer(16)? };
    let signed = is_signed(ty);
    let [mut a, mut b] = step.sources(ty)?;
    if short {
        [a, b] = [a, b].map(|factor| factor.field(0, 24, signed));
    }
    let wide = |to| a.resize(to, signed) * b.resize(to, signed);
    let product = match (step.require(&["lo", "hi", "wide"])?, a.ty) {
        ("lo", _) => a * b,
        ("hi", _) if short => (wide(Ty::I64) >> 16).to(Ty::I32),
        ("hi", _) => a.binary(if signed { Binary::SMulHigh } else { Binary::UMulHigh }, b),
        (_, Ty::I16) => wide(Ty::I32),
        (_, Ty::I32) if !short => wide(Ty::I64),
        _ => return Err(invalid("`.wide` takes 16 or 32 bits")),
    };
    if step.opcode.starts_with("mul") {
        return step.result(product);
    }
    let ty = Type { bits: product.ty.bits(), ..ty };
    let addend = step.source(3, ty)?;
    let sum = accumulate(step, product, addend, ty)?;
    step.result(sum)
}

pub fn binary(step: &mut Step) -> Result {
    let ty = step.integer(16)?;
    let [a, b] = step.sources(ty)?;
    let [unsigned, signed] = match step.opcode {
        "div" => [Binary::UDiv, Binary::SDiv],
        "rem" => [Binary::URem, Binary::SRem],
        "min" => [Binary::UMin, Binary::SMin],
        _ => [Binary::UMax, Binary::SMax],
    };
    step.result(a.binary(if is_signed(ty) { signed } else { unsigned }, b))
}

pub fn sign(step: &mut Step) -> Result {
    let ty = step.integer(16)?;
    let [a] = step.sources(ty)?;
    let negated = step.e.constant(width(ty), 0) - a;
    step.result(if step.opcode == "neg" { negated } else { a.smax(negated) })
}

pub fn sad(step: &mut Step) -> Result {
    let ty = step.integer(16)?;
    let [a, b, c] = step.sources(ty)?;
    let below = if is_signed(ty) { a.slt(b) } else { a.ult(b) };
    step.result(c + below.select(b - a, a - b))
}

pub fn dot(step: &mut Step) -> Result {
    let (a_signed, b_signed) = (is_signed(step.word_type()?), is_signed(step.word_type()?));
    let [a, b, c] = step.sources(B32)?;
    let (terms, first) = match step.opcode {
        "dp4a" => (4, 0),
        _ => (2, if step.require(&["lo", "hi"])? == "hi" { 2 } else { 0 }),
    };
    let bits = 32 / terms;
    let term = |i| a.field(i * bits, bits, a_signed) * b.field((first + i) * 8, 8, b_signed);
    step.result((0..terms).fold(c, |sum, i| sum + term(i)))
}
