//! The compiler's form of a kernel: one thread's program, in SSA with block parameters.

mod build;
mod op;
mod print;

use std::ops::{Index, IndexMut};

use smallvec::SmallVec;

pub use build::{Builder, Var};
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
