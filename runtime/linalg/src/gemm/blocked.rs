//! The general product, in blocks that fit the caches.
//!
//! Each task owns a rectangle of the result and packs its own blocks, so tasks never wait for each
//! other. A factor may be a sum of matrices, so that Strassen's sums happen while packing.

use std::cell::OnceCell;
use std::ops::Range;

use super::tile::{Kernel, Panels, ROWS, Target, most_terms, packed_row};
use crate::Result;
use crate::mat::{Mat, Memory, spans};
use crate::parallel;
use crate::simd::{Real, prefetch, vectorised};

/// The most matrices in a sum.
pub const MOST_TERMS: usize = 4;
/// The most rows of a task, which bounds the packed left factor.
const TASK_ROWS: usize = 2064;
/// The packed right factor takes half of a second-level cache of 512 KiB.
const PANEL_BYTES: usize = 256 << 10;

/// Matrices of one shape and layout, each with its sign. The first is added as it is.
pub type Sum<'a, T> = [(Mat<'a, T>, T)];

pub struct Product<'a, T> {
    pub a: &'a Sum<'a, T>,
    pub b: &'a Sum<'a, T>,
    pub target: Target<'a, T>,
    pub kernel: Kernel<T>,
}

thread_local!(static PACKED: OnceCell<Memory> = const { OnceCell::new() });

/// This thread's room for the right and the left factor. A task spawns nothing, so no other task
/// runs on the thread while it uses them.
fn room<T>() -> Result<(*mut T, *mut T)> {
    const ALIGN: usize = 2 << 20;
    PACKED.with(|cell| {
        if cell.get().is_none() {
            let memory = Memory::new(ALIGN + PANEL_BYTES + TASK_ROWS * packed_row::<f64>() * 8)?;
            cell.get_or_init(|| memory);
        }
        // Within one huge page, the panels spread evenly over the cache's sets.
        let start = cell.get().expect("just set").start::<T>();
        let panels = start.wrapping_add(start.align_offset(ALIGN));
        Ok((panels, panels.wrapping_byte_add(PANEL_BYTES)))
    })
}

/// `to` = the sum's part at `rows` and `cols`.
fn add_up<T: Real>(to: Mat<T>, sum: &Sum<T>, rows: Range<usize>, cols: Range<usize>) {
    to.copy_from(sum[0].0.part(rows.clone(), cols.clone()));
    for (matrix, sign) in &sum[1..] {
        to.add_scaled(matrix.part(rows.clone(), cols.clone()), *sign);
    }
}

vectorised! {
    /// Packs a part of a sum whose rows are contiguous. In `to`, rows are `down` apart and each
    /// `width` columns, a whole number of registers, are `next` after the last.
    fn pack_rows<T, S>(
        to: *mut T,
        layout: [usize; 3],
        sum: &Sum<T>,
        rows: Range<usize>,
        cols: Range<usize>,
    ) {
        let [down, width, next] = layout;
        for (i, row) in rows.enumerate() {
            let mut starts = [std::ptr::null(); MOST_TERMS];
            for (start, (matrix, _)) in starts.iter_mut().zip(sum) {
                *start = matrix.at(row, cols.start).cast_const();
            }
            let ahead = 4 * sum[0].0.down();
            let (mut panel, mut offset, mut j) = (to.wrapping_add(i * down), 0, 0);
            while j < cols.len() {
                let count = S::LANES.min(cols.len() - j);
                // SAFETY: `count` columns exist from `j` on, and `to` has room for whole registers.
                unsafe {
                    prefetch(starts[0].add(j).wrapping_offset(ahead));
                    let mut value = S::load_first(starts[0].add(j), count);
                    for term in 1..sum.len() {
                        prefetch(starts[term].add(j).wrapping_offset(ahead));
                        let other = S::load_first(starts[term].add(j), count);
                        value = other.fma(S::splat(sum[term].1), value);
                    }
                    value.store(panel.add(offset));
                }
                (j, offset) = (j + S::LANES, offset + S::LANES);
                if offset == width {
                    (panel, offset) = (panel.wrapping_add(next), 0);
                }
            }
        }
    }
}

impl<T: Real> Product<'_, T> {
    pub fn run(&self) -> Result<()> {
        let (a, b) = (self.a[0].0, self.b[0].0);
        let (m, n, k) = (a.rows(), b.cols(), a.cols());
        assert!(k > 0 && b.rows() == k);
        let c = self.target.c;
        assert!(c.rows() == m && c.cols() == n && c.across() == 1);
        let cost = super::cost::<T>(m, n, k);
        if cost < parallel::WORTHWHILE && m <= TASK_ROWS {
            return self.task(0..m, 0..n);
        }
        let (height, width) = self.task_shape(m, n, cost);
        let (down, across) = (m.div_ceil(height), n.div_ceil(width));
        parallel::try_ranges(down * across, cost.div_ceil(down * across), &|mut tasks| {
            tasks.try_for_each(|task| {
                let (row, col) = (task % down * height, task / down * width);
                self.task(row..m.min(row + height), col..n.min(col + width))
            })
        })
    }

    /// The grid that packs least, with a whole number of tasks for each thread.
    fn task_shape(&self, m: usize, n: usize, cost: usize) -> (usize, usize) {
        let threads = parallel::threads().min(cost / (parallel::WORTHWHILE / 2)).max(1);
        let grids = (1..=threads).filter(|down| threads.is_multiple_of(*down));
        let down = grids.min_by_key(|down| n * down + m * (threads / down)).unwrap_or(1);
        let rows = m.div_ceil(down * m.div_ceil(down * TASK_ROWS));
        (
            rows.next_multiple_of(ROWS),
            n.div_ceil(threads / down).next_multiple_of(self.kernel.width),
        )
    }

    fn task(&self, rows: Range<usize>, cols: Range<usize>) -> Result<()> {
        let (a, b, width) = (self.a[0].0, self.b[0].0, self.kernel.width);
        let (k, size) = (a.cols(), size_of::<T>());
        // Packing pays only for what is used several times, and is not in the first cache anyway.
        let small = k * b.down().unsigned_abs() * size <= 32 << 10;
        let few_rows = rows.len() <= 2 * ROWS;
        let keep_b = self.b.len() == 1 && b.across() == 1 && (small || few_rows);
        let narrow = match a.across() {
            // Rows that share cache sets evict each other.
            1 if (a.down().unsigned_abs() * size).is_multiple_of(2048) => 8 * width,
            1 => 512,
            _ => 2 * width,
        };
        let keep_a = self.a.len() == 1 && (cols.len() <= narrow || (a.across() == 1 && k <= 64));
        // A factor that is read once from memory is read along its rows, a few at a time.
        let streams = keep_b && !small && b.down().unsigned_abs() * size > 512;
        let depth = if streams { 16 } else { k.div_ceil(k.div_ceil(most_terms::<T>())) };
        let block =
            if keep_b { 4096 } else { (PANEL_BYTES / size / depth / width * width).min(2048) };
        let (panels, left) = if keep_a && keep_b { Default::default() } else { room::<T>()? };

        for terms in spans(k, depth) {
            let a = match keep_a {
                true => a.part(rows.clone(), terms.clone()),
                false => self.pack_a(left, rows.clone(), terms.clone()),
            };
            let beta = if terms.start == 0 { self.target.beta } else { T::one() };
            for span in spans(cols.len(), block) {
                let here = cols.start + span.start..cols.start + span.end;
                let panels = match keep_b {
                    true => Panels::in_place(b.part(terms.clone(), here.clone()), width),
                    false => self.pack_b(panels, terms.clone(), here.clone()),
                };
                let target =
                    Target { c: self.target.c.part(rows.clone(), here), beta, ..self.target };
                // SAFETY: the factors and the target were just cut to match, with the kernel's width.
                unsafe { (self.kernel.sweep)(a, panels, target) };
            }
        }
        Ok(())
    }

    fn pack_a(&self, to: *mut T, rows: Range<usize>, terms: Range<usize>) -> Mat<'_, T> {
        assert!(rows.len() <= TASK_ROWS && terms.len() <= most_terms::<T>());
        // SAFETY: `room` holds that many rows.
        let packed =
            unsafe { Mat::new(to, [rows.len(), terms.len()], [packed_row::<T>() as isize, 1]) };
        if self.a[0].0.across() == 1 {
            pack_rows(to, [packed_row::<T>(), most_terms::<T>(), 0], self.a, rows, terms);
        } else {
            for band in spans(rows.len(), 64) {
                let from = rows.start + band.start..rows.start + band.end;
                add_up(packed.band(band), self.a, from, terms.clone());
            }
        }
        packed
    }

    fn pack_b(&self, to: *mut T, terms: Range<usize>, cols: Range<usize>) -> Panels<T> {
        let (depth, width) = (terms.len(), self.kernel.width);
        assert!(depth * cols.len().next_multiple_of(width) * size_of::<T>() <= PANEL_BYTES);
        if self.b[0].0.across() == 1 {
            pack_rows(to, [width, width, depth * width], self.b, terms, cols);
        } else {
            for span in spans(cols.len(), width) {
                let shape = [depth, span.len()];
                // SAFETY: `room` holds these panels, as asserted.
                let panel =
                    unsafe { Mat::new(to.add(span.start * depth), shape, [width as isize, 1]) };
                add_up(
                    panel,
                    self.b,
                    terms.clone(),
                    cols.start + span.start..cols.start + span.end,
                );
            }
        }
        Panels::packed(to, depth, width)
    }
}
