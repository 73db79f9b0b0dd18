//! An `op` step: a row of the table of numerical operations, from buffers into buffers.
//!
//! It keeps nothing between steps, so a checkpoint of the buffers is the whole of its state.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use vgpu_ops::{self as ops, DType, Layout, Options, Queue, Value};
use vgpu_runtime::{Buffer, Number};

use super::array::Array;
use super::names::InLoops;
use crate::expr::assignment::{self, Argument, Assignment};
use crate::expr::{Expr, tidy};

/// An operation on no more elements than this is tried before the first step.
const MAX_REHEARSAL: usize = 1 << 17;

pub struct Operation {
    /// Where the step is in the program.
    pub path: String,
    row: &'static ops::Operation,
    /// Each buffer, and whether it is transposed.
    inputs: Vec<(usize, bool)>,
    options: Vec<(String, Argument)>,
    /// `None` for a result that is not wanted.
    targets: Vec<Option<usize>>,
}

impl Operation {
    pub fn new(text: &str, path: &str, scope: InLoops) -> Result<Self> {
        let Assignment { targets, function, args } =
            assignment::parse(text, &scope).context("op")?;
        let row = ops::Operation::find(function)?;
        let (mut inputs, mut options) = (Vec::new(), Vec::<(String, _)>::new());
        for (position, (name, argument)) in args.into_iter().enumerate() {
            let name = match (name, &argument) {
                (Some(name), _) => name,
                (None, Argument::Expr(Expr::Buffer(at)) | Argument::Transposed(at)) => {
                    inputs.push((*at, matches!(argument, Argument::Transposed(_))));
                    continue;
                }
                // As in `multiply(a, 2)` and `einsum('ij->j', a)`.
                (None, Argument::Expr(_)) if row.options.contains(&"left") => {
                    ["left", "right"][position.min(1)]
                }
                (None, Argument::Text(_)) if position == 0 && !row.options.is_empty() => {
                    row.options[0]
                }
                _ => bail!(
                    "argument {} is no buffer, so it needs a name: {function} has {:?}",
                    position + 1,
                    row.options
                ),
            };
            ensure!(options.iter().all(|(given, _)| given != name), "{name} is given twice");
            options.push((name.into(), argument));
        }
        let target = |name: &&str| (*name != "_").then(|| scope.names.buffer(name)).transpose();
        let targets: Vec<_> = targets.iter().map(target).collect::<Result<_>>()?;
        for (at, target) in targets.iter().enumerate() {
            ensure!(
                target.is_none() || !targets[..at].contains(target),
                "two results go to one buffer"
            );
        }
        let operation = Self { path: path.into(), row, inputs, options, targets };
        row.check(operation.inputs.len(), &operation.options(&vec![0; scope.indices.len()])?)?;
        Ok(operation)
    }

    pub fn buffers(&self) -> impl Iterator<Item = usize> {
        self.inputs.iter().map(|(buffer, _)| *buffer).chain(self.targets.iter().flatten().copied())
    }

    /// Finds wrong shapes and dtypes by a try on made-up numbers, where that costs little.
    pub fn rehearse(&self, queue: &Queue, arrays: &[Array]) -> Result<()> {
        let size = self.buffers().fold(0usize, |size, at| size.saturating_add(arrays[at].len()));
        if size > MAX_REHEARSAL || self.options.iter().any(|(_, argument)| uses_index(argument)) {
            return Ok(());
        }
        let made_up = |at: usize| {
            let Array { shape, .. } = &arrays[at];
            // A matrix with a heavy diagonal has every decomposition, and a list rises.
            let width = shape.last().copied().filter(|_| shape.len() > 1).unwrap_or(0);
            let value = |at: usize| match width {
                0 => at + 1,
                _ => 1 + usize::from(at % width == at / width % width) * width,
            };
            let values: Vec<_> = (0..arrays[at].len()).map(|at| value(at) as f64).collect();
            queue.cast(&queue.upload(&values, shape)?, dtype(&arrays[at]))
        };
        // Integers may be indices, of which made-up ones are wrong.
        let has_indices = self.inputs.iter().any(|&(at, _)| !arrays[at].element.scalar.is_float());
        match self.call(queue, &made_up, &self.options(&[])?) {
            Err(ops::Error::Value(_) | ops::Error::Index(_)) if has_indices => Ok(()),
            Err(ops::Error::Numerical(_)) => Ok(()),
            results => self.fit(&results?, arrays),
        }
    }

    pub fn run(
        &self,
        queue: &Queue,
        arrays: &[Array],
        buffers: &[Arc<Buffer>],
        indices: &[u64],
    ) -> Result<()> {
        let view = |at: usize, shape: &[usize]| {
            ops::Array::new(buffers[at].clone(), 0, Layout::contiguous(dtype(&arrays[at]), shape)?)
        };
        let results =
            self.call(queue, &|at| view(at, &arrays[at].shape), &self.options(indices)?)?;
        self.fit(&results, arrays)?;
        for (result, target) in results.iter().zip(&self.targets) {
            if let Some(at) = *target {
                queue.assign(&view(at, &result.shape)?, result)?;
            }
        }
        Ok(queue.synchronize()?)
    }

    fn call(
        &self,
        queue: &Queue,
        array: &dyn Fn(usize) -> ops::Result<ops::Array>,
        options: &Options,
    ) -> ops::Result<Vec<ops::Array>> {
        let input = |&(at, transposed): &(usize, bool)| match transposed {
            true => array(at)?.matrix_transpose(),
            false => array(at),
        };
        self.row.call(
            queue,
            &self.inputs.iter().map(input).collect::<ops::Result<Vec<_>>>()?,
            options,
        )
    }

    /// Whether the targets can take the results. Axes of length 1 and precision may differ.
    fn fit(&self, results: &[ops::Array], arrays: &[Array]) -> Result<()> {
        let (name, given, taken) = (self.row.name, results.len(), self.targets.len());
        ensure!(
            given == taken,
            "{name} gives {given} results, not {taken}: `_` takes one that is not wanted"
        );
        let rank = |dtype: DType| u8::from(dtype.real().is_float()) + u8::from(dtype.is_complex());
        let long = |shape: &[usize]| shape.iter().copied().filter(|&n| n != 1).collect::<Vec<_>>();
        for (result, target) in results.iter().zip(&self.targets) {
            let Some(array) = target.map(|at| &arrays[at]) else { continue };
            ensure!(
                long(&result.shape) == long(&array.shape)
                    && rank(result.dtype) <= rank(dtype(array)),
                "{name} gives {} {:?}, and {} is {}",
                result.dtype,
                &result.shape[..],
                array.name,
                array.kind()
            );
        }
        Ok(())
    }

    fn options(&self, indices: &[u64]) -> Result<Options> {
        let one = |(name, argument): &(String, Argument)| {
            Ok((name.clone(), value(argument, indices).with_context(|| name.clone())?))
        };
        Ok(Options(self.options.iter().map(one).collect::<Result<_>>()?))
    }
}

fn dtype(array: &Array) -> DType {
    let real = DType::from(array.element.scalar);
    if array.element.complex { real.complex() } else { real }
}

fn uses_index(argument: &Argument) -> bool {
    match argument {
        Argument::Expr(expr) => expr.uses_index(),
        Argument::List(items) => items.iter().any(uses_index),
        _ => false,
    }
}

fn value(argument: &Argument, indices: &[u64]) -> Result<Value> {
    Ok(match argument {
        Argument::Bool(value) => Value::Bool(*value),
        Argument::Text(text) => Value::Text(text.clone()),
        Argument::List(items) => {
            Value::List(items.iter().map(|item| value(item, indices)).collect::<Result<_>>()?)
        }
        Argument::Expr(expr) if !expr.reads_buffers() => match tidy(expr.evaluate(indices)) {
            Number::Int(whole) if let Ok(whole) = whole.try_into() => Value::Int(whole),
            number => Value::Float(number.as_f64()),
        },
        _ => bail!("an option cannot depend on what a buffer holds"),
    })
}
