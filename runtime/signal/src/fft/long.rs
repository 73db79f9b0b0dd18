//! One long transform, as two passes down the columns of a matrix. The first pass multiplies by
//! twiddles and transposes as it writes, so memory is crossed twice in all.

use std::sync::Arc;

use bytemuck::{Zeroable, cast_slice_mut};
use num_complex::Complex;

use super::columns::{LONGEST, Panel};
use super::{Pass, root, rows::Rows, stages::Stages};
use crate::grid::{Axis, Shared};
use crate::simd::{Pack, Real, Stored};

/// A row's twiddle is the product of one for `row % FINE` and one for the rest.
const FINE: usize = 32;

pub struct Long<T: Real> {
    first: Arc<Stages<T>>,
    second: Arc<Stages<T>>,
    /// For each tile, the fine twiddles and then the coarse ones.
    twiddles: Vec<Stored<T>>,
}

impl<T: Real> Long<T> {
    pub fn new(len: usize) -> Option<Self> {
        // Rows that are whole cache lines are worth a less even split.
        let ragged = |side: usize| if side.is_multiple_of(T::LANES) { 2 } else { 3 };
        let divisors =
            (16..=len.isqrt()).filter(|&rows| len.is_multiple_of(rows) && len / rows <= LONGEST);
        let rows = divisors.min_by_key(|&rows| len / rows * ragged(rows) * ragged(len / rows))?;
        let (first, second) = (Stages::plan(rows)?, Stages::plan(len / rows)?);
        let mut twiddles = Vec::new();
        for start in (0..len / rows).step_by(T::LANES) {
            for row in (0..FINE).chain((0..rows).step_by(FINE)) {
                let mut lanes = [Stored::<T>::zeroed()];
                for (column, lane) in (start..).zip(cast_slice_mut(&mut lanes)) {
                    *lane = root::<T>(row * column, len);
                }
                twiddles.push(T::unzip(first.avx, lanes[0]));
            }
        }
        Some(Self { first, second, twiddles })
    }

    pub fn run(&self, pass: Pass<T>, input: &[Complex<T>], output: &mut [Complex<T>]) {
        let (rows, columns) = (self.first.places.len(), self.second.places.len());
        assert_eq!(output.len(), rows * columns);
        let (from, to) = Shared::pair(Some(input), output);
        let axis = Axis { outer: 1, len: rows, inner: columns };
        // SAFETY: both arrays have the matrix's size, and each column becomes a row of its own.
        unsafe {
            self.first.panels(axis, pass.inverse, &from, &|panel| {
                self.first.avx.run(
                    #[inline(always)]
                    || self.transpose(&panel, pass.inverse, &to),
                );
            });
        }
        self.second.columns(Axis { outer: 1, len: columns, inner: rows }, pass, None, output);
    }

    /// # Safety
    /// `to` has a row for each of the panel's columns, which nothing else is using.
    #[inline(always)]
    unsafe fn transpose(&self, panel: &Panel<T>, swap: bool, to: &Shared<Complex<T>>) {
        let (avx, rows) = (self.first.avx, self.first.places.len());
        let each = FINE + rows.div_ceil(FINE);
        let starts = panel.columns.clone().step_by(T::LANES);
        for (start, tile) in starts.zip(panel.tiles.chunks_exact(panel.pitch)) {
            let (fine, coarse) = self.twiddles[start / T::LANES * each..][..each].split_at(FINE);
            let count = T::LANES.min(panel.columns.end - start);
            // SAFETY: the caller's promise.
            unsafe {
                Rows { avx, first: to.at(start * rows), len: rows, stride: rows, count }.write(
                    #[inline(always)]
                    |row| {
                        let twiddle =
                            Pack::new(avx, coarse[row / FINE]) * Pack::new(avx, fine[row % FINE]);
                        (Pack::<T>::new(avx, tile[row]) * twiddle).swapped_if(swap)
                    },
                );
            }
        }
    }
}
