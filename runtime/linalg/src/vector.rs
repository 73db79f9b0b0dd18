//! Loops over contiguous vectors.

use crate::simd::{Real, Simd, vectorised};

/// # Safety
/// The CPU must have `S`.
#[inline(always)]
pub unsafe fn dot_with<T: Real, S: Simd<T>>(x: &[T], y: &[T]) -> T {
    assert_eq!(x.len(), y.len());
    let (n, x, y, mut i) = (x.len(), x.as_ptr(), y.as_ptr(), 0);
    // SAFETY: every lane that is loaded is below `n`.
    unsafe {
        let mut sums = [S::splat(T::zero()); 4];
        while i + 4 * S::LANES <= n {
            for sum in &mut sums {
                *sum = S::load(x.add(i)).fma(S::load(y.add(i)), *sum);
                i += S::LANES;
            }
        }
        while i < n {
            let count = S::LANES.min(n - i);
            sums[0] = S::load_first(x.add(i), count).fma(S::load_first(y.add(i), count), sums[0]);
            i += count;
        }
        sums[0].plus(sums[1]).plus(sums[2].plus(sums[3])).total()
    }
}

/// `y += factor * x`.
///
/// # Safety
/// The CPU must have `S`.
#[inline(always)]
pub unsafe fn axpy_with<T: Real, S: Simd<T>>(y: &mut [T], factor: T, x: &[T]) {
    assert_eq!(x.len(), y.len());
    let (n, x, y, mut i) = (x.len(), x.as_ptr(), y.as_mut_ptr(), 0);
    // SAFETY: every lane that is moved is below `n`.
    unsafe {
        let factor = S::splat(factor);
        while i + S::LANES <= n {
            S::load(x.add(i)).fma(factor, S::load(y.add(i))).store(y.add(i));
            i += S::LANES;
        }
        if i < n {
            let (x, old) = (S::load_first(x.add(i), n - i), S::load_first(y.add(i), n - i));
            x.fma(factor, old).store_first(y.add(i), n - i);
        }
    }
}

/// The greatest magnitude, passing over NaN.
#[inline(always)]
pub fn largest<T: Real>(x: &[T]) -> T {
    let greater = |best: T, value: T| if value.abs() > best { value.abs() } else { best };
    let (chunks, rest) = x.as_chunks::<16>();
    let mut lanes = [T::zero(); 16];
    for chunk in chunks {
        (0..16).for_each(|lane| lanes[lane] = greater(lanes[lane], chunk[lane]));
    }
    let lanes = if chunks.is_empty() { &[][..] } else { &lanes };
    lanes.iter().chain(rest).fold(T::zero(), |best, &value| greater(best, value))
}

/// Divides by multiplying, unless the reciprocal would overflow or lose digits.
#[inline(always)]
pub fn divide<T: Real>(x: &mut [T], divisor: T) {
    let reciprocal = divisor.recip();
    if x.len() > 8 && reciprocal.is_normal() {
        x.iter_mut().for_each(|x| *x *= reciprocal);
    } else {
        x.iter_mut().for_each(|x| *x /= divisor);
    }
}

vectorised! {
    pub fn dot<T, S>(x: &[T], y: &[T]) -> T {
        // SAFETY: the CPU has `S`.
        unsafe { dot_with::<T, S>(x, y) }
    }

    /// `y += factor * x`.
    pub fn axpy<T, S>(y: &mut [T], factor: T, x: &[T]) {
        // SAFETY: the CPU has `S`.
        unsafe { axpy_with::<T, S>(y, factor, x) }
    }
}

/// The Euclidean norm, without overflow or underflow on the way.
pub fn norm<T: Real>(x: &[T]) -> T {
    let squares = dot(x, x);
    let safe = squares > T::min_positive_value() / T::epsilon().powi(2) && squares.is_finite();
    if safe || squares.is_nan() {
        return squares.sqrt();
    }
    let scale = largest(x);
    if scale == T::zero() || scale.is_infinite() {
        return scale;
    }
    scale * x.iter().fold(T::zero(), |sum, &x| sum + (x / scale).powi(2)).sqrt()
}
