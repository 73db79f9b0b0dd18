//! A product with too few columns to fill a register: its vectors run along the sums instead.
#![allow(clippy::needless_range_loop, reason = "constant ranges unroll into registers")]

use super::tile::Target;
use crate::mat::{Mat, Owned, spans};
use crate::simd::{ISA, Isa, Real, Simd, vectorised};
use crate::vector::dot_with;
use crate::{Result, parallel};

/// Whether `multiply` suits these factors.
pub fn suits<T: Real>(a: Mat<T>, b: Mat<T>) -> bool {
    let (n, k) = (b.cols(), a.cols());
    let narrow = if b.down() == 1 { 8 } else { 16 / size_of::<T>() };
    a.across() == 1 && ((n == 1 && k >= 8) || (n <= narrow && k >= 64))
}

pub fn multiply<T: Real>(target: Target<T>, a: Mat<T>, b: Mat<T>) -> Result<()> {
    let copy = (b.down() != 1).then(|| Owned::copy_of(b.t())).transpose()?;
    let columns = copy.as_ref().map_or(b.t(), Owned::mat);
    let cost = 4 * a.cols() * (b.cols() + parallel::MOVE / 2);
    // No running sum takes more terms than this, over all its lanes, which bounds its error.
    let depth = if *ISA == Isa::Scalar { 512 } else { 4096 };
    parallel::ranges(a.rows().div_ceil(4), cost, &|groups| {
        let rows = 4 * groups.start..a.rows().min(4 * groups.end);
        for terms in spans(a.cols(), depth) {
            let beta = if terms.start == 0 { target.beta } else { T::one() };
            let target = Target { c: target.c.band(rows.clone()), beta, ..target };
            sweep(target, a.part(rows.clone(), terms.clone()), columns.strip(terms));
        }
    });
    Ok(())
}

#[inline(always)]
fn finish<T: Real>(Target { c, alpha, beta }: Target<T>, row: usize, col: usize, sum: T) {
    let old = if beta == T::zero() { beta } else { beta * c.get(row, col) };
    c.set(row, col, alpha * sum + old);
}

/// Four rows of `a` with `C` rows of `columns`.
#[inline(always)]
unsafe fn tile<T: Real, S: Simd<T>, const C: usize>(
    target: Target<T>,
    a: Mat<T>,
    columns: Mat<T>,
    (row, col): (usize, usize),
) {
    let (depth, mut i) = (a.cols(), 0);
    // SAFETY: the caller vouches for the CPU and the rows, and each lane is below `depth`.
    unsafe {
        let mut sums = [[S::splat(T::zero()); C]; 4];
        macro_rules! terms {
            ($load:ident $(, $count:expr)?) => {
                for r in 0..4 {
                    let left = S::$load(a.at(row + r, 0).add(i) $(, $count)?);
                    for c in 0..C {
                        let right = S::$load(columns.at(col + c, 0).add(i) $(, $count)?);
                        sums[r][c] = left.fma(right, sums[r][c]);
                    }
                }
            };
        }
        while i + S::LANES <= depth {
            terms!(load);
            i += S::LANES;
        }
        if i < depth {
            terms!(load_first, depth - i);
        }
        for r in 0..4 {
            for c in 0..C {
                finish(target, row + r, col + c, sums[r][c].total());
            }
        }
    }
}

vectorised! {
    fn sweep<T, S>(target: Target<T>, a: Mat<T>, columns: Mat<T>) {
        assert!(a.across() == 1 && columns.across() == 1 && a.cols() == columns.cols());
        let (whole, n) = (a.rows() & !3, columns.rows());
        // SAFETY: the CPU has `S`, and each tile's rows exist.
        unsafe {
            for row in (0..whole).step_by(4) {
                for col in (0..n & !1).step_by(2) {
                    tile::<T, S, 2>(target, a, columns, (row, col));
                }
                if n % 2 == 1 {
                    tile::<T, S, 1>(target, a, columns, (row, n - 1));
                }
            }
            for row in whole..a.rows() {
                for col in 0..n {
                    finish(target, row, col, dot_with::<T, S>(a.row(row), columns.row(col)));
                }
            }
        }
    }
}
