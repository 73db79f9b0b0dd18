//! Directed rounding, with no change to the processor's mode.
//!
//! Each operation rounds to nearest, finds the sign of its error exactly, and then steps to the
//! neighbouring float if the mode asks for it. Errors are found on significands, so that they
//! neither overflow nor underflow.

use crate::ir::{Ty, Unary};
use crate::translate::emit::Val;
use crate::translate::step::Step;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rounding {
    Nearest,
    Zero,
    Down,
    Up,
}

impl Rounding {
    pub fn take(step: &mut Step) -> Option<Rounding> {
        use Rounding::*;
        step.choose(&[("rn", Nearest), ("rz", Zero), ("rm", Down), ("rp", Up)])
    }

    /// Corrects a float of any format that was rounded to nearest, given whether that made its
    /// magnitude greater or smaller than the exact one.
    pub fn correct<'e>(self, nearest: Val<'e>, grew: Val<'e>, shrank: Val<'e>) -> Val<'e> {
        let (inward, outward) = (nearest - grew.to(nearest.ty), nearest + shrank.to(nearest.ty));
        match self {
            Rounding::Nearest => nearest,
            Rounding::Zero => inward,
            Rounding::Down => nearest.is_negative().select(outward, inward),
            Rounding::Up => nearest.is_negative().select(inward, outward),
        }
    }

    /// `error` has the sign of the exact result less `nearest`. The result is exact unless `finite`.
    fn settle<'e>(self, nearest: Val<'e>, error: Val<'e>, finite: Val<'e>) -> Val<'e> {
        let outward = error ^ (nearest & nearest.sign_bit());
        let overflowed = !nearest.is_finite();
        let grew = finite & (overflowed | outward.flt(0.0));
        self.correct(nearest, grew, finite & !overflowed & outward.fgt(0.0))
    }

    /// A sum that cancels exactly is -0 when rounding down. `signs` is the OR of its terms.
    fn cancel<'e>(self, sum: Val<'e>, error: Val<'e>, signs: Val<'e>) -> Val<'e> {
        if self != Rounding::Down {
            return sum;
        }
        sum.unless(sum.feq(0.0) & error.feq(0.0), signs & sum.sign_bit())
    }
}

/// A finite float as `significand * 2^exponent`, the first being zero or of magnitude 1 to 2.
#[derive(Clone, Copy)]
struct Split<'e> {
    significand: Val<'e>,
    exponent: Val<'e>,
}

/// The number of stored bits in the significand, and the exponent's bias.
fn shape(value: Val) -> (u64, u64) {
    if value.ty == Ty::I64 { (52, 1023) } else { (23, 127) }
}

impl<'e> Split<'e> {
    fn new(value: Val<'e>) -> Self {
        let (stored, bias) = shape(value);
        let normal = value.unless(value.is_tiny(), value.fmul(2f64.powi(64)));
        let exponent = (normal.fabs() >> stored) - bias;
        Split {
            significand: (normal - (exponent << stored)).unless(value.feq(0.0), value),
            exponent: exponent.unless(value.is_tiny(), exponent - 64),
        }
    }

    /// The value over `2^exponent`. Beyond the reach of a product of two significands only its
    /// sign matters, so it is kept from going further.
    fn over(self, exponent: Val<'e>) -> Val<'e> {
        let (stored, bias) = shape(exponent);
        let reach = 2 * stored + 14;
        let scale = (self.exponent - exponent).smin(reach).smax(reach.wrapping_neg());
        self.significand.fmul((scale + bias) << stored)
    }
}

/// The rounded sum, and what it left out.
fn exact_sum<'e>(a: Val<'e>, b: Val<'e>) -> (Val<'e>, Val<'e>) {
    let swapped = a.fabs().flt(b.fabs());
    let (large, small) = (swapped.select(b, a), swapped.select(a, b));
    let sum = a.fadd(b);
    (sum, small.fsub(sum.fsub(large)))
}

/// A sum whose last bit is set if it is inexact, so that rounding it to fewer bits is no second error.
pub fn add_to_odd<'e>(a: Val<'e>, b: Val<'e>) -> Val<'e> {
    let (sum, error) = exact_sum(a, b);
    sum.unless(error.fne(0.0), (sum - (sum ^ error).is_negative().to(sum.ty)) | 1)
}

pub fn add<'e>(mode: Rounding, a: Val<'e>, b: Val<'e>) -> Val<'e> {
    if mode == Rounding::Nearest {
        return a.fadd(b);
    }
    let (sum, error) = exact_sum(a, b);
    mode.settle(mode.cancel(sum, error, a | b), error, a.is_finite() & b.is_finite())
}

pub fn multiply<'e>(mode: Rounding, a: Val<'e>, b: Val<'e>) -> Val<'e> {
    let nearest = a.fmul(b);
    if mode == Rounding::Nearest {
        return nearest;
    }
    let [x, y, rounded] = [a, b, nearest].map(Split::new);
    let error = x.significand.fma(y.significand, rounded.over(x.exponent + y.exponent).fneg());
    mode.settle(nearest, error, a.is_finite() & b.is_finite())
}

pub fn divide<'e>(mode: Rounding, a: Val<'e>, b: Val<'e>) -> Val<'e> {
    let nearest = a.fdiv(b);
    if mode == Rounding::Nearest {
        return nearest;
    }
    let [x, y, rounded] = [a, b, nearest].map(Split::new);
    let remainder = rounded.over(x.exponent - y.exponent).fneg().fma(y.significand, x.significand);
    let error = remainder ^ (b & b.sign_bit());
    mode.settle(nearest, error, a.is_finite() & b.is_finite() & b.fne(0.0))
}

pub fn sqrt(mode: Rounding, a: Val) -> Val {
    let nearest = a.unary(Unary::FSqrt);
    if mode == Rounding::Nearest {
        return nearest;
    }
    let root = Split::new(nearest);
    let square = Split::new(a).over(root.exponent + root.exponent);
    mode.settle(nearest, root.significand.fneg().fma(root.significand, square), nearest.is_finite())
}

pub fn fma<'e>(mode: Rounding, a: Val<'e>, b: Val<'e>, c: Val<'e>) -> Val<'e> {
    let nearest = a.fma(b, c);
    if mode == Rounding::Nearest {
        return nearest;
    }
    let [x, y, z, rounded] = [a, b, c, nearest].map(Split::new);
    let exponent = x.exponent + y.exponent;
    let product = x.significand.fmul(y.significand);
    // The error is kept as terms that do not overlap, smallest first. The last that is not zero
    // has its sign.
    let mut terms = vec![x.significand.fma(y.significand, product.fneg()), product];
    for mut addend in [z.over(exponent), rounded.over(exponent).fneg()] {
        for term in &mut terms {
            (addend, *term) = exact_sum(addend, *term);
        }
        terms.push(addend);
    }
    let error = terms[1..].iter().fold(terms[0], |lower, &term| term.unless(term.feq(0.0), lower));
    let finite = a.is_finite() & b.is_finite() & c.is_finite();
    mode.settle(mode.cancel(nearest, error, (a ^ b) | c), error, finite)
}
