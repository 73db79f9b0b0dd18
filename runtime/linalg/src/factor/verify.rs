//! A check on faer's divide and conquer, which can lose half of the digits when many values
//! coincide. One probing vector estimates each error's norm, for the price of a few passes.

use vgpu_factor::Effort;

use crate::Result;
use crate::gemm::gemm;
use crate::mat::Mat;
use crate::vector::{axpy, largest, norm};

/// Calls `attempt` until it says that its result holds: with `effort`, with larger leaves, and
/// last with the QR iteration alone, which is slow and needs no check.
pub fn insist(
    n: usize,
    effort: Effort,
    mut attempt: impl FnMut(Effort, bool) -> Result<bool>,
) -> Result<()> {
    for leaf in [effort.leaf, 4 * effort.leaf] {
        if leaf <= n && attempt(Effort { leaf, ..effort }, true) == Ok(true) {
            return Ok(());
        }
    }
    attempt(Effort { leaf: n + 1, ..effort }, false).map(drop)
}

fn times(a: Mat<f64>, x: &[f64]) -> Result<Vec<f64>> {
    let (mut x, mut y) = (x.to_vec(), vec![0.0; a.rows()]);
    gemm(Mat::of(&mut y, a.rows(), 1), 1.0, a, Mat::of(&mut x, a.cols(), 1), 0.0)?;
    Ok(y)
}

/// Whether `u` and `v` have orthonormal columns, and `a * v = u * diag(values)`.
pub fn holds(a: Mat<f64>, u: Mat<f64>, values: &[f64], v: Mat<f64>) -> Result<bool> {
    let (n, limit) = (values.len(), 50.0 * a.rows() as f64 * f64::EPSILON);
    let close = |mut x: Vec<f64>, y: &[f64], scale: f64| {
        axpy(&mut x, -1.0, y);
        norm(&x) <= limit * scale
    };
    let probe: Vec<_> = (1..=n).map(|i| ((i * i) as f64).sin()).collect();
    let scaled: Vec<_> = probe.iter().zip(values).map(|(x, value)| x * value).collect();
    let (u, right) = (u.strip(0..n), times(v, &probe)?);
    Ok(close(times(v.t(), &right)?, &probe, 1.0)
        && close(times(u.t(), &times(u, &probe)?)?, &probe, 1.0)
        && close(times(a, &right)?, &times(u, &scaled)?, largest(values)))
}
