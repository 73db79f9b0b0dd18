//! Mixed precision: factors rounded to bfloat16, sums in `f32`.
//!
//! AVX-512's instruction takes two terms from each 32-bit lane. So the factors are rewritten with
//! a pair of terms in each element, and go through the same blocks and tiles as any `f32` product.

use std::arch::x86_64::{__m512, __m512bh, _mm512_dpbf16_ps};
use std::mem::transmute;

use super::tile::{Kernel, Panels, Step, Target, sweep};
use crate::mat::{Mat, Owned};
use crate::simd::{ISA, Isa, Real, Simd, vectorised};
use crate::{Error, Result, parallel};

const HIGH: u32 = 0xffff_0000;

/// The bits of the nearest bfloat16, ties to even, in the high half.
#[inline(always)]
fn rounded(x: f32) -> u32 {
    let bits = x.to_bits();
    let nearest = bits.wrapping_add(0x7fff + ((bits >> 16) & 1));
    (if x.is_nan() { bits | 0x0040_0000 } else { nearest }) & HIGH
}

#[inline(always)]
fn pair(first: f32, second: f32) -> f32 {
    f32::from_bits((rounded(first) >> 16) | rounded(second))
}

struct Pairs;

impl Step<f32, __m512> for Pairs {
    #[inline(always)]
    unsafe fn step(a: __m512, b: __m512, sum: __m512) -> __m512 {
        // SAFETY: the caller vouches for the CPU, and both types are 512 plain bits.
        unsafe {
            _mm512_dpbf16_ps(
                sum,
                transmute::<__m512, __m512bh>(a),
                transmute::<__m512, __m512bh>(b),
            )
        }
    }
}

/// What the instruction does to one lane.
impl Step<f32, f32> for Pairs {
    #[inline(always)]
    unsafe fn step(a: f32, b: f32, sum: f32) -> f32 {
        let halves = |x: f32| [x.to_bits() & HIGH, x.to_bits() << 16].map(f32::from_bits);
        let (a, b) = (halves(a), halves(b));
        sum + a[0] * b[0] + a[1] * b[1]
    }
}

#[target_feature(enable = "avx512f,avx512bf16")]
unsafe fn sweep_pairs(a: Mat<f32>, b: Panels<f32>, target: Target<f32>) {
    // SAFETY: passed on.
    unsafe { sweep::<f32, __m512, Pairs>(a, b, target) }
}

/// None where unpacking pairs would be slower than multiplying rounded `f32` values.
fn kernel_for_pairs() -> Option<Kernel<f32>> {
    match *ISA {
        Isa::Avx512 if is_x86_feature_detected!("avx512bf16") => {
            Some(Kernel { sweep: sweep_pairs, width: __m512::TILE * __m512::LANES })
        }
        Isa::Scalar => Some(Kernel { sweep: sweep::<f32, f32, Pairs>, width: f32::TILE }),
        _ => None,
    }
}

/// How a row of the rewritten factor comes from the factor.
#[derive(Clone, Copy)]
enum Source<'a> {
    Rounded(&'a [f32]),
    Neighbours(&'a [f32]),
    TwoRows(&'a [f32], &'a [f32]),
}

vectorised! {
    fn rewrite_row<T, S>(to: &mut [f32], source: Source) {
        match source {
            Source::Rounded(row) => {
                to.iter_mut().zip(row).for_each(|(to, &x)| *to = f32::from_bits(rounded(x)));
            }
            Source::Neighbours(row) => {
                let (pairs, odd) = row.as_chunks::<2>();
                to.iter_mut().zip(pairs).for_each(|(to, &[x, y])| *to = pair(x, y));
                odd.iter().for_each(|&x| to[pairs.len()] = pair(x, 0.0));
            }
            Source::TwoRows(first, second) => {
                let pairs = first.iter().zip(second);
                to.iter_mut().zip(pairs).for_each(|(to, (&x, &y))| *to = pair(x, y));
            }
        }
    }
}

/// The left factor rounded, and in pairs if `paired`. It comes back transposed if the flag is set.
fn rewrite(factor: Mat<f32>, paired: bool) -> Result<(Owned<f32>, bool)> {
    let turned = factor.across() != 1;
    let from = if turned { factor.t() } else { factor };
    let copy = (from.across() != 1).then(|| Owned::copy_of(from)).transpose()?;
    let from = copy.as_ref().map_or(from, Owned::mat);
    let terms = if paired { factor.cols().div_ceil(2) } else { factor.cols() };
    let to = if turned { Owned::new(terms, from.cols()) } else { Owned::new(from.rows(), terms) }?;
    let zeros = vec![0.0; if turned { from.cols() } else { 0 }];
    parallel::ranges(to.mat().rows(), from.cols() * parallel::MOVE, &|rows| {
        for i in rows {
            let source = match (paired, turned) {
                (false, _) => Source::Rounded(from.row(i)),
                (true, false) => Source::Neighbours(from.row(i)),
                (true, true) if 2 * i + 1 == from.rows() => {
                    Source::TwoRows(from.row(2 * i), &zeros)
                }
                (true, true) => Source::TwoRows(from.row(2 * i), from.row(2 * i + 1)),
            };
            rewrite_row::<f32>(to.mat().row_mut(i), source);
        }
    });
    Ok((to, turned))
}

pub fn multiply<T: Real>(Target { c, alpha, beta }: Target<T>, a: Mat<T>, b: Mat<T>) -> Result<()> {
    let (Some(c), Some(a), Some(b)) = (c.cast(), a.cast(), b.cast()) else {
        return Err(Error::Argument("bf16 mixed precision needs float32 arrays".into()));
    };
    let target = Target { c, alpha: alpha.wide() as f32, beta: beta.wide() as f32 };
    let pairs = kernel_for_pairs();
    let (a, a_turned) = rewrite(a, pairs.is_some())?;
    let (b, b_turned) = rewrite(b.t(), pairs.is_some())?;
    let a = if a_turned { a.mat().t() } else { a.mat() };
    let b = if b_turned { b.mat() } else { b.mat().t() };
    super::multiply(target, a, b, pairs.unwrap_or_else(Kernel::fused))
}
