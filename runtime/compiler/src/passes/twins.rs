//! Where every way into a block computes the same index, computes it in the block instead. clang
//! leaves such copies, and a parameter where lanes meet would lose the index's shape.

use crate::cfg::Cfg;
use crate::ir::{Cursor, Function, Inst, Op, Value};

const DEEPEST: u32 = 6;

pub fn merge_twins(f: &mut Function) {
    let (cfg, incoming) = (Cfg::new(f), f.incoming());
    let mut replaced: Vec<Value> = (0..f.insts.len() as u32).map(Value).collect();
    for &block in cfg.order() {
        if cfg.preds(block).iter().any(|&pred| cfg.rank(pred) >= cfg.rank(block)) {
            continue;
        }
        let later = std::mem::take(&mut f[block].insts);
        for param in f[block].params.clone() {
            let twins: Vec<Value> =
                incoming[param.index()].iter().map(|v| replaced[v.index()]).collect();
            if let Some(merged) = merge(&mut Cursor::new(f, block), &twins, DEEPEST) {
                replaced[param.index()] = merged;
            }
        }
        f[block].insts.extend(later);
    }
    f.map_uses(|value| replaced.get(value.index()).copied().unwrap_or(value));
}

fn merge(cursor: &mut Cursor, twins: &[Value], depth: u32) -> Option<Value> {
    if twins.iter().all(|&twin| twin == twins[0]) {
        return Some(twins[0]);
    }
    let Inst { op, ty, args } = cursor.f[twins[0]].clone();
    let alike = twins.iter().all(|&twin| (cursor.f[twin].op, cursor.f[twin].ty) == (op, ty));
    if !alike || depth == 0 || !op.is_pure() || op.reads_floats() || op == Op::Select {
        return None;
    }
    let operand = |index: usize| {
        let operands: Vec<Value> = twins.iter().map(|&twin| cursor.f[twin].args[index]).collect();
        merge(cursor, &operands, depth - 1)
    };
    let args: Vec<Value> = (0..args.len()).map(operand).collect::<Option<_>>()?;
    Some(cursor.emit(op, ty, &args))
}
