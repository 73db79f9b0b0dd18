//! Keeps every access inside the arena, and catches misaligned ones. See [`vgpu_abi::arena`].

use vgpu_abi::arena;

use crate::analysis::facts::Facts;
use crate::analysis::loops::Loops;
use crate::cfg::Cfg;
use crate::ir::{Binary, BlockId, Compare, Function, Op, Space, Ty, Value, rewrite};

/// An address has at most eight terms, and lanes add a little more.
const LARGEST_TERM: u64 = arena::REACH / 16;

/// Checks the pointer that an index is added to, not the sum, so that most checks leave their loops.
pub fn confine_global(f: &mut Function, threads: u32) {
    let cfg = Cfg::new(f);
    let bounds = Bounds {
        facts: Facts::new(f, &cfg, threads),
        loops: super::is_reducible(f).then(|| Loops::new(f, &cfg)),
        homes: f.homes(),
        incoming: f.incoming(),
        cfg,
    };
    rewrite(f, |cursor, value| {
        let inst = &cursor.f[value];
        inst.op.space().filter(|&space| space == Space::Global)?;
        let align = alignment(cursor.f, value);
        let mut terms = cursor.f.terms(inst.args[0]);
        // Earlier values first, so that partial sums are shared and hoisted.
        let age = |term: Value| bounds.cfg.rank(bounds.homes[term.index()]);
        terms.sort_by_key(|&term| (cursor.f.constant(term).is_some(), age(term), term));
        let (small, large): (Vec<Value>, Vec<Value>) = terms.into_iter().partition(|&term| {
            bounds.leap(cursor.f, cursor.block, term, 4) <= LARGEST_TERM
                && bounds.facts[term].zeros >= align.ilog2()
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

struct Bounds {
    cfg: Cfg,
    facts: Facts,
    loops: Option<Loops>,
    homes: Vec<BlockId>,
    incoming: Vec<Vec<Value>>,
}

impl Bounds {
    /// How far a term can move an access in `block` from the pointer, or from the same access in the
    /// last iteration. An access that every iteration makes cannot step over the arena's guards.
    fn leap(&self, f: &Function, block: BlockId, term: Value, depth: u32) -> u64 {
        let (inst, magnitude) = (&f[term], self.facts[term].magnitude());
        if magnitude <= LARGEST_TERM || depth == 0 {
            return magnitude;
        }
        let leap = |value| self.leap(f, block, value, depth - 1);
        match inst.op {
            Op::Binary(Binary::Add) => leap(inst.args[0]).saturating_add(leap(inst.args[1])),
            Op::Binary(Binary::Mul) if f.constant(inst.args[1]).is_some() => {
                leap(inst.args[0]).saturating_mul(leap(inst.args[1]))
            }
            Op::Param => self.stride(f, block, term).unwrap_or(magnitude),
            _ => magnitude,
        }
    }

    fn stride(&self, f: &Function, block: BlockId, counter: Value) -> Option<u64> {
        let (loops, header) = (self.loops.as_ref()?, self.homes[counter.index()]);
        let repeats = |&from: &BlockId| loops.contains(header, from);
        let mut latches = self.cfg.preds(header).iter().copied().filter(repeats);
        let every_time = loops.is_header(header)
            && loops.contains(header, block)
            && latches.all(|latch| self.cfg.dominates(block, latch));
        let size = |&next: &Value| {
            let mut terms = f.terms(next);
            if let Some(own) = terms.iter().position(|&term| term == counter) {
                terms.remove(own);
            }
            terms.iter().map(|&term| self.facts[term].magnitude()).fold(0, u64::saturating_add)
        };
        self.incoming[counter.index()].iter().map(size).max().filter(|_| every_time)
    }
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
