//! A program as PTX.

use std::collections::BTreeSet;
use std::fmt::{Debug, Write};

use vgpu_conformance::HEADER;

use crate::tree::*;

macro_rules! emit {
    ($printer:expr, $($format:tt)*) => {{
        let line = format!($($format)*);
        _ = writeln!($printer.text, "    {line};");
    }};
}

pub fn ptx(program: &Program) -> String {
    let mut printer = Printer::default();
    printer.block(&program.body);
    let Printer { text, names, vars, .. } = printer;
    let [shared, local, arguments] =
        [Array::Shared, Array::Local, Array::Arguments].map(|array| program.array(array).len());
    let mut head = format!(
        "// grid {:?}, block {:?}\n{HEADER}.extern .shared .align 16 .b8 tallies[];
.visible .entry k(.param .u64 input, .param .u64 output, .param .u64 counters,
                  .param .align 16 .b8 arguments[{arguments}]) {{
    .reg .pred %p<{registers}>; .reg .b16 %h<{registers}>; .reg .b32 %r<{registers}>; .reg .b64 %d<{registers}>;\n",
        program.grid,
        program.block,
        registers = names + 1
    );
    for (space, bytes) in [("shared", shared), ("local", local)] {
        if bytes > 0 {
            _ = writeln!(head, "    .{space} .align 16 .b8 {space}_array[{bytes}];");
        }
    }
    for (number, ty) in vars {
        _ = writeln!(head, "    .reg .{ty} %v{number}; mov.{ty} %v{number}, 0;");
    }
    head + &text + "    ret;\n}\n"
}

fn name(word: impl Debug) -> String {
    format!("{word:?}").to_lowercase()
}

fn untyped(ty: Ty) -> String {
    if ty == Ty::Bool { "pred".into() } else { format!("b{}", ty.bits()) }
}

fn integer(signed: bool, bits: u32) -> String {
    format!("{}{bits}", if signed { 's' } else { 'u' })
}

fn space(space: Space) -> String {
    if space == Space::Generic { String::new() } else { format!(".{}", name(space)) }
}

/// The space and qualifier of a load or store, in the order that PTX wants.
fn place(access: &Access) -> String {
    match access.qualifier {
        ".nc" => space(access.space) + ".nc",
        qualifier => format!("{qualifier}{}", space(access.space)),
    }
}

/// The vector's modifier, and its operand.
fn vector(registers: Vec<String>) -> (String, String) {
    match &registers[..] {
        [only] => (String::new(), only.clone()),
        _ => (format!(".v{}", registers.len()), format!("{{{}}}", registers.join(", "))),
    }
}

fn mnemonic(op: Op, signed: bool, ty: Ty, from: Ty) -> String {
    let (int, bits) = (integer(signed, from.bits()), from.bits());
    match op {
        Op::Add | Op::Sub | Op::Div | Op::Rem | Op::Min | Op::Max | Op::Shr => {
            format!("{}.{int}", name(op))
        }
        Op::And | Op::Or | Op::Xor | Op::Not | Op::Shl | Op::Popc | Op::Clz | Op::Brev => {
            format!("{}.{}", name(op), untyped(from))
        }
        Op::Mul => format!("mul.lo.{int}"),
        Op::MulHigh => format!("mul.hi.{int}"),
        Op::MulWide => format!("mul.wide.{int}"),
        Op::Abs => format!("abs.s{bits}"),
        Op::Resize => format!("cvt.{}.{int}", integer(signed, ty.bits())),
        Op::Select => format!("selp.b{bits}"),
        Op::Compare(relation) => format!("setp.{}.{int}", name(relation)),
        Op::CompareFloats(relation) => {
            format!("setp.{}{}.f{bits}", name(relation), if signed { "u" } else { "" })
        }
        Op::Float(op @ (FloatOp::Min | FloatOp::Max | FloatOp::Neg | FloatOp::Abs)) => {
            format!("{}.f{bits}", name(op))
        }
        Op::Float(op) => format!("{}.rn.f{bits}", name(op)),
        Op::ToFloat => format!("cvt.rn.f{}.{int}", ty.bits()),
        Op::ToInteger => format!("cvt.rzi.{}.f{bits}", integer(signed, ty.bits())),
    }
}

#[derive(Default)]
struct Printer {
    text: String,
    /// Registers and labels are numbered together.
    names: u32,
    vars: BTreeSet<(usize, String)>,
    /// Where `Break` and `Continue` go.
    loops: Vec<[String; 2]>,
}

impl Printer {
    fn register(&mut self, ty: Ty) -> String {
        self.names += 1;
        let class = match ty.bits() {
            1 => 'p',
            16 => 'h',
            32 => 'r',
            _ => 'd',
        };
        format!("%{class}{}", self.names)
    }

    fn label(&mut self) -> String {
        self.names += 1;
        format!("L{}", self.names)
    }

    fn mark(&mut self, label: &str) {
        _ = writeln!(self.text, "{label}:");
    }

    fn var(&mut self, var: Var) -> String {
        self.vars.insert((var.number, untyped(var.ty)));
        format!("%v{}", var.number)
    }

    fn compute(&mut self, ty: Ty, mnemonic: &str, operands: &str) -> String {
        let result = self.register(ty);
        emit!(self, "{mnemonic} {result}, {operands}");
        result
    }

    fn expr(&mut self, expr: &Expr) -> String {
        let ty = expr.ty();
        let (mnemonic, operands) = match expr {
            Expr::Var(var) => return self.var(*var),
            Expr::Const(_, bits) => (format!("mov.{}", untyped(ty)), (*bits as i64).to_string()),
            Expr::Special(special, axis) => {
                ("mov.u32".into(), format!("%{}.{}", name(special), ["x", "y", "z"][*axis]))
            }
            Expr::Lane => ("mov.u32".into(), "%laneid".into()),
            Expr::Argument(_, at, bits) => {
                (format!("ld.param.u{}", ty.bits()), format!("[arguments+{at}] /* {bits:#x} */"))
            }
            Expr::Start { array, generic, .. } => return self.start(*array, ty, *generic),
            Expr::Apply { op, signed, args, .. } => {
                let operands: Vec<String> = args.iter().map(|arg| self.expr(arg)).collect();
                (mnemonic(*op, *signed, ty, args[0].ty()), operands.join(", "))
            }
        };
        self.compute(ty, &mnemonic, &operands)
    }

    fn start(&mut self, array: Array, ty: Ty, generic: bool) -> String {
        if array.space() == Space::Global {
            let pointer = self.compute(ty, "ld.param.u64", &format!("[{}]", name(array)));
            return if generic {
                pointer
            } else {
                self.compute(ty, "cvta.to.global.u64", &pointer)
            };
        }
        let suffix = if matches!(array, Array::Shared | Array::Local) { "_array" } else { "" };
        let start = self.compute(ty, &format!("mov.u{}", ty.bits()), &(name(array) + suffix));
        let convert = format!("cvta{}.u64", space(array.space()));
        if generic { self.compute(ty, &convert, &start) } else { start }
    }

    fn address(&mut self, access: &Access) -> String {
        format!("[{}+{}]", self.expr(&access.address), access.displacement)
    }

    fn block(&mut self, block: &[Stmt]) {
        for stmt in block {
            match self.single(stmt) {
                Some(instruction) => emit!(self, "{instruction}"),
                None => self.compound(stmt),
            }
        }
    }

    /// If a statement's effect is one instruction, prints its operands and returns it.
    fn single(&mut self, stmt: &Stmt) -> Option<String> {
        let target = |outward: usize, way: usize| &self.loops[self.loops.len() - 1 - outward][way];
        Some(match stmt {
            Stmt::Break(outward) => format!("bra {}", target(*outward, 0)),
            Stmt::Continue(outward) => format!("bra {}", target(*outward, 1)),
            Stmt::Return => "ret".into(),
            Stmt::Assign(var, value) => {
                format!("mov.{} {}, {}", untyped(var.ty), self.var(*var), self.expr(value))
            }
            Stmt::Load { into, signed, access } => {
                let (parts, into) = vector(into.iter().map(|&var| self.var(var)).collect());
                let ty = integer(*signed, 8 * access.bytes);
                format!("ld{}{parts}.{ty} {into}, {}", place(access), self.address(access))
            }
            Stmt::Store { values, access } => {
                let (parts, values) = vector(values.iter().map(|value| self.expr(value)).collect());
                let bits = 8 * access.bytes;
                format!("st{}{parts}.b{bits} {}, {values}", place(access), self.address(access))
            }
            Stmt::Barrier { kind, number, count, vote } => {
                let count = count.map_or(String::new(), |count| format!(", {count}"));
                let Barrier::Count(into) = kind else {
                    return Some(format!("barrier.{} {number}{count}", name(kind)));
                };
                let (into, vote) = (self.var(*into), self.expr(vote));
                format!("barrier.red.popc.u32 {into}, {number}{count}, {vote}")
            }
            Stmt::Warp { kind, into, members, value, operand } => {
                self.collective(*kind, *into, [members, value, operand])
            }
            Stmt::If { .. } | Stmt::Loop(_) | Stmt::Atomic { .. } => return None,
        })
    }

    fn collective(&mut self, kind: Collective, into: Var, operands: [&Expr; 3]) -> String {
        let members = self.expr(operands[0]);
        let (into, mut value) = (self.var(into), self.expr(operands[1]));
        let mnemonic = match kind {
            Collective::Sync => return format!("bar.warp.sync {members}"),
            Collective::Shuffle(mode, width) => {
                let control = (32 - width) << 8 | if mode == Shuffle::Up { 0 } else { 31 };
                value = format!("{value}, {}, {control}", self.expr(operands[2]));
                &format!("shfl.sync.{}.b32", name(mode))
            }
            Collective::Ballot => "vote.sync.ballot.b32",
            Collective::Any => "vote.sync.any.pred",
            Collective::All => "vote.sync.all.pred",
            Collective::Match => "match.any.sync.b32",
            Collective::Sum => "redux.sync.add.u32",
        };
        format!("{mnemonic} {into}, {value}, {members}")
    }

    fn compound(&mut self, stmt: &Stmt) {
        match stmt {
            Stmt::If { condition, yes, no, predicated } => {
                let condition = self.expr(condition);
                if let (true, [only], []) = (predicated, &yes[..], &no[..])
                    && let Some(instruction) = self.single(only)
                {
                    return emit!(self, "@{condition} {instruction}");
                }
                let (otherwise, end) = (self.label(), self.label());
                emit!(self, "@!{condition} bra {otherwise}");
                self.block(yes);
                if !no.is_empty() {
                    emit!(self, "bra {end}");
                }
                self.mark(&otherwise);
                if !no.is_empty() {
                    self.block(no);
                    self.mark(&end);
                }
            }
            Stmt::Loop(it) => self.repeat(it),
            Stmt::Atomic { op, signed, method, value, access } => {
                self.atomic(*op, *signed, *method, value, access);
            }
            _ => unreachable!("the others are single instructions"),
        }
    }

    fn repeat(&mut self, it: &Loop) {
        let [head, body, step, end] = [(); 4].map(|()| self.label());
        if it.side_entry != Expr::Const(Ty::Bool, 0) {
            emit!(self, "@{} bra {body}", self.expr(&it.side_entry));
        }
        self.loops.push([end.clone(), step.clone()]);
        for (label, block) in [(&head, &it.head), (&body, &it.body), (&step, &it.step)] {
            self.mark(label);
            self.block(block);
        }
        self.loops.pop();
        emit!(self, "@{} bra {head}", self.expr(&it.again));
        self.mark(&end);
    }

    fn atomic(&mut self, op: Op, signed: bool, method: Method, value: &Expr, access: &Access) {
        let (ty, space) = (value.ty(), space(access.space));
        let (value, pointer) = (self.expr(value), self.expr(&access.address));
        let [own, next] = [0, 4].map(|more| format!("[{pointer}+{}]", access.displacement + more));
        let (operation, bits) = (mnemonic(op, signed, ty, ty), ty.bits());
        let [top, skip] = [(); 2].map(|()| self.label());
        let load = format!("ld.volatile{space}.b{bits}");
        match method {
            Method::Reduction => emit!(self, "red{space}.{operation} {own}, {value}"),
            Method::Fetch(into) => {
                emit!(self, "atom{space}.{operation} {}, {own}, {value}", self.var(into));
            }
            Method::Ticket => {
                let old = self.compute(ty, &format!("atom{space}.add.u32"), &format!("{own}, 1"));
                let square = self.compute(ty, "mul.lo.u32", &format!("{old}, {old}"));
                emit!(self, "red{space}.add.u32 {next}, {square}");
            }
            Method::CompareAndSwap => {
                let old = self.compute(ty, &load, &own);
                self.mark(&top);
                let guess = self.compute(ty, &format!("mov.b{bits}"), &old);
                let new = self.compute(ty, &operation, &format!("{guess}, {value}"));
                emit!(self, "atom{space}.cas.b{bits} {old}, {own}, {guess}, {new}");
                let test = format!("setp.ne.b{bits}");
                emit!(
                    self,
                    "@{} bra {top}",
                    self.compute(Ty::Bool, &test, &format!("{old}, {guess}"))
                );
            }
            Method::Lock { inside } => {
                self.mark(&top);
                let held =
                    self.compute(ty, &format!("atom{space}.cas.b32"), &format!("{next}, 0, 1"));
                let busy = self.compute(Ty::Bool, "setp.ne.b32", &format!("{held}, 0"));
                emit!(self, "@{busy} bra {}", if inside { &skip } else { &top });
                emit!(self, "membar.gl");
                let old = self.compute(ty, &load, &own);
                let new = self.compute(ty, &operation, &format!("{old}, {value}"));
                emit!(self, "st.volatile{space}.b32 {own}, {new}");
                emit!(self, "membar.gl");
                self.compute(ty, &format!("atom{space}.exch.b32"), &format!("{next}, 0"));
                if inside {
                    self.mark(&skip);
                    emit!(self, "@{busy} bra {top}");
                }
            }
        }
    }
}
