//! Comparison and selection.

use vgpu_ptx::{Kind, Type};

use super::half::{self, Short};
use crate::ir::{Binary, Compare, Ty};
use crate::translate::emit::{Val, pack};
use crate::translate::step::{PREDICATE, Step, is_integer, is_real, is_signed, width};
use crate::translate::{Result, invalid};

const COMBINATIONS: [(&str, Binary); 3] =
    [("and", Binary::And), ("or", Binary::Or), ("xor", Binary::Xor)];

fn is_scalar(ty: Type) -> bool {
    is_real(ty) || is_integer(ty) && ty.bits >= 16
}

pub fn integers<'e>(test: &str, signed: bool, a: Val<'e>, b: Val<'e>) -> Option<Val<'e>> {
    let signed = signed && !matches!(test, "lo" | "ls" | "hi" | "hs");
    let [less, at_most] =
        if signed { [Compare::SLt, Compare::SLe] } else { [Compare::ULt, Compare::ULe] };
    Some(match test {
        "eq" => a.eq(b),
        "ne" => a.ne(b),
        "lt" | "lo" => a.compare(less, b),
        "le" | "ls" => a.compare(at_most, b),
        "gt" | "hi" => b.compare(less, a),
        "ge" | "hs" => b.compare(at_most, a),
        _ => return None,
    })
}

fn floats<'e>(test: &str, a: Val<'e>, b: Val<'e>) -> Option<Val<'e>> {
    let opposite = |test| floats(test, a, b).map(|holds| !holds);
    match test {
        "eq" => Some(a.feq(b)),
        "ne" => Some(a.fne(b)),
        "lt" => Some(a.flt(b)),
        "le" => Some(a.compare(Compare::FLe, b)),
        "gt" => floats("lt", b, a),
        "ge" => floats("le", b, a),
        "nan" => Some(a.compare(Compare::FUnordered, b)),
        "equ" => opposite("ne"),
        "neu" => opposite("eq"),
        "ltu" => opposite("ge"),
        "leu" => opposite("gt"),
        "gtu" => opposite("le"),
        "geu" => opposite("lt"),
        "num" => opposite("nan"),
        _ => None,
    }
}

/// `set` and `setp`
pub fn set(step: &mut Step) -> Result {
    let comparable = |ty| is_scalar(ty) || half::element(ty).is_some();
    let to = if step.opcode == "set" { step.ty(comparable)? } else { PREDICATE };
    let ty = step.ty(comparable)?;
    let ftz = !is_integer(ty) && ty.bits <= 32 && step.flag("ftz");
    let [a, b] = step.sources(ty)?.map(|value| match half::element(ty) {
        Some(element) => Short { element, ftz }.numbers(value),
        None => vec![value.flushed(ftz)],
    });
    let holds = step.take(|test| {
        let each = a.iter().zip(&b).map(|(&a, &b)| match is_integer(ty) {
            true => integers(test, is_signed(ty), a, b),
            false => floats(test, a, b),
        });
        each.collect::<Option<Vec<_>>>()
    });
    let holds = holds.ok_or_else(|| invalid("it needs a comparison that suits its type"))?;
    let with = match step.choose(&COMBINATIONS) {
        Some(op) => Some((op, step.source(3, PREDICATE)?)),
        None => None,
    };
    let combined = |holds| with.map_or(holds, |(op, other)| other.binary(op, holds));
    if to == PREDICATE {
        let second = || combined(holds.get(1).copied().unwrap_or_else(|| !holds[0]));
        return step.result_pair(combined(holds[0]), second);
    }
    let paired = holds.len() == 2;
    if paired && to.bits != 32 {
        return Err(invalid("the result for a pair has 32 bits"));
    }
    let zero = step.e.constant(if paired { Ty::I16 } else { width(to) }, 0);
    let truth = match half::element(to).unwrap_or(to) {
        Type { kind: Kind::BrainFloat, .. } => zero.like(0x3f80),
        Type { kind: Kind::Float, bits: 16 } => zero.like(0x3c00),
        Type { kind: Kind::Float, .. } => zero.like(1.0),
        _ => !zero,
    };
    let parts: Vec<_> = holds.iter().map(|&holds| zero.unless(combined(holds), truth)).collect();
    step.result(pack(&parts, width(to)))
}

pub fn selp(step: &mut Step) -> Result {
    let ty = step.ty(|_| true)?;
    let [yes, no] = step.sources(ty)?;
    let condition = step.source(3, PREDICATE)?;
    step.result(condition.select(yes, no))
}

pub fn slct(step: &mut Step) -> Result {
    let ty = step.ty(is_scalar)?;
    let tested = step.ty(|ty| ty.bits == 32 && (is_real(ty) || is_signed(ty)))?;
    let [yes, no] = step.sources(ty)?;
    let c = step.source(3, tested)?;
    let holds = match tested.kind {
        Kind::Float => c.like(0.0).compare(Compare::FLe, c.flushed(step.flag("ftz"))),
        _ => !c.is_negative(),
    };
    step.result(holds.select(yes, no))
}
