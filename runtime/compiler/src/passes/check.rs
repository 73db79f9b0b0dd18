//! Has the engine check each access to the byte, before any pass merges or moves one.

use rustc_hash::FxHashMap;
use vgpu_abi::call::HostCall;
use vgpu_abi::probe::{Address, Site};
use vgpu_ptx::{Module, Statement};

use crate::ir::{Binary, Function, Op, Order, Space, Ty, rewrite};

pub fn check_accesses(f: &mut Function, module: &Module) -> Vec<Site> {
    let (mut sites, sources) = (Vec::new(), source_lines(module));
    rewrite(f, |cursor, value| {
        let inst = &cursor.f[value];
        let address = match inst.op.space()? {
            Space::Global => Address::Generic,
            Space::Shared => Address::SharedOffset,
            Space::Local => Address::LocalOffset,
            Space::Param => return None,
        };
        let action = match inst.op {
            Op::Load { .. } => "read",
            Op::Store(_) => "write",
            _ => "atomic update",
        };
        let read_only =
            matches!(inst.op, Op::Load { access, .. } if access.order == Order::ReadOnly);
        let place = match sources.get(&cursor.line) {
            Some((file, line)) => format!("{file}:{line}"),
            None => format!("PTX line {}", cursor.line),
        };
        let ((ty, parts), pointer) = (cursor.f.moved(inst), inst.args[0]);
        // A small texel is read as the word around it, which may reach past an odd-sized array.
        let texel = cursor
            .f
            .as_immediate(pointer, Binary::And)
            .filter(|&(_, mask)| mask == !3 && read_only);
        let (pointer, bytes) = texel.map_or((pointer, ty.bytes() * parts), |(exact, _)| (exact, 1));
        let site = cursor.constant(Ty::I32, sites.len() as u64);
        sites.push(Site { address, bytes, action: action.into(), place });
        cursor.emit(Op::Host { call: HostCall::Check, results: 0 }, Ty::I1, &[pointer, site]);
        None
    });
    sites
}

/// For each PTX line. An instruction that clang gives no line takes that of the one before.
fn source_lines<'a>(module: &Module<'a>) -> FxHashMap<u32, (&'a str, u32)> {
    let mut lines = FxHashMap::default();
    for body in module.functions.iter().filter_map(|function| function.body.as_ref()) {
        let mut last = None;
        for statement in body {
            let Statement::Instruction(instruction) = statement else { continue };
            let source = instruction.source.filter(|source| source.line != 0);
            last = source.and_then(|at| Some((*module.files.get(&at.file)?, at.line))).or(last);
            lines.extend(last.map(|source| (instruction.line, source)));
        }
    }
    lines
}
