//! The compiler's form of a kernel: one thread's program, in SSA with block parameters.

mod build;
mod cursor;
mod eval;
mod op;
mod print;

use std::ops::{Index, IndexMut};

use smallvec::SmallVec;

pub use build::{Builder, Var};
pub use cursor::{Cursor, rewrite};
pub use eval::eval;
pub use op::*;

/// A translated kernel, with every call inlined or turned into jumps.
pub struct Kernel {
    pub body: Function,
    /// One thread's local memory.
    pub local_bytes: u32,
    pub param_bytes: u32,
}

/// An instruction, and its result.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(pub u32);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BlockId(pub u32);

pub type Args = SmallVec<[Value; 3]>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Inst {
    pub op: Op,
    /// The result's type, or that of each part. `I1` where there is no result.
    pub ty: Ty,
    pub args: Args,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    pub to: BlockId,
    pub args: Vec<Value>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum End {
    Jump(Edge),
    /// The first edge is taken if the condition is true.
    Branch(Value, [Edge; 2]),
    #[default]
    Exit,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub params: Vec<Value>,
    pub insts: Vec<Value>,
    pub end: End,
}

/// Block 0 is the entry, and no edge leads to it.
#[derive(Clone, Default)]
pub struct Function {
    pub insts: Vec<Inst>,
    /// The PTX line of each instruction, or 0.
    pub lines: Vec<u32>,
    pub blocks: Vec<Block>,
}

pub const ENTRY: BlockId = BlockId(0);

impl Edge {
    pub fn to(to: BlockId) -> Edge {
        Edge { to, args: Vec::new() }
    }
}

impl End {
    pub fn edges(&self) -> &[Edge] {
        match self {
            End::Jump(edge) => std::slice::from_ref(edge),
            End::Branch(_, edges) => edges,
            End::Exit => &[],
        }
    }

    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            End::Jump(edge) => std::slice::from_mut(edge),
            End::Branch(_, edges) => edges,
            End::Exit => &mut [],
        }
    }

    pub fn condition(&self) -> Option<Value> {
        match self {
            End::Branch(condition, _) => Some(*condition),
            _ => None,
        }
    }

    pub fn uses(&self) -> impl Iterator<Item = Value> {
        self.condition().into_iter().chain(self.edges().iter().flat_map(|e| e.args.iter().copied()))
    }

    pub fn map_uses(&mut self, mut map: impl FnMut(Value) -> Value) {
        if let End::Branch(condition, _) = self {
            *condition = map(*condition);
        }
        for arg in self.edges_mut().iter_mut().flat_map(|e| &mut e.args) {
            *arg = map(*arg);
        }
    }
}

impl Function {
    pub fn add_block(&mut self) -> BlockId {
        self.blocks.push(Block::default());
        BlockId(self.blocks.len() as u32 - 1)
    }

    /// Makes an instruction that is in no block yet.
    pub fn make(&mut self, op: Op, ty: Ty, args: &[Value]) -> Value {
        self.insts.push(Inst { op, ty, args: args.into() });
        self.lines.push(0);
        Value(self.insts.len() as u32 - 1)
    }

    pub fn append(&mut self, block: BlockId, op: Op, ty: Ty, args: &[Value]) -> Value {
        let value = self.make(op, ty, args);
        self[block].insts.push(value);
        value
    }

    pub fn add_param(&mut self, block: BlockId, ty: Ty) -> Value {
        let value = self.make(Op::Param, ty, &[]);
        self[block].params.push(value);
        value
    }

    pub fn block_ids(&self) -> impl DoubleEndedIterator<Item = BlockId> + use<> {
        (0..self.blocks.len() as u32).map(BlockId)
    }

    pub fn successors(&self, block: BlockId) -> impl DoubleEndedIterator<Item = BlockId> {
        self[block].end.edges().iter().map(|edge| edge.to)
    }

    pub fn constant(&self, value: Value) -> Option<u64> {
        match self[value].op {
            Op::Const(bits) => Some(bits),
            _ => None,
        }
    }

    /// Every instruction that is in a block.
    pub fn placed(&self) -> impl Iterator<Item = &Inst> {
        self.blocks.iter().flat_map(|block| &block.insts).map(|&value| &self[value])
    }

    /// The block of each instruction and parameter.
    pub fn homes(&self) -> Vec<BlockId> {
        let mut homes = vec![ENTRY; self.insts.len()];
        for block in self.block_ids() {
            for value in self[block].params.iter().chain(&self[block].insts) {
                homes[value.index()] = block;
            }
        }
        homes
    }

    /// The values that each parameter receives.
    pub fn incoming(&self) -> Vec<Vec<Value>> {
        let mut incoming = vec![Vec::new(); self.insts.len()];
        for edge in self.blocks.iter().flat_map(|block| block.end.edges()) {
            for (param, &arg) in self[edge.to].params.iter().zip(&edge.args) {
                incoming[param.index()].push(arg);
            }
        }
        incoming
    }

    /// The operands of `value`, if it is this operation.
    pub fn as_binary(&self, value: Value, op: Binary) -> Option<(Value, Value)> {
        let inst = &self[value];
        (inst.op == Op::Binary(op)).then(|| (inst.args[0], inst.args[1]))
    }

    /// As [`Self::as_binary`], with a constant second operand.
    pub fn as_immediate(&self, value: Value, op: Binary) -> Option<(Value, u64)> {
        self.as_binary(value, op).and_then(|(a, b)| Some((a, self.constant(b)?)))
    }

    /// A few values whose sum is `value`.
    pub fn terms(&self, value: Value) -> Vec<Value> {
        const MOST: usize = 8;
        let (mut terms, mut pending) = (Vec::new(), vec![value]);
        while let Some(term) = pending.pop() {
            match self.as_binary(term, Binary::Add) {
                Some((a, b)) if terms.len() + pending.len() + 2 <= MOST => pending.extend([b, a]),
                _ => terms.push(term),
            }
        }
        terms
    }

    /// The argument or variable that a confined address is an offset from, if that is plain.
    pub fn root(&self, address: Value) -> Option<Op> {
        let confined = self
            .terms(address)
            .into_iter()
            .find(|&term| matches!(self[term].op, Op::Confine(_)))?;
        let pointers = self.terms(self[confined].args[0]).into_iter().map(|term| self[term].op);
        let mut roots =
            pointers.filter(|op| matches!(op, Op::Argument(_) | Op::Special(Special::Variable(_))));
        roots.next().filter(|_| roots.next().is_none())
    }

    /// The type of each part that a load, store or atomic moves, and the number of parts.
    pub fn moved(&self, inst: &Inst) -> (Ty, u32) {
        match inst.op {
            Op::Load { parts, .. } => (inst.ty, parts.into()),
            Op::Store(_) => (self[inst.args[1]].ty, inst.args.len() as u32 - 1),
            _ => (inst.ty, 1),
        }
    }

    /// Replaces every operand.
    pub fn map_uses(&mut self, mut map: impl FnMut(Value) -> Value) {
        for block in &mut self.blocks {
            for inst in &block.insts {
                for arg in &mut self.insts[inst.index()].args {
                    *arg = map(*arg);
                }
            }
            block.end.map_uses(&mut map);
        }
    }
}

macro_rules! typed_index {
    ($index:ident, $field:ident, $item:ty) => {
        impl $index {
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl Index<$index> for Function {
            type Output = $item;
            fn index(&self, index: $index) -> &$item {
                &self.$field[index.index()]
            }
        }

        impl IndexMut<$index> for Function {
            fn index_mut(&mut self, index: $index) -> &mut $item {
                &mut self.$field[index.index()]
            }
        }
    };
}

typed_index!(Value, insts, Inst);
typed_index!(BlockId, blocks, Block);
