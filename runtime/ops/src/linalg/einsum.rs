//! Einstein summation: each pair on the path becomes one stacked product, with few copies.

use std::cmp::Reverse;

use vgpu_linalg::Method;
use vgpu_linalg::einsum::{Equation, Label, Search};

use super::merged;
use super::product::method;
use crate::{Array, DType, Dims, Error, Layout, Operation, Options, Queue, Result, Value};

pub(crate) const OPERATIONS: &[Operation] = &[
    Operation::new("einsum", 1..=256, &["subscripts", "optimize", "precision", "strassen"], einsum),
    Operation::new(
        "einsum_path",
        1..=256,
        &["subscripts", "optimize"],
        |queue, arrays, options| {
            let path = equation(arrays, options)?.path(search(options)?);
            let places: Vec<_> = path.iter().flatten().map(|&place| place as i64).collect();
            Ok(vec![queue.upload(&places, &[path.len(), 2])?])
        },
    ),
];

/// A side of a product that is at least this long is worth a product of its own.
const LONG_SIDE: usize = 48;

fn equation(arrays: &[Array], options: &Options) -> Result<Equation> {
    let subscripts = options.text("subscripts")?.ok_or_else(Options::missing("subscripts"))?;
    Ok(Equation::parse(subscripts, &arrays.iter().map(|a| &a.shape[..]).collect::<Dims<_>>())?)
}

fn search(options: &Options) -> Result<Search> {
    match options.get("optimize") {
        None | Some(Value::Bool(true)) => Ok(Search::Best),
        Some(Value::Bool(false)) => Ok(Search::LeftToRight),
        Some(Value::Text(name)) if name == "optimal" => Ok(Search::Best),
        Some(Value::Text(name)) if name == "greedy" => Ok(Search::Greedy),
        Some(_) => Err(Error::Value("optimize is true, false, optimal or greedy".into())),
    }
}

fn einsum(queue: &Queue, arrays: &[Array], options: &Options) -> Result<Vec<Array>> {
    let (equation, method) = (equation(arrays, options)?, method(options)?);
    let dtype = arrays.iter().fold(DType::Bool, |all, array| all.promote(array.dtype));
    let each = arrays.iter().zip(&equation.inputs);
    let each = each.map(|(array, labels)| Term::new(&queue.cast(array, dtype)?, labels));
    let mut terms = each.collect::<Result<Vec<_>>>()?;
    let output = &equation.output;
    for [i, j] in equation.path(search(options)?) {
        let (b, a) = (terms.remove(j), terms.remove(i));
        let later = |label| output.contains(&label) || terms.iter().any(|term| term.has(label));
        let a = a.sum(queue, &|label| later(label) || b.has(label))?;
        let b = b.sum(queue, &|label| later(label) || a.has(label))?;
        // The left side's axes come first, so this order most often leaves the result contiguous.
        let first = output.iter().find(|&&label| a.has(label) != b.has(label));
        let (a, b) = if first.is_some_and(|&label| b.has(label)) { (b, a) } else { (a, b) };
        let product = contract(queue, a, b, &later, method)?;
        terms.push(product);
    }
    let result = terms.remove(0).sum(queue, &|label| output.contains(&label))?;
    Ok(vec![result.grouped(output.chunks(1)).expect("single axes")?])
}

/// An array with a different label on each axis, and no axis of length 1.
struct Term {
    array: Array,
    labels: Dims<Label>,
}

impl Term {
    /// A repeated label becomes the diagonal.
    fn new(array: &Array, labels: &[Label]) -> Result<Self> {
        let (mut layout, mut distinct) = (array.pick([]), Dims::new());
        for (axis, &label) in labels.iter().enumerate().filter(|(axis, _)| array.shape[*axis] != 1)
        {
            if let Some(earlier) = distinct.iter().position(|&other| other == label) {
                layout.strides[earlier] += array.strides[axis];
            } else {
                distinct.push(label);
                layout.shape.push(array.shape[axis]);
                layout.strides.push(array.strides[axis]);
            }
        }
        Ok(Self { array: array.view(0, layout)?, labels: distinct })
    }

    fn axis(&self, label: Label) -> Option<usize> {
        self.labels.iter().position(|&other| other == label)
    }

    fn has(&self, label: Label) -> bool {
        self.labels.contains(&label)
    }

    /// The labels that pass the test, from the slowest in memory to the fastest.
    fn ordered(&self, test: impl Fn(Label) -> bool) -> Dims<Label> {
        let mut axes: Dims =
            (0..self.labels.len()).filter(|&axis| test(self.labels[axis])).collect();
        axes.sort_by_key(|&axis| Reverse(self.array.strides[axis].abs()));
        axes.iter().map(|&axis| self.labels[axis]).collect()
    }

    fn merged(&self, group: &[Label]) -> Option<(usize, isize)> {
        merged(&self.array, group.iter().filter_map(|&label| self.axis(label)))
    }

    /// A view with one axis for each group of labels, if the strides allow. A label that the term
    /// lacks has length 1.
    fn grouped<'a>(&self, groups: impl Iterator<Item = &'a [Label]>) -> Option<Result<Array>> {
        let (shape, strides) = groups.map(|group| self.merged(group)).collect::<Option<_>>()?;
        Some(self.array.view(0, Layout { dtype: self.array.dtype, shape, strides }))
    }

    fn sum(self, queue: &Queue, keep: &dyn Fn(Label) -> bool) -> Result<Self> {
        if self.labels.iter().all(|&label| keep(label)) {
            return Ok(self);
        }
        let mut labels = self.ordered(|_| true);
        let array = self.grouped(labels.chunks(1)).expect("single axes")?;
        let axes = (0..).zip(&labels).filter(|(_, label)| !keep(**label));
        let options = Options::default()
            .with("axis", Value::List(axes.map(|(i, _)| Value::Int(i)).collect()));
        labels.retain(|label| keep(*label));
        let sum = queue.evaluate("sum", &[array], &options)?;
        Ok(Self { array: queue.cast(&sum, self.array.dtype)?, labels })
    }

    /// Makes `inner` one axis, and as much of the end of `side` as can be, by a copy if that would
    /// be too little. Returns the term, and how many of `side`'s labels stay apart.
    fn arrange(self, queue: &Queue, side: &[Label], inner: &[Label]) -> Result<(Self, usize)> {
        let apart = (0..side.len()).find(|&i| self.merged(&side[i..]).is_some()).unwrap_or(0);
        let is_long =
            apart == 0 || self.merged(&side[apart..]).is_some_and(|(n, _)| n >= LONG_SIDE);
        if is_long && self.merged(inner).is_some() {
            return Ok((self, apart));
        }
        // The fastest axis stays in the last group, so that the copy reads along memory.
        let fastest = self.ordered(|_| true).last().copied();
        let groups = if side.last().copied() == fastest { [inner, side] } else { [side, inner] };
        let mut labels = self.ordered(|label| !side.contains(&label) && !inner.contains(&label));
        labels.extend(groups.into_iter().flatten().copied());
        let array = self.grouped(labels.chunks(1)).expect("single axes")?;
        Ok((Self { array: queue.copy(&array, array.dtype)?, labels }, 0))
    }
}

/// Multiplies two terms, and sums over the labels that both have and nothing keeps.
fn contract(
    queue: &Queue,
    a: Term,
    b: Term,
    keep: &dyn Fn(Label) -> bool,
    method: Method,
) -> Result<Term> {
    let larger = if a.array.len() >= b.array.len() { &a } else { &b };
    let inner = larger.ordered(|label| !keep(label));
    let (rows, cols) = (a.ordered(|label| !b.has(label)), b.ordered(|label| !a.has(label)));
    if inner.is_empty() {
        let mut labels = a.ordered(|_| true);
        labels.extend(cols);
        let [a, b] = [a, b].map(|term| term.grouped(labels.chunks(1)).expect("single axes"));
        return Ok(Term {
            array: queue.evaluate("multiply", &[a?, b?], &Options::default())?,
            labels,
        });
    }
    let mut labels = larger.ordered(|label| a.has(label) && b.has(label) && keep(label));
    let ((a, rows_apart), (b, cols_apart)) =
        (a.arrange(queue, &rows, &inner)?, b.arrange(queue, &cols, &inner)?);
    let ((outer_rows, rows), (outer_cols, cols)) =
        (rows.split_at(rows_apart), cols.split_at(cols_apart));
    labels.extend(outer_rows.iter().chain(outer_cols).copied());
    let left = a.grouped(labels.chunks(1).chain([rows, &inner])).expect("arranged")?;
    let right = b.grouped(labels.chunks(1).chain([&inner, cols])).expect("arranged")?;
    let product = queue.matmul(&left, &right, method)?;
    labels.extend(rows.iter().chain(cols).copied());
    let length = |&label| [&a, &b].iter().find_map(|t| Some(t.array.shape[t.axis(label)?]));
    let shape: Dims = labels.iter().filter_map(length).collect();
    Ok(Term { array: product.view(0, Layout::contiguous(product.dtype, &shape)?)?, labels })
}
