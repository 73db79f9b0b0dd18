//! Turns generic accesses that can only reach shared or local memory into accesses of that space.
//! Those need no confining, and a local array whose address never escapes is laid out by lanes.

use rustc_hash::FxHashMap;

use crate::cfg::reverse_postorder;
use crate::ir::{Binary, Compare, Convert, Function, Op, Space, Special, Ty, Value, rewrite};

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    /// Not reached yet.
    Unknown,
    Window(Space),
    /// Owes nothing to a window's address.
    Apart,
    Mixed,
}

fn meet(a: Origin, b: Origin) -> Origin {
    match (a, b) {
        (Origin::Unknown, other) | (other, Origin::Unknown) => other,
        _ if a == b => a,
        _ => Origin::Mixed,
    }
}

fn origins(f: &Function) -> Vec<Origin> {
    use Origin::*;
    let (order, incoming) = (reverse_postorder(f), f.incoming());
    let (mut origins, mut changed) = (vec![Unknown; f.insts.len()], true);
    while std::mem::take(&mut changed) {
        for &value in order.iter().flat_map(|&block| f[block].params.iter().chain(&f[block].insts))
        {
            let (inst, of) = (&f[value], |value: &Value| origins[value.index()]);
            let pair = (inst.args.first().map(of), inst.args.get(1).map(of));
            let origin = match (inst.op, pair) {
                (Op::Special(Special::Window(space @ (Space::Shared | Space::Local))), _) => {
                    Window(space)
                }
                (Op::Param, _) => incoming[value.index()].iter().map(of).fold(Unknown, meet),
                (Op::Select, _) => meet(of(&inst.args[1]), of(&inst.args[2])),
                (
                    Op::Binary(Binary::Add | Binary::Sub),
                    (Some(window @ Window(_)), Some(Apart)),
                )
                | (Op::Binary(Binary::Add), (Some(Apart), Some(window @ Window(_)))) => window,
                (Op::Binary(Binary::Sub), (Some(a @ Window(_)), Some(b))) if a == b => Apart,
                (Op::Compare(_), _) => Apart,
                (op, _) if op.is_pure() && inst.args.iter().any(|arg| of(arg) != Apart) => Mixed,
                _ => Apart,
            };
            let origin = meet(origins[value.index()], origin);
            changed |= std::mem::replace(&mut origins[value.index()], origin) != origin;
        }
    }
    origins
}

/// Gives each such address a twin, its offset in the window. Addresses that then have no use go.
pub fn infer_spaces(f: &mut Function) {
    if !f.placed().any(|inst| matches!(inst.op, Op::Special(Special::Window(_)))) {
        return;
    }
    let origins = origins(f);
    let window = |value: Value| match origins.get(value.index()) {
        Some(&Origin::Window(space)) => Some(space),
        _ => None,
    };
    let mut offsets: FxHashMap<Value, Value> = FxHashMap::default();
    for block in f.block_ids() {
        for param in f[block].params.clone().into_iter().filter(|&param| window(param).is_some()) {
            offsets.insert(param, f.add_param(block, Ty::I32));
        }
    }
    rewrite(f, |cursor, value| {
        let inst = cursor.f[value].clone();
        let twins: Vec<Option<Value>> =
            inst.args.iter().map(|arg| offsets.get(arg).copied()).collect();
        let alike = inst.args.len() == 2 && window(inst.args[0]) == window(inst.args[1]);
        match (inst.op, &twins[..]) {
            (op, _) if window(value).is_some() => {
                let operand =
                    |(&arg, twin): (&Value, &Option<Value>)| match (twin, cursor.f[arg].ty) {
                        (None, Ty::I64) => cursor.convert(Convert::Trunc, Ty::I32, arg),
                        _ => twin.unwrap_or(arg),
                    };
                let args: Vec<Value> = inst.args.iter().zip(&twins).map(operand).collect();
                let op = if op.is_leaf() { Op::Const(0) } else { op };
                offsets.insert(value, cursor.emit(op, Ty::I32, &args));
            }
            (Op::Binary(Binary::Sub), &[Some(a), Some(b)]) if alike => {
                let difference = cursor.binary(Binary::Sub, a, b);
                return Some(cursor.convert(Convert::SExt, Ty::I64, difference));
            }
            (Op::Compare(op), &[Some(a), Some(b)]) if alike && op < Compare::FEq => {
                // A pointer just before its window has a negative offset.
                let op = match op {
                    Compare::ULt => Compare::SLt,
                    Compare::ULe => Compare::SLe,
                    op => op,
                };
                return Some(cursor.emit(Op::Compare(op), Ty::I1, &[a, b]));
            }
            (op, &[Some(offset), ..]) if op.space() == Some(Space::Global) => {
                let (inst, inferred) = (&mut cursor.f[value], window(inst.args[0])?);
                match &mut inst.op {
                    Op::Load { access, .. } | Op::Store(access) => access.space = inferred,
                    Op::Atomic(space, _) if inferred == Space::Shared => *space = inferred,
                    _ => return None,
                }
                inst.args[0] = offset;
            }
            _ => {}
        }
        None
    });
    let params: Vec<Vec<Value>> = f.blocks.iter().map(|block| block.params.clone()).collect();
    for edge in f.blocks.iter_mut().flat_map(|block| block.end.edges_mut()) {
        let passed = params[edge.to.index()].iter().zip(&edge.args);
        let twins =
            passed.filter(|(param, _)| offsets.contains_key(param)).map(|(_, arg)| offsets[arg]);
        edge.args.extend(twins.collect::<Vec<_>>());
    }
}
