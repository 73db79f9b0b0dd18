//! Products with sparse matrices, each of which is SciPy's three arrays: data, indices and indptr.

use vgpu_linalg::sparse::{self as host, Csr};

use super::Outcome::Awaited;
use super::{real_type, tensor};
use crate::error::ensure;
use crate::{Array, DType, Error, Operation, Options, Queue, Result, View};

pub(crate) const OPERATIONS: &[Operation] = &[
    Operation::new("csc_matmul", 4..=4, &["rows"], |queue, arrays, options| {
        times_dense(queue, arrays, Some(length(options, "rows")?))
    }),
    Operation::new("csr_matmul", 4..=4, &[], |queue, arrays, _| times_dense(queue, arrays, None)),
    Operation::new("csr_matmul_csr", 6..=6, &["columns"], times_sparse),
    Operation::new("csr_to_dense", 3..=3, &["columns"], to_dense),
    Operation::new("csr_transpose", 3..=3, &["columns"], transpose),
];

fn length(options: &Options, name: &str) -> Result<usize> {
    let given = options.int(name)?.ok_or_else(Options::missing(name))?;
    ensure!((0..=i32::MAX.into()).contains(&given), Value, "{name} must be from 0 to 2147483647");
    Ok(given as usize)
}

/// The three arrays as `csr` takes them, and the number of compressed rows.
fn parts(queue: &Queue, arrays: &[Array], dtype: DType) -> Result<([Array; 3], usize)> {
    let [data, indices, starts, ..] = arrays else { unreachable!("the table counts them") };
    let are_vectors = arrays[..3].iter().all(|array| array.ndim() == 1) && !starts.is_empty();
    ensure!(are_vectors, Value, "data, indices and indptr have one axis, and indptr is not empty");
    let narrow = |index: &Array| {
        ensure!(index.dtype == DType::I32, Type, "sparse indices are int32, not {}", index.dtype);
        queue.contiguous(index, DType::I32)
    };
    let data = queue.contiguous(data, dtype)?.expand(0)?;
    Ok(([data, narrow(indices)?, narrow(starts)?], starts.len() - 1))
}

fn csr(views: &[View], width: usize) -> Csr<'_> {
    // SAFETY: the stream orders the uses of the indices.
    let (columns, starts) = unsafe { (views[1].slice(), views[2].slice()) };
    Csr { values: tensor(&views[0]), columns, starts, width }
}

/// `rows` is given for a matrix whose columns are compressed.
fn times_dense(queue: &Queue, arrays: &[Array], rows: Option<usize>) -> Result<Vec<Array>> {
    let (dense, dtype) = (&arrays[3], real_type(&[&arrays[0], &arrays[3]])?);
    let ([data, indices, starts], lines) = parts(queue, arrays, dtype)?;
    let shape = &dense.shape;
    let fits = matches!(dense.ndim(), 1 | 2) && (rows.is_none() || shape[0] == lines);
    ensure!(fits, Value, "the sparse matrix cannot multiply an array of shape {shape:?}");
    let b = queue.contiguous(dense, dtype)?;
    let b = if b.ndim() == 1 { b.expand(1)? } else { b };
    let (c, width) =
        (queue.empty(dtype, &[rows.unwrap_or(lines), b.shape[1]])?, rows.unwrap_or(shape[0]));
    queue.perform(&[&data, &indices, &starts, &b], &[&c], (Awaited, 0), move |from, to| {
        host::times_dense(tensor(&to[0]), csr(from, width), rows.is_some(), tensor(&from[3]))
    })?;
    Ok(vec![if dense.ndim() == 1 { c.select(1, 0)? } else { c }])
}

fn times_sparse(queue: &Queue, arrays: &[Array], options: &Options) -> Result<Vec<Array>> {
    let (width, dtype) = (length(options, "columns")?, real_type(&[&arrays[0], &arrays[3]])?);
    let ((a, rows), (b, inner)) =
        (parts(queue, arrays, dtype)?, parts(queue, &arrays[3..], dtype)?);
    let starts = queue.empty(DType::I32, &[rows + 1])?;
    let inputs: Vec<_> = a.iter().chain(&b).chain([&starts]).collect();
    let count = queue.run(&inputs[..6], &[&starts], |from, to| {
        // SAFETY: the starts are new.
        let starts = unsafe { to[0].slice_mut() };
        host::product_starts(starts, csr(from, inner), csr(&from[3..], width)).map_err(Error::from)
    })?;
    let (data, indices) = (queue.empty(dtype, &[count])?, queue.empty(DType::I32, &[count])?);
    queue.perform(&inputs, &[&data.expand(0)?, &indices], (Awaited, 0), move |from, to| {
        // SAFETY: both are this function's own.
        let (columns, starts) = unsafe { (to[1].slice_mut(), from[6].slice()) };
        host::product(tensor(&to[0]), columns, starts, csr(from, inner), csr(&from[3..], width))
    })?;
    Ok(vec![data, indices, starts])
}

fn transpose(queue: &Queue, arrays: &[Array], options: &Options) -> Result<Vec<Array>> {
    let (width, dtype) = (length(options, "columns")?, real_type(&[&arrays[0]])?);
    let (parts, _) = parts(queue, arrays, dtype)?;
    let (data, indices) =
        (queue.empty(dtype, &arrays[0].shape)?, queue.empty(DType::I32, &arrays[0].shape)?);
    let starts = queue.empty(DType::I32, &[width + 1])?;
    queue.perform(
        &parts.each_ref(),
        &[&data.expand(0)?, &indices, &starts],
        (Awaited, 0),
        move |from, to| {
            // SAFETY: the results are new.
            let (columns, starts) = unsafe { (to[1].slice_mut(), to[2].slice_mut()) };
            host::transpose(tensor(&to[0]), columns, starts, csr(from, width))
        },
    )?;
    Ok(vec![data, indices, starts])
}

fn to_dense(queue: &Queue, arrays: &[Array], options: &Options) -> Result<Vec<Array>> {
    let (width, dtype) = (length(options, "columns")?, real_type(&[&arrays[0]])?);
    let (parts, rows) = parts(queue, arrays, dtype)?;
    let dense = queue.empty(dtype, &[rows, width])?;
    queue.perform(&parts.each_ref(), &[&dense], (Awaited, 0), move |from, to| {
        host::to_dense(tensor(&to[0]), csr(from, width))
    })?;
    Ok(vec![dense])
}
