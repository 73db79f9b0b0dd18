//! Joins the accesses that a thread makes to adjacent fields, such as x and y, or three colours.
//! Each alone would be strided or gathered, and together they are a few moves and shuffles.

use crate::analysis::shape::{Scope, Shapes, Structure};
use crate::ir::{Access, Binary, Function, Inst, Op, Order, Space, Ty, Value};

pub const MOST_FIELDS: i64 = 4;
/// How far apart the instructions may be.
const WINDOW: usize = 96;

#[derive(Clone, Copy, PartialEq)]
struct Record {
    base: Value,
    access: Access,
    ty: Ty,
    stores: bool,
}

/// For a canonical function whose accesses have been checked for alignment.
pub fn join_fields(f: &mut Function, threads: u32) {
    let structure = Structure::new(f, threads);
    let scope = Scope::Lanes { width: vgpu_abi::WARP, huge_allocations: false };
    let shapes = Shapes::new(f, &structure, scope);
    for block in f.block_ids() {
        let mut insts = std::mem::take(&mut f[block].insts);
        let mut index = 0;
        while index < insts.len() {
            let window = &insts[index..(index + WINDOW).min(insts.len())];
            let fields =
                whole_record(f, &shapes, window).or_else(|| neighbours(f, &shapes, window));
            if let Some((record, start, fields)) = fields {
                join(f, &mut insts, index, record, start, &fields);
            }
            index += 1;
        }
        f[block].insts = insts;
    }
}

/// The record that an access is in, and its offset there.
fn field(f: &Function, value: Value) -> Option<(Record, i64)> {
    let inst = &f[value];
    let (Op::Load { access, .. } | Op::Store(access)) = inst.op else { return None };
    let (ty, parts) = f.moved(inst);
    let (base, offset) = f.as_immediate(inst.args[0], Binary::Add).unwrap_or((inst.args[0], 0));
    let record = Record { base, access, ty, stores: matches!(inst.op, Op::Store(_)) };
    (parts == 1 && access.order != Order::Volatile).then_some((record, f[base].ty.signed(offset)))
}

/// Finds an access to each field of the record that the first instruction is in, with nothing
/// between them that they cannot pass. Returns them by offset, and the lowest offset.
fn whole_record(
    f: &Function,
    shapes: &Shapes,
    insts: &[Value],
) -> Option<(Record, i64, Vec<Value>)> {
    let (record, _) = field(f, insts[0])?;
    let (based, bytes) = (shapes.get(record.base)?.based()?, i64::from(record.ty.bytes()));
    let count = based.offset(1).wrapping_sub(based.offset(0)) / bytes;
    let strided = |lane| based.offset(lane) == based.offset(lane - 1).wrapping_add(count * bytes);
    if !(2..=MOST_FIELDS).contains(&count) || !(1..based.group.min(8)).all(strided) {
        return None;
    }
    let mut fields: Vec<_> = reachable(f, record, insts).take(count as usize).collect();
    fields.sort_unstable();
    let adjacent = fields.windows(2).all(|pair| pair[0].0.wrapping_add(bytes) == pair[1].0);
    (adjacent && fields.len() as i64 == count)
        .then(|| (record, fields[0].0, fields.iter().map(|field| field.1).collect()))
}

/// Whether lanes would load from this address one by one.
pub fn is_gathered(shapes: &Shapes, address: Value, ty: Ty) -> bool {
    shapes.get(address).is_some_and(|shape| {
        shape.based().is_none_or(|based| {
            based.offset(1).abs_diff(based.offset(0)) > MOST_FIELDS as u64 * u64::from(ty.bytes())
        })
    })
}

/// As [`whole_record`], for the gathers of elements next to the first instruction's.
fn neighbours(f: &Function, shapes: &Shapes, insts: &[Value]) -> Option<(Record, i64, Vec<Value>)> {
    let (record, mut start) = field(f, insts[0])?;
    if record.stores
        || record.access.space != Space::Global
        || !is_gathered(shapes, record.base, record.ty)
    {
        return None;
    }
    let (found, bytes): (Vec<_>, _) =
        (reachable(f, record, insts).collect(), i64::from(record.ty.bytes()));
    let at = |offset: i64| found.iter().find(|field| field.0 == offset).map(|field| field.1);
    let mut fields = vec![insts[0]];
    while (fields.len() as i64) < MOST_FIELDS {
        if let Some(after) = at(start.wrapping_add(fields.len() as i64 * bytes)) {
            fields.push(after);
        } else if let Some(before) = at(start.wrapping_sub(bytes)) {
            start = start.wrapping_sub(bytes);
            fields.insert(0, before);
        } else {
            break;
        }
    }
    (fields.len() > 1).then_some((record, start, fields))
}

/// The accesses to a record, with their offsets, up to the first thing that they cannot pass.
fn reachable(f: &Function, record: Record, insts: &[Value]) -> impl Iterator<Item = (i64, Value)> {
    let passed = insts.iter().map_while(move |&value| {
        let op = f[value].op;
        let reads = matches!(op, Op::Load { access, .. } if access.order == Order::Plain);
        let elsewhere =
            op.space().is_some_and(|space| space != record.access.space && !op.is_volatile());
        let blocks = (op.has_effect() || reads && record.stores) && !elsewhere;
        match field(f, value) {
            Some((other, offset)) if other == record => Some(Some((offset, value))),
            _ => (!blocks || record.access.order == Order::ReadOnly).then_some(None),
        }
    });
    passed.flatten()
}

/// Loads meet at the first, and stores at the last.
fn join(
    f: &mut Function,
    insts: &mut Vec<Value>,
    first: usize,
    record: Record,
    start: i64,
    fields: &[Value],
) {
    let ty = f[record.base].ty;
    let offset = f.make(Op::Const(start as u64 & ty.ones()), ty, &[]);
    let address = f.make(Op::Binary(Binary::Add), ty, &[record.base, offset]);
    let mut joined = vec![offset, address];
    let places: Vec<usize> =
        (first..insts.len()).filter(|&at| fields.contains(&insts[at])).take(fields.len()).collect();
    if record.stores {
        let args: Vec<Value> =
            [address].into_iter().chain(fields.iter().map(|&field| f[field].args[1])).collect();
        joined.push(f.make(Op::Store(record.access), Ty::I1, &args));
    } else {
        let whole = f.make(
            Op::Load { access: record.access, parts: fields.len() as u8 },
            record.ty,
            &[address],
        );
        for (&field, part) in fields.iter().zip(0..) {
            f[field] = Inst { op: Op::Part(part), ty: record.ty, args: [whole][..].into() };
        }
        joined.extend([whole].iter().chain(fields));
    }
    let end = places[places.len() - 1] + 1;
    let others: Vec<Value> =
        insts[first..end].iter().copied().filter(|value| !fields.contains(value)).collect();
    insts.splice(
        first..end,
        if record.stores { [others, joined] } else { [joined, others] }.concat(),
    );
}
