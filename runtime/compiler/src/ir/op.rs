//! The operations of one thread. All are total: no operand makes one trap or gives poison.

use vgpu_abi::call::HostCall;

/// Values are untyped bits. Float operations read `I32` as f32 and `I64` as f64.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Ty {
    I1,
    I8,
    I16,
    I32,
    I64,
}

impl Ty {
    pub fn bits(self) -> u32 {
        match self {
            Ty::I1 => 1,
            Ty::I8 => 8,
            Ty::I16 => 16,
            Ty::I32 => 32,
            Ty::I64 => 64,
        }
    }

    pub fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    pub fn ones(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    /// The low bits of `bits`, as a signed number of this width.
    pub fn signed(self, bits: u64) -> i64 {
        let spare = 64 - self.bits();
        (bits << spare) as i64 >> spare
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// Zero-extended bits.
    Const(u64),
    Special(Special),
    /// The result has the operand's type.
    Unary(Unary),
    /// The result has the first operand's type, as does the second unless it counts a shift.
    Binary(Binary),
    /// `a * b + c`, rounded once to nearest.
    Fma,
    Compare(Compare),
    /// `(condition, if true, if false)`
    Select,
    Convert(Convert),

    /// `(address)`. Loads `parts` adjacent values, aligned as a whole. With several parts, they are
    /// read through [`Op::Part`] alone.
    Load {
        access: Access,
        parts: u8,
    },
    /// `(address, values...)`. Stores adjacent values of one type, aligned as a whole.
    Store(Access),
    /// `(address, operand) -> old`, or `(address, expected, new) -> old`. It orders as a fence does.
    Atomic(Space, Atomic),
    Fence,
    /// `(arguments...)`. Its `I64` results are read through [`Op::Part`] alone. Without a result to
    /// wait for, a trap is followed by [`super::End::Exit`].
    Host {
        call: HostCall,
        results: u8,
    },
    /// `(load or host call)`
    Part(u8),

    /// `(number, thread count or 0, vote: I1)`, all else `I32`.
    Barrier(Barrier),
    /// `(member mask, value, lane)`, all `I32`: the value that the lane, modulo 32, passes.
    Shuffle,
    /// `(member mask, vote: I1) -> I32`: a bit for each member that has not exited and votes true.
    Ballot,
    /// `(member mask)`
    WarpSync,
    /// `() -> I32`: the lanes that run this together.
    ActiveMask,
    /// Lets other threads run, as `nanosleep` does. Spin loops are found without it.
    Yield,

    /// A block's parameter. The rest are made by passes, though translation also permutes after a whole warp has met.
    Param,
    /// The kernel's argument at this byte offset.
    Argument(u32),
    /// `(pointer)`: itself if it is in the arena and aligned to this many bytes, and otherwise an
    /// address that faults with the right error.
    Confine(u8),
    /// `(condition)`
    FaultIfMisaligned,
    /// `(value)`: what the value was when this thread left every loop deeper than this.
    Keep(u32),
    /// `(value, lane)`: that lane's value, whether or not it is running.
    Permute,
    /// `(vote) -> I32`: a bit for each lane of the warp, whether or not it is running.
    Votes,
    /// This thread's word in the context array at this byte offset.
    Restore(u32),
    Save(u32),
    /// The block's word at this index, which all threads agree on. What a region saves is restored
    /// by later regions only.
    RestoreUniform(u32),
    SaveUniform(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Special {
    /// `I32`, for axis 0, 1 or 2. The block's size is a constant.
    ThreadId(u8),
    BlockId(u8),
    GridSize(u8),
    /// `I32`: the thread's linear index in its block. Its lane and warp follow from this.
    Thread,
    /// `I32`
    DynamicSharedBytes,
    /// `I64`: [`vgpu_abi::call::Frame::grid_id`].
    GridId,
    /// `I64`: the generic address of offset 0 in `Shared`, `Local` or `Param`.
    Window(Space),
    /// `I64`: the address of a module's `.global` or `.const` variable.
    Variable(u32),
    /// `I32`: the lanes that the free schedule is running. Translation never makes it.
    Scheduled,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Unary {
    Popcount,
    /// Zero gives the width.
    LeadingZeros,
    ReverseBits,
    FNeg,
    FAbs,
    FSqrt,
    /// Within the bounds of `rsqrt.approx`, and the same bits on every host.
    FRsqrt,
    Floor,
    Ceil,
    RoundToZero,
    RoundToEven,
}

/// `And`, `Or` and `Xor` also take `I1`. Floats round to nearest, keep subnormals and never fuse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    SMulHigh,
    UMulHigh,
    /// Division by zero gives all ones, and so does its remainder. `MIN / -1` wraps.
    SDiv,
    UDiv,
    SRem,
    URem,
    And,
    Or,
    Xor,
    /// The count of a shift is an unsigned `I32`, clamped to the width.
    Shl,
    LShr,
    AShr,
    SMin,
    SMax,
    UMin,
    UMax,
    FAdd,
    FSub,
    FMul,
    FDiv,
    /// A NaN operand gives the other. -0 is below +0.
    FMin,
    FMax,
}

impl Binary {
    /// The second operand's type, given the first's.
    pub fn second_operand(self, first: Ty) -> Ty {
        if matches!(self, Binary::Shl | Binary::LShr | Binary::AShr) { Ty::I32 } else { first }
    }
}

/// For greater, swap the operands. For the unordered forms, negate the opposite.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Compare {
    Eq,
    Ne,
    SLt,
    SLe,
    ULt,
    ULe,
    /// Float comparisons are false for NaN, except `FUnordered`.
    FEq,
    FNe,
    FLt,
    FLe,
    FUnordered,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Convert {
    /// These three take any widths, `I1` too.
    ZExt,
    SExt,
    Trunc,
    /// Between `I32` or `I64` and f32 or f64. To a float rounds to nearest.
    SToF,
    UToF,
    /// Rounds toward zero and saturates. NaN gives 0.
    FToS,
    FToU,
    /// Between f32 and f64, or f32 and the f16 in an `I16`. Rounds to nearest.
    FToF,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    /// An `I64` address. Generic and constant addresses are these too.
    Global,
    /// An `I32` offset, as are the rest.
    Shared,
    /// Each thread's own.
    Local,
    /// The kernel's arguments, which are never stored to.
    Param,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub space: Space,
    pub order: Order,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Order {
    Plain,
    /// Nothing writes there while the kernel runs: `ld.global.nc`, `ld.const`, `ld.param`.
    ReadOnly,
    /// Volatile, relaxed, acquiring or releasing: never hoisted, merged or reordered.
    Volatile,
}

/// On `I32` and `I64`. `CompareSwap` also takes `I16`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Atomic {
    Add,
    And,
    Or,
    Xor,
    SMin,
    SMax,
    UMin,
    UMax,
    Swap,
    CompareSwap,
    /// These two wrap at the operand.
    Increment,
    Decrement,
    FAdd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Barrier {
    Sync,
    Arrive,
    /// As `Sync`, giving the number of true votes as an `I32`.
    Count,
}

impl Op {
    /// Whether the result depends on the operands and the thread alone.
    pub fn is_pure(self) -> bool {
        use Op::*;
        self.is_leaf()
            || matches!(
                self,
                Unary(_) | Binary(_) | Fma | Compare(_) | Select | Convert(_) | Confine(_)
            )
    }

    /// Whether it is pure and has no operands.
    pub fn is_leaf(self) -> bool {
        matches!(self, Op::Const(_) | Op::Special(_) | Op::Argument(_))
    }

    /// The space that it reads or writes, at its first operand.
    pub fn space(self) -> Option<Space> {
        match self {
            Op::Load { access, .. } | Op::Store(access) => Some(access.space),
            Op::Atomic(space, _) => Some(space),
            _ => None,
        }
    }

    pub fn is_volatile(self) -> bool {
        matches!(self, Op::Load { access, .. } | Op::Store(access) if access.order == Order::Volatile)
    }

    pub fn reads_floats(self) -> bool {
        match self {
            Op::Compare(compare) => compare >= Compare::FEq,
            Op::Convert(convert) => convert >= Convert::FToS,
            _ => self.gives_float(),
        }
    }

    pub fn gives_float(self) -> bool {
        match self {
            Op::Unary(unary) => unary >= Unary::FNeg,
            Op::Binary(binary) => binary >= Binary::FAdd,
            Op::Convert(convert) => {
                matches!(convert, Convert::SToF | Convert::UToF | Convert::FToF)
            }
            _ => self == Op::Fma,
        }
    }

    /// Whether it must run even if nothing uses its result.
    pub fn has_effect(self) -> bool {
        use Op::*;
        match self {
            Load { access, .. } => access.order == Order::Volatile,
            Store(_) | Atomic(..) | Fence | Host { .. } | Barrier(_) | Yield => true,
            Shuffle | Ballot | WarpSync | Save(_) | SaveUniform(_) | FaultIfMisaligned => true,
            _ => false,
        }
    }

    /// Whether it waits for other lanes of the warp.
    pub fn is_collective(self) -> bool {
        matches!(self, Op::Shuffle | Op::Ballot | Op::WarpSync)
    }
}
