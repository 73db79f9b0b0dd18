//! Sums, extremes and the like along axes.
//!
//! Work is cut by the shape alone, so the bits of a result do not depend on the threads.

use std::slice;

use crate::elementwise::{Scratch, wide};
use crate::error::ensure;
use crate::walk::{RUN, Run, share};
use crate::{
    Array, C64, DType, Dims, Element, Error, Layout, Operation, Options, Queue, Result, Value, View,
};

const OPTIONS: &[&str] = &["axis", "keepdims"];
const SPREAD: &[&str] = &["axis", "keepdims", "correction"];

pub(crate) const OPERATIONS: &[Operation] = &[
    Operation::new("sum", 1..=1, OPTIONS, |q, a, o| along(q, &a[0], o, |a| total(q, a, Fold::Sum))),
    Operation::new("prod", 1..=1, OPTIONS, |q, a, o| {
        along(q, &a[0], o, |a| total(q, a, Fold::Product))
    }),
    Operation::new("max", 1..=1, OPTIONS, |q, a, o| {
        along(q, &a[0], o, |a| extreme(q, a, Fold::Max))
    }),
    Operation::new("min", 1..=1, OPTIONS, |q, a, o| {
        along(q, &a[0], o, |a| extreme(q, a, Fold::Min))
    }),
    Operation::new("any", 1..=1, OPTIONS, |q, a, o| along(q, &a[0], o, |a| truth(q, a, Fold::Sum))),
    Operation::new("all", 1..=1, OPTIONS, |q, a, o| {
        along(q, &a[0], o, |a| truth(q, a, Fold::Product))
    }),
    Operation::new("argmax", 1..=1, OPTIONS, |q, a, o| {
        along(q, &a[0], o, |a| place(q, a, Fold::Max))
    }),
    Operation::new("argmin", 1..=1, OPTIONS, |q, a, o| {
        along(q, &a[0], o, |a| place(q, a, Fold::Min))
    }),
    Operation::new("mean", 1..=1, OPTIONS, |q, a, o| {
        along(q, &a[0], o, |a| q.cast(&average(q, a, 0.0)?, a.dtype.inexact()))
    }),
    Operation::new("var", 1..=1, SPREAD, |q, a, o| along(q, &a[0], o, |a| variance(q, a, o))),
    Operation::new("std", 1..=1, SPREAD, |q, a, o| {
        along(q, &a[0], o, |a| q.evaluate("sqrt", &[variance(q, a, o)?], &Options::default()))
    }),
];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fold {
    Sum,
    Product,
    Max,
    Min,
}

/// Gives `reduce` a contiguous array of three axes, whose middle one it shrinks to length 1.
fn along(
    queue: &Queue,
    array: &Array,
    options: &Options,
    reduce: impl Fn(&Array) -> Result<Array>,
) -> Result<Vec<Array>> {
    let all = 0..array.ndim();
    let mut axes =
        options.ints("axis")?.map_or(Ok(all.clone().collect()), |axes| array.axes(&axes))?;
    axes.sort_unstable();
    let (before, after): (Dims, Dims) =
        all.clone().filter(|axis| !axes.contains(axis)).partition(|axis| Some(axis) < axes.first());
    let groups = [&before, &axes, &after];
    let lengths = groups.map(|group| array.pick(group.iter().copied()).len() as i64);
    let ordered = array.view(0, array.pick(groups.into_iter().flatten().copied()))?;
    let result = reduce(&queue.reshape(&ordered, &lengths)?)?;

    let keeps = options.bool("keepdims")?.unwrap_or(false);
    let length =
        |axis| if axes.contains(&axis) { keeps.then_some(1) } else { Some(array.shape[axis]) };
    Ok(vec![
        result.view(
            0,
            Layout::contiguous(result.dtype, &all.filter_map(length).collect::<Dims>())?,
        )?,
    ])
}

fn total(queue: &Queue, array: &Array, how: Fold) -> Result<Array> {
    let dtype = if array.dtype == DType::Bool { DType::I64 } else { wide(array.dtype) };
    queue.cast(&fold(queue, array, how)?, dtype)
}

fn extreme(queue: &Queue, array: &Array, how: Fold) -> Result<Array> {
    ensure!(array.shape[1] > 0, Value, "an axis of length 0 has no largest or smallest element");
    queue.cast(&fold(queue, array, how)?, array.dtype)
}

fn truth(queue: &Queue, array: &Array, how: Fold) -> Result<Array> {
    queue.cast(&fold(queue, &queue.cast(array, DType::Bool)?, how)?, DType::Bool)
}

/// The sum over the count less `correction`, in double precision.
fn average(queue: &Queue, array: &Array, correction: f64) -> Result<Array> {
    let sum = fold_as(queue, array, Fold::Sum, array.dtype.promote(DType::F64))?;
    let count = Value::Float((array.shape[1] as f64 - correction).max(0.0));
    queue.evaluate("divide", &[sum], &Options::default().with("right", count))
}

fn variance(queue: &Queue, array: &Array, options: &Options) -> Result<Array> {
    let call = |name, arrays: &[Array]| queue.evaluate(name, arrays, &Options::default());
    let mean = queue.cast(&average(queue, array, 0.0)?, array.dtype.inexact())?;
    let mut distance = call("subtract", &[array.clone(), mean])?;
    if distance.dtype.is_complex() {
        distance = call("abs", &[distance])?;
    }
    let correction = options.float("correction")?.unwrap_or(0.0);
    let squares = call("square", &[distance])?;
    queue.cast(&average(queue, &squares, correction)?, squares.dtype)
}

/// The index of the first extreme, or of the first NaN.
fn place(queue: &Queue, array: &Array, how: Fold) -> Result<Array> {
    let call = |name, arrays: &[Array]| queue.evaluate(name, arrays, &Options::default());
    let mut found = call("equal", &[array.clone(), extreme(queue, array, how)?])?;
    if array.dtype.is_float() {
        found = call("bitwise_or", &[found, call("isnan", slice::from_ref(array))?])?;
    }
    let (length, inner) = (array.shape[1], array.shape[2]);
    let out = queue.empty(DType::I64, &[array.shape[0], 1, inner])?;
    queue.submit(&[&found], &[&out], found.len(), move |found, out| {
        // SAFETY: both arrays are this function's own.
        let (found, out) = unsafe { (found[0].slice::<u8>(), out[0].slice_mut::<i64>()) };
        for (at, index) in out.iter_mut().enumerate() {
            let mut line = found[at / inner * length * inner + at % inner..].iter().step_by(inner);
            *index =
                line.position(|&is_found| is_found != 0).expect("an extreme is an element") as i64;
        }
    })?;
    Ok(out)
}

/// Sums and products are in double precision.
fn fold(queue: &Queue, array: &Array, how: Fold) -> Result<Array> {
    let doubles = array.dtype.real().is_float() && matches!(how, Fold::Sum | Fold::Product);
    fold_as(
        queue,
        array,
        how,
        if doubles { array.dtype.promote(DType::F64) } else { wide(array.dtype) },
    )
}

/// A long axis is folded in blocks, and then the blocks' results are.
fn fold_as(queue: &Queue, array: &Array, how: Fold, within: DType) -> Result<Array> {
    macro_rules! by {
        ($type:ty, $start:expr, $join:expr) => {
            |from: &View, to: &View, block| blocks::<$type>(from, to, block, $start, $join)
        };
    }
    let run: fn(&View, &View, usize) = match (how, within) {
        (Fold::Sum, DType::I64) => by!(i64, 0, i64::wrapping_add),
        (Fold::Sum, DType::U64) => by!(u64, 0, u64::wrapping_add),
        (Fold::Sum, DType::F64) => by!(f64, 0.0, |a, b| a + b),
        (Fold::Sum, DType::C64) => by!(C64, C64::ZERO, |a, b| a + b),
        (Fold::Product, DType::I64) => by!(i64, 1, i64::wrapping_mul),
        (Fold::Product, DType::U64) => by!(u64, 1, u64::wrapping_mul),
        (Fold::Product, DType::F64) => by!(f64, 1.0, |a, b| a * b),
        (Fold::Product, DType::C64) => by!(C64, C64::ONE, |a, b| a * b),
        (Fold::Max, DType::I64) => by!(i64, i64::MIN, i64::max),
        (Fold::Max, DType::U64) => by!(u64, 0, u64::max),
        (Fold::Max, DType::F32) => {
            by!(f32, f32::NEG_INFINITY, |a, b| if a > b || a.is_nan() { a } else { b })
        }
        (Fold::Max, DType::F64) => {
            by!(f64, f64::NEG_INFINITY, |a, b| if a > b || a.is_nan() { a } else { b })
        }
        (Fold::Min, DType::I64) => by!(i64, i64::MAX, i64::min),
        (Fold::Min, DType::U64) => by!(u64, u64::MAX, u64::min),
        (Fold::Min, DType::F32) => {
            by!(f32, f32::INFINITY, |a, b| if a < b || a.is_nan() { a } else { b })
        }
        (Fold::Min, DType::F64) => {
            by!(f64, f64::INFINITY, |a, b| if a < b || a.is_nan() { a } else { b })
        }
        _ => return Err(Error::Type(format!("elements of {} have no order", array.dtype))),
    };
    let block = (16 * RUN / array.shape[2].max(1)).max(256);
    let count = array.shape[1].div_ceil(block).max(1);
    let out = queue.empty(within, &[array.shape[0], count, array.shape[2]])?;
    queue.submit(&[array], &[&out], array.len(), move |from, to| run(&from[0], &to[0], block))?;
    if count == 1 { Ok(out) } else { fold_as(queue, &out, how, within) }
}

/// Folds each `block` places along the middle axis of `from` into one place of `to`.
fn blocks<T: Element>(
    from: &View,
    to: &View,
    block: usize,
    start: T,
    join: impl Fn(T, T) -> T + Sync,
) {
    const LANES: usize = 16;
    let (length, count, inner) = (from.shape[1], to.shape[1], from.shape[2]);
    let columns = inner.div_ceil(RUN);
    share(to.shape[0] * count * columns, from.len(), &|task| {
        let (line, column) = (task / columns, task % columns * RUN);
        let (first, width) = (line % count * block, RUN.min(inner - column));
        let rows = block.min(length - first);
        let origin = (line / count * length + first) * inner + column;
        let mut scratch = Scratch::new();
        let mut read = |offset: usize, len, visit: &mut dyn FnMut(&[T])| {
            let first = from.bytes().wrapping_add((origin + offset) * from.dtype.size());
            let run = Run { first, step: 1, dtype: from.dtype };
            // SAFETY: the run is inside this task's block, and is loaded as `T`.
            visit(unsafe { slice::from_raw_parts(scratch.load(run, len, T::DTYPE).cast(), len) });
        };
        let merge = |into: &mut [T], values: &[T]| {
            into.iter_mut().zip(values).for_each(|(a, &b)| *a = join(*a, b));
        };
        // SAFETY: each task has these elements of the new output to itself.
        let out =
            unsafe { slice::from_raw_parts_mut(to.first::<T>().add(line * inner + column), width) };
        out.fill(start);
        if inner > 1 {
            return (0..rows)
                .for_each(|row| read(row * inner, width, &mut |values| merge(out, values)));
        }
        let mut lanes = [start; LANES];
        for offset in (0..rows).step_by(RUN) {
            read(offset, RUN.min(rows - offset), &mut |values| {
                let ((whole, rest), mut held) = (values.as_chunks::<LANES>(), lanes);
                whole.iter().for_each(|values| merge(&mut held, values));
                lanes = held;
                merge(&mut lanes, rest);
            });
        }
        out[0] = lanes[..LANES.min(rows)].iter().fold(start, |a, &b| join(a, b));
    });
}
