//! Eigenvalues of a small matrix by Francis's double-shift QR, where faer is slower than LAPACK.
#![allow(clippy::needless_range_loop, reason = "constant ranges unroll into registers")]

use std::ops::Range;

use num_complex::Complex64;

use super::hessenberg::Hessenberg;
use crate::Result;
use crate::gemm::gemm;
use crate::mat::{Mat, Owned};
use crate::simd::vectorised;
use crate::vector::dot;

/// The matrix is scaled to about 1. Anything above this can be squared.
const NEGLIGIBLE: f64 = 1e-140;
/// The sweeps that one eigenvalue may take. Two is usual.
const MOST_SWEEPS: usize = 60;

/// Applies, on both sides at `k`, the reflector that takes `x` to the first axis. `h` changes only
/// within `span`, and above row `end`.
#[inline(always)]
fn reflect<const N: usize>(
    h: Mat<f64>,
    qt: Mat<f64>,
    k: usize,
    x: [f64; N],
    span: &Range<usize>,
    end: usize,
) {
    let size: f64 = x.iter().map(|x| x.abs()).sum();
    if size < f64::MIN_POSITIVE {
        return;
    }
    let mut v = x.map(|x| x / size);
    let length = v.iter().map(|x| x * x).sum::<f64>().sqrt().copysign(v[0]);
    let (head, scale) = (v[0] + length, (v[0] + length) / length);
    v = v.map(|x| x / head);
    v[0] = 1.0;
    let w = v.map(|x| x * scale);
    for part in [h.strip(k.saturating_sub(1).max(span.start)..span.end), qt] {
        let length = part.cols();
        let rows: [&mut [f64]; N] = std::array::from_fn(|i| &mut part.row_mut(k + i)[..length]);
        for j in 0..length {
            let sum = (1..N).fold(rows[0][j], |sum, i| sum + v[i] * rows[i][j]);
            for i in 0..N {
                rows[i][j] -= sum * w[i];
            }
        }
    }
    for row in span.start..end {
        let entries = &mut h.row_mut(row)[k..k + N];
        let sum = (1..N).fold(entries[0], |sum, i| sum + v[i] * entries[i]);
        (0..N).for_each(|i| entries[i] -= sum * w[i]);
    }
}

vectorised! {
    /// Makes `h` triangular but for a block for each conjugate pair. If `qt` has no columns, only
    /// the eigenvalues come out right. False if it does not converge.
    fn iterate<T, S>(h: Mat<f64>, qt: Mat<f64>, real: &mut [f64], imaginary: &mut [f64]) -> bool {
        let (n, mut sweeps) = (h.rows(), 0);
        let mut end = n;
        while end > 0 {
            let splits = |&i: &usize| {
                let around = h.get(i, i).abs() + h.get(i - 1, i - 1).abs();
                h.get(i, i - 1).abs() <= NEGLIGIBLE.max(f64::EPSILON * around)
            };
            let (start, last) = ((1..end).rev().find(splits).unwrap_or(0), end - 1);
            if start > 0 {
                h.set(start, start - 1, 0.0);
            }
            if start == last {
                (real[last], imaginary[last], end, sweeps) = (h.get(last, last), 0.0, last, 0);
                continue;
            }
            let span = if qt.cols() == 0 { start..end } else { 0..n };
            let (mut a, mut d) = (h.get(last - 1, last - 1), h.get(last, last));
            let mut cross = h.get(last - 1, last) * h.get(last, last - 1);
            if start + 1 == last {
                let half = (a - d) / 2.0;
                let root = (half * half + cross).abs().sqrt();
                if half * half + cross < 0.0 {
                    real[start..end].fill(d + half);
                    (imaginary[start], imaginary[last], end, sweeps) = (root, -root, start, 0);
                } else {
                    // This is an eigenvector of the block, so reflecting it splits the block.
                    reflect(h, qt, start, [half + root.copysign(half), h.get(last, start)], &span, end);
                    h.set(last, start, 0.0);
                }
                continue;
            }
            sweeps += 1;
            if sweeps > MOST_SWEEPS {
                return false;
            }
            if sweeps % 10 == 0 {
                // Other shifts break a cycle, such as a permutation matrix has.
                let size = h.get(last, last - 1).abs() + h.get(last - 1, last - 2).abs();
                (a, d, cross) = (d + 0.75 * size, d + 0.75 * size, -0.4375 * size * size);
            }
            let at = |i, j| h.get(start + i, start + j);
            let mut x = [
                (at(0, 0) - a) * (at(0, 0) - d) - cross + at(0, 1) * at(1, 0),
                at(1, 0) * ((at(0, 0) - a) + (at(1, 1) - d)),
                at(1, 0) * at(2, 1),
            ];
            for k in start..last {
                if k + 2 < end {
                    reflect(h, qt, k, x, &span, end.min(k + 4));
                } else {
                    reflect(h, qt, k, [x[0], x[1]], &span, end);
                }
                if k > start {
                    (k + 1..end.min(k + 3)).for_each(|i| h.set(i, k - 1, 0.0));
                }
                x = [1, 2, 3].map(|i| if k + i < end { h.get(k + i, k) } else { 0.0 });
            }
        }
        true
    }
}

/// Fills the rows of `x` with the parts of the vector for the block of `t` at `j`.
fn substitute(t: Mat<f64>, j: usize, value: Complex64, x: Mat<f64>) {
    let (end, floor) = (j + x.rows(), NEGLIGIBLE.max(f64::EPSILON * value.l1_norm()));
    let put =
        |i: usize, z: Complex64| (0..x.rows()).for_each(|part| x.set(part, i, [z.re, z.im][part]));
    let entry = |i: usize, k: usize| t.get(i, k) - if i == k { value } else { Complex64::ZERO };
    let pivot = |z: Complex64| if z.l1_norm() < floor { floor.into() } else { z };
    x.fill(0.0);
    put(j, Complex64::ONE);
    if x.rows() == 2 {
        put(j + 1, -entry(j, j) / t.get(j, j + 1));
    }
    let mut solved = j;
    while solved > 0 {
        let part = |i: usize, part: usize| -dot(&t.row(i)[solved..end], &x.row(part)[solved..end]);
        let rest = |i| Complex64::new(part(i, 0), if x.rows() == 2 { part(i, 1) } else { 0.0 });
        let i = solved - 1;
        let size;
        if i > 0 && t.get(i, i - 1) != 0.0 {
            let mut rows = [i - 1, i].map(|row| [entry(row, i - 1), entry(row, i), rest(row)]);
            if rows[1][0].l1_norm() > rows[0][0].l1_norm() {
                rows.swap(0, 1);
            }
            let ([top, bottom], factor) = (rows, rows[1][0] / pivot(rows[0][0]));
            let second = (bottom[2] - factor * top[2]) / pivot(bottom[1] - factor * top[1]);
            let first = (top[2] - top[1] * second) / pivot(top[0]);
            put(i - 1, first);
            put(i, second);
            (size, solved) = (first.l1_norm() + second.l1_norm(), i - 1);
        } else {
            let only = rest(i) / pivot(entry(i, i));
            put(i, only);
            (size, solved) = (only.l1_norm(), i);
        }
        if size > 1e10 {
            x.scale(size.recip());
        }
    }
}

/// As `vgpu_factor::eig`, with no vectors if `basis` is empty. False if it does not converge.
pub fn eig(
    a: Mat<f64>,
    real: &mut [f64],
    imaginary: &mut [f64],
    basis: &mut [f64],
) -> Result<bool> {
    let n = a.rows();
    let reduced = Hessenberg::new(a, !basis.is_empty())?;
    let (t, qt) = (reduced.h.mat(), reduced.qt.mat());
    let converged = iterate::<f64>(t, qt, real, imaginary);
    if converged && !basis.is_empty() {
        let x = Owned::new(n, n)?;
        for j in (0..n).filter(|&j| imaginary[j] >= 0.0) {
            let parts = x.mat().band(j..j + 1 + usize::from(imaginary[j] > 0.0));
            substitute(t, j, Complex64::new(real[j], imaginary[j]), parts);
        }
        gemm(Mat::of(basis, n, n), 1.0, x.mat(), qt, 0.0)?;
    }
    Ok(converged)
}
