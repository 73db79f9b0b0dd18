//! LU with partial pivoting, by halves of the columns. Rows are contiguous, so a swap is cheap.

use super::TINY;
use super::triangular::{self, Triangle, half};
use crate::gemm::gemm;
use crate::mat::{Mat, Owned, spans};
use crate::simd::{Real, vectorised};
use crate::vector::{divide, largest};
use crate::{Error, Result, parallel};

/// The widest panel that is eliminated one column at a time.
const PANEL: usize = 16;

/// `L`, under its diagonal of ones, and `U` in one matrix. Row `i` was swapped with `pivots[i]`.
pub struct Lu<T> {
    pub factors: Owned<T>,
    pub pivots: Vec<usize>,
}

impl<T: Real> Lu<T> {
    /// A zero pivot is no error: it stays on `U`'s diagonal.
    pub fn new(factors: Owned<T>) -> Result<Self> {
        Ok(Self { pivots: factor(factors.mat())?, factors })
    }

    pub fn expect_regular(self) -> Result<Self> {
        let diagonal = self.factors.mat().diagonal();
        let singular = (0..diagonal.cols()).any(|i| diagonal.get(0, i) == T::zero());
        if singular { Err(Error::Singular) } else { Ok(self) }
    }

    /// For each row of the product `L * U`, the row of the matrix that it equals.
    pub fn order(&self) -> Vec<usize> {
        let mut order: Vec<_> = (0..self.factors.mat().rows()).collect();
        self.pivots.iter().enumerate().for_each(|(i, &pivot)| order.swap(i, pivot));
        order
    }

    /// Inverts the factors. Column `j` of the result is column `order()[j]` of the inverse.
    pub fn invert(&self) -> Result<Owned<T>> {
        let (a, n) = (self.factors.mat(), self.pivots.len());
        let inverse = Owned::new(n, n)?;
        let x = inverse.mat();
        x.set_identity();
        // The inverse of `L` is lower triangular too, which saves a quarter of all the work.
        for cols in spans(n, (n / 8).next_multiple_of(96).max(96)) {
            let (l, below) = (a.corner(cols.start, cols.start), x.part(cols.start..n, cols));
            triangular::solve(l, Triangle::UNIT_LOWER, below)?;
        }
        triangular::solve(a, Triangle::UPPER, x)?;
        Ok(inverse)
    }
}

/// Replaces `a`, whose rows are contiguous, with its factors. Returns the pivots.
pub fn factor<T: Real>(a: Mat<T>) -> Result<Vec<usize>> {
    let k = a.rows().min(a.cols());
    let mut pivots = vec![0; k];
    if a.rows().max(a.cols()) <= TINY {
        eliminate_tiny(a, &mut pivots);
        return Ok(pivots);
    }
    let panel = Owned::new(PANEL.min(k), a.rows())?;
    eliminate(a, 0, &mut pivots, panel.mat())?;
    if a.cols() > k {
        triangular::solve(a.strip(0..k), Triangle::UNIT_LOWER, a.corner(0, k))?;
    }
    Ok(pivots)
}

/// Replaces `b`, whose rows are contiguous, with the solution.
pub fn solve<T: Real>(factors: Mat<T>, pivots: &[usize], b: Mat<T>) -> Result<()> {
    swap_rows(b, pivots);
    triangular::solve(factors, Triangle::UNIT_LOWER, b)?;
    triangular::solve(factors, Triangle::UPPER, b)
}

vectorised! {
    fn swap_rows<T, S>(a: Mat<T>, pivots: &[usize]) {
        for (i, &pivot) in pivots.iter().enumerate() {
            if i != pivot {
                a.row_mut(i).swap_with_slice(a.row_mut(pivot));
            }
        }
    }
}

fn eliminate_tiny<T: Real>(a: Mat<T>, pivots: &mut [usize]) {
    for (j, pivot) in pivots.iter_mut().enumerate() {
        let mut most = T::zero();
        *pivot = j;
        for i in j..a.rows() {
            let size = a.get(i, j).abs();
            (most, *pivot) = if size > most || size.is_nan() { (size, i) } else { (most, *pivot) };
        }
        for col in 0..a.cols() {
            let (upper, lower) = (a.get(j, col), a.get(*pivot, col));
            a.set(j, col, lower);
            a.set(*pivot, col, upper);
        }
        for i in j + 1..a.rows() {
            let factor = if most == T::zero() { most } else { a.get(i, j) / a.get(j, j) };
            a.set(i, j, factor);
            (j + 1..a.cols()).for_each(|col| a.set(i, col, a.get(i, col) - factor * a.get(j, col)));
        }
    }
}

/// Eliminates as many columns as there are `pivots`, from the diagonal at `first`. Of the other
/// columns, it only swaps the rows.
fn eliminate<T: Real>(a: Mat<T>, first: usize, pivots: &mut [usize], panel: Mat<T>) -> Result<()> {
    let (m, end) = (a.rows(), first + pivots.len());
    if pivots.len() <= PANEL {
        let (block, panel) =
            (a.part(first..m, first..end), panel.part(0..end - first, 0..m - first));
        panel.copy_from(block.t());
        eliminate_panel(panel, pivots);
        if a.cols() > pivots.len() {
            let (below, swaps) = (a.band(first..m), &*pivots);
            let cost = 4 * swaps.len() * parallel::MOVE;
            parallel::ranges(a.cols(), cost, &|cols| swap_rows(below.strip(cols), swaps));
        }
        block.copy_from(panel.t());
        pivots.iter_mut().for_each(|pivot| *pivot += first);
        return Ok(());
    }
    let width = if pivots.len() < 96 {
        (pivots.len() / 2).next_multiple_of(PANEL)
    } else {
        half(pivots.len())
    };
    let (left, right) = pivots.split_at_mut(width);
    eliminate(a, first, left, panel)?;
    let [l11, u12, l21, rest] = a.part(first..m, first..end).quarters(width, width);
    triangular::solve(l11, Triangle::UNIT_LOWER, u12)?;
    gemm(rest, -T::one(), l21, u12, T::one())?;
    eliminate(a, first + width, right, panel)
}

vectorised! {
    /// Each row of `panel` is a column of the matrix.
    fn eliminate_panel<T, S>(panel: Mat<T>, pivots: &mut [usize]) {
        for (j, pivot) in pivots.iter_mut().enumerate() {
            let column = panel.row_mut(j);
            for p in 0..j {
                let (factor, below) = (column[p], &panel.row(p)[p + 1..j]);
                column[p + 1..j].iter_mut().zip(below).for_each(|(y, &x)| *y -= factor * x);
            }
            let ((known, rest), mut done) = (column.split_at_mut(j), 0);
            while done + 4 * S::LANES <= rest.len() {
                // SAFETY: the CPU has `S`, and the four registers lie within the columns.
                unsafe {
                    let to = rest.as_mut_ptr().add(done);
                    let mut sums = [S::splat(T::zero()); 4];
                    for (p, &factor) in known.iter().enumerate() {
                        for (v, sum) in sums.iter_mut().enumerate() {
                            let from = panel.at(p, 0).add(j + done + v * S::LANES);
                            *sum = S::load(from).fma(S::splat(-factor), *sum);
                        }
                    }
                    for (v, sum) in sums.into_iter().enumerate() {
                        sum.plus(S::load(to.add(v * S::LANES))).store(to.add(v * S::LANES));
                    }
                }
                done += 4 * S::LANES;
            }
            for (p, &factor) in known.iter().enumerate() {
                let terms = rest[done..].iter_mut().zip(&panel.row(p)[j + done..]);
                terms.for_each(|(y, &x)| *y -= factor * x);
            }
            let most = largest(&column[j..]);
            // A NaN is a pivot too, or a column of zeros and NaN would pass for singular.
            *pivot = j + column[j..].iter().position(|x| x.abs() == most && most != T::zero())
                .or_else(|| column[j..].iter().position(|x| x.is_nan()))
                .unwrap_or(0);
            for row in 0..panel.rows() {
                panel.row_mut(row).swap(j, *pivot);
            }
            let (diagonal, below) = panel.row_mut(j)[j..].split_at_mut(1);
            if diagonal[0] != T::zero() {
                divide(below, diagonal[0]);
            }
        }
    }
}
