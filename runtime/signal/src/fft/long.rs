//! One long transform, as two passes down the columns of a matrix. The first pass multiplies by
//! twiddles and transposes as it writes, so memory is crossed twice in all.

use std::sync::Arc;

use bytemuck::{Zeroable, cast_slice, cast_slice_mut};
use num_complex::Complex;

use super::columns::{LONGEST, Panel};
use super::{Pass, root, stages::Stages};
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
        let (each, half) = (FINE + rows.div_ceil(FINE), T::LANES / 2);
        let starts = panel.columns.clone().step_by(T::LANES);
        for (start, tile) in starts.zip(panel.tiles.chunks_exact(panel.pitch)) {
            let (fine, coarse) = self.twiddles[start / T::LANES * each..][..each].split_at(FINE);
            let (to, width) = (to.at(start * rows), T::LANES.min(panel.columns.end - start));
            for row in (0..rows).step_by(4) {
                let coarse = Pack::<T>::new(avx, coarse[row / FINE]);
                let mut halves = [[T::Vector::zeroed(); 4]; 2];
                for step in 0..4 {
                    let twiddle = coarse * Pack::new(avx, fine[(row + step) % FINE]);
                    let pack = Pack::new(avx, tile[(row + step).min(rows - 1)]) * twiddle;
                    [halves[0][step], halves[1][step]] = pack.swapped_if(swap).zipped();
                }
                let block = [T::transpose(avx, halves[0]), T::transpose(avx, halves[1])];
                if width == T::LANES && row + 4 <= rows {
                    for index in 0..8 {
                        let to = to.wrapping_add(index * half / 4 * rows + row + index * half % 4);
                        // SAFETY: the caller's promise. The block is within the rows.
                        unsafe {
                            to.cast::<T::Vector>().write_unaligned(block[index / 4][index % 4])
                        };
                    }
                    continue;
                }
                let edge = block;
                for (index, &value) in cast_slice(&edge).iter().enumerate() {
                    if index / 4 < width && row + index % 4 < rows {
                        // SAFETY: the caller's promise.
                        unsafe { *to.add(index / 4 * rows + row + index % 4) = value };
                    }
                }
            }
        }
    }
}
