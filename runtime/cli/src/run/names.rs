//! What a program's names stand for. Shapes and derived values may use each other in any order.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, anyhow, ensure};
use vgpu_checkpoint::Shard;
use vgpu_crds::program::{self, Count, NOT_A_BUFFER, Program};
use vgpu_files::{LabelSets, Labels};
use vgpu_runtime::Number;

use super::array::{self, Array};
use super::check::Check;
use super::failure::{Because, Failure, Reason};
use super::input::Inputs;
use super::plan::Amount;
use crate::expr::{self, Expr, Meaning, Scope, tidy};

pub struct Names<'a> {
    program: &'a Program,
    pub inputs: &'a Inputs,
    shard: Shard,
    /// The params, the derived values, `shard` and `shards`.
    pub numbers: BTreeMap<&'a str, Number>,
    pub arrays: Vec<Array<'a>>,
    pub labels: LabelSets,
    /// What is not yet worked out.
    pending: BTreeSet<&'a str>,
}

/// The names inside some loops.
#[derive(Clone, Copy)]
pub struct InLoops<'a> {
    pub names: &'a Names<'a>,
    /// From the outermost.
    pub indices: &'a [Option<&'a str>],
}

impl Scope for Names<'_> {
    fn lookup(&self, name: &str) -> Option<Meaning<'_>> {
        let buffer = self.buffer(name).ok().map(|at| match &self.arrays[at] {
            array if array.element.complex => Meaning::Pairs(at, &array.reals),
            array => Meaning::Buffer(at, &array.shape),
        });
        let labels = self.labels.get(name).map(|set| Meaning::Labels(set.names().len()));
        buffer.or(labels).or(self.numbers.get(name).copied().map(Meaning::Number))
    }

    fn shard(&self) -> Shard {
        self.shard
    }
}

impl Scope for InLoops<'_> {
    fn lookup(&self, name: &str) -> Option<Meaning<'_>> {
        let index = self.indices.iter().position(|index| *index == Some(name));
        index.map(Meaning::Index).or_else(|| self.names.lookup(name))
    }

    fn shard(&self) -> Shard {
        self.names.shard
    }
}

impl<'a> Names<'a> {
    /// A check of params and sizes is made as soon as it can be, as it may explain a later fault.
    pub fn new(program: &'a Program, inputs: &'a Inputs, shard: Shard) -> Result<Self, Failure> {
        let mut numbers =
            BTreeMap::from([("shard", shard.index.into()), ("shards", shard.count.into())]);
        numbers.extend(program.params.iter().map(|(name, value)| (&**name, array::number(value))));
        let mut pending = BTreeSet::new();
        let all = program.buffers.keys().chain(program.derived.keys()).chain(program.labels.keys());
        for name in all {
            if !pending.insert(&**name) || program.params.contains_key(name) {
                return Err(anyhow!("the name {name} is used twice")).because(Reason::InvalidJob);
            }
        }
        let labels = inputs.labels.clone();
        let mut names =
            Self { program, inputs, shard, numbers, arrays: Vec::new(), labels, pending };
        for spec in &program.checks {
            let settled = expr::words(&spec.expect).try_for_each(|word| names.settle(word, &[]));
            let check =
                settled.ok().and_then(|()| Check::new(spec, &names, (&names.arrays, inputs)).ok());
            let verdict =
                check.filter(|check| check.buffers().next().is_none()).map(|c| c.judge(&[]));
            if let Some(Ok(verdict)) = verdict
                && !verdict.holds
            {
                return Err(anyhow!("a check failed: {}", verdict.account))
                    .because(Reason::CheckFailed);
            }
        }
        while let Some(name) = names.pending.first().copied() {
            names.settle(name, &[])?;
        }
        Ok(names)
    }

    pub fn buffer(&self, name: &str) -> Result<usize> {
        let found = self.arrays.iter().position(|array| array.name == name);
        found.with_context(|| format!("{name} {NOT_A_BUFFER}"))
    }

    /// Works out `name`, on the way to working out `callers`.
    fn settle(&mut self, name: &str, callers: &[&str]) -> Result<(), Failure> {
        let Some(&name) = self.pending.get(name) else { return Ok(()) };
        let path = [callers, &[name]].concat();
        if callers.contains(&name) {
            let circle = anyhow!("{name} depends on itself: {}", path.join(" needs "));
            return Err(circle).because(Reason::InvalidJob);
        }
        let program = self.program;
        if let Some(spec) = program.buffers.get(name) {
            self.settle_buffer(name, spec, &path)?;
        } else if let Some(count) = program.derived.get(name) {
            self.settle_within(count, &path)?;
            let value = self.constant(count).with_context(|| format!("derived.{name}"));
            self.numbers.insert(name, value.because(Reason::InvalidJob)?);
        } else if self.labels[name].names().is_empty() {
            self.make_up_labels(name, &path)?;
        }
        self.pending.remove(name);
        Ok(())
    }

    fn settle_within(&mut self, count: &Count, path: &[&str]) -> Result<(), Failure> {
        let Count::Expression(text) = count else { return Ok(()) };
        expr::words(text).try_for_each(|word| self.settle(word, path))
    }

    fn constant(&self, count: &Count) -> Result<Number> {
        let expr = match count {
            Count::Number(number) => Expr::Number((*number).into()),
            Count::Expression(text) => expr::parse(text, self)?,
        };
        ensure!(!expr.reads_buffers(), "it cannot depend on what a buffer holds");
        Ok(tidy(expr.evaluate(&[])))
    }

    fn length(&self, field: &'static str, count: &Count) -> Result<usize> {
        Ok(Amount::new(field, count, self)?.evaluate(&[])? as usize)
    }

    fn settle_buffer(
        &mut self,
        name: &str,
        spec: &'a program::Buffer,
        path: &[&str],
    ) -> Result<(), Failure> {
        let (place, loaded) = (|| format!("buffers.{name}"), self.inputs.loaded(name));
        let counts = spec.shape.as_ref().filter(|_| loaded.is_none_or(|data| !data.replaces));
        counts.into_iter().flatten().try_for_each(|count| self.settle_within(count, path))?;
        let shape = counts
            .map(|all| all.iter().map(|count| self.length("shape", count)).collect::<Result<_>>());
        let shape = shape.transpose().with_context(place).because(Reason::InvalidJob)?;
        let reason = if loaded.is_some() { Reason::InputError } else { Reason::InvalidJob };
        self.arrays
            .push(Array::new(name, spec, shape, loaded).with_context(place).because(reason)?);
        Ok(())
    }

    /// Fills a set whose buffer has no table to take names from.
    fn make_up_labels(&mut self, set: &str, path: &[&str]) -> Result<(), Failure> {
        let program = self.program;
        for (name, spec) in program.buffers.iter().filter(|(_, s)| s.labels.as_deref() == Some(set))
        {
            let place = || format!("buffers.{name}");
            let count = match &spec.sample_labels {
                Some(count) if self.inputs.loaded(name).is_none() => {
                    self.settle_within(count, path)?;
                    self.length("sampleLabels", count)
                }
                _ if spec.column.is_none() && spec.columns.is_none() => {
                    self.settle(name, path)?;
                    self.buffer(name).map(|at| self.arrays[at].shape.get(1).copied().unwrap_or(1))
                }
                _ => continue,
            };
            let labels = count.and_then(|n| Labels::exactly((0..n).map(|at| format!("{set}{at}"))));
            self.labels.insert(set.into(), labels.with_context(place).because(Reason::InvalidJob)?);
            break;
        }
        Ok(())
    }
}
