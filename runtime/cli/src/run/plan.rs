//! A program with its names resolved and its expressions parsed. Planning needs no device.

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use vgpu_crds::program::{self, Count, NOT_A_BUFFER, Program};
use vgpu_runtime::Number;

use super::array::{self, Array, Start};
use super::check::Check;
use super::failure::{Because, Failure, Reason};
use super::launch::Launch;
use super::output::Output;
use crate::expr::{self, Expr, Meaning, Scope, tidy};

#[derive(Default)]
pub struct Plan {
    pub arrays: Vec<Array>,
    pub launches: Vec<Launch>,
    pub steps: Vec<Step>,
    pub outputs: Vec<Output>,
    pub checks: Vec<Check>,
}

pub enum Step {
    Action(Action),
    Loop { path: String, count: Amount, body: Vec<Step> },
}

/// Launches and buffers are known by their places in the [`Plan`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Launch(usize),
    Swap(usize, usize),
    Copy { from: usize, to: usize },
}

/// An expression that must give a whole number from 0 up.
pub struct Amount {
    field: &'static str,
    expr: Expr,
}

impl Amount {
    pub fn new(field: &'static str, count: &Count, scope: &dyn Scope) -> Result<Self> {
        let expr = match count {
            Count::Number(number) => Expr::Number((*number).into()),
            Count::Expression(text) => expr::parse(text, scope).context(field)?,
        };
        ensure!(!expr.reads_buffers(), "{field} cannot depend on what a buffer holds");
        let amount = Self { field, expr };
        if !amount.uses_index() {
            amount.evaluate(&[])?;
        }
        Ok(amount)
    }

    pub fn uses_index(&self) -> bool {
        self.expr.uses_index()
    }

    pub fn evaluate(&self, indices: &[u64]) -> Result<u64> {
        let (field, value) = (self.field, tidy(self.expr.evaluate(indices)));
        match value {
            Number::Int(whole) => u64::try_from(whole).map_err(|_| ""),
            Number::Float(float) if float.fract() > 0.0 => Err(": round it with ceil() or floor()"),
            Number::Float(_) => Err(""),
        }
        .map_err(|hint| anyhow!("{field} is {value}, and must be a whole number from 0 up{hint}"))
    }
}

/// What is in scope at one place in a program.
#[derive(Clone, Copy)]
struct Names<'a> {
    program: &'a Program,
    arrays: &'a [Array],
    /// Of the enclosing loops, from the outermost.
    indices: &'a [Option<&'a str>],
}

impl Scope for Names<'_> {
    fn lookup(&self, name: &str) -> Option<Meaning<'_>> {
        let index = self.indices.iter().position(|index| *index == Some(name));
        let param = self.program.params.get(name).map(array::number);
        let buffer = self.buffer(name).ok().map(|at| Meaning::Buffer(at, &self.arrays[at].shape));
        index.map(Meaning::Index).or(param.map(Meaning::Number)).or(buffer)
    }
}

impl Plan {
    /// `program` has been admitted. Input files are opened, and only their headers read.
    pub fn new(program: &Program, input_dir: &Path) -> Result<Self, Failure> {
        let arrays = arrays(program, input_dir)?;
        let names = Names { program, arrays: &arrays, indices: &[] };
        let plan = names.plan().because(Reason::InvalidJob)?;
        Ok(Self { arrays, ..plan })
    }
}

/// Buffers whose data gives their shape come first, so that others may measure them.
fn arrays(program: &Program, input_dir: &Path) -> Result<Vec<Array>, Failure> {
    let mut specs: Vec<_> = program.buffers.iter().collect();
    specs.sort_by_key(|(_, spec)| {
        (spec.shape.is_some(), spec.file.is_none() && spec.values.is_none())
    });
    let mut arrays = Vec::new();
    for (name, spec) in specs {
        let place = || format!("buffers.{name}");
        let names = Names { program, arrays: &arrays, indices: &[] };
        let length = |count| Ok(Amount::new("shape", count, &names)?.evaluate(&[])? as usize);
        let shape =
            spec.shape.as_ref().map(|shape| shape.iter().map(length).collect::<Result<_>>());
        let shape = shape.transpose().with_context(place).because(Reason::InvalidJob)?;
        let array =
            Start::new(spec, input_dir).and_then(|s| Array::new(name, spec.dtype, shape, s));
        let reason = if spec.file.is_some() { Reason::InputError } else { Reason::InvalidJob };
        arrays.push(array.with_context(place).because(reason)?);
    }
    Ok(arrays)
}

impl Names<'_> {
    /// All of the plan but its arrays.
    fn plan(&self) -> Result<Plan> {
        let mut plan = Plan::default();
        plan.steps = self.steps(&self.program.steps, "", &mut plan.launches)?;
        for (index, spec) in self.program.outputs.iter().enumerate() {
            let buffer = self.buffer(&spec.buffer);
            let output = buffer.and_then(|buffer| Output::new(spec, buffer, &self.arrays[buffer]));
            plan.outputs.push(output.with_context(|| format!("outputs[{index}]"))?);
        }
        for (index, spec) in self.program.checks.iter().enumerate() {
            let check = Check::new(spec, self, self.arrays);
            plan.checks.push(check.with_context(|| format!("checks[{index}]"))?);
        }
        Ok(plan)
    }

    fn buffer(&self, name: &str) -> Result<usize> {
        let found = self.arrays.iter().position(|array| array.name == name);
        found.with_context(|| format!("{name} {NOT_A_BUFFER}"))
    }

    fn steps(
        &self,
        specs: &[program::Step],
        parent: &str,
        launches: &mut Vec<Launch>,
    ) -> Result<Vec<Step>> {
        let mut steps = Vec::new();
        for (position, spec) in specs.iter().enumerate() {
            let path = format!("{parent}steps[{position}]");
            let Some(repeat) = &spec.repeat else {
                steps.push(Step::Action(self.action(spec, &path, launches).context(path)?));
                continue;
            };
            let count = Amount::new("repeat", repeat, self).with_context(|| path.clone())?;
            let index = spec.index.as_deref();
            if let Some(name) = index {
                ensure!(self.lookup(name).is_none(), "{path}: the name {name} is already in use");
            }
            let inside = Names { indices: &[self.indices, &[index]].concat(), ..*self };
            let body = inside.steps(&spec.steps, &format!("{path}."), launches)?;
            steps.push(Step::Loop { path, count, body });
        }
        Ok(steps)
    }

    fn action(
        &self,
        spec: &program::Step,
        path: &str,
        launches: &mut Vec<Launch>,
    ) -> Result<Action> {
        if let Some([a, b]) = &spec.swap {
            return self.twins(a, b).map(|(a, b)| Action::Swap(a, b));
        }
        if let Some(copy) = &spec.copy {
            return self.twins(&copy.from, &copy.to).map(|(from, to)| Action::Copy { from, to });
        }
        launches.push(Launch::new(spec.launch.as_deref().unwrap_or_default(), spec, path, self)?);
        Ok(Action::Launch(launches.len() - 1))
    }

    /// Two buffers that can stand in for each other.
    fn twins(&self, a: &str, b: &str) -> Result<(usize, usize)> {
        ensure!(a != b, "it takes two buffers, and names {a} twice");
        let places = (self.buffer(a)?, self.buffer(b)?);
        let kind = |at: usize| format!("{} {:?}", self.arrays[at].element, self.arrays[at].shape);
        let (a_kind, b_kind) = (kind(places.0), kind(places.1));
        ensure!(a_kind == b_kind, "{a} is {a_kind} and {b} is {b_kind}, but they must be alike");
        Ok(places)
    }
}
