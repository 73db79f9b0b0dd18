//! Makes an ordered access of two words one access of 64 bits, which other threads see whole.

use crate::ir::{Function, Op, Ty, rewrite};

pub fn fuse_pairs(f: &mut Function) {
    rewrite(f, |cursor, value| {
        let inst = cursor.f[value].clone();
        let is_pair = inst.op.is_volatile() && cursor.f.moved(&inst) == (Ty::I32, 2);
        match inst.op {
            Op::Load { access, .. } if is_pair => {
                Some(cursor.emit(Op::Load { access, parts: 1 }, Ty::I64, &inst.args))
            }
            Op::Store(_) if is_pair => {
                let pair = cursor.join([inst.args[1], inst.args[2]]);
                Some(cursor.emit(inst.op, inst.ty, &[inst.args[0], pair]))
            }
            Op::Part(part) if matches!(cursor.f[inst.args[0]].op, Op::Load { parts: 1, .. }) => {
                Some(cursor.split(inst.args[0])[usize::from(part)])
            }
            _ => None,
        }
    });
}
