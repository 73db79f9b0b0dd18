//! `cp.async` and `mbarrier`. A copy is complete as soon as it starts, so nothing waits for one.

use vgpu_ptx::{Constant, Kind, Operand, Type};

use super::memory::{SCOPES, SEMANTICS};
use crate::ir::{Access, Atomic, Op, Order, Space, Ty};
use crate::translate::emit::Val;
use crate::translate::step::{B32, PREDICATE, Step};
use crate::translate::{Result, invalid, unsupported};

const B64: Type = Type { kind: Kind::Bits, bits: 64 };

// A barrier's word holds the arrivals still pending, then those that each phase expects, and in its
// top bit the phase. The state that an arrival returns is the word before it.
const COUNT_BITS: u64 = 20;
const PHASE: u64 = 1 << 63;

pub fn copy(step: &mut Step) -> Result {
    if !step.flag("async") || step.flag("bulk") {
        return Err(unsupported("this instruction is not supported"));
    }
    match step.require(&["ca", "cg", "commit_group", "wait_group", "wait_all", "mbarrier"])? {
        "ca" | "cg" => transfer(step),
        "wait_group" => step.source(0, B32).map(drop),
        "mbarrier" => {
            step.require(&["arrive"])?;
            let barrier = Barrier::take(step, 0)?;
            // Otherwise it first adds the arrival that it then makes.
            if step.flag("noinc") {
                barrier.arrive(step.e.word(1));
            }
            Ok(())
        }
        _ => Ok(()),
    }
}

fn transfer(step: &mut Step) -> Result {
    let e = step.e;
    let &Operand::Constant(Constant::Integer(bytes @ (4 | 8 | 16))) = step.operand(2)? else {
        return Err(invalid("it copies 4, 8 or 16 bytes"));
    };
    let (bytes, words) = (bytes as u64, bytes as u8 / 4);
    let [(to_space, to), (from_space, from)] = [step.address(0)?, step.address(1)?];
    let operands = step.operands.len() - usize::from(step.has("L2::cache_hint"));
    step.skip_hints(operands)?;
    let given = match (operands > 3).then(|| step.operand(3)).transpose()? {
        None => e.word(bytes as u32),
        Some(ignore) if step.is_predicate(ignore) => {
            step.read(ignore, PREDICATE)?.select(e.word(0), bytes)
        }
        Some(size) => step.read(size, B32)?,
    };
    let load = |address, ty, parts| {
        e.load(Access { space: from_space, order: Order::Plain }, address, ty, parts)
    };
    let store = |address, values: &[Val]| {
        let access = Access { space: to_space, order: Order::Plain };
        e.effect(Op::Store(access), &[&[address], values].concat());
    };
    let (zeros, whole) = (vec![e.word(0); words.into()], !given.ult(bytes));
    store(to, &e.replace_if(whole, &zeros, || load(from, Ty::I32, words)));
    // The source may end with its last byte.
    e.when(!whole & given.ne(0), || {
        e.repeat(given, &[], |at, _| {
            store(to + at.to(to.ty), &load(from + at.to(from.ty), Ty::I8, 1));
            Vec::new()
        })
    });
    Ok(())
}

struct Barrier<'e> {
    space: Space,
    address: Val<'e>,
}

impl<'e> Barrier<'e> {
    fn take(step: &mut Step<'_, 'e>, index: usize) -> Result<Self> {
        step.ty(|ty| ty == B64)?;
        let (space, address) = step.address(index)?;
        Ok(Barrier { space, address })
    }

    fn access(&self) -> Access {
        Access { space: self.space, order: Order::Volatile }
    }

    fn add(&self, amount: Val<'e>) -> Val<'e> {
        amount.e.emit(Op::Atomic(self.space, Atomic::Add), Ty::I64, &[self.address, amount])
    }

    /// The last arrival starts the next phase. No thread may arrive again before it sees that.
    fn arrive(&self, count: Val<'e>) -> Val<'e> {
        let count = count.to(Ty::I64);
        let before = self.add(count.like(0) - count);
        count.e.when(before.field(0, COUNT_BITS, false).eq(count), || {
            self.add(before.field(COUNT_BITS, COUNT_BITS, false) | PHASE)
        });
        before
    }
}

pub fn mbarrier(step: &mut Step) -> Result {
    let e = step.e;
    let forms =
        ["init", "inval", "arrive", "arrive_drop", "test_wait", "try_wait", "pending_count"];
    let Some(form) = step.one_of(&forms) else {
        return Err(unsupported("this instruction is not supported"));
    };
    step.one_of(&SEMANTICS);
    step.one_of(&SCOPES);
    if form == "pending_count" {
        let ty = step.ty(|ty| ty == B64)?;
        let [state] = step.sources(ty)?;
        return step.result(state.field(0, COUNT_BITS, false).to(Ty::I32));
    }
    let barrier = Barrier::take(step, usize::from(!matches!(form, "init" | "inval")))?;
    match form {
        "inval" => Ok(()),
        "init" => {
            let count = step.source(1, B32)?.to(Ty::I64);
            let word = (count << COUNT_BITS) | count;
            e.effect(Op::Store(barrier.access()), &[barrier.address, word]);
            Ok(())
        }
        "arrive" | "arrive_drop" => {
            let counted = step.flag("noComplete") || step.operands.len() > 2;
            let count = if counted { step.source(2, B32)? } else { e.word(1) };
            if form == "arrive_drop" {
                barrier.add(e.constant(Ty::I64, 0) - (count.to(Ty::I64) << COUNT_BITS));
            }
            step.result(barrier.arrive(count))
        }
        _ => {
            let awaited = match step.flag("parity") {
                true => step.source(2, B32)?.to(Ty::I64) << 63,
                false => step.source(2, B64)?,
            };
            if form == "try_wait" && step.operands.len() > 3 {
                step.source(3, B32)?;
            }
            let word = e.load(barrier.access(), barrier.address, Ty::I64, 1)[0];
            step.result((word ^ awaited).is_negative())
        }
    }
}

impl Step<'_, '_> {
    fn is_predicate(&self, operand: &Operand) -> bool {
        let (Operand::Register(id) | Operand::Not(id)) = operand else { return false };
        self.scope.function.registers[id.index()].ty.kind == Kind::Predicate
    }
}
