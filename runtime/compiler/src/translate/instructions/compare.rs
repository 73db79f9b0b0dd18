//! Comparison and selection.

use vgpu_ptx::{Kind, Type};

use crate::ir::{Binary, Compare};
use crate::translate::emit::Val;
use crate::translate::step::{PREDICATE, Step, is_integer, is_real, is_signed, width};
use crate::translate::{Result, invalid};

const COMBINATIONS: [(&str, Binary); 3] =
    [("and", Binary::And), ("or", Binary::Or), ("xor", Binary::Xor)];

fn is_scalar(ty: Type) -> bool {
    is_real(ty) || is_integer(ty) && ty.bits >= 16
}

fn integers<'e>(test: &str, signed: bool, a: Val<'e>, b: Val<'e>) -> Option<Val<'e>> {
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
    let to = if step.opcode == "set" { step.ty(is_scalar)? } else { PREDICATE };
    let ty = step.ty(is_scalar)?;
    let ftz = is_real(ty) && ty.bits == 32 && step.flag("ftz");
    let [a, b] = step.sources(ty)?.map(|value| value.flushed(ftz));
    let holds = match ty.kind {
        Kind::Float => step.take(|test| floats(test, a, b)),
        _ => step.take(|test| integers(test, is_signed(ty), a, b)),
    };
    let holds = holds.ok_or_else(|| invalid("it needs a comparison that suits its type"))?;
    let with = match step.choose(&COMBINATIONS) {
        Some(op) => Some((op, step.source(3, PREDICATE)?)),
        None => None,
    };
    let combined = |holds| with.map_or(holds, |(op, other)| other.binary(op, holds));
    let zero = step.e.constant(width(to), 0);
    match to.kind {
        Kind::Predicate => step.result_pair(combined(holds), || combined(!holds)),
        Kind::Float => step.result(zero.unless(combined(holds), 1.0)),
        _ => step.result(combined(holds).resize(width(to), true)),
    }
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
