//! Strassen's seven products in place of eight.
//!
//! The algorithm adds unrelated blocks and cancels them later. That would spread a NaN, turn an
//! infinity into one, drown a small row under a large one, and leave noise where the answer is
//! exactly zero. So it runs only on factors that are finite, evenly scaled and dense.

use std::sync::Mutex;

use super::blocked::Product;
use super::gemm;
use super::tile::{Kernel, Target};
use crate::mat::{Mat, Owned};
use crate::simd::{Real, vectorised};
use crate::{Result, parallel};

/// Every dimension must be above this for one level, and above twice this for two.
const THRESHOLD: usize = 2048;

/// Quadrants, numbered in reading order, with their signs.
type Quadrants = &'static [(usize, i8)];

/// For each product: its left factor, its right factor, and where it goes.
const PRODUCTS: [[Quadrants; 3]; 7] = [
    [&[(0, 1), (3, 1)], &[(0, 1), (3, 1)], &[(0, 1), (3, 1)]],
    [&[(2, 1), (3, 1)], &[(0, 1)], &[(2, 1), (3, -1)]],
    [&[(0, 1)], &[(1, 1), (3, -1)], &[(1, 1), (3, 1)]],
    [&[(3, 1)], &[(2, 1), (0, -1)], &[(0, 1), (2, 1)]],
    [&[(0, 1), (1, 1)], &[(3, 1)], &[(0, -1), (1, 1)]],
    [&[(2, 1), (0, -1)], &[(0, 1), (1, 1)], &[(3, 1)]],
    [&[(1, 1), (3, -1)], &[(2, 1), (3, 1)], &[(0, 1)]],
];

fn levels<T: Real>(a: Mat<T>, b: Mat<T>) -> usize {
    let least = a.rows().min(a.cols()).min(b.cols());
    // Each level doubles the error, and in `f32` a second would take it past 1e-6.
    usize::from(least > THRESHOLD) + usize::from(least > 2 * THRESHOLD && size_of::<T>() == 8)
}

pub fn suits<T: Real>(a: Mat<T>, b: Mat<T>) -> bool {
    levels(a, b) > 0 && is_even(a) && is_even(b)
}

vectorised! {
    /// Adds a row's squares to `columns`. Returns their sum, and how many elements are zero.
    fn survey<T, S>(row: &[T], columns: &mut [T]) -> (T, usize) {
        let mut zeros = 0u32;
        for (sum, &x) in columns.iter_mut().zip(row) {
            *sum += x * x;
            zeros += u32::from(x == T::zero());
        }
        // SAFETY: the CPU has `S`.
        (unsafe { crate::vector::dot_with::<T, S>(row, row) }, zeros as usize)
    }
}

/// Whether the rows' norms are within a factor of two, and the columns' too, far from overflow and
/// underflow, with few zeros. A NaN or an infinity makes its row's norm fail.
fn is_even<T: Real>(matrix: Mat<T>) -> bool {
    let matrix = if matrix.is_by_rows() { matrix } else { matrix.t() };
    if matrix.across() != 1 {
        return false;
    }
    let found = Mutex::new((Vec::new(), vec![T::zero(); matrix.cols()], 0));
    parallel::ranges(matrix.rows(), matrix.cols() * parallel::MOVE, &|rows| {
        let mut columns = vec![T::zero(); matrix.cols()];
        let rows: Vec<_> = rows.map(|row| survey(matrix.row(row), &mut columns)).collect();
        let (all_rows, all_columns, zeros) = &mut *found.lock().expect("no holder panics");
        all_rows.extend(rows.iter().map(|row| row.0));
        *zeros += rows.iter().map(|row| row.1).sum::<usize>();
        crate::vector::axpy(all_columns, T::one(), &columns);
    });
    let (rows, columns, zeros) = found.into_inner().expect("no holder panics");
    let even = |squares: &[T]| {
        let most = crate::vector::largest(squares);
        (T::min_positive_value().sqrt()..T::max_value().sqrt()).contains(&most)
            && squares.iter().all(|&sum| sum * T::of(4.0) >= most)
    };
    even(&rows) && even(&columns) && zeros <= matrix.rows() * matrix.cols() / 16
}

pub fn multiply<T: Real>(Target { c, alpha, beta }: Target<T>, a: Mat<T>, b: Mat<T>) -> Result<()> {
    let levels = levels(a, b);
    let [m, n, k] = [c.rows(), c.cols(), a.cols()].map(|extent| extent >> levels << levels);
    let ((a_top, a_bottom), (b_left, b_right)) = (a.split_rows(m), b.split_cols(n));
    let ((a_even, a_odd), (b_even, b_odd)) = (a_top.split_cols(k), b_left.split_rows(k));
    let ([c_even, c_right, ..], one) = (c.quarters(m, n), T::one());
    let sums = [vec![(a_even, one)], vec![(b_even, one)], vec![(c_even, alpha)]];
    let room = Owned::new(m >> levels, n >> levels)?;
    descend(sums, levels, beta, room.mat(), &mut Vec::new())?;
    gemm(c_even, alpha, a_odd, b_odd, one)?;
    gemm(c_right, alpha, a_top, b_right, beta)?;
    gemm(c.corner(m, 0), alpha, a_bottom, b, beta)
}

/// `room` holds one product. `written` lists the blocks of the result that have had `beta` applied.
fn descend<T: Real>(
    sums: [Vec<(Mat<T>, T)>; 3],
    levels: usize,
    beta: T,
    room: Mat<T>,
    written: &mut Vec<*mut T>,
) -> Result<()> {
    if levels == 0 {
        let [a, b, c] = &sums;
        let target = Target { c: room, alpha: T::one(), beta: T::zero() };
        Product { a, b, target, kernel: Kernel::fused() }.run()?;
        let betas: Vec<_> = c
            .iter()
            .map(|(c, _)| if written.contains(&c.at(0, 0)) { T::one() } else { beta })
            .collect();
        written.extend(c.iter().map(|(c, _)| c.at(0, 0)));
        parallel::ranges(room.rows(), room.cols() * parallel::MOVE, &|rows| {
            for row in rows {
                for (&(c, alpha), &beta) in c.iter().zip(&betas) {
                    c.band(row..row + 1).scale(beta);
                    crate::vector::axpy(c.row_mut(row), alpha, room.row(row));
                }
            }
        });
        return Ok(());
    }
    for product in PRODUCTS {
        let parts = [0, 1, 2].map(|side| {
            let each = sums[side].iter().flat_map(|&(whole, outer)| {
                let quarters = whole.quarters(whole.rows() / 2, whole.cols() / 2);
                product[side]
                    .iter()
                    .map(move |&(i, sign)| (quarters[i], outer * T::of(sign.into())))
            });
            each.collect()
        });
        descend(parts, levels - 1, beta, room, written)?;
    }
    Ok(())
}
