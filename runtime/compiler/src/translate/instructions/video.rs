//! The video instructions, which work on chosen bytes and halves of words.

use vgpu_ptx::Operand;

use super::compare;
use crate::ir::Ty;
use crate::translate::emit::Val;
use crate::translate::step::{B32, Step, is_signed};
use crate::translate::{Result, invalid};

/// What the scalar and the SIMD forms share: an operation on signed numbers that cannot overflow.
struct Operation<'e> {
    name: &'e str,
    /// Of the result, and of the two sources.
    signed: [bool; 3],
    /// For `vset`.
    test: &'e str,
    saturates: bool,
}

impl<'e> Operation<'e> {
    fn take(step: &mut Step<'_, 'e>) -> Result<Self> {
        let name = step.opcode.trim_end_matches(['2', '4']);
        let mut sign = || step.word_type().map(is_signed);
        let signed = [name != "vset" && sign()?, sign()?, sign()?];
        let tests = ["eq", "ne", "lt", "le", "gt", "ge"];
        let test = if name == "vset" { step.require(&tests)? } else { "" };
        Ok(Operation { name, signed, test, saturates: step.flag("sat") })
    }

    /// The result, for a place of this many bits.
    fn on(&self, a: Val<'e>, b: Val<'e>, bits: u64) -> Val<'e> {
        let exact = match self.name {
            "vadd" => a + b,
            "vsub" => a - b,
            "vabsdiff" => (a - b).smax(b - a),
            "vmin" => a.smin(b),
            "vmax" => a.smax(b),
            "vavrg" => (a + b + (!(a + b).is_negative()).to(a.ty)).ashr(1),
            // The manual's intermediate has 34 bits.
            "vshl" => (a << b.to(Ty::I32)).field(0, 34, true),
            "vshr" => a.ashr(b.to(Ty::I32)),
            _ => compare::integers(self.test, true, a, b).map_or(a, |holds| holds.to(a.ty)),
        };
        if self.saturates { saturated(exact, bits, self.signed[0]) } else { exact }
    }
}

fn saturated(value: Val, bits: u64, signed: bool) -> Val {
    let greatest = (1 << (bits - u64::from(signed))) - 1;
    value.smin(greatest).smax(if signed { !greatest } else { 0 })
}

/// An operand without its selector, and then the selector's width in bits and its digits.
fn split<'e>(operand: &Operand<'e>) -> Result<(Operand<'e>, u64, Vec<u64>)> {
    let &Operand::Selected(id, selector) = operand else {
        return Ok((operand.clone(), 32, Vec::new()));
    };
    let (bits, digits) = match selector.as_bytes() {
        [b'.', b'b', digits @ ..] => (8, digits),
        [b'.', b'h', digits @ ..] => (16, digits),
        _ => (32, &[][..]),
    };
    let digits: Vec<_> = digits.iter().map(|digit| u64::from(digit.wrapping_sub(b'0'))).collect();
    if digits.is_empty() || digits.iter().any(|&digit| digit >= 64 / bits) {
        return Err(bad_selector());
    }
    Ok((Operand::Register(id), bits, digits))
}

fn bad_selector() -> vgpu_abi::wire::Failure {
    invalid("a selector does not suit this instruction")
}

/// An operand that names one field of a word, with the field's first bit and its width.
fn one_field<'e>(step: &mut Step<'_, 'e>, index: usize) -> Result<(Operand<'e>, u64, u64)> {
    let (operand, bits, digits) = split(step.operand(index)?)?;
    match digits[..] {
        [] => Ok((operand, 0, 32)),
        [digit] if digit * bits < 32 => Ok((operand, digit * bits, bits)),
        _ => Err(bad_selector()),
    }
}

fn fields<'e>(step: &mut Step<'_, 'e>, operation: &Operation) -> Result<[Val<'e>; 2]> {
    let mut field = |index: usize| {
        let (operand, at, bits) = one_field(step, index)?;
        let word = step.read(&operand, B32)?.to(Ty::I64);
        Result::Ok(word.field(at, bits, operation.signed[index]))
    };
    Ok([field(1)?, field(2)?])
}

fn inserted<'e>(word: Val<'e>, value: Val<'e>, at: u64, bits: u64) -> Val<'e> {
    let mask = ((1 << bits) - 1) << at;
    (word & !mask) | ((value << at) & mask)
}

pub fn scalar(step: &mut Step) -> Result {
    let operation = Operation::take(step)?;
    let [a, mut b] = fields(step, &operation)?;
    if operation.name.starts_with("vsh") {
        b = if step.require(&["clamp", "wrap"])? == "wrap" { b & 31 } else { b.umin(32) };
    }
    let (target, at, bits) = one_field(step, 0)?;
    let value = operation.on(a, b, bits);
    let second = step.one_of(&["add", "min", "max"]);
    if second.is_none() && bits == 32 {
        return step.write(&target, value.to(Ty::I32));
    }
    let c = step.source(3, B32)?.resize(Ty::I64, operation.signed[0]);
    let result = match second {
        Some(_) if bits != 32 => return Err(bad_selector()),
        Some("add") => value + c,
        Some("min") => value.smin(c),
        Some(_) => value.smax(c),
        None => inserted(c, value, at, bits),
    };
    step.write(&target, result.to(Ty::I32))
}

pub fn multiply_add(step: &mut Step) -> Result {
    let operation = Operation::take(step)?;
    let [a, b] = fields(step, &operation)?;
    let signed = operation.signed[1] || operation.signed[2];
    let c = step.source(3, B32)?.resize(Ty::I64, signed);
    let sum = a * b + c + u64::from(step.flag("po"));
    let shift = step.choose(&[("shr7", 7), ("shr15", 15)]).unwrap_or(0);
    let result = match (signed, operation.saturates) {
        (true, true) => saturated(sum.ashr(shift), 32, true),
        (false, true) => (sum >> shift).umin(u64::from(u32::MAX)),
        (_, false) => sum >> shift,
    };
    step.result(result.to(Ty::I32))
}

/// The forms whose names end in 2 or 4.
pub fn simd(step: &mut Step) -> Result {
    let operation = Operation::take(step)?;
    let (count, bits) = if step.opcode.ends_with('2') { (2, 16) } else { (4, 8) };
    let [target, a, b] = [0, 1, 2].map(|index| split(step.operand(index)?));
    let (target, a, b) = (target?, a?, b?);
    let words = [step.read(&a.0, B32)?, step.read(&b.0, B32)?];
    // Either source may pick from both words. The first digit is that of the highest place.
    let pick = |index: usize, (_, width, digits): &(Operand, u64, Vec<u64>), place: u64| {
        let from = match digits.len() as u64 {
            0 => (index as u64 - 1) * count + place,
            length if length == count && *width == bits => digits[(count - 1 - place) as usize],
            _ => return Err(bad_selector()),
        };
        let word = words[(from / count) as usize];
        Ok(word.field(from % count * bits, bits, operation.signed[index]))
    };
    let places = if target.2.is_empty() { (0..count).collect() } else { target.2 };
    let (adds, mut result) = (step.flag("add"), step.source(3, B32)?);
    for place in places {
        if place >= count || ![32, bits].contains(&target.1) {
            return Err(bad_selector());
        }
        let value = operation.on(pick(1, &a, place)?, pick(2, &b, place)?, bits);
        result = if adds { result + value } else { inserted(result, value, place * bits, bits) };
    }
    step.write(&target.0, result)
}
