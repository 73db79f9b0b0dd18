//! A kernel as a tree, with its launch and its data.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ty {
    Bool,
    U16,
    U32,
    U64,
    /// Addresses differ between devices, so these two never become data.
    Pointer,
    ShortPointer,
}

impl Ty {
    pub fn bits(self) -> u32 {
        match self {
            Ty::Bool => 1,
            Ty::U16 => 16,
            Ty::U32 | Ty::ShortPointer => 32,
            Ty::U64 | Ty::Pointer => 64,
        }
    }

    pub fn ones(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    pub fn is_pointer(self) -> bool {
        matches!(self, Ty::Pointer | Ty::ShortPointer)
    }
}

/// Starts as zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Var {
    pub ty: Ty,
    pub number: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Array {
    Input,
    Output,
    /// Starts as zeros.
    Counters,
    Shared,
    /// Dynamic shared memory.
    Tallies,
    Local,
    Arguments,
}

impl Array {
    pub const ALL: [Array; 7] = {
        use Array::*;
        [Input, Output, Counters, Shared, Tallies, Local, Arguments]
    };

    pub fn space(self) -> Space {
        match self {
            Array::Input | Array::Output | Array::Counters => Space::Global,
            Array::Shared | Array::Tallies => Space::Shared,
            Array::Local => Space::Local,
            Array::Arguments => Space::Param,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Generic,
    Global,
    Shared,
    Local,
    Param,
}

/// These and the other operations are named as in PTX.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Special {
    Tid,
    Ntid,
    Ctaid,
    Nctaid,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatOp {
    Add,
    Sub,
    Mul,
    Div,
    Fma,
    Sqrt,
    Min,
    Max,
    Neg,
    Abs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    Add,
    Sub,
    Mul,
    MulHigh,
    MulWide,
    Div,
    Rem,
    Min,
    Max,
    And,
    Or,
    Xor,
    Not,
    Abs,
    Shl,
    Shr,
    Popc,
    Clz,
    Brev,
    Resize,
    /// The condition comes last.
    Select,
    Compare(Relation),
    /// Floats are the bits of an integer of their size.
    Float(FloatOp),
    /// Its sign says whether NaN makes it true.
    CompareFloats(Relation),
    ToFloat,
    ToInteger,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expr {
    Const(Ty, u64),
    Var(Var),
    Special(Special, usize),
    Lane,
    /// An offset in [`Array::Arguments`], and the value there.
    Argument(Ty, u32, u64),
    Start {
        array: Array,
        ty: Ty,
        generic: bool,
    },
    Apply {
        op: Op,
        signed: bool,
        ty: Ty,
        args: Vec<Expr>,
    },
}

impl Expr {
    pub fn ty(&self) -> Ty {
        match self {
            Expr::Const(ty, _) | Expr::Argument(ty, ..) => *ty,
            Expr::Start { ty, .. } | Expr::Apply { ty, .. } => *ty,
            Expr::Var(var) => var.ty,
            Expr::Special(..) | Expr::Lane => Ty::U32,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Access {
    pub space: Space,
    pub address: Expr,
    pub displacement: u32,
    /// Of one element.
    pub bytes: u32,
    /// `.volatile`, `.nc` or nothing.
    pub qualifier: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Reduction,
    /// Gives the old value, so no other thread may use the place.
    Fetch(Var),
    CompareAndSwap,
    /// Under a spin lock in the next word, which is held after the loop or inside it.
    Lock {
        inside: bool,
    },
    /// Adds 1, and then adds the square of the old value to the next word.
    Ticket,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shuffle {
    Up,
    Down,
    Bfly,
    Idx,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Collective {
    Sync,
    /// In segments of this many lanes.
    Shuffle(Shuffle, u32),
    Ballot,
    Any,
    All,
    Match,
    Sum,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Barrier {
    Sync,
    Arrive,
    Count(Var),
}

/// Runs `head`, `body` and `step` while `again` holds after them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Loop {
    /// A second way in, which skips the first `head`.
    pub side_entry: Expr,
    pub head: Vec<Stmt>,
    pub body: Vec<Stmt>,
    pub step: Vec<Stmt>,
    pub again: Expr,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stmt {
    Assign(Var, Expr),
    Load {
        into: Vec<Var>,
        signed: bool,
        access: Access,
    },
    Store {
        values: Vec<Expr>,
        access: Access,
    },
    Atomic {
        op: Op,
        signed: bool,
        method: Method,
        value: Expr,
        access: Access,
    },
    /// `predicated` asks for a guard on the instruction in place of a branch.
    If {
        condition: Expr,
        yes: Vec<Stmt>,
        no: Vec<Stmt>,
        predicated: bool,
    },
    Loop(Box<Loop>),
    /// Of the loop that is this many further out than the innermost.
    Break(usize),
    Continue(usize),
    Return,
    Barrier {
        kind: Barrier,
        number: u32,
        count: Option<u32>,
        vote: Expr,
    },
    Warp {
        kind: Collective,
        into: Var,
        members: Expr,
        value: Expr,
        operand: Expr,
    },
}

impl Stmt {
    pub fn blocks_mut(&mut self) -> Vec<&mut Vec<Stmt>> {
        match self {
            Stmt::If { yes, no, .. } => vec![yes, no],
            Stmt::Loop(it) => vec![&mut it.head, &mut it.body, &mut it.step],
            _ => Vec::new(),
        }
    }

    pub fn operands_mut(&mut self) -> Vec<&mut Expr> {
        match self {
            Stmt::Assign(_, value) => vec![value],
            Stmt::Load { access, .. } => vec![&mut access.address],
            Stmt::Store { values, access } => {
                values.iter_mut().chain([&mut access.address]).collect()
            }
            Stmt::Atomic { value, access, .. } => vec![value, &mut access.address],
            Stmt::If { condition, .. } => vec![condition],
            Stmt::Loop(it) => vec![&mut it.side_entry, &mut it.again],
            Stmt::Barrier { vote, .. } => vec![vote],
            Stmt::Warp { members, value, operand, .. } => vec![members, value, operand],
            Stmt::Break(_) | Stmt::Continue(_) | Stmt::Return => Vec::new(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Program {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub vars: usize,
    /// For each [`Array`]. Only the size counts for shared and local ones, which start undefined.
    pub arrays: [Vec<u8>; 7],
    pub body: Vec<Stmt>,
}

impl Program {
    pub fn array(&self, array: Array) -> &[u8] {
        &self.arrays[array as usize]
    }
}
