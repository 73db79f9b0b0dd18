//! Folds constants, shares repeated computations, and puts index arithmetic in one form.

use rustc_hash::FxHashMap;

use super::cleanup::cleanup;
use crate::analysis::facts::Facts;
use crate::cfg::Cfg;
use crate::ir::{Args, Binary, BlockId, Cursor, ENTRY, End, Function, Inst, Op, Order, Ty, Value};
use crate::ir::{eval, rewrite};

/// `Special::Thread` is below `threads`.
pub fn simplify(f: &mut Function, threads: u32) {
    // The second round sees through the parameters and branches that the first removed.
    for _ in 0..2 {
        let mut table = Table {
            cfg: Cfg::new(f),
            facts: Facts::empty(f, threads),
            known: FxHashMap::default(),
            leaves: Vec::new(),
        };
        rewrite(f, |cursor, value| Folder { cursor, table: &mut table, depth: 0 }.visit(value));
        f[ENTRY].insts.splice(0..0, table.leaves);
        f.block_ids().for_each(|block| fold_branch(f, block));
        cleanup(f);
    }
}

fn fold_branch(f: &mut Function, block: BlockId) {
    let End::Branch(condition, [yes, no]) = f[block].end.clone() else { return };
    if let Some(bits) = f.constant(condition) {
        f[block].end = End::Jump(if bits == 1 { yes } else { no });
    } else if let Some((opposite, 1)) = f.as_immediate(condition, Binary::Xor) {
        f[block].end = End::Branch(opposite, [no, yes]);
    }
}

struct Table {
    cfg: Cfg,
    facts: Facts,
    known: FxHashMap<Inst, (Value, BlockId)>,
    /// They go first in the entry block, where they dominate every use.
    leaves: Vec<Value>,
}

/// Makes instructions, each in its simplest form.
pub(super) struct Folder<'a, 'f> {
    cursor: &'a mut Cursor<'f>,
    table: &'a mut Table,
    /// How deeply rules have invoked rules.
    pub depth: u32,
}

impl Folder<'_, '_> {
    pub fn f(&self) -> &Function {
        self.cursor.f
    }

    pub fn facts(&self) -> &Facts {
        &self.table.facts
    }

    fn visit(&mut self, value: Value) -> Option<Value> {
        let Inst { op, ty, args } = self.f()[value].clone();
        match op {
            Op::Keep(_) => Some(args[0]),
            Op::Load { access, .. } if access.order != Order::ReadOnly => None,
            Op::Load { .. } | Op::Part(_) => Some(self.share(Inst { op, ty, args })),
            _ => op.is_pure().then(|| self.make(op, ty, &args)),
        }
    }

    pub fn make(&mut self, op: Op, ty: Ty, args: &[Value]) -> Value {
        let constants: Option<Vec<u64>> = args.iter().map(|&arg| self.f().constant(arg)).collect();
        let from = args.first().map_or(ty, |&arg| self.f()[arg].ty);
        if let Some(bits) = constants.and_then(|constants| eval(op, ty, from, &constants)) {
            return self.constant(ty, bits);
        }
        self.depth += 1;
        let simpler = self.apply_rules(op, ty, args);
        self.depth -= 1;
        let value = simpler.unwrap_or_else(|| self.share(Inst { op, ty, args: Args::from(args) }));
        let fact = self.facts()[value];
        match fact.min == fact.max && self.f().constant(value).is_none() {
            true => self.constant(ty, fact.min as u64),
            false => value,
        }
    }

    fn share(&mut self, inst: Inst) -> Value {
        let Table { cfg, facts, known, leaves } = &mut *self.table;
        if let Some(&(value, home)) = known.get(&inst)
            && cfg.dominates(home, self.cursor.block)
        {
            return value;
        }
        let (value, home) = if inst.op.is_leaf() {
            leaves.push(self.cursor.f.make(inst.op, inst.ty, &[]));
            (leaves[leaves.len() - 1], ENTRY)
        } else {
            (self.cursor.emit(inst.op, inst.ty, &inst.args), self.cursor.block)
        };
        facts.learn(self.cursor.f, value);
        known.insert(inst, (value, home));
        value
    }

    pub fn constant(&mut self, ty: Ty, bits: u64) -> Value {
        self.share(Inst { op: Op::Const(bits & ty.ones()), ty, args: Args::new() })
    }

    pub fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        self.make(Op::Binary(op), self.f()[a].ty, &[a, b])
    }

    pub fn immediate(&mut self, op: Binary, a: Value, bits: u64) -> Value {
        let b = self.constant(op.second_operand(self.f()[a].ty), bits);
        self.binary(op, a, b)
    }
}
