//! Finds loops that may wait for another thread, and makes them yield.

use crate::analysis::loops::Loops;
use crate::cfg::Cfg;
use crate::ir::{Atomic, Binary, BlockId, Compare, Cursor, Edge, End, Function};
use crate::ir::{Op, Space, Ty, Value};

/// Iterations of a searching loop between yields.
const PATIENCE: u64 = 32;

fn observes_others(op: Op) -> bool {
    matches!(op, Op::Atomic(..)) || matches!(op, Op::Load { .. }) && op.is_volatile()
}

/// For a canonical function. If anything yields, only the free schedule can take it afterwards.
pub fn yield_in_spin_loops(f: &mut Function) {
    if !f.placed().any(|inst| observes_others(inst.op)) {
        return;
    }
    let loops = Loops::new(f, &Cfg::new(f));
    let (cfg, incoming) = (Cfg::new(f), f.incoming());
    let mut searching = Vec::new();
    for header in loops.headers() {
        if !may_spin(f, &cfg, &loops, &incoming, header) {
            continue;
        } else if searches(f, &loops, header) {
            searching.push(header);
        } else {
            f.append(loops.latch(header), Op::Yield, Ty::I1, &[]);
        }
    }
    for &header in &searching {
        yield_seldom(f, header, loops.latch(header), cfg.idom(header));
    }
}

/// Whether each iteration looks somewhere else, as a probe of a hash table does.
fn searches(f: &Function, loops: &Loops, header: BlockId) -> bool {
    let mut moving: rustc_hash::FxHashSet<Value> = f[header].params.iter().copied().collect();
    loops.blocks(header).iter().flat_map(|&block| &f[block].insts).all(|&value| {
        let inst = &f[value];
        if inst.op.is_pure() && inst.args.iter().any(|arg| moving.contains(arg)) {
            moving.insert(value);
        }
        let polled =
            matches!(inst.op, Op::Atomic(_, Atomic::CompareSwap | Atomic::Swap) | Op::Load { .. });
        !(polled && observes_others(inst.op)) || moving.contains(&inst.args[0])
    })
}

/// Such a loop seldom waits, though it may. So it runs inside another, which alone yields.
fn yield_seldom(f: &mut Function, header: BlockId, latch: BlockId, preheader: BlockId) {
    let (outer, pause) = (f.add_block(), f.add_block());
    let types: Vec<Ty> = f[header].params.iter().map(|&param| f[param].ty).collect();
    let mut args: Vec<Value> = types.into_iter().map(|ty| f.add_param(outer, ty)).collect();
    args.push(Cursor::new(f, outer).constant(Ty::I32, PATIENCE));
    f[outer].end = End::Jump(Edge { to: header, args });
    f[preheader].end.edges_mut()[0].to = outer;

    let left = f.add_param(header, Ty::I32);
    let mut again = f[latch].end.edges()[0].clone();
    f.append(pause, Op::Yield, Ty::I1, &[]);
    f[pause].end = End::Jump(Edge { to: outer, ..again.clone() });
    let mut cursor = Cursor::new(f, latch);
    let left = cursor.immediate(Binary::Sub, left, 1);
    let patient = cursor.compare(Compare::Ne, left, 0);
    again.args.push(left);
    f[latch].end = End::Branch(patient, [again, Edge::to(pause)]);
}

/// For a function whose cycles are not all loops.
pub fn yield_before_observing(f: &mut Function) {
    crate::ir::rewrite(f, |cursor, value| {
        if observes_others(cursor.f[value].op) {
            cursor.emit(Op::Yield, Ty::I1, &[]);
        }
        None
    });
}

/// Whether what other threads write can decide when the loop ends.
fn may_spin(
    f: &Function,
    cfg: &Cfg,
    loops: &Loops,
    incoming: &[Vec<Value>],
    header: BlockId,
) -> bool {
    let mut tainted = rustc_hash::FxHashSet::default();
    let (mut decided, mut in_memory, mut before) = (false, false, None);
    while before.replace((tainted.len(), decided, in_memory))
        != Some((tainted.len(), decided, in_memory))
    {
        for &block in loops.blocks(header) {
            for &param in &f[block].params {
                let chosen = decided && block != header;
                if chosen || incoming[param.index()].iter().any(|arg| tainted.contains(arg)) {
                    tainted.insert(param);
                }
            }
            for &value in &f[block].insts {
                let inst = &f[value];
                let derived = inst.args.iter().any(|arg| tainted.contains(arg));
                // A flag may pass through the thread's own memory, or through a warp's.
                let private = inst.op.space().is_some_and(|space| space != Space::Global);
                in_memory |= private && matches!(inst.op, Op::Store(_)) && (derived || decided);
                let observes = observes_others(inst.op) && !is_retry(f, incoming, value);
                if derived || observes || private && in_memory {
                    tainted.insert(value);
                }
            }
            let decides = f[block].end.condition().is_some_and(|c| tainted.contains(&c));
            let exits = f.successors(block).any(|next| !loops.contains(header, next));
            if exits && (decides || decided && !cfg.dominates(block, loops.latch(header))) {
                return true;
            }
            decided |= decides;
        }
    }
    false
}

/// A compare-and-swap that tries again with the value it just saw fails only when another thread
/// has made progress.
fn is_retry(f: &Function, incoming: &[Vec<Value>], value: Value) -> bool {
    let inst = &f[value];
    matches!(inst.op, Op::Atomic(_, Atomic::CompareSwap))
        && incoming[inst.args[1].index()].contains(&value)
}
