//! One transform on each SIMD lane. No lane meets another, so there are no shuffles.

use std::f64::consts::FRAC_1_SQRT_2;
use std::mem::MaybeUninit;
use std::sync::Arc;

use num_complex::Complex;

use super::{cache::planned, root};
use crate::simd::{Avx, Pack, Real, Stored};

/// A butterfly's cost grows with its radix. Past this, a convolution is cheaper.
const LARGEST_RADIX: usize = 127;
/// The packs that stay in the first-level cache beside their twiddles.
const CACHED: usize = 256;

/// An in-place transform by decimation in time.
pub struct Stages<T> {
    pub avx: Avx,
    /// Where each input belongs before the first stage.
    pub places: Vec<u32>,
    stages: Vec<Stage<T>>,
}

/// Merges `radix` transforms of length `span`.
struct Stage<T> {
    radix: usize,
    span: usize,
    twiddles: Vec<Complex<T>>,
    roots: Vec<Complex<T>>,
}

/// The radices of a length, if none is too large.
pub fn radices(len: usize) -> Option<Vec<usize>> {
    let twos = len.trailing_zeros() as usize;
    let (eights, last): (usize, &[usize]) = match twos % 3 {
        0 => (twos / 3, &[]),
        1 if twos == 1 => (0, &[2]),
        1 => (twos / 3 - 1, &[4, 4]),
        _ => (twos / 3, &[4]),
    };
    let (mut radices, mut rest) = ([&vec![8; eights], last].concat(), len >> twos);
    for prime in (3..=LARGEST_RADIX).step_by(2) {
        while rest >= prime && rest.is_multiple_of(prime) {
            radices.push(prime);
            rest /= prime;
        }
    }
    (rest == 1).then_some(radices)
}

impl<T: Real> Stages<T> {
    pub fn plan(len: usize) -> Option<Arc<Self>> {
        let (avx, radices) = (Avx::detect()?, radices(len)?);
        Some(planned(len, || {
            let (mut stages, mut places) = (Vec::new(), vec![0]);
            for radix in radices {
                let span = places.len();
                let twiddles =
                    (0..span).flat_map(|j| (1..radix).map(move |k| root(j * k, radix * span)));
                let roots = (0..radix).map(|k| root(k, radix)).collect();
                stages.push(Stage { radix, span, twiddles: twiddles.collect(), roots });
                places = (0..radix * span)
                    .map(|i| places[i / radix] + (i % radix * span) as u32)
                    .collect();
            }
            Self { avx, places, stages }
        }))
    }

    pub fn run(&self, data: &mut [Stored<T>]) {
        assert_eq!(data.len(), self.places.len());
        self.depth_first(&self.stages, data);
    }

    fn depth_first(&self, stages: &[Stage<T>], data: &mut [Stored<T>]) {
        match stages {
            [earlier @ .., last] if data.len() > CACHED => {
                data.chunks_exact_mut(last.span).for_each(|part| self.depth_first(earlier, part));
                last.run(self.avx, data);
            }
            _ => stages.iter().for_each(|stage| stage.run(self.avx, data)),
        }
    }
}

impl<T: Real> Stage<T> {
    fn run(&self, avx: Avx, data: &mut [Stored<T>]) {
        macro_rules! sweep {
            ($room:expr, $radix:expr) => {
                avx.run(
                    #[inline(always)]
                    || self.sweep::<{ $room }>(avx, $radix, data),
                )
            };
        }
        match self.radix {
            2 => sweep!(2, 2),
            3 => sweep!(3, 3),
            4 => sweep!(4, 4),
            5 => sweep!(5, 5),
            7 => sweep!(7, 7),
            8 => sweep!(8, 8),
            radix => sweep!(LARGEST_RADIX, radix),
        }
    }

    #[inline(always)]
    fn sweep<const ROOM: usize>(&self, avx: Avx, radix: usize, data: &mut [Stored<T>]) {
        let (span, roots) = (self.span, &self.roots[..radix]);
        for block in data.chunks_exact_mut(radix * span) {
            let first = block.as_mut_ptr();
            Legs { avx, first, span, twiddles: None }.butterfly::<ROOM>(roots);
            for (j, twiddles) in self.twiddles.chunks_exact(radix - 1).enumerate().skip(1) {
                let (first, twiddles) = (first.wrapping_add(j), Some(twiddles));
                Legs { avx, first, span, twiddles }.butterfly::<ROOM>(roots);
            }
        }
    }
}

/// The packs of one butterfly, `span` apart, in a block that `sweep` has borrowed.
struct Legs<'a, T: Real> {
    avx: Avx,
    first: *mut Stored<T>,
    span: usize,
    twiddles: Option<&'a [Complex<T>]>,
}

impl<T: Real> Legs<'_, T> {
    #[inline(always)]
    fn get(&self, leg: usize) -> Pack<T> {
        // SAFETY: butterflies name legs below the radix, and those lie in the block.
        let value = Pack::new(self.avx, unsafe { *self.first.add(leg * self.span) });
        match self.twiddles {
            Some(twiddles) if leg > 0 => value * Pack::splat(self.avx, twiddles[leg - 1]),
            _ => value,
        }
    }

    #[inline(always)]
    fn set(&self, leg: usize, value: Pack<T>) {
        // SAFETY: as in `get`.
        unsafe { *self.first.add(leg * self.span) = value.stored() }
    }

    /// The transform of four legs, `step` apart.
    #[inline(always)]
    fn four(&self, first: usize, step: usize) -> [Pack<T>; 4] {
        let (a, c) = (self.get(first), self.get(first + 2 * step));
        let (even, turned_even) = (a + c, a - c);
        let (b, d) = (self.get(first + step), self.get(first + 3 * step));
        let (odd, turned_odd) = (b + d, b - d);
        [even + odd, turned_even.minus_i(turned_odd), even - odd, turned_even.plus_i(turned_odd)]
    }

    #[inline(always)]
    fn butterfly<const ROOM: usize>(&self, roots: &[Complex<T>]) {
        match ROOM {
            2 => {
                let (a, b) = (self.get(0), self.get(1));
                self.set(0, a + b);
                self.set(1, a - b);
            }
            4 => {
                let [a, b, c, d] = self.four(0, 1);
                self.set(0, a);
                self.set(1, b);
                self.set(2, c);
                self.set(3, d);
            }
            8 => {
                let (even, odd, half) = (self.four(0, 2), self.four(1, 2), T::of(FRAC_1_SQRT_2));
                self.set(0, even[0] + odd[0]);
                self.set(4, even[0] - odd[0]);
                self.set(2, even[2].minus_i(odd[2]));
                self.set(6, even[2].plus_i(odd[2]));
                let (one, three) = (odd[1].minus_i(odd[1]), odd[3].plus_i(odd[3]));
                self.set(1, even[1].plus_scaled(one, half));
                self.set(5, even[1].plus_scaled(one, -half));
                self.set(3, even[3].plus_scaled(three, -half));
                self.set(7, even[3].plus_scaled(three, half));
            }
            _ => self.odd::<ROOM>(roots),
        }
    }

    /// Legs `k` and `radix - k` share their cosines and sines.
    #[inline(always)]
    fn odd<const ROOM: usize>(&self, roots: &[Complex<T>]) {
        let (radix, zeroth) = (roots.len(), self.get(0));
        let (mut pairs, mut total) = ([const { MaybeUninit::uninit() }; ROOM], zeroth);
        for (k, pair) in pairs[..radix / 2].iter_mut().enumerate() {
            let (a, b) = (self.get(k + 1), self.get(radix - k - 1));
            pair.write((a + b, a - b));
            total = total + (a + b);
        }
        // SAFETY: the loop has written these.
        let pairs: &[(Pack<T>, Pack<T>)] = unsafe { pairs[..radix / 2].assume_init_ref() };
        self.set(0, total);
        for k in 1..radix / 2 + 1 {
            let mut cosines = zeroth.plus_scaled(pairs[0].0, roots[k].re);
            let (mut sines, mut turn) = (pairs[0].1.scaled(roots[k].im), k);
            for &(sum, difference) in &pairs[1..] {
                turn = if turn + k < radix { turn + k } else { turn + k - radix };
                cosines = cosines.plus_scaled(sum, roots[turn].re);
                sines = sines.plus_scaled(difference, roots[turn].im);
            }
            self.set(k, cosines.plus_i(sines));
            self.set(radix - k, cosines.minus_i(sines));
        }
    }
}
