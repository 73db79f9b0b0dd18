//! Builds SSA from code that assigns variables.

use rustc_hash::FxHashMap;

use super::{Binary, BlockId, Compare, Convert, ENTRY, Edge, End, Function, Op, Ty, Unary, Value};
use crate::cfg::Cfg;

/// A register that may be written many times. It holds zero until written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Var(u32);

/// A [`Value`] may be used wherever its definition dominates. Anything else goes through a [`Var`].
/// Control flow may be irreducible, and blocks may be unreachable. A block that is not ended exits.
pub struct Builder {
    f: Function,
    current: BlockId,
    line: u32,
    var_types: Vec<Ty>,
    /// A variable's latest value in a block.
    latest: FxHashMap<(BlockId, Var), Value>,
    writes: Vec<Vec<(Var, Value)>>,
    /// Stand-ins for what variables hold when a block starts.
    incoming: Vec<Vec<(Var, Value)>>,
}

impl Default for Builder {
    fn default() -> Self {
        let mut builder = Builder {
            f: Function::default(),
            current: ENTRY,
            line: 0,
            var_types: Vec::new(),
            latest: FxHashMap::default(),
            writes: Vec::new(),
            incoming: Vec::new(),
        };
        builder.add_block();
        builder
    }
}

impl Builder {
    pub fn add_block(&mut self) -> BlockId {
        self.writes.push(Vec::new());
        self.incoming.push(Vec::new());
        self.f.add_block()
    }

    /// Appends to `block` from now on, even if it has been ended.
    pub fn switch_to(&mut self, block: BlockId) {
        self.current = block;
    }

    pub fn current(&self) -> BlockId {
        self.current
    }

    /// Sets the PTX line of the instructions that follow.
    pub fn set_line(&mut self, line: u32) {
        self.line = line;
    }

    pub fn add_var(&mut self, ty: Ty) -> Var {
        self.var_types.push(ty);
        Var(self.var_types.len() as u32 - 1)
    }

    pub fn var_ty(&self, var: Var) -> Ty {
        self.var_types[var.0 as usize]
    }

    pub fn read(&mut self, var: Var) -> Value {
        let ty = self.var_ty(var);
        *self.latest.entry((self.current, var)).or_insert_with(|| {
            let value = self.f.make(Op::Param, ty, &[]);
            self.incoming[self.current.index()].push((var, value));
            value
        })
    }

    pub fn write(&mut self, var: Var, value: Value) {
        assert_eq!(self.var_ty(var), self.ty(value), "PTX line {}", self.line);
        self.latest.insert((self.current, var), value);
        self.writes[self.current.index()].push((var, value));
    }

    pub fn ty(&self, value: Value) -> Ty {
        self.f[value].ty
    }

    /// The instructions so far. A variable read across blocks shows as [`Op::Param`].
    pub fn function(&self) -> &Function {
        &self.f
    }

    pub fn emit(&mut self, op: Op, ty: Ty, args: &[Value]) -> Value {
        let value = self.f.append(self.current, op, ty, args);
        self.f.lines[value.index()] = self.line;
        value
    }

    pub fn constant(&mut self, ty: Ty, bits: u64) -> Value {
        self.emit(Op::Const(bits & ty.ones()), ty, &[])
    }

    pub fn unary(&mut self, op: Unary, a: Value) -> Value {
        self.emit(Op::Unary(op), self.ty(a), &[a])
    }

    pub fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        self.emit(Op::Binary(op), self.ty(a), &[a, b])
    }

    pub fn compare(&mut self, op: Compare, a: Value, b: Value) -> Value {
        self.emit(Op::Compare(op), Ty::I1, &[a, b])
    }

    pub fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        self.emit(Op::Select, self.ty(yes), &[condition, yes, no])
    }

    pub fn convert(&mut self, op: Convert, to: Ty, a: Value) -> Value {
        self.emit(Op::Convert(op), to, &[a])
    }

    pub fn jump(&mut self, to: BlockId) {
        self.f[self.current].end = End::Jump(Edge::to(to));
    }

    pub fn branch(&mut self, condition: Value, yes: BlockId, no: BlockId) {
        self.f[self.current].end = End::Branch(condition, [Edge::to(yes), Edge::to(no)]);
    }

    /// Gives each variable a parameter where its definitions meet, and resolves its reads.
    pub fn finish(mut self) -> Function {
        let cfg = Cfg::new(&self.f);
        let params = self.place_params(&cfg);
        let zeros = [Ty::I1, Ty::I8, Ty::I16, Ty::I32, Ty::I64].map(|ty| {
            let zero = self.f.make(Op::Const(0), ty, &[]);
            self.f[ENTRY].insts.insert(0, zero);
            zero
        });
        let mut held: Vec<Value> = self.var_types.iter().map(|&ty| zeros[ty as usize]).collect();
        let mut resolved: Vec<Value> = (0..self.f.insts.len() as u32).map(Value).collect();
        let mut undo: Vec<(Var, Value)> = Vec::new();
        let mut stack = vec![(ENTRY, 0)];
        while let Some((block, depth)) = stack.pop() {
            for (var, old) in undo.drain(depth..).rev() {
                held[var.0 as usize] = old;
            }
            let mut assign = |held: &mut Vec<Value>, var: Var, value| {
                undo.push((var, std::mem::replace(&mut held[var.0 as usize], value)));
            };
            for (&var, &param) in params[block.index()].iter().zip(&self.f[block].params) {
                assign(&mut held, var, param);
            }
            for &(var, stand_in) in &self.incoming[block.index()] {
                resolved[stand_in.index()] = held[var.0 as usize];
            }
            for &(var, value) in &self.writes[block.index()] {
                assign(&mut held, var, resolved[value.index()]);
            }
            for edge in self.f[block].end.edges_mut() {
                edge.args = params[edge.to.index()].iter().map(|v| held[v.0 as usize]).collect();
            }
            stack.extend(cfg.children(block).iter().map(|&child| (child, undo.len())));
        }
        for block in self.f.block_ids().filter(|&block| !cfg.is_reachable(block)) {
            self.f[block] = super::Block::default();
        }
        self.f.map_uses(|value| resolved[value.index()]);
        self.f
    }

    /// Adds parameters on the iterated dominance frontiers, and returns whose they are.
    fn place_params(&mut self, cfg: &Cfg) -> Vec<Vec<Var>> {
        let mut crosses = vec![false; self.var_types.len()];
        let mut writers = vec![Vec::new(); self.var_types.len()];
        for &block in cfg.order() {
            for (var, _) in &self.incoming[block.index()] {
                crosses[var.0 as usize] = true;
            }
            for (var, _) in &self.writes[block.index()] {
                writers[var.0 as usize].push(block);
            }
        }
        let frontiers = cfg.frontiers();
        let mut params: Vec<Vec<Var>> = vec![Vec::new(); self.f.blocks.len()];
        for (index, mut work) in writers.into_iter().enumerate().filter(|(i, _)| crosses[*i]) {
            let var = Var(index as u32);
            while let Some(block) = work.pop() {
                for &join in &frontiers[block.index()] {
                    if params[join.index()].last() != Some(&var) {
                        params[join.index()].push(var);
                        self.f.add_param(join, self.var_types[index]);
                        work.push(join);
                    }
                }
            }
        }
        params
    }
}
