//! The innermost loops of a product: tiles of the result that stay in registers.
#![allow(clippy::needless_range_loop, reason = "constant ranges unroll into registers")]

use crate::mat::Mat;
use crate::simd::{Real, Simd, prefetch, prefetch_far, vectorised};

/// The rows of a whole tile.
pub const ROWS: usize = 6;
/// The most terms that are summed in registers before they are added to the result.
pub const fn most_terms<T>() -> usize {
    if size_of::<T>() == 4 { 384 } else { 256 }
}

/// The elements from one packed row of the left factor to the next.
pub const fn packed_row<T>() -> usize {
    most_terms::<T>() + 16
}

/// `c = alpha * product + beta * c`, where `c`'s rows are contiguous. A `beta` of zero does not
/// read `c`.
#[derive(Clone, Copy)]
pub struct Target<'a, T> {
    pub c: Mat<'a, T>,
    pub alpha: T,
    pub beta: T,
}

/// The right factor, in panels that are one tile wide.
#[derive(Clone, Copy)]
pub struct Panels<T> {
    start: *const T,
    down: isize,
    /// Elements from one panel to the next.
    next: usize,
}

impl<T: Real> Panels<T> {
    pub fn in_place(b: Mat<T>, width: usize) -> Self {
        assert_eq!(b.across(), 1);
        Self { start: b.at(0, 0), down: b.down(), next: width }
    }

    pub fn packed(start: *const T, depth: usize, width: usize) -> Self {
        Self { start, down: width as isize, next: depth * width }
    }
}

/// How a register of sums takes in one more term.
pub trait Step<T, S> {
    /// # Safety
    /// The CPU must have the instructions.
    unsafe fn step(a: S, b: S, sum: S) -> S;
}

struct Fused;

impl<T, S: Simd<T>> Step<T, S> for Fused {
    #[inline(always)]
    unsafe fn step(a: S, b: S, sum: S) -> S {
        // SAFETY: passed on.
        unsafe { a.fma(b, sum) }
    }
}

/// Where a tile's factors start, and how they are laid out.
#[derive(Clone, Copy)]
struct Factors<T> {
    a: *const T,
    a_down: isize,
    a_across: isize,
    b: *const T,
    b_down: isize,
    depth: usize,
    /// A row of `a` to fetch for later tiles.
    later: *const T,
}

/// One tile of `R` rows and `V` registers at `(row, col)` of the target. If `CUT`, the last
/// register has only `last` lanes.
#[inline(always)]
unsafe fn tile<
    T: Real,
    S: Simd<T>,
    F: Step<T, S>,
    const R: usize,
    const V: usize,
    const CUT: bool,
>(
    factors: Factors<T>,
    target: Target<T>,
    (row, col): (usize, usize),
    last: usize,
) {
    let Factors { mut a, a_down, a_across, mut b, b_down, depth, later } = factors;
    // SAFETY: the caller vouches for the CPU, and that the tile lies in the factors and the target.
    unsafe {
        let mut sums = [[S::splat(T::zero()); V]; R];
        macro_rules! load {
            ($from:expr, $v:expr) => {
                if CUT && $v == V - 1 {
                    S::load_first($from.add($v * S::LANES), last)
                } else {
                    S::load($from.add($v * S::LANES))
                }
            };
        }
        macro_rules! term {
            () => {
                let mut right = [S::splat(T::zero()); V];
                for v in 0..V {
                    right[v] = load!(b, v);
                }
                for r in 0..R {
                    let left = S::splat(*a.offset(r as isize * a_down));
                    for v in 0..V {
                        sums[r][v] = F::step(left, right[v], sums[r][v]);
                    }
                }
                (a, b) = (a.wrapping_offset(a_across), b.wrapping_offset(b_down));
            };
        }
        let unrolled = if CUT || S::LANES == 1 { 0 } else { depth / 4 };
        for i in 0..unrolled {
            prefetch_far(later.wrapping_add(4 * i));
            term!();
            term!();
            term!();
            term!();
        }
        for _ in 4 * unrolled..depth {
            term!();
        }
        let (alpha, beta) = (S::splat(target.alpha), S::splat(target.beta));
        let (first, down) = (target.c.at(row, 0).add(col), target.c.down());
        // Every load comes before any store: rows a multiple of 4 KiB apart would seem to clash.
        let keeps = target.beta != T::zero();
        for r in 0..R {
            for v in 0..V {
                sums[r][v] = sums[r][v].times(alpha);
                if keeps {
                    sums[r][v] = load!(first.offset(r as isize * down), v).fma(beta, sums[r][v]);
                }
            }
        }
        for r in 0..R {
            for v in 0..V {
                let to = first.offset(r as isize * down).add(v * S::LANES);
                if CUT && v == V - 1 {
                    sums[r][v].store_first(to, last)
                } else {
                    sums[r][v].store(to)
                }
            }
        }
    }
}

/// `R` rows of any number of columns within one panel.
#[inline(always)]
unsafe fn edge<T: Real, S: Simd<T>, F: Step<T, S>, const R: usize>(
    mut factors: Factors<T>,
    target: Target<T>,
    (row, mut col): (usize, usize),
    end: usize,
) {
    while col < end {
        let count = (end - col).min(2 * S::LANES);
        // SAFETY: passed on, for `count` columns that are before `end`.
        unsafe {
            if count > S::LANES {
                tile::<T, S, F, R, 2, true>(factors, target, (row, col), count - S::LANES);
            } else {
                tile::<T, S, F, R, 1, true>(factors, target, (row, col), count);
            }
        }
        (col, factors.b) = (col + count, factors.b.wrapping_add(count));
    }
}

#[inline(always)]
unsafe fn whole<T: Real, S: Simd<T>, F: Step<T, S>>(
    factors: Factors<T>,
    target: Target<T>,
    at: (usize, usize),
) {
    // SAFETY: passed on.
    unsafe {
        if S::TILE == 4 {
            tile::<T, S, F, ROWS, 4, false>(factors, target, at, 0);
        } else {
            tile::<T, S, F, ROWS, 2, false>(factors, target, at, 0);
        }
    }
}

/// Multiplies `a` by `b` into the target. A few rows of `a` stay in the first cache while the
/// panels stream from the second.
///
/// # Safety
/// The CPU must have `S` and `F`. `b` must be `a.cols()` deep and as wide as the target, which
/// has `a.rows()` rows, and its panels must be one tile of `S` wide.
#[inline(always)]
pub unsafe fn sweep<T: Real, S: Simd<T>, F: Step<T, S>>(
    a: Mat<T>,
    b: Panels<T>,
    target: Target<T>,
) {
    let (rows, cols, depth) = (a.rows(), target.c.cols(), a.cols());
    let (width, line) = (S::TILE * S::LANES, 64 / size_of::<T>());
    let (packed_down, panel_down) = (packed_row::<T>() as isize, width as isize);
    let packed = a.down() == packed_down && a.across() == 1 && b.down == panel_down;
    let mut row = 0;
    while row < rows {
        let height = match rows - row {
            8 | 4 | 5 => 4,
            1 => 1,
            2 | 3 => 2,
            _ => ROWS,
        };
        let (a_down, a_across, b_down, later) =
            (a.down(), a.across(), b.down, a.at(row, 0).cast_const());
        let mut factors =
            Factors { a: a.at(row, 0), a_down, a_across, b: b.start, b_down, depth, later };
        let (mut col, mut tiles) = (0, 0);
        while col < cols {
            let (at, end) = ((row, col), cols.min(col + width));
            if depth >= 32 {
                // The target is only needed at the tile's end, so it waits in the second cache.
                for r in 0..ROWS {
                    let start = target.c.at(row + r, 0).wrapping_add(col);
                    for i in 0..width.div_ceil(line) {
                        prefetch_far(start.wrapping_add(width.min((i + 1) * line) - 1));
                    }
                }
                // With too few tiles to fetch a row of `a` each, the start of every row is fetched.
                if cols < ROWS * width && 2 * tiles * line < depth {
                    for r in ROWS..2 * ROWS {
                        (0..2).for_each(|i| prefetch(a.at(row + r, (2 * tiles + i) * line)));
                    }
                }
            }
            factors.later = a.at(row + ROWS + tiles.min(ROWS - 1), 0);
            // SAFETY: passed on, for rows and columns that the target has.
            unsafe {
                match height {
                    ROWS if end - col == width && packed => {
                        // The same strides as constants, which become offsets in the instructions.
                        let (a_down, b_down) = (packed_down, panel_down);
                        let factors = Factors { a_down, a_across: 1, b_down, ..factors };
                        whole::<T, S, F>(factors, target, at);
                    }
                    ROWS if end - col == width => whole::<T, S, F>(factors, target, at),
                    ROWS => edge::<T, S, F, ROWS>(factors, target, at, end),
                    4 => edge::<T, S, F, 4>(factors, target, at, end),
                    2 => edge::<T, S, F, 2>(factors, target, at, end),
                    _ => edge::<T, S, F, 1>(factors, target, at, end),
                }
            }
            (col, tiles, factors.b) = (end, tiles + 1, factors.b.wrapping_add(b.next));
        }
        row += height;
    }
}

/// A `sweep` for this CPU, and the width of its panels.
#[derive(Clone, Copy)]
pub struct Kernel<T> {
    pub sweep: unsafe fn(Mat<T>, Panels<T>, Target<T>),
    pub width: usize,
}

impl<T: Real> Kernel<T> {
    pub fn fused() -> Self {
        vectorised! {
            fn fused<T, S>(a: Mat<T>, b: Panels<T>, target: Target<T>) {
                // SAFETY: the CPU has `S`, and this is only called as the unsafe `Kernel::sweep`.
                unsafe { sweep::<T, S, Fused>(a, b, target) }
            }

            fn width<T, S>() -> usize {
                S::TILE * S::LANES
            }
        }
        Self { sweep: fused::<T>, width: width::<T>() }
    }
}
