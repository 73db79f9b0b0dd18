//! Messages to and from `vgpu-compile`.
//!
//! With no arguments, it answers each [`Request`] on standard input with a [`Reply`] on standard
//! output, until its input ends. A reply depends only on the request and the compiler's build, so
//! it can be cached.

use std::io::{self, Read, Write};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::probe::{Checks, Probe};
use crate::resume::Point;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Request {
    /// Checks a module and describes it.
    Inspect {
        ptx: String,
    },
    Compile {
        ptx: String,
        kernel: String,
        variant: Variant,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Reply {
    Module(ModuleInfo),
    Code(Code),
    Failed(Failure),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    pub kind: FailureKind,
    /// Names the cause and the PTX line, and the source line where the PTX has one.
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FailureKind {
    Invalid,
    Unsupported,
    Internal,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ModuleInfo {
    pub kernels: Vec<KernelInfo>,
    /// The `.global` and `.const` variables. Both live in device memory.
    pub variables: Vec<Variable>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct KernelInfo {
    pub name: String,
    pub params: Vec<Param>,
    /// Dynamic shared memory starts here.
    pub static_shared_bytes: u32,
    /// For one thread, as the attribute reports it.
    pub local_bytes: u32,
    /// From `.maxntid` or `.reqntid`.
    pub max_threads: Option<u32>,
    pub required_block: Option<[u32; 3]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Param {
    pub offset: u32,
    pub size: u32,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Variable {
    pub name: String,
    pub size: u64,
    pub align: u32,
    pub constant: bool,
    /// Declared with `.attribute(.managed)`.
    pub managed: bool,
    /// Its first bytes. The rest are zero.
    #[serde(with = "serde_bytes")]
    pub initial: Vec<u8>,
    pub pointers: Vec<Pointer>,
}

/// Eight bytes of a variable's initial value, to which another variable's address is added.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pointer {
    pub at: u64,
    pub variable: u32,
}

/// All that code is specialised on.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Variant {
    pub block: [u32; 3],
    pub isa: Isa,
    pub arena_base: u64,
    /// Whether an allocation of nearly 4 GiB or more is live. If not, lanes whose 32-bit index
    /// wraps cannot all be in bounds, which saves a check.
    pub huge_allocations: bool,
    /// Whether atomics must take effect in the same order on every host.
    pub deterministic: bool,
    /// What each thread gets for recursion and `alloca`, beyond one frame of each function.
    pub stack_bytes: u32,
    pub probe: Option<Probe>,
    pub tuning: Tuning,
}

/// Choices that never change the result of a race-free kernel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Tuning {
    /// Threads that run together, a power of two, where the kernel leaves a choice. `None` lets the
    /// compiler choose.
    pub width: Option<u32>,
    pub no_prefetch: bool,
    /// Loads lanes one by one, which some processors do faster than they gather.
    pub no_gathers: bool,
}

/// The x86-64 levels v2, v3 and v4.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Isa {
    Sse42,
    Avx2,
    Avx512,
}

impl Isa {
    /// The 32-bit lanes of one vector register.
    pub const fn lanes(self) -> u32 {
        4 << self as u32
    }

    /// The best that this machine runs, if it reaches x86-64-v2.
    pub fn detect() -> Option<Isa> {
        macro_rules! has {
            ($($feature:tt)*) => { $(std::arch::is_x86_feature_detected!($feature))&&* };
        }
        let v2 = has!("sse4.2" "popcnt" "ssse3" "cmpxchg16b");
        let v3 = v2 && has!("avx2" "bmi1" "bmi2" "f16c" "fma" "lzcnt" "movbe");
        let v4 = v3 && has!("avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl");
        [(v4, Isa::Avx512), (v3, Isa::Avx2), (v2, Isa::Sse42)]
            .into_iter()
            .find_map(|(present, isa)| present.then_some(isa))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Code {
    /// Instructions and constants, to run from any page-aligned address. It never writes to itself.
    #[serde(with = "serde_bytes")]
    pub image: Vec<u8>,
    pub imports: Vec<Import>,
    pub schedule: Schedule,
    /// For a whole block.
    pub local_bytes: u64,
    pub context_bytes: u64,
    /// Whether the kernel computes addresses of its arguments.
    pub params_in_arena: bool,
    /// Whether it has an atomic whose outcome depends on which thread comes first.
    pub order_matters: bool,
    pub checks: Checks,
}

/// The loader writes a function's address into the eight bytes at `at`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Import {
    pub at: u32,
    pub function: Builtin,
}

/// The C library's functions of these names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Builtin {
    Fmaf,
    Fma,
    Memcpy,
    Memmove,
    Memset,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Schedule {
    /// The code orders a block's threads itself, and never waits for another block. `entry` is the
    /// offset of a [`crate::call::BlocksFn`].
    Lockstep { entry: u32 },
    /// The engine orders them, as [`crate::resume`] describes.
    Free { points: Vec<Point> },
}

/// Writes a message, after its length.
pub fn send(output: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let bytes = postcard::to_stdvec(message).map_err(io::Error::other)?;
    output.write_all(&(bytes.len() as u64).to_le_bytes())?;
    output.write_all(&bytes)?;
    output.flush()
}

/// Reads what [`send`] wrote. The end of the input is [`io::ErrorKind::UnexpectedEof`].
pub fn receive<T: DeserializeOwned>(input: &mut impl Read) -> io::Result<T> {
    let mut length = [0; 8];
    input.read_exact(&mut length)?;
    let mut bytes = Vec::new();
    input.take(u64::from_le_bytes(length)).read_to_end(&mut bytes)?;
    postcard::from_bytes(&bytes).map_err(io::Error::other)
}
