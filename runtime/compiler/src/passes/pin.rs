//! Under `if (threadIdx.x == 0)`, addresses are computed from the 0. One lane in each row then makes
//! a scalar access, where all lanes would have made a gather.

use crate::cfg::Cfg;
use crate::ir::{Compare, Cursor, End, Function, Op, Special, Value, rewrite};

/// The most instructions that are looked at for one address.
const BUDGET: u32 = 40;

pub fn pin_thread_ids(f: &mut Function) {
    let cfg = Cfg::new(f);
    let mut pinned: Vec<Option<(Value, Value)>> = vec![None; f.blocks.len()];
    for &block in &cfg.order()[1..] {
        let above = cfg.idom(block);
        pinned[block.index()] = pinned[above.index()];
        if let (End::Branch(condition, edges), [_]) = (&f[above].end, cfg.preds(block)) {
            let (test, equal) = (&f[*condition], [Compare::Eq, Compare::Ne].map(Op::Compare));
            if test.op == equal[usize::from(edges[1].to == block)]
                && f[test.args[0]].op == Op::Special(Special::ThreadId(0))
                && f.constant(test.args[1]).is_some()
            {
                pinned[block.index()] = Some((test.args[0], test.args[1]));
            }
        }
    }
    rewrite(f, |cursor, value| {
        let pin = pinned[cursor.block.index()]?;
        cursor.f[value].op.space()?;
        cursor.f[value].args[0] = substitute(cursor, cursor.f[value].args[0], pin, &mut { BUDGET });
        None
    });
}

fn substitute(cursor: &mut Cursor, value: Value, pin: (Value, Value), budget: &mut u32) -> Value {
    let inst = cursor.f[value].clone();
    if value == pin.0 {
        return pin.1;
    } else if !inst.op.is_pure() || inst.op.is_leaf() || *budget == 0 {
        return value;
    }
    *budget -= 1;
    let args: Vec<Value> = inst.args.iter().map(|&a| substitute(cursor, a, pin, budget)).collect();
    if args[..] == inst.args[..] { value } else { cursor.emit(inst.op, inst.ty, &args) }
}
