//! Eigenvalues and singular values alone, by bisection with Sturm's counts.
//!
//! The QR iteration is one long chain of divisions. Here each value has a vector lane of its own.
//! The search is over the bits of a double, so it ends at the last digit however small the value.
#![allow(clippy::needless_range_loop, reason = "constant ranges unroll into registers")]

use crate::mat::{Mat, spans};
use crate::parallel;
use crate::simd::{Real, vectorised};

/// A square is at least this, so that a zero pivot gives an infinity and not a NaN.
const LEAST_SQUARE: f64 = 1e-300;
/// This outweighs that floor, so that an eigenvalue on the diagonal is found exactly.
const LEAST_PIVOT: f64 = 1e-150;
/// The matrices are scaled to about 1, so a value under this is only that floor.
const NEGLIGIBLE: f64 = 1e-145;
/// More than the norm of such a matrix.
const BOUND: f64 = 1e30;

/// Enough lanes to keep the divider busy.
const GROUP: usize = 24;

#[derive(Clone, Copy, PartialEq)]
pub enum Band {
    /// Symmetric and tridiagonal. Its eigenvalues come in ascending order.
    Symmetric,
    /// Upper bidiagonal. Its singular values come in descending order.
    Bidiagonal,
}

/// The double at a place in the order of all doubles, counted from zero.
#[inline(always)]
fn double(place: i64) -> f64 {
    f64::from_bits(place.unsigned_abs() | (place & i64::MIN) as u64)
}

#[inline(always)]
fn place(x: f64) -> i64 {
    let distance = x.abs().to_bits() as i64;
    if x < 0.0 { -distance } else { distance }
}

/// For each lane, how many values are below `x`. A step holds a diagonal element, squared for a
/// bidiagonal matrix, and the square of the element beside it.
#[inline(always)]
fn below<const L: usize>(band: Band, steps: &[[f64; 2]], x: [f64; L]) -> [i64; L] {
    let (mut counts, mut carry) = ([0; L], [0.0; L]);
    if band == Band::Symmetric {
        for &[diagonal, beside] in steps {
            for lane in 0..L {
                let pivot = (diagonal - x[lane] + LEAST_PIVOT) - carry[lane];
                counts[lane] += i64::from(pivot < 0.0);
                carry[lane] = beside / pivot;
            }
        }
    } else {
        // The pivots of `BᵀB - x²`, in the differential form, which never squares the matrix.
        for &[diagonal, beside] in steps {
            for lane in 0..L {
                let shift = carry[lane] - x[lane] * x[lane];
                let pivot = diagonal + shift;
                counts[lane] += i64::from(pivot < 0.0);
                let next = shift / pivot * beside;
                carry[lane] = if next.is_nan() { beside } else { next };
            }
        }
    }
    counts
}

/// One step of Newton's method on the characteristic polynomial, which for a bidiagonal matrix is
/// that of `BᵀB`. The result is only a guess, and may be anything.
#[inline(always)]
fn newton<const L: usize>(band: Band, steps: &[[f64; 2]], mut x: [f64; L]) -> [f64; L] {
    let (squared, mut before) = (band == Band::Bidiagonal, 0.0);
    let shift = x.map(|x| if squared { x * x } else { x });
    let (mut carry, mut slope, mut sum) = ([0.0; L], [0.0; L], [0.0; L]);
    for &[a, b] in steps {
        let (diagonal, beside) = if squared { (a + before, a * b) } else { (a, b) };
        before = b;
        for lane in 0..L {
            let inverse = 1.0 / (diagonal - shift[lane] - carry[lane]);
            slope[lane] = (carry[lane] * slope[lane] - 1.0) * inverse;
            sum[lane] += slope[lane];
            carry[lane] = beside * inverse;
        }
    }
    for lane in 0..L {
        let step = 1.0 / if squared { 2.0 * x[lane] * sum[lane] } else { sum[lane] };
        x[lane] -= if step.is_finite() { step } else { 0.0 };
    }
    x
}

/// The `L` values from the `first` smallest on.
///
/// Once the values are apart, Newton's method suggests two points close around each. They are
/// tested like any other point, so a bad suggestion costs only time.
#[inline(always)]
fn search<const L: usize>(band: Band, steps: &[[f64; 2]], first: usize, found: &mut [f64]) {
    let (top, apart) = (BOUND.to_bits() as i64, 19 + steps.len().ilog2());
    let (mut low, mut high) = ([if band == Band::Symmetric { -top } else { 0 }; L], [top; L]);
    let (mut guess, mut round) = ([0.0; L], 0);
    while (0..found.len()).any(|lane| low[lane] + 1 < high[lane]) {
        let (mut points, mut x) = ([0; L], [0.0; L]);
        for lane in 0..L {
            points[lane] = (low[lane] & high[lane]) + ((low[lane] ^ high[lane]) >> 1);
        }
        if round == apart {
            guess = points.map(double);
            for _ in 0..3 {
                guess = newton(band, steps, guess);
            }
        }
        if round == apart || round == apart + 1 {
            let side = if round == apart { -f64::EPSILON } else { f64::EPSILON };
            for lane in 0..L {
                let size = guess[lane].abs();
                let doubt = 4.0 * size + if band == Band::Symmetric { 4.0 } else { 4.0 / size };
                points[lane] = place(guess[lane] + side * doubt).min(high[lane] - 1).max(low[lane]);
            }
        }
        for lane in 0..L {
            x[lane] = double(points[lane]);
        }
        let counts = below(band, steps, x);
        for lane in 0..L {
            let is_above = counts[lane] > (first + lane) as i64;
            high[lane] = if is_above { points[lane] } else { high[lane] };
            low[lane] = if is_above { low[lane] } else { points[lane] };
        }
        round += 1;
    }
    found.iter_mut().zip(low).for_each(|(value, place)| *value = double(place));
}

vectorised! {
    fn search_many<T, S>(band: Band, steps: &[[f64; 2]], first: usize, found: &mut [f64]) {
        match found.len() {
            ..=8 => search::<8>(band, steps, first, found),
            9..=12 => search::<12>(band, steps, first, found),
            13..=16 => search::<16>(band, steps, first, found),
            17..=20 => search::<20>(band, steps, first, found),
            _ => search::<GROUP>(band, steps, first, found),
        }
    }
}

/// Stores in one row the values of the band of `a`, times `scale`.
pub fn values<T: Real>(to: Mat<T>, band: Band, a: Mat<f64>, scale: f64) {
    let n = to.cols();
    let step = |i: usize| {
        let (diagonal, last) = (a.get(i, i), i + 1 == n);
        let beside = |row, col| if last { 0.0 } else { a.get(row, col).powi(2) };
        match band {
            Band::Symmetric => [diagonal + 0.0, beside(i + 1, i).max(LEAST_SQUARE)],
            Band::Bidiagonal => [diagonal * diagonal, beside(i, i + 1)],
        }
    };
    let steps: Vec<_> = (0..n).map(step).collect();
    let size = n.div_ceil(n.div_ceil(GROUP)).next_multiple_of(4);
    parallel::ranges(n.div_ceil(size), size * 300 * n, &|groups| {
        for places in spans(n, size).take(groups.end).skip(groups.start) {
            let found = &mut [0.0; GROUP][..places.len()];
            search_many::<f64>(band, &steps, places.start, found);
            for (place, value) in places.zip(found) {
                let value = if value.abs() < NEGLIGIBLE { 0.0 } else { *value * scale };
                to.set(
                    0,
                    if band == Band::Symmetric { place } else { n - 1 - place },
                    T::of(value),
                );
            }
        }
    });
}
