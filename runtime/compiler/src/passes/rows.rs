//! Unrolls loops in which each thread walks along its own row. One element at a time would be a
//! gather, and several are a short load for each lane and a transposition: see [`super::fields`].

use rustc_hash::FxHashMap;

use super::fields::{MOST_FIELDS, is_gathered};
use crate::analysis::shape::{Scope, Shapes, Structure};
use crate::ir::{Binary, BlockId, Cursor, Edge, End, Function, Op, Order, Space, Ty, Value};

/// In a longer loop, the gathers are too small a part to pay for the code.
const LONGEST: usize = 64;

/// A loop of one block, whose latch only goes back.
struct Walk {
    before: BlockId,
    header: BlockId,
    /// What the header's parameters get for the next iteration.
    next: Vec<Value>,
    condition: Value,
    goes_on_if: bool,
}

/// For a canonical function. Returns whether it changed, and must be made canonical again.
pub fn unroll_rows(f: &mut Function, threads: u32) -> bool {
    let structure = Structure::new(f, threads);
    let mut walks: Vec<_> =
        structure.loops.headers().filter_map(|header| Walk::at(f, &structure, header)).collect();
    if walks.is_empty() {
        return false;
    }
    let scope = Scope::Lanes { width: vgpu_abi::WARP, huge_allocations: false };
    let shapes = Shapes::new(f, &structure, scope);
    walks.retain(|walk| shapes.is_uniform(walk.condition) && walk.gains(f, &shapes));
    walks.iter().for_each(|walk| walk.unroll(f));
    !walks.is_empty()
}

impl Walk {
    fn at(f: &Function, structure: &Structure, header: BlockId) -> Option<Walk> {
        let (&[_, latch], End::Branch(condition, [yes, _])) =
            (structure.loops.blocks(header), &f[header].end)
        else {
            return None;
        };
        let is_plain = |&value: &Value| match f[value].op {
            op @ (Op::Load { .. } | Op::Store(_)) => !op.is_volatile(),
            op => op.is_pure() || matches!(op, Op::Part(_) | Op::Keep(_) | Op::Restore(_)),
        };
        let insts = &f[header].insts;
        let is_bare = f[latch].insts.is_empty() && f[latch].params.is_empty();
        (is_bare && insts.len() <= LONGEST && insts.iter().all(is_plain)).then(|| Walk {
            before: structure.cfg.idom(header),
            header,
            next: f[latch].end.edges()[0].args.clone(),
            condition: *condition,
            goes_on_if: yes.to == latch,
        })
    }

    /// Whether a gather moves on by one element each time, and the loop's end can be seen coming.
    fn gains(&self, f: &Function, shapes: &Shapes) -> bool {
        let steps = self.steps(f);
        let step = |value| steps.get(&value).copied().unwrap_or(Some(0));
        let insts = || f[self.header].insts.iter().map(|&value| &f[value]);
        let stores = insts().any(|inst| matches!(inst.op, Op::Store(_)));
        let walks = insts().any(|inst| {
            matches!(inst.op, Op::Load { access, parts: 1 } if access.space == Space::Global
                && (access.order == Order::ReadOnly || !stores))
                && step(inst.args[0]) == Some(inst.ty.bytes().into())
                && is_gathered(shapes, inst.args[0], inst.ty)
        });
        let counts = matches!(f[self.condition].op, Op::Compare(_))
            && f[self.condition].args.iter().all(|&arg| step(arg).is_some());
        walks && counts
    }

    /// For each value of the loop, what it gains in each iteration, if that is a constant.
    fn steps(&self, f: &Function) -> FxHashMap<Value, Option<u64>> {
        let mut steps = FxHashMap::default();
        for (&param, &next) in f[self.header].params.iter().zip(&self.next) {
            let step = f.as_immediate(next, Binary::Add).filter(|&(from, _)| from == param);
            steps.insert(param, step.map(|(_, step)| step));
        }
        for &value in &f[self.header].insts {
            let inst = &f[value];
            let of = |arg: usize| steps.get(&inst.args[arg]).copied().unwrap_or(Some(0));
            let step = match inst.op {
                Op::Binary(Binary::Add) => of(0).zip(of(1)).map(|(a, b)| a.wrapping_add(b)),
                Op::Binary(Binary::Mul) if let Some(factor) = f.constant(inst.args[1]) => {
                    of(0).map(|step| step.wrapping_mul(factor))
                }
                op => (op.is_pure() && (0..inst.args.len()).all(|arg| of(arg) == Some(0)))
                    .then_some(0),
            };
            steps.insert(value, step);
        }
        steps
    }

    /// Puts an unrolled loop in front, which leaves the last few iterations to this one.
    fn unroll(&self, f: &mut Function) {
        let (test, body) = (f.add_block(), f.add_block());
        let types: Vec<Ty> = f[self.header].params.iter().map(|&param| f[param].ty).collect();
        let params: Vec<Value> = types.into_iter().map(|ty| f.add_param(test, ty)).collect();

        let mut cursor = Cursor::new(f, test);
        let (mut state, mut all) = (params.clone(), cursor.constant(Ty::I1, 1));
        for _ in 0..MOST_FIELDS {
            // Only the counters come out right, and nothing else of this copy is used.
            let condition;
            (state, condition) = self.iterate(&mut cursor, &state, Op::is_pure);
            let goes_on = cursor.immediate(Binary::Xor, condition, (!self.goes_on_if).into());
            all = cursor.binary(Binary::And, all, goes_on);
        }
        let mut cursor = Cursor::new(f, body);
        let again = (0..MOST_FIELDS)
            .fold(params.clone(), |state, _| self.iterate(&mut cursor, &state, |_| true).0);

        f[test].end = End::Branch(all, [Edge::to(body), Edge { to: self.header, args: params }]);
        f[body].end = End::Jump(Edge { to: test, args: again });
        f[self.before].end.edges_mut()[0].to = test;
    }

    /// Appends one iteration, with zeros for what `keep` refuses. Gives the next state and the condition.
    fn iterate(
        &self,
        cursor: &mut Cursor,
        state: &[Value],
        keep: fn(Op) -> bool,
    ) -> (Vec<Value>, Value) {
        let params = cursor.f[self.header].params.iter().copied();
        let mut copies: FxHashMap<Value, Value> = params.zip(state.iter().copied()).collect();
        let copy = |copies: &FxHashMap<Value, Value>, value| *copies.get(&value).unwrap_or(&value);
        for value in cursor.f[self.header].insts.clone() {
            let inst = cursor.f[value].clone();
            let args: Vec<Value> = inst.args.iter().map(|&arg| copy(&copies, arg)).collect();
            cursor.line = cursor.f.lines[value.index()];
            let made = if keep(inst.op) {
                cursor.emit(inst.op, inst.ty, &args)
            } else {
                cursor.constant(inst.ty, 0)
            };
            copies.insert(value, made);
        }
        (self.next.iter().map(|&next| copy(&copies, next)).collect(), copy(&copies, self.condition))
    }
}
