//! The Hessenberg form, and eigenvectors from it by inverse iteration.

use num_complex::Complex64;

use super::qr::{householder, mix_rows, reflect_rows};
use crate::Result;
use crate::gemm::gemm;
use crate::mat::{Mat, Owned};

/// `a = qtᵀ * h * qt`, where `h` is zero under its first subdiagonal. `a` is scaled to about 1.
pub struct Hessenberg {
    pub h: Owned<f64>,
    pub qt: Owned<f64>,
}

fn reduce(h: Mat<f64>, qt: Mat<f64>) {
    let n = h.rows();
    let (mut v, mut sums) = (Vec::new(), vec![0.0; n]);
    for j in 1..n.saturating_sub(1) {
        v.clear();
        v.extend((j..n).map(|i| h.get(i, j - 1)));
        let (scale, landing) = householder(&mut v);
        (j..n).for_each(|i| h.set(i, j - 1, if i == j { landing } else { 0.0 }));
        mix_rows(h.corner(j, j), &v, scale, &mut sums);
        mix_rows(qt.band(j..n), &v, scale, &mut sums);
        reflect_rows(h.strip(j..n), &v, scale);
    }
}

impl Hessenberg {
    /// Without `basis`, `qt` has no columns.
    pub fn new(a: Mat<f64>, basis: bool) -> Result<Self> {
        let n = a.rows();
        let this = Self { h: Owned::copy_of(a)?, qt: Owned::new(n, if basis { n } else { 0 })? };
        this.qt.mat().set_identity();
        reduce(this.h.mat(), this.qt.mat());
        Ok(this)
    }

    /// Stores an eigenvector's real parts, and if there is room its imaginary parts after them.
    ///
    /// This is for those that overflow in faer's back-substitution, as in a Jordan block.
    pub fn vector(&self, value: Complex64, parts: &mut [f64]) -> Result<()> {
        let (h, n) = (self.h.mat(), self.h.mat().rows());
        let shifted = |i: usize, from: usize| -> Vec<_> {
            (from..n).map(|j| h.get(i, j) - if i == j { value } else { Complex64::ZERO }).collect()
        };
        // The rows of `U`, each from its diagonal, in the LU of `h - value`.
        let mut upper = vec![shifted(0, 0)];
        for i in 0..n {
            let mut next = if i + 1 < n { shifted(i + 1, i) } else { Vec::new() };
            if next.first().is_some_and(|below| below.l1_norm() > upper[i][0].l1_norm()) {
                std::mem::swap(&mut next, &mut upper[i]);
            }
            if upper[i][0].l1_norm() < f64::EPSILON {
                upper[i][0] = f64::EPSILON.into();
            }
            let eliminated =
                next.iter().zip(&upper[i]).skip(1).map(|(x, y)| x - next[0] / upper[i][0] * y);
            upper.push(eliminated.collect());
        }
        let mut x = vec![Complex64::ONE; n];
        for i in (0..n).rev() {
            let known: Complex64 = upper[i].iter().zip(&x[i..]).skip(1).map(|(u, x)| u * x).sum();
            x[i] = (x[i] - known) / upper[i][0];
            if x[i].l1_norm() > 1e100 {
                x.iter_mut().for_each(|x| *x *= 1e-100);
            }
        }
        let mut both: Vec<_> = x.iter().map(|x| x.re).chain(x.iter().map(|x| x.im)).collect();
        let count = parts.len() / n;
        gemm(Mat::of(parts, count, n), 1.0, Mat::of(&mut both, count, n), self.qt.mat(), 0.0)
    }
}
