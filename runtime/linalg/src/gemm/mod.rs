//! Dense products: `c = alpha * a * b + beta * c`, for any strides.

mod bf16;
mod blocked;
mod dots;
mod strassen;
mod tile;

use blocked::Product;
use tile::{Kernel, Panels, Target};

use crate::mat::{Mat, Owned};
use crate::simd::Real;
use crate::{Result, parallel};

/// How a product may be computed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    /// Strassen's algorithm where it is faster and about as accurate, and otherwise `Classical`.
    #[default]
    Auto,
    /// Each element is a sum of products, so its error is bounded by its own terms.
    Classical,
    /// The factors are rounded to bfloat16, and the sums are kept in `f32`. For `f32` only.
    Bf16,
}

/// An estimate in the units of `parallel`: the arithmetic, and moving each matrix once.
pub fn cost<T>(m: usize, n: usize, k: usize) -> usize {
    let arithmetic = m.saturating_mul(n).saturating_mul(k);
    arithmetic.saturating_add((m * k + k * n + m * n) * parallel::MOVE / 2) / (8 / size_of::<T>())
}

/// The classical product. As in BLAS, a `beta` of zero does not read `c`.
pub fn gemm<T: Real>(c: Mat<T>, alpha: T, a: Mat<T>, b: Mat<T>, beta: T) -> Result<()> {
    gemm_by(Method::Classical, c, alpha, a, b, beta)
}

pub fn gemm_by<T: Real>(
    method: Method,
    c: Mat<T>,
    alpha: T,
    a: Mat<T>,
    b: Mat<T>,
    beta: T,
) -> Result<()> {
    let (m, n, k) = (c.rows(), c.cols(), a.cols());
    assert!(a.rows() == m && b.rows() == k && b.cols() == n);
    if c.is_empty() || k == 0 {
        c.scale(beta);
        return Ok(());
    }
    if method != Method::Bf16 {
        if m.max(n).max(k) <= 32 && n > 1 && b.across() == 1 && c.across() == 1 {
            let kernel = Kernel::fused();
            let panels = Panels::in_place(b, kernel.width);
            // SAFETY: the shapes were checked above, and the panels have the kernel's width.
            unsafe { (kernel.sweep)(a, panels, Target { c, alpha, beta }) };
            return Ok(());
        }
        if k > 8192 && m * n <= 128 * 128 {
            return halve_sums(Target { c, alpha, beta }, a, b);
        }
        // A vector times a matrix is one dot product only if the matrix is by columns.
        if dots::suits(a, b) && (m > 1 || n == 1 || b.down() == 1) {
            return dots::multiply(Target { c, alpha, beta }, a, b);
        }
        if dots::suits(b.t(), a.t()) {
            return dots::multiply(Target { c: c.t(), alpha, beta }, b.t(), a.t());
        }
    }
    let (c, a, b) = if c.is_by_rows() { (c, a, b) } else { (c.t(), b.t(), a.t()) };
    if c.across() != 1 {
        let product = Owned::new(c.rows(), c.cols())?;
        gemm_by(method, product.mat(), alpha, a, b, T::zero())?;
        c.scale(beta);
        c.add_scaled(product.mat(), T::one());
        return Ok(());
    }
    let target = Target { c, alpha, beta };
    match method {
        Method::Bf16 => bf16::multiply(target, a, b),
        Method::Auto if strassen::suits(a, b) => strassen::multiply(target, a, b),
        _ => multiply(target, a, b, Kernel::fused()),
    }
}

fn multiply<T: Real>(target: Target<T>, a: Mat<T>, b: Mat<T>, kernel: Kernel<T>) -> Result<()> {
    Product { a: &[(a, T::one())], b: &[(b, T::one())], target, kernel }.run()
}

/// Long sums into a small result: adding halves gives threads work, and keeps the error low.
fn halve_sums<T: Real>(Target { c, alpha, beta }: Target<T>, a: Mat<T>, b: Mat<T>) -> Result<()> {
    let half = (a.cols() / 2).next_multiple_of(256);
    let ((a1, a2), (b1, b2)) = (a.split_cols(half), b.split_rows(half));
    let second = Owned::new(c.rows(), c.cols())?;
    parallel::try_join(
        cost::<T>(c.rows(), c.cols(), a.cols()),
        &|| gemm(c, alpha, a1, b1, beta),
        &|| gemm(second.mat(), alpha, a2, b2, T::zero()),
    )?;
    c.add_scaled(second.mat(), T::one());
    Ok(())
}
