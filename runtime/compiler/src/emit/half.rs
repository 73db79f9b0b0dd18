//! Conversions of f16 for processors without F16C. They give the same bits as its instructions.

use inkwell::IntPredicate as I;
use inkwell::values::InstructionOpcode as Code;

use super::llvm::{Llvm, V};

/// The bits by which f32's fraction is longer, and the difference of the exponents' biases.
const EXTRA: i64 = 13;
const REBIAS: i64 = (127 - 15) << 23;
const INFINITY: i64 = 0x7f80_0000;

pub fn widen<'c>(ll: &Llvm<'c>, half: V<'c>) -> V<'c> {
    let bits = ll.resize(half, 32, false);
    let with = |op, a, value| ll.binary(op, a, ll.like(a, value));
    let size = with(Code::And, bits, 0x7fff);
    let placed = with(Code::Shl, size, EXTRA);
    let subnormal = ll.cast(Code::SIToFP, size, ll.float(32));
    let subnormal = ll.binary(Code::FMul, subnormal, ll.float_like(subnormal, (-24f64).exp2()));
    let finite = ll.select(
        ll.compare_to(I::SLT, size, 0x400),
        ll.as_int(subnormal),
        with(Code::Add, placed, REBIAS),
    );
    let quiet =
        ll.select(ll.compare_to(I::SGT, size, 0x7c00), with(Code::Or, placed, 1 << 22), placed);
    let result =
        ll.select(ll.compare_to(I::SLT, size, 0x7c00), finite, with(Code::Or, quiet, INFINITY));
    ll.or(result, with(Code::Shl, with(Code::And, bits, 0x8000), 16))
}

pub fn narrow<'c>(ll: &Llvm<'c>, float: V<'c>) -> V<'c> {
    let bits = ll.as_int(float);
    let with = |op, a, value| ll.binary(op, a, ll.like(a, value));
    let size = with(Code::And, bits, 0x7fff_ffff);
    let kept = with(Code::LShr, size, EXTRA);
    // Adding a half rounds to a multiple of 2^-24, which is a subnormal's step.
    let subnormal = ll.as_int(ll.binary(Code::FAdd, ll.as_float(size), ll.float_like(size, 0.5)));
    let subnormal = with(Code::Sub, subnormal, 0.5f32.to_bits().into());
    let rounded =
        ll.add(with(Code::Add, size, (1 << (EXTRA - 1)) - 1 - REBIAS), with(Code::And, kept, 1));
    let normal = ll.call("smin", &[with(Code::LShr, rounded, EXTRA), ll.like(size, 0x7c00)]);
    let number = ll.select(ll.compare_to(I::SLT, size, REBIAS + (1 << 23)), subnormal, normal);
    let nan = with(Code::Or, with(Code::And, kept, 0x3ff), 0x7e00);
    let result = ll.select(ll.compare_to(I::SGT, size, INFINITY), nan, number);
    ll.resize(ll.or(result, with(Code::And, with(Code::LShr, bits, 16), 0x8000)), 16, false)
}
