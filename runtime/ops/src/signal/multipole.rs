//! The potential of point charges and its gradient, by the fast multipole method.

use bytemuck::cast_slice;
use vgpu_multipole::TOLERANCES;

use crate::error::ensure;
use crate::{Array, DType, Operation, Options, Queue, Result};

pub(crate) const OPERATIONS: &[Operation] =
    &[Operation::new("multipole", 2..=3, &["tolerance"], multipole)];

/// Takes the sources' positions, their charges and perhaps the targets' positions.
fn multipole(queue: &Queue, arrays: &[Array], options: &Options) -> Result<Vec<Array>> {
    let (sources, charges, targets) = (&arrays[0], &arrays[1], arrays.get(2).unwrap_or(&arrays[0]));
    for shape in [&sources.shape, &targets.shape] {
        ensure!(
            matches!(shape[..], [_, 3]),
            Value,
            "positions must have shape [n, 3], not {shape:?}"
        );
    }
    let (count, shape) = (sources.shape[0], &charges.shape);
    ensure!(shape[..] == [count], Value, "the charges must have shape [{count}], not {shape:?}");
    let dtype = sources.dtype.promote(charges.dtype).promote(targets.dtype).inexact();
    ensure!(dtype.is_float(), Type, "positions and charges must be real");
    let tolerance =
        options.float("tolerance")?.unwrap_or(if dtype == DType::F32 { 5e-7 } else { 1e-12 });
    ensure!(
        TOLERANCES.contains(&tolerance),
        Value,
        "tolerance must be in {TOLERANCES:?}, not {tolerance:e}"
    );

    let inputs = arrays
        .iter()
        .map(|array| queue.contiguous(array, DType::F64))
        .collect::<Result<Vec<_>>>()?;
    let field = queue.empty(DType::F64, &[targets.shape[0], 4])?;
    let cost = (count + targets.shape[0]).saturating_mul(10_000);
    queue.submit(&inputs.iter().collect::<Vec<_>>(), &[&field], cost, move |inputs, outputs| {
        // SAFETY: the output is new, and the stream orders writes to the inputs.
        unsafe {
            let points = |index: usize| cast_slice(inputs[index].slice::<f64>());
            let targets = (inputs.len() == 3).then(|| points(2));
            let field = vgpu_multipole::field(points(0), inputs[1].slice(), targets, tolerance);
            outputs[0].slice_mut().copy_from_slice(field.as_flattened());
        }
    })?;
    Ok(vec![
        queue.copy(&field.select(1, 0)?, dtype)?,
        queue.copy(&field.slice(1, 1, 3, 1)?, dtype)?,
    ])
}
