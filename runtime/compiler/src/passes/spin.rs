//! Finds loops that may wait for another thread, and makes them yield.

use crate::analysis::loops::Loops;
use crate::cfg::Cfg;
use crate::ir::{Atomic, BlockId, Function, Op, Space, Ty, Value};

fn observes_others(op: Op) -> bool {
    matches!(op, Op::Atomic(..)) || matches!(op, Op::Load { .. }) && op.is_volatile()
}

/// For a canonical function.
pub fn yield_in_spin_loops(f: &mut Function) {
    if !f.placed().any(|inst| observes_others(inst.op)) {
        return;
    }
    let loops = Loops::new(f, &Cfg::new(f));
    let (cfg, incoming) = (Cfg::new(f), f.incoming());
    for header in loops.headers() {
        if may_spin(f, &cfg, &loops, &incoming, header) {
            f.append(loops.latch(header), Op::Yield, Ty::I1, &[]);
        }
    }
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
