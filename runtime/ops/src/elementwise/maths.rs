//! Functions on which Rust and NumPy disagree, or that Rust lacks.

use num_complex::Complex;
use num_traits::Float;

/// Python's `divmod`. A divisor of zero gives zeros, as in NumPy.
pub(super) fn divide_integers(a: i64, b: i64) -> (i64, i64) {
    if b == 0 {
        return (0, 0);
    }
    let (quotient, rest) = (a.wrapping_div(b), a.wrapping_rem(b));
    if rest != 0 && (rest < 0) != (b < 0) { (quotient - 1, rest + b) } else { (quotient, rest) }
}

/// Python's `divmod`, from the exact remainder, so that the two parts agree.
pub(super) fn divide_floats<T: Float>(a: T, b: T) -> (T, T) {
    let (zero, rest) = (T::zero(), a % b);
    if b == zero {
        return (a / b, rest);
    }
    let mut parts = ((a - rest) / b, rest);
    if rest == zero {
        parts.1 = zero.copysign(b);
    } else if (rest < zero) != (b < zero) {
        parts = (parts.0 - T::one(), rest + b);
    }
    (if parts.0 == zero { zero.copysign(a / b) } else { parts.0.round() }, parts.1)
}

/// Wraps like repeated multiplication.
pub(super) fn power(mut base: u64, mut exponent: u64) -> u64 {
    let mut result = 1u64;
    while exponent > 0 {
        result = result.wrapping_mul(if exponent & 1 == 1 { base } else { 1 });
        (base, exponent) = (base.wrapping_mul(base), exponent >> 1);
    }
    result
}

/// A negative exponent gives the true value, cut toward zero.
pub(super) fn signed_power(base: i64, exponent: i64) -> i64 {
    let vanishes = exponent < 0 && base.unsigned_abs() != 1;
    if vanishes { 0 } else { power(base as u64, exponent.unsigned_abs()) as i64 }
}

/// Scaled by the larger part of the divisor, since its square may overflow.
pub(super) fn divide_complex<T: Float>(a: Complex<T>, b: Complex<T>) -> Complex<T> {
    let scale = b.re.abs().max(b.im.abs());
    if scale == T::zero() { a.unscale(scale) } else { (a / b.unscale(scale)).unscale(scale) }
}

/// Small whole exponents are exact where they can be.
pub(super) fn complex_power<T: Float>(a: Complex<T>, b: Complex<T>) -> Complex<T> {
    let whole = b.re.to_i8().filter(|_| b.im == T::zero() && b.re.fract() == T::zero());
    whole.map_or_else(|| a.powc(b), |exponent| a.powi(exponent.into()))
}
