//! Removes dead code, needless parameters and needless blocks.

use rustc_hash::FxHashMap;

use crate::cfg::{Cfg, reverse_postorder};
use crate::ir::{BlockId, ENTRY, Edge, End, Function, Op, Value};

pub fn cleanup(f: &mut Function) {
    drop_unreachable(f);
    forward_params(f);
    drop_dead(f);
    skip_empty_blocks(f);
    drop_unreachable(f);
    merge_blocks(f);
    drop_unreachable(f);
    gather_parts(f);
}

/// Puts each part right after its whole, so that no cut or loop exit comes between them.
fn gather_parts(f: &mut Function) {
    let mut parts: FxHashMap<Value, Vec<Value>> = FxHashMap::default();
    for block in &mut f.blocks {
        let is_part = |value: &mut Value| matches!(f.insts[value.index()].op, Op::Part(_));
        for part in block.insts.extract_if(.., is_part) {
            parts.entry(f.insts[part.index()].args[0]).or_default().push(part);
        }
    }
    for block in f.blocks.iter_mut().filter(|_| !parts.is_empty()) {
        let with_parts =
            |value| std::iter::once(value).chain(parts.get(value).into_iter().flatten());
        block.insts = block.insts.iter().flat_map(with_parts).copied().collect();
    }
}

/// Renumbers the rest, keeping their order.
fn drop_unreachable(f: &mut Function) {
    let mut kept = reverse_postorder(f);
    kept.sort();
    let mut renamed = vec![ENTRY; f.blocks.len()];
    kept.iter().zip(0..).for_each(|(old, new)| renamed[old.index()] = BlockId(new));
    f.blocks = kept.iter().map(|&block| std::mem::take(&mut f[block])).collect();
    for edge in f.blocks.iter_mut().flat_map(|block| block.end.edges_mut()) {
        edge.to = renamed[edge.to.index()];
    }
}

/// Replaces each parameter that only ever receives one other value.
fn forward_params(f: &mut Function) {
    let incoming = f.incoming();
    let mut same: Vec<Value> = (0..f.insts.len() as u32).map(Value).collect();
    fn find(same: &mut [Value], mut value: Value) -> Value {
        while same[value.index()] != value {
            same[value.index()] = same[same[value.index()].index()];
            value = same[value.index()];
        }
        value
    }
    let mut params: Vec<Value> =
        reverse_postorder(f).into_iter().flat_map(|block| f[block].params.clone()).collect();
    let mut before = 0;
    while std::mem::replace(&mut before, params.len()) != params.len() {
        params.retain(|&param| {
            let args = incoming[param.index()].iter().map(|&arg| find(&mut same, arg));
            let mut others = args.filter(|&arg| arg != param);
            let only = others.next().filter(|&first| others.all(|arg| arg == first));
            same[param.index()] = only.unwrap_or(param);
            only.is_none()
        });
    }
    f.map_uses(|value| find(&mut same, value));
}

fn drop_dead(f: &mut Function) {
    let incoming = f.incoming();
    let mut live = vec![false; f.insts.len()];
    let mut work = Vec::new();
    for block in &f.blocks {
        work.extend(block.insts.iter().filter(|&&value| f[value].op.has_effect()));
        work.extend(block.end.condition());
    }
    while let Some(value) = work.pop() {
        if !std::mem::replace(&mut live[value.index()], true) {
            work.extend(f[value].args.iter().chain(&incoming[value.index()]));
        }
    }
    let params: Vec<Vec<Value>> = f.blocks.iter().map(|block| block.params.clone()).collect();
    for block in &mut f.blocks {
        block.insts.retain(|value| live[value.index()]);
        block.params.retain(|value| live[value.index()]);
        for edge in block.end.edges_mut() {
            let mut params = params[edge.to.index()].iter();
            edge.args.retain(|_| params.next().is_some_and(|param| live[param.index()]));
        }
    }
}

fn skip_empty_blocks(f: &mut Function) {
    for block in reverse_postorder(f).into_iter().rev() {
        let mut end = f[block].end.clone();
        for edge in end.edges_mut() {
            let target = &f[edge.to];
            if let (End::Jump(next), [], []) = (&target.end, &*target.params, &*target.insts) {
                *edge = next.clone();
            }
        }
        if let End::Branch(condition, [yes, no]) = &end
            && yes.to == no.to
        {
            let select = |(&yes, &no): (&Value, &Value)| {
                f.append(block, Op::Select, f[yes].ty, &[*condition, yes, no])
            };
            let args = yes.args.iter().zip(&no.args).map(select).collect();
            end = End::Jump(Edge { to: yes.to, args });
        }
        f[block].end = end;
    }
}

fn merge_blocks(f: &mut Function) {
    let cfg = Cfg::new(f);
    let mut same: Vec<Value> = (0..f.insts.len() as u32).map(Value).collect();
    for &block in cfg.order() {
        while let End::Jump(edge) = f[block].end.clone()
            && cfg.preds(edge.to).len() == 1
        {
            let next = std::mem::take(&mut f[edge.to]);
            for (param, arg) in next.params.iter().zip(edge.args) {
                same[param.index()] = same[arg.index()];
            }
            f[block].insts.extend(next.insts);
            f[block].end = next.end;
        }
    }
    f.map_uses(|mut value| {
        while same[value.index()] != value {
            value = same[value.index()];
        }
        value
    });
}
