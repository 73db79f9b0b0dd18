//! Arithmetic on f32 and f64. The reference for rounding is LLVM's software floats.

use rustc_apfloat::ieee::{Double, Single};
use rustc_apfloat::{Float, Round, StatusAnd};
use vgpu_conformance::{Launch, Table, module, on_device, rounding_upward};

use crate::table;

pub const MODES: [(&str, Round); 4] = [
    ("rn", Round::NearestTiesToEven),
    ("rz", Round::TowardZero),
    ("rm", Round::TowardNegative),
    ("rp", Round::TowardPositive),
];

pub fn flush(value: f32) -> f32 {
    if value.is_subnormal() { 0f32.copysign(value) } else { value }
}

pub fn saturate(value: f32) -> f32 {
    if value > 0.0 { value.min(1.0) } else { 0.0 }
}

macro_rules! suite {
    ($name:ident, $t:ty, $bits:ty, $soft:ty, $ty:literal) => {
        pub mod $name {
            use super::*;

            type T = $t;

            pub fn soft(value: T) -> $soft {
                <$soft>::from_bits(value.to_bits().into())
            }

            pub fn hard(result: StatusAnd<$soft>) -> T {
                T::from_bits(result.value.to_bits() as $bits)
            }

            /// Edges, any bits, everyday sizes, few significant bits, and sums that nearly cancel.
            pub fn rows() -> Vec<[u64; 4]> {
                let (least, tiny) = (T::from_bits(1), T::MIN_POSITIVE);
                let edges = [0.0, 0.5, 1.0, 1.5, 2.5, 3.0, T::EPSILON, 1.0 + T::EPSILON, 65520.0]
                    .into_iter()
                    .chain([2_147_483_648.0, 4_294_967_296.0, (2.0 as T).powi(63), T::MAX.sqrt()])
                    .chain([least, tiny - least, tiny, T::MAX, T::INFINITY, T::NAN]);
                let edges = edges.flat_map(|x: T| [x, -x]).map(|x| x.to_bits().into());
                Table::rows(&edges.collect::<Vec<_>>(), 3000, |rng| {
                    let [a, b, c] = [(); 3].map(|()| {
                        let scale = (2.0 as T).powi(rng.i32(-30..40));
                        match rng.u8(..5) {
                            0 => T::from_bits(rng.u64(..) as $bits),
                            1 => T::from_bits(rng.u64(..) as $bits >> rng.u32(8..32)),
                            2 => T::from(rng.i8(..)) * scale,
                            _ => (rng.f64() - 0.5) as T * scale,
                        }
                    });
                    let c = if rng.u8(..4) == 0 { -a * b } else { c };
                    [a, b, c, 0.0].map(|x| x.to_bits().into())
                })
            }

            fn sqrt(a: T, mode: Round) -> T {
                let root = a.sqrt();
                let square = |mode| hard(soft(root).mul_r(soft(root), mode));
                match mode {
                    Round::NearestTiesToEven => root,
                    Round::TowardPositive if square(Round::TowardNegative) < a => root.next_up(),
                    Round::TowardPositive => root,
                    _ if square(Round::TowardPositive) > a => root.next_down(),
                    _ => root,
                }
            }

            #[test]
            fn each_instruction_has_its_own_rounding() {
                table(rows, |t| {
                    for (name, mode) in MODES {
                        let op = |op| format!("{op}.{name}.{}", $ty);
                        t.op(op("add"), move |a, b| hard(soft(a).add_r(soft(b), mode)));
                        t.op(op("sub"), move |a, b| hard(soft(a).sub_r(soft(b), mode)));
                        t.op(op("mul"), move |a, b| hard(soft(a).mul_r(soft(b), mode)));
                        t.op(op("div"), move |a, b| hard(soft(a).div_r(soft(b), mode)));
                        t.op(op("rcp"), move |a| hard(soft(1.0).div_r(soft(a), mode)));
                        t.op(op("sqrt"), move |a| sqrt(a, mode));
                        t.op(op("fma"), move |a, b, c| {
                            hard(soft(a).mul_add_r(soft(b), soft(c), mode))
                        });
                    }
                });
            }

            #[test]
            fn only_fma_rounds_once() {
                table(rows, |t| {
                    let (ty, n) = ($ty, <$bits>::BITS);
                    t.op(format!("fma.rn.{ty}"), T::mul_add);
                    t.op(format!("mad.rn.{ty}"), T::mul_add);
                    t.code(
                        format!("mul.rn.{ty} r{n}, a{n}, b{n}; add.rn.{ty} r{n}, r{n}, c{n};"),
                        |a: T, b: T, c: T| a * b + c,
                    );
                    t.code(format!("add.{ty} r{n}, a{n}, 0.0;"), |a: T| a + 0.0);
                    t.code(format!("mul.{ty} r{n}, a{n}, -1.5e-3;"), |a: T| a * -1.5e-3);
                });
            }

            #[test]
            fn nan_and_signs() {
                table(rows, |t| {
                    let op = |op: &str| format!("{op}.{}", $ty);
                    let tests = [T::eq, |a: &T, b: &T| a != b, T::lt, T::le, T::gt, T::ge];
                    let unordered = |a: T, b: T| a.is_nan() || b.is_nan();
                    for (name, test) in ["eq", "ne", "lt", "le", "gt", "ge"].into_iter().zip(tests)
                    {
                        let (ordered, either) = (format!("setp.{name}"), format!("setp.{name}u"));
                        t.op(op(&ordered), move |a, b| !unordered(a, b) && test(&a, &b));
                        t.op(op(&either), move |a, b| unordered(a, b) || test(&a, &b));
                    }
                    t.op(op("setp.nan"), unordered);
                    t.op(op("setp.num"), move |a, b| !unordered(a, b));
                    t.op(op("set.lt.f32"), |a: T, b: T| f32::from(a < b));
                    let first =
                        |a: T, b: T, order| b.is_nan() || !a.is_nan() && a.total_cmp(&b) == order;
                    use std::cmp::Ordering::{Greater, Less};
                    t.op(op("min"), move |a, b| if first(a, b, Less) { a } else { b });
                    t.op(op("max"), move |a, b| if first(a, b, Greater) { a } else { b });
                    t.op(op("copysign"), |a: T, b: T| b.copysign(a));
                    t.op(op("abs"), T::abs);
                    t.op(op("neg"), |a: T| -a);
                    t.op(op("testp.finite"), T::is_finite);
                    t.op(op("testp.infinite"), T::is_infinite);
                    t.op(op("testp.notanumber"), T::is_nan);
                    t.op(op("testp.number"), |a: T| !a.is_nan());
                    t.op(op("testp.normal"), |a: T| a.is_normal() || a == 0.0);
                    t.op(op("testp.subnormal"), T::is_subnormal);
                });
            }
        }
    };
}

suite!(single, f32, u32, Single, "f32");
suite!(double, f64, u64, Double, "f64");

#[test]
fn each_instruction_flushes_and_saturates_for_itself() {
    table(single::rows, |t| {
        t.op("add.ftz.f32", |a, b| flush(flush(a) + flush(b)));
        t.op("add.f32", |a: f32, b: f32| a + b);
        t.op("mul.ftz.f32", |a, b| flush(flush(a) * flush(b)));
        t.op("mul.f32", |a: f32, b: f32| a * b);
        t.op("fma.rn.ftz.f32", |a, b, c| flush(flush(a).mul_add(flush(b), flush(c))));
        t.op("div.rn.ftz.f32", |a, b| flush(flush(a) / flush(b)));
        t.op("sqrt.rn.ftz.f32", |a| flush(a).sqrt());
        t.op("abs.ftz.f32", |a| flush(a).abs());
        t.op("setp.eq.ftz.f32", |a, b| flush(a) == flush(b));
        t.op("slct.ftz.b32.f32", |a: u32, b: u32, c| if flush(c) >= 0.0 { a } else { b });
        t.op("add.sat.f32", |a: f32, b: f32| saturate(a + b));
        t.op("fma.rn.sat.f32", |a: f32, b, c| saturate(a.mul_add(b, c)));
        t.op("max.NaN.f32", |a: f32, b: f32| match a.is_nan() || b.is_nan() {
            true => f32::NAN,
            false => std::cmp::max_by(a, b, f32::total_cmp),
        });
    });
}

#[test]
fn the_hosts_rounding_mode_does_not_reach_a_kernel() {
    on_device(|gpu| {
        let ptx = module(
            "",
            "add.u32 %r0, g, 0x3f800000; add.rn.f32 %r0, %r0, 1e-20; st.global.u32 [mine], %r0;",
        );
        for blocks in [1, 500] {
            rounding_upward(|| gpu.each_thread(&ptx, Launch::new(blocks, 64), |g| g + 0x3f80_0000));
        }
    });
}
