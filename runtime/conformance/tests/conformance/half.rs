//! Arithmetic on f16 and bf16.

use rustc_apfloat::ieee::{BFloat, Double, Half};
use rustc_apfloat::{Float, FloatConvert, Round};
use vgpu_conformance::{Launch, Near, Table, module, on_cpu, on_device};

use crate::convert::{Short, round};
use crate::table;

/// Edges of both formats, then any bits, few bits, and sums that nearly cancel or fall on a tie.
fn rows() -> Vec<[u64; 4]> {
    let edges = [0, 1, 0x7f, 0x80, 0x3ff, 0x400, 0x3c00, 0x3c01, 0x3f80, 0x7bff, 0x7c00, 0x7f7f];
    let edges = edges.into_iter().chain([0x7f80, 0x7fff]).flat_map(|bits| [bits, bits | 0x8000]);
    Table::rows(&edges.collect::<Vec<_>>(), 6000, |rng| {
        let mask = [!0, !0, 0xffe0_ffe0, 0xfff8_fff8, 0x80ff_80ff][rng.usize(..5)];
        let [a, b] = [(); 2].map(|()| rng.u64(..) & mask);
        [a, b, rng.u64(..) & [!0, 0x8003_8003][rng.usize(..2)], 0]
    })
}

fn soft<F: Float>(bits: u16) -> F {
    F::from_bits(bits.into())
}

fn wide<F: FloatConvert<Double>>(bits: u16) -> f64 {
    f64::from_bits(round(soft::<F>(bits), Round::TowardZero).to_bits() as u64)
}

fn flush(value: Half) -> Half {
    if value.is_denormal() { Half::ZERO.copy_sign(value) } else { value }
}

fn extreme<F: Float>(a: F, b: F, least: bool) -> F {
    let below = a < b || a == b && a.is_negative();
    if b.is_nan() || !a.is_nan() && below == least { a } else { b }
}

/// Tests an instruction of up to three operands alone, and in the upper half of a pair.
fn both<F: Float + std::fmt::Debug + 'static>(
    t: &mut Table,
    op: &str,
    operands: usize,
    reference: fn(F, F, F) -> F,
) {
    let list = |bits| {
        ["a", "b", "c"][..operands].iter().map(|x| format!(", {x}{bits}")).collect::<String>()
    };
    let one = move |a, b, c| Short(reference(soft(a), soft(b), soft(c)));
    t.code(format!("{op} r16{};", list(16)), one);
    t.code(
        format!("{op}x2 r32{}; mov.b32 {{%h0, r16}}, r32;", list(32)),
        move |a: u32, b: u32, c: u32| one((a >> 16) as u16, (b >> 16) as u16, (c >> 16) as u16),
    );
}

fn common<F: Float + std::fmt::Debug + 'static>(t: &mut Table, ty: &str) {
    both::<F>(t, &format!("fma.rn.{ty}"), 3, |a, b, c| a.mul_add(b, c).value);
    both::<F>(t, &format!("fma.rn.relu.{ty}"), 3, |a, b, c| {
        Some(a.mul_add(b, c).value).filter(|sum| sum.is_nan() || *sum > F::ZERO).unwrap_or(F::ZERO)
    });
    both::<F>(t, &format!("min.{ty}"), 2, |a, b, _| extreme(a, b, true));
    both::<F>(t, &format!("max.NaN.{ty}"), 2, |a, b, _| {
        if a.is_nan() || b.is_nan() { F::NAN } else { extreme(a, b, false) }
    });
    both::<F>(t, &format!("neg.{ty}"), 1, |a, _, _| -a);
    both::<F>(t, &format!("abs.{ty}"), 1, |a, _, _| a.abs());
}

#[test]
fn halves_round_once() {
    table(rows, |t| {
        common::<Half>(t, "f16");
        both::<Half>(t, "add.f16", 2, |a, b, _| (a + b).value);
        both::<Half>(t, "sub.rn.f16", 2, |a, b, _| (a - b).value);
        both::<Half>(t, "mul.f16", 2, |a, b, _| (a * b).value);
        both::<Half>(t, "add.ftz.f16", 2, |a, b, _| flush((flush(a) + flush(b)).value));
        both::<Half>(t, "mul.sat.f16", 2, |a, b, _| {
            extreme(extreme((a * b).value, Half::ZERO, false), soft(0x3c00), true)
        });
        t.code("ex2.approx.f16 r16, a16; cvt.f32.f16 r32, r16;", |a| {
            let exact = wide::<Half>(a).exp2();
            (exact < 65000.0).then(|| Near::<f32>::new(exact, exact / 900.0 + 6e-8))
        });
        t.code("tanh.approx.f16 r16, a16; cvt.f32.f16 r32, r16;", |a| {
            Near::<f32>::new(wide::<Half>(a).tanh(), 1.0 / 2000.0)
        });
    });
}

#[test]
fn brain_floats_round_once() {
    table(rows, |t| common::<BFloat>(t, "bf16"));
}

/// A card needs sm_90 for these.
#[test]
fn brain_floats_also_add_multiply_and_compare() {
    on_cpu(|gpu| {
        let mut t = Table::default();
        both::<BFloat>(&mut t, "add.bf16", 2, |a, b, _| (a + b).value);
        both::<BFloat>(&mut t, "mul.bf16", 2, |a, b, _| (a * b).value);
        t.op("set.lt.bf16.bf16", |a, b| 0x3f80 * u16::from(wide::<BFloat>(a) < wide::<BFloat>(b)));
        t.check(gpu, &rows());
    });
}

#[test]
fn halves_compare() {
    table(rows, |t| {
        let less = |a: u32, b: u32| wide::<Half>(a as u16) < wide::<Half>(b as u16);
        let pairwise = move |a, b, truth: u32| {
            (truth * u32::from(less(a, b))) | (truth * u32::from(less(a >> 16, b >> 16))) << 16
        };
        t.op("setp.geu.f16", move |a: u16, b: u16| !less(a.into(), b.into()));
        t.op("setp.eq.ftz.f16", |a, b| flush(soft(a)) == flush(soft(b)));
        t.code("setp.lt.f16x2 r1|%p0, a32, b32;", less);
        t.code("setp.lt.or.f16x2 %p0|r1, a32, b32, c1;", move |a: u32, b: u32, c: bool| {
            c || less(a >> 16, b >> 16)
        });
        t.op("set.lt.f16x2.f16x2", move |a, b| pairwise(a, b, 0x3c00));
        t.op("set.lt.u32.f16x2", move |a, b| pairwise(a, b, 0xffff));
        t.op("set.lt.s32.f16", move |a: u16, b: u16| -i32::from(less(a.into(), b.into())));
        t.op("set.lt.f16.s32", |a: i32, b: i32| 0x3c00 * u16::from(a < b));
    });
}

#[test]
fn colliding_halves_add_atomically() {
    on_device(|gpu| {
        let ptx = module(
            "",
            "mov.b16 %h0, 0x3c00; and.b32 %r0, t, 1; mad.wide.u32 %d0, %r0, 2, out;
             atom.add.noftz.f16 %h1, [%d0], %h0; cvt.rni.u32.f16 %r1, %h1; red.add.u32 [out+8], %r1;
             mov.b32 %r2, 0xc0000001; red.global.add.noftz.f16x2 [out+4], %r2;",
        );
        // 128 in each half; 256 least subnormals and -512; and each old value seen once.
        let expected = vec![0x5800_5800, 0xe000_0100, 2 * (0..128).sum::<u32>()];
        assert_eq!(gpu.try_run(&ptx, Launch::new(4, 64), &[0; 3]), Ok(expected));
    });
}
