//! Cholesky's factor, as the upper triangle of a row-major matrix, by halves.

use super::TINY;
use super::triangular::{self, Triangle, half};
use crate::gemm::{self, gemm};
use crate::mat::Mat;
use crate::simd::{Real, vectorised};
use crate::vector::{axpy_with, divide};
use crate::{Error, Result, parallel};

/// Replaces the upper triangle with `U`, where `Uᵀ * U` is the matrix. The rest is left undefined.
pub fn factor<T: Real>(a: Mat<T>) -> Result<()> {
    if a.rows() <= 32 {
        return if by_rows(a) { Ok(()) } else { Err(Error::NotPositiveDefinite) };
    }
    let middle = half(a.rows());
    let [a11, a12, _, a22] = a.quarters(middle, middle);
    factor(a11)?;
    triangular::solve(a11.t(), Triangle::LOWER, a12)?;
    subtract_square(a22, a12)?;
    factor(a22)
}

/// Stores the factor of a matrix of order up to `TINY`, with zeros under it.
pub fn tiny<T: Real>(u: Mat<T>, a: Mat<T>) -> Result<()> {
    let (n, mut columns) = (a.rows(), [[0.0; TINY]; TINY]);
    for i in 0..n {
        let mut diagonal = 0.0;
        for j in i..n {
            let known =
                columns[i][..i].iter().zip(&columns[j]).fold(0.0, |sum, (x, y)| sum + x * y);
            let rest = a.get(i, j).wide() - known;
            if j == i {
                if rest <= 0.0 {
                    return Err(Error::NotPositiveDefinite);
                }
                diagonal = rest.sqrt();
            }
            columns[j][i] = if j == i { diagonal } else { rest / diagonal };
            u.set(j, i, T::zero());
            u.set(i, j, T::of(columns[j][i]));
        }
    }
    Ok(())
}

/// Subtracts `uᵀ * u` from the upper triangle of `c`, and from some of what is under it.
fn subtract_square<T: Real>(c: Mat<T>, u: Mat<T>) -> Result<()> {
    let n = c.rows();
    if n <= 96 {
        return gemm(c, -T::one(), u.t(), u, T::one());
    }
    let ([c11, c12, _, c22], (u1, u2)) = (c.quarters(half(n), half(n)), u.split_cols(half(n)));
    gemm(c12, -T::one(), u1.t(), u2, T::one())?;
    let cost = gemm::cost::<T>(n / 2, n / 2, u.rows());
    parallel::try_join(cost, &|| subtract_square(c11, u1), &|| subtract_square(c22, u2))
}

vectorised! {
    /// False if the matrix is not positive definite. A NaN spreads, as it does in NumPy.
    fn by_rows<T, S>(a: Mat<T>) -> bool {
        for i in 0..a.rows() {
            let (diagonal, rest) = a.row_mut(i)[i..].split_at_mut(1);
            if diagonal[0] <= T::zero() {
                return false;
            }
            diagonal[0] = diagonal[0].sqrt();
            divide(rest, diagonal[0]);
            for (offset, &factor) in rest.iter().enumerate() {
                let below = &mut a.row_mut(i + 1 + offset)[i + 1 + offset..];
                // SAFETY: the CPU has `S`.
                unsafe { axpy_with::<T, S>(below, -factor, &rest[offset..]) };
            }
        }
        true
    }
}
