//! The functions of one or two elements, by their names in the array API.

use super::maths::*;
use super::{Loop, Types, apply, choose, each};
use crate::{C32, C64, DType, Element, Operation};

/// `name(operands) Types { [wide types] -> result: body, ... }`. `T` is the operands' type.
macro_rules! functions {
    ($($name:ident $operands:tt $types:ident { $([$($type:ty),*] -> $gives:ty: $body:expr),* })*) => {
        pub(crate) const OPERATIONS: &[Operation] = &[
            Operation::new("where", 3..=3, &[], choose),
            $({
                const ARITY: usize = functions!(@count $operands);
                fn select(dtype: DType) -> Option<Loop> {
                    $(functions!(@group dtype $operands [$($type),*] $gives, $body);)*
                    None
                }
                let options: &[&str] = if ARITY == 2 { &["left", "right"] } else { &[] };
                Operation::new(stringify!($name), 1..=ARITY, options, |queue, arrays, options| {
                    apply(queue, (stringify!($name), ARITY, Types::$types), select, arrays, options)
                })
            }),*
        ];
    };
    (@count ($a:ident)) => { 1 };
    (@count ($a:ident, $b:ident)) => { 2 };
    (@group $dtype:ident ($a:ident) $($rest:tt)*) => { functions!(@group $dtype ($a, _b) $($rest)*) };
    (@group $dtype:ident ($a:ident, $b:ident) [$($type:ty),*] $gives:ty, $body:expr) => {$(
        if $dtype == <$type>::DTYPE {
            type T = $type;
            #[allow(unused_variables, reason = "a result may not depend on its operand")]
            unsafe fn run(a: *const u8, b: *const u8, out: *mut u8, len: usize) {
                // SAFETY: `compute` passes `len` elements of each type.
                unsafe { each((a, b, out, len), |$a: T, $b: T| -> $gives { ($body).into() }) }
            }
            return Some(Loop { run, gives: <$gives>::DTYPE });
        }
    )*};
}

functions! {
    add(a, b) Same { [i64, u64] -> T: a.wrapping_add(b), [f32, f64, C32, C64] -> T: a + b }
    subtract(a, b) Numeric { [i64, u64] -> T: a.wrapping_sub(b), [f32, f64, C32, C64] -> T: a - b }
    multiply(a, b) Same { [i64, u64] -> T: a.wrapping_mul(b), [f32, f64, C32, C64] -> T: a * b }
    divide(a, b) Inexact { [f32, f64] -> T: a / b, [C32, C64] -> T: divide_complex(a, b) }
    floor_divide(a, b) Numeric {
        [i64] -> T: divide_integers(a, b).0,
        [u64] -> T: a.checked_div(b).unwrap_or(0),
        [f32, f64] -> T: divide_floats(a, b).0
    }
    remainder(a, b) Numeric {
        [i64] -> T: divide_integers(a, b).1,
        [u64] -> T: a.checked_rem(b).unwrap_or(0),
        [f32, f64] -> T: divide_floats(a, b).1
    }
    pow(a, b) Numeric {
        [i64] -> T: signed_power(a, b),
        [u64] -> T: power(a, b),
        [f32, f64] -> T: if b == 2.0 { a * a } else { a.powf(b) },
        [C32, C64] -> T: complex_power(a, b)
    }
    maximum(a, b) Same { [i64, u64] -> T: a.max(b), [f32, f64] -> T: if a > b || a.is_nan() { a } else { b } }
    minimum(a, b) Same { [i64, u64] -> T: a.min(b), [f32, f64] -> T: if a < b || a.is_nan() { a } else { b } }
    atan2(a, b) Inexact { [f32, f64] -> T: a.atan2(b) }
    hypot(a, b) Inexact { [f32, f64] -> T: a.hypot(b) }

    equal(a, b) Test { [i64, u64, f32, f64, C32, C64] -> u8: a == b }
    not_equal(a, b) Test { [i64, u64, f32, f64, C32, C64] -> u8: a != b }
    less(a, b) Test { [i64, u64, f32, f64] -> u8: a < b }
    less_equal(a, b) Test { [i64, u64, f32, f64] -> u8: a <= b }
    greater(a, b) Test { [i64, u64, f32, f64] -> u8: a > b }
    greater_equal(a, b) Test { [i64, u64, f32, f64] -> u8: a >= b }
    isnan(a) Test { [i64, u64] -> u8: false, [f32, f64, C32, C64] -> u8: a.is_nan() }
    isinf(a) Test {
        [i64, u64] -> u8: false,
        [f32, f64] -> u8: a.is_infinite(),
        [C32, C64] -> u8: a.re.is_infinite() || a.im.is_infinite()
    }
    isfinite(a) Test { [i64, u64] -> u8: true, [f32, f64, C32, C64] -> u8: a.is_finite() }

    bitwise_and(a, b) Same { [i64, u64] -> T: a & b }
    bitwise_or(a, b) Same { [i64, u64] -> T: a | b }
    bitwise_xor(a, b) Same { [i64, u64] -> T: a ^ b }
    bitwise_invert(a) Same { [i64, u64] -> T: !a }
    logical_and(a, b) Test { [i64, u64, f32, f64] -> u8: a != T::default() && b != T::default() }
    logical_or(a, b) Test { [i64, u64, f32, f64] -> u8: a != T::default() || b != T::default() }
    logical_xor(a, b) Test { [i64, u64, f32, f64] -> u8: (a != T::default()) ^ (b != T::default()) }
    logical_not(a) Test { [i64, u64, f32, f64] -> u8: a == T::default() }

    negative(a) Numeric { [i64, u64] -> T: a.wrapping_neg(), [f32, f64, C32, C64] -> T: -a }
    positive(a) Numeric { [i64, u64, f32, f64, C32, C64] -> T: a }
    square(a) Numeric { [i64, u64] -> T: a.wrapping_mul(a), [f32, f64, C32, C64] -> T: a * a }
    sign(a) Numeric {
        [i64] -> T: a.signum(),
        [u64] -> T: a.min(1),
        [f32, f64] -> T: if a == 0.0 { a.abs() } else { a.signum() }
    }
    abs(a) Real {
        [i64] -> T: a.wrapping_abs(),
        [u64] -> T: a,
        [f32, f64] -> T: a.abs(),
        [C32] -> f32: a.norm(),
        [C64] -> f64: a.norm()
    }
    conj(a) Numeric { [i64, u64, f32, f64] -> T: a, [C32, C64] -> T: a.conj() }
    real(a) Real { [i64, u64, f32, f64] -> T: a, [C32] -> f32: a.re, [C64] -> f64: a.re }
    imag(a) Real { [i64, u64, f32, f64] -> T: T::default(), [C32] -> f32: a.im, [C64] -> f64: a.im }

    floor(a) Same { [i64, u64] -> T: a, [f32, f64] -> T: a.floor() }
    ceil(a) Same { [i64, u64] -> T: a, [f32, f64] -> T: a.ceil() }
    trunc(a) Same { [i64, u64] -> T: a, [f32, f64] -> T: a.trunc() }
    round(a) Same { [i64, u64] -> T: a, [f32, f64] -> T: a.round_ties_even() }

    sqrt(a) Inexact { [f32, f64, C32, C64] -> T: a.sqrt() }
    exp(a) Inexact { [f32, f64, C32, C64] -> T: a.exp() }
    expm1(a) Inexact { [f32, f64] -> T: a.exp_m1() }
    log(a) Inexact { [f32, f64, C32, C64] -> T: a.ln() }
    log1p(a) Inexact { [f32, f64] -> T: a.ln_1p() }
    log2(a) Inexact { [f32, f64] -> T: a.log2() }
    log10(a) Inexact { [f32, f64] -> T: a.log10() }
    sin(a) Inexact { [f32, f64, C32, C64] -> T: a.sin() }
    cos(a) Inexact { [f32, f64, C32, C64] -> T: a.cos() }
    tan(a) Inexact { [f32, f64] -> T: a.tan() }
    asin(a) Inexact { [f32, f64] -> T: a.asin() }
    acos(a) Inexact { [f32, f64] -> T: a.acos() }
    atan(a) Inexact { [f32, f64] -> T: a.atan() }
    sinh(a) Inexact { [f32, f64] -> T: a.sinh() }
    cosh(a) Inexact { [f32, f64] -> T: a.cosh() }
    tanh(a) Inexact { [f32, f64] -> T: a.tanh() }
}
