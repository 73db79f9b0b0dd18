//! The innermost loops of a product: tiles of the result that stay in registers.
#![allow(clippy::needless_range_loop, reason = "constant ranges unroll into registers")]

use crate::mat::Mat;
use crate::simd::{Real, Simd, prefetch, vectorised};

/// The rows of a whole tile.
pub const ROWS: usize = 6;
/// The most terms that are summed in registers before they are added to the result.
pub const DEPTH: usize = 256;
/// The elements from one packed row of the left factor to the next.
pub const PACKED_ROW: usize = DEPTH + 16;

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
}

/// One tile of `R` rows and `V` registers at `(row, col)` of each target. If `CUT`, the last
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
    targets: &[Target<T>],
    (row, col): (usize, usize),
    last: usize,
) {
    let Factors { mut a, a_down, a_across, mut b, b_down, depth } = factors;
    // SAFETY: the caller vouches for the CPU, and that the tile lies in the factors and targets.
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
        for _ in 0..unrolled {
            term!();
            term!();
            term!();
            term!();
        }
        for _ in 4 * unrolled..depth {
            term!();
        }
        for target in targets {
            let (alpha, beta) = (S::splat(target.alpha), S::splat(target.beta));
            let (first, down) = (target.c.at(row, 0).add(col), target.c.down());
            let keeps = target.beta != T::zero();
            for r in 0..R {
                let to = first.offset(r as isize * down);
                for v in 0..V {
                    let mut value = sums[r][v].times(alpha);
                    if keeps {
                        value = load!(to, v).fma(beta, value);
                    }
                    if CUT && v == V - 1 {
                        value.store_first(to.add(v * S::LANES), last);
                    } else {
                        value.store(to.add(v * S::LANES));
                    }
                }
            }
        }
    }
}

/// `R` rows of any number of columns within one panel.
#[inline(always)]
unsafe fn edge<T: Real, S: Simd<T>, F: Step<T, S>, const R: usize>(
    mut factors: Factors<T>,
    targets: &[Target<T>],
    (row, mut col): (usize, usize),
    end: usize,
) {
    while col < end {
        let count = (end - col).min(2 * S::LANES);
        // SAFETY: passed on, for `count` columns that are before `end`.
        unsafe {
            if count > S::LANES {
                tile::<T, S, F, R, 2, true>(factors, targets, (row, col), count - S::LANES);
            } else {
                tile::<T, S, F, R, 1, true>(factors, targets, (row, col), count);
            }
        }
        (col, factors.b) = (col + count, factors.b.wrapping_add(count));
    }
}

#[inline(always)]
unsafe fn whole<T: Real, S: Simd<T>, F: Step<T, S>>(
    factors: Factors<T>,
    targets: &[Target<T>],
    at: (usize, usize),
) {
    // SAFETY: passed on.
    unsafe {
        if S::TILE == 4 {
            tile::<T, S, F, ROWS, 4, false>(factors, targets, at, 0);
        } else {
            tile::<T, S, F, ROWS, 2, false>(factors, targets, at, 0);
        }
    }
}

/// Multiplies `a` by `b` into each target. A few rows of `a` stay in the first cache while the
/// panels stream from the second.
///
/// # Safety
/// The CPU must have `S` and `F`. `b` must be `a.cols()` deep and as wide as the targets, which
/// have `a.rows()` rows, and its panels must be one tile of `S` wide.
#[inline(always)]
pub unsafe fn sweep<T: Real, S: Simd<T>, F: Step<T, S>>(
    a: Mat<T>,
    b: Panels<T>,
    targets: &[Target<T>],
) {
    let (rows, cols, depth) = (a.rows(), targets[0].c.cols(), a.cols());
    let (width, line) = (S::TILE * S::LANES, 64 / size_of::<T>());
    let packed = a.down() == PACKED_ROW as isize && a.across() == 1 && b.down == width as isize;
    let mut row = 0;
    while row < rows {
        let height = match rows - row {
            8 | 4 | 5 => 4,
            1 => 1,
            2 | 3 => 2,
            _ => ROWS,
        };
        let (a_down, a_across, b_down) = (a.down(), a.across(), b.down);
        let mut factors = Factors { a: a.at(row, 0), a_down, a_across, b: b.start, b_down, depth };
        let (mut col, mut ahead) = (0, 0);
        while col < cols {
            let (at, end) = ((row, col), cols.min(col + width));
            if depth >= 32 {
                for r in 0..height {
                    for target in targets {
                        for offset in (0..width).step_by(line) {
                            prefetch(target.c.at(row + r, col + offset));
                        }
                        prefetch(target.c.at(row + r, end - 1));
                    }
                    if ahead < depth {
                        prefetch(a.at(row + ROWS + r, ahead));
                        prefetch(a.at(row + ROWS + r, ahead + line));
                    }
                }
                ahead += 2 * line;
            }
            // SAFETY: passed on, for rows and columns that the targets have.
            unsafe {
                match height {
                    ROWS if end - col == width && packed => {
                        // The same values as constants, which become offsets in the instructions.
                        let (a_down, b_down) = (PACKED_ROW as isize, width as isize);
                        let factors = Factors { a_down, a_across: 1, b_down, ..factors };
                        whole::<T, S, F>(factors, targets, at);
                    }
                    ROWS if end - col == width => whole::<T, S, F>(factors, targets, at),
                    ROWS => edge::<T, S, F, ROWS>(factors, targets, at, end),
                    4 => edge::<T, S, F, 4>(factors, targets, at, end),
                    2 => edge::<T, S, F, 2>(factors, targets, at, end),
                    _ => edge::<T, S, F, 1>(factors, targets, at, end),
                }
            }
            (col, factors.b) = (end, factors.b.wrapping_add(b.next));
        }
        row += height;
    }
}

/// A `sweep` for this CPU, and the width of its panels.
#[derive(Clone, Copy)]
pub struct Kernel<T> {
    pub sweep: unsafe fn(Mat<T>, Panels<T>, &[Target<T>]),
    pub width: usize,
}

impl<T: Real> Kernel<T> {
    pub fn fused() -> Self {
        vectorised! {
            fn fused<T, S>(a: Mat<T>, b: Panels<T>, targets: &[Target<T>]) {
                // SAFETY: the CPU has `S`, and this is only called as the unsafe `Kernel::sweep`.
                unsafe { sweep::<T, S, Fused>(a, b, targets) }
            }

            fn width<T, S>() -> usize {
                S::TILE * S::LANES
            }
        }
        Self { sweep: fused::<T>, width: width::<T>() }
    }
}
