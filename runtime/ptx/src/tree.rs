//! The syntax tree. It borrows names from the text, and refers to declarations by index.

use rustc_hash::FxHashMap;

#[derive(Clone, Debug, Default)]
pub struct Module<'a> {
    pub version: (u32, u32),
    pub target: &'a str,
    pub functions: Vec<Function<'a>>,
    /// All that are not registers, of any scope. Parameters are among them.
    pub variables: Vec<Variable<'a>>,
    /// The paths that `.file` gives to [`Location::file`].
    pub files: FxHashMap<u32, &'a str>,
}

macro_rules! index {
    ($($(#[$doc:meta])* $name:ident)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl $name {
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

index! {
    /// An index into [`Module::functions`].
    FunctionId
    /// An index into [`Module::variables`].
    VariableId
    /// An index into [`Function::registers`].
    RegisterId
    /// An index into [`Function::labels`].
    LabelId
}

#[derive(Clone, Debug, Default)]
pub struct Function<'a> {
    pub name: &'a str,
    pub line: u32,
    pub is_kernel: bool,
    pub results: Vec<Parameter>,
    pub params: Vec<Parameter>,
    /// From `.maxntid`.
    pub max_block: Option<[u32; 3]>,
    /// From `.reqntid`.
    pub required_block: Option<[u32; 3]>,
    /// The function that `.alias` makes this another name for.
    pub alias: Option<FunctionId>,
    /// Of a range such as `%r<9>`, only those that the body names.
    pub registers: Vec<Register<'a>>,
    pub labels: Vec<Label<'a>>,
    /// `None` if it is only declared. Nested scopes are flattened.
    pub body: Option<Vec<Statement<'a>>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameter {
    Register(RegisterId),
    Variable(VariableId),
}

#[derive(Clone, Copy, Debug)]
pub struct Register<'a> {
    pub name: &'a str,
    pub ty: Type,
}

#[derive(Clone, Debug)]
pub struct Label<'a> {
    pub name: &'a str,
    pub kind: LabelKind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LabelKind {
    Code,
    BranchTargets(Vec<LabelId>),
    /// `.callprototype` or `.calltargets`.
    Callees,
}

#[derive(Clone, Debug)]
pub enum Statement<'a> {
    /// A label that nothing in the function refers to is left out.
    Label(LabelId),
    Instruction(Instruction<'a>),
}

#[derive(Clone, Debug)]
pub struct Instruction<'a> {
    /// An [`Operand::Register`] or [`Operand::Not`].
    pub guard: Option<Operand<'a>>,
    /// The opcode with its modifiers, such as `ld.global.f32`.
    pub mnemonic: &'a str,
    pub operands: Vec<Operand<'a>>,
    pub line: u32,
    /// From the last `.loc`.
    pub source: Option<Location>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    pub file: u32,
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Operand<'a> {
    Register(RegisterId),
    /// `!p`
    Not(RegisterId),
    /// Bytes of a register that a video instruction picks, such as `r.b0`.
    Selected(RegisterId, &'a str),
    /// A predefined register, such as `%tid.x`.
    Special(&'a str),
    Constant(Constant),
    /// A variable's address, plus bytes.
    Variable(VariableId, i64),
    Function(FunctionId),
    Label(LabelId),
    /// `_`
    Sink,
    /// `[base + bytes]`
    Address(Box<Operand<'a>>, i64),
    /// `[texture, coordinates]`
    Image(Vec<Operand<'a>>),
    /// `{a, b}`, a vector register, or the two halves of a `.b128` one.
    Vector(Vec<Operand<'a>>),
    /// `a|p`
    Pair(Box<[Operand<'a>; 2]>),
    /// A call's `(a, b)`.
    List(Vec<Operand<'a>>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constant {
    Integer(i64),
    /// Bits, so that a NaN keeps its payload.
    F32(u32),
    F64(u64),
}

#[derive(Clone, Debug)]
pub struct Variable<'a> {
    pub name: &'a str,
    pub line: u32,
    pub space: Space,
    pub ty: Type,
    /// In bytes. Zero for an array of unknown length.
    pub size: u64,
    pub align: u32,
    /// Declared `.extern`, and not defined in this module.
    pub external: bool,
    /// Declared with `.attribute(.managed)`.
    pub managed: bool,
    /// Its first bytes. The rest are zero.
    pub initial: Vec<u8>,
    /// Each symbol's address is to be added to the eight bytes at its offset in `initial`.
    pub addresses: Vec<(u64, Symbol)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symbol {
    Variable(VariableId),
    Function(FunctionId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Global,
    Const,
    Shared,
    Local,
    Param,
}

impl Space {
    /// Takes the name without its dot.
    pub fn named(name: &str) -> Option<Space> {
        Some(match name {
            "global" => Space::Global,
            "const" => Space::Const,
            "shared" | "shared::cta" => Space::Shared,
            "local" => Space::Local,
            "param" | "param::entry" | "param::func" => Space::Param,
            _ => return None,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    pub kind: Kind,
    /// Of the whole, where it packs two numbers.
    pub bits: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Predicate,
    Bits,
    Unsigned,
    Signed,
    Float,
    BrainFloat,
    FloatPair,
    BrainFloatPair,
    TensorFloat,
    /// `.texref`, `.samplerref` or `.surfref`.
    Opaque,
}

impl Type {
    /// Takes the name without its dot.
    pub fn named(name: &str) -> Option<Type> {
        let (kind, bits) = match name {
            "pred" => (Kind::Predicate, 1),
            "b8" => (Kind::Bits, 8),
            "b16" => (Kind::Bits, 16),
            "b32" => (Kind::Bits, 32),
            "b64" => (Kind::Bits, 64),
            "b128" => (Kind::Bits, 128),
            "u8" => (Kind::Unsigned, 8),
            "u16" => (Kind::Unsigned, 16),
            "u32" => (Kind::Unsigned, 32),
            "u64" => (Kind::Unsigned, 64),
            "s8" => (Kind::Signed, 8),
            "s16" => (Kind::Signed, 16),
            "s32" => (Kind::Signed, 32),
            "s64" => (Kind::Signed, 64),
            "f16" => (Kind::Float, 16),
            "f32" => (Kind::Float, 32),
            "f64" => (Kind::Float, 64),
            "bf16" => (Kind::BrainFloat, 16),
            "f16x2" => (Kind::FloatPair, 32),
            "bf16x2" => (Kind::BrainFloatPair, 32),
            "tf32" => (Kind::TensorFloat, 32),
            "texref" | "samplerref" | "surfref" => (Kind::Opaque, 64),
            _ => return None,
        };
        Some(Type { kind, bits })
    }

    pub fn bytes(self) -> u32 {
        self.bits.div_ceil(8)
    }
}

impl Constant {
    /// Its bits as a value of type `ty`, if it can be one. An integer is not cut to the width.
    pub fn bits(self, ty: Type) -> Option<u64> {
        Some(match (self, ty.kind, ty.bits) {
            (Constant::Integer(n), Kind::Predicate, _) => u64::from(n != 0),
            (Constant::Integer(n), Kind::Float, 32) => (n as f32).to_bits().into(),
            (Constant::Integer(n), Kind::Float, 64) => (n as f64).to_bits(),
            (Constant::Integer(n), ..) => n as u64,
            (Constant::F32(bits), Kind::Float | Kind::Bits, 32) => bits.into(),
            (Constant::F32(bits), Kind::Float, 64) => f64::from(f32::from_bits(bits)).to_bits(),
            (Constant::F64(bits), Kind::Float | Kind::Bits, 32) => {
                (f64::from_bits(bits) as f32).to_bits().into()
            }
            (Constant::F64(bits), Kind::Float | Kind::Bits, 64) => bits,
            _ => return None,
        })
    }
}

impl Operand<'_> {
    /// The elements of a vector, or else the operand alone.
    pub fn parts(&self) -> &[Self] {
        match self {
            Operand::Vector(parts) => parts,
            scalar => std::slice::from_ref(scalar),
        }
    }
}

impl<'a> Function<'a> {
    pub fn instructions(&self) -> impl Iterator<Item = &Instruction<'a>> {
        self.body.iter().flatten().filter_map(|statement| match statement {
            Statement::Instruction(instruction) => Some(instruction),
            Statement::Label(_) => None,
        })
    }
}

impl<'a> Instruction<'a> {
    /// The opcode, then each modifier, without dots.
    pub fn words(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.mnemonic.split('.').map(str::trim_ascii_end)
    }

    pub fn opcode(&self) -> &'a str {
        self.words().next().unwrap_or_default()
    }
}
