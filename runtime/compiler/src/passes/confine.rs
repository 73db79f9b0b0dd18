//! Keeps every access inside the arena, and catches misaligned ones. See [`vgpu_abi::arena`].

use vgpu_abi::arena;

use crate::analysis::facts::Facts;
use crate::cfg::Cfg;
use crate::ir::{Binary, Compare, Function, Op, Space, Ty, Value, rewrite};

/// An address has at most eight terms, and lanes add a little more.
const LARGEST_TERM: u64 = arena::REACH / 16;

/// Checks the pointer that an index is added to, not the sum, so that most checks leave their loops.
pub fn confine_global(f: &mut Function, threads: u32) {
    let facts = Facts::new(f, &Cfg::new(f), threads);
    rewrite(f, |cursor, value| {
        let inst = &cursor.f[value];
        inst.op.space().filter(|&space| space == Space::Global)?;
        let align = alignment(cursor.f, value);
        let mut terms = cursor.f.terms(inst.args[0]);
        // Earlier values first, so that partial sums are shared and hoisted.
        terms.sort_by_key(|&term| (cursor.f.constant(term).is_some(), term));
        let (small, large): (Vec<Value>, Vec<Value>) = terms.into_iter().partition(|&term| {
            facts[term].magnitude() <= LARGEST_TERM && facts[term].zeros >= align.ilog2()
        });
        let zero = cursor.constant(Ty::I64, 0);
        let pointer =
            large.into_iter().fold(zero, |sum, term| cursor.binary(Binary::Add, sum, term));
        let pointer = cursor.emit(Op::Confine(align as u8), Ty::I64, &[pointer]);
        cursor.f[value].args[0] =
            small.into_iter().fold(pointer, |sum, term| cursor.binary(Binary::Add, sum, term));
        None
    });
}

/// Offsets into shared and local memory cannot leave the arena, but they can be misaligned.
pub fn check_windows(f: &mut Function, threads: u32) {
    let facts = Facts::new(f, &Cfg::new(f), threads);
    rewrite(f, |cursor, value| {
        let inst = &cursor.f[value];
        inst.op.space().filter(|space| matches!(space, Space::Shared | Space::Local))?;
        let (offset, align) = (inst.args[0], alignment(cursor.f, value));
        if facts[offset].zeros < align.ilog2() {
            let low = cursor.immediate(Binary::And, offset, (align - 1).into());
            let misaligned = cursor.compare(Compare::Ne, low, 0);
            cursor.emit(Op::FaultIfMisaligned, Ty::I1, &[misaligned]);
        }
        None
    });
}

fn alignment(f: &Function, access: Value) -> u32 {
    let (ty, parts) = f.moved(&f[access]);
    ty.bytes() * parts
}
