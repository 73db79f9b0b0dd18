//! Transforms of real lines. One of even length is a complex line of half the length, whose
//! transform is then untangled.

use std::sync::Arc;

use bytemuck::{Zeroable, cast_slice, cast_slice_mut};
use num_complex::Complex;

use super::{
    Pass,
    cache::planned,
    line::{BATCHED, GROUP, Line},
    root,
    stages::Stages,
};
use crate::grid::{Shared, spread};
use crate::scratch::Scratch;
use crate::simd::{Avx, Pack, Real, Stored};

/// The complex elements of short lines that are transformed in one call.
const BATCH: usize = 1024;

pub struct RealLine<T: Real> {
    len: usize,
    line: Arc<Line<T>>,
    /// `-i` times the first quarter of the roots of unity.
    twiddles: Vec<Complex<T>>,
}

impl<T: Real> RealLine<T> {
    pub fn plan(len: usize) -> Arc<Self> {
        planned(len, || match len % 2 {
            0 => {
                let twiddles = (0..=len / 4).map(|k| root(4 * k + len, 4 * len)).collect();
                Self { len, line: Line::plan(len / 2), twiddles }
            }
            _ => Self { len, line: Line::plan(len), twiddles: Vec::new() },
        })
    }

    /// How many of `count` odd lines to transform in one call.
    fn batch(&self, count: usize) -> usize {
        let most = (BATCH / self.len).max(1).next_multiple_of(GROUP);
        if self.len <= *BATCHED.end() { count.clamp(1, most) } else { 1 }
    }

    /// Writes `len / 2 + 1` frequencies at the start of each of `output`'s rows of `width`.
    pub fn forward(&self, scale: T, input: &[T], output: &mut [Complex<T>], width: usize) {
        let (len, half) = (self.len, self.len / 2);
        if len % 2 == 1 {
            let lines = self.batch(input.len() / len);
            let batches = input.chunks(lines * len).zip(output.chunks_mut(lines * width));
            let (mut time, mut frequency) = (Scratch::new(lines * len), Scratch::new(lines * len));
            for (input, output) in batches {
                let (time, frequency) = (&mut time[..input.len()], &mut frequency[..input.len()]);
                time.iter_mut().zip(input).for_each(|(to, &from)| *to = Complex::from(from));
                self.line.run(Pass { inverse: false, scale }, time, frequency);
                for (from, to) in frequency.chunks_exact(len).zip(output.chunks_exact_mut(width)) {
                    to[..=half].copy_from_slice(&from[..=half]);
                    to[0].im = T::zero();
                }
            }
            return;
        }
        let pass = Pass { inverse: false, scale: scale * T::of(0.5) };
        if let Some(stages) = self.line.batched(input.len() / len) {
            return self.forward_rows(stages, pass, cast_slice(input), output, width);
        }
        for (input, output) in input.chunks_exact(len).zip(output.chunks_exact_mut(width)) {
            self.line.run(Pass::forward(1.0), cast_slice(input), &mut output[..half]);
            let Complex { re, im } = output[0].scale(scale);
            self.untangle(pass, None, &mut output[..half]);
            (output[0], output[half]) = ((re + im).into(), (re - im).into());
        }
    }

    fn forward_rows(
        &self,
        stages: &Stages<T>,
        pass: Pass<T>,
        input: &[Complex<T>],
        output: &mut [Complex<T>],
        width: usize,
    ) {
        let (avx, half) = (stages.avx, self.len / 2);
        let tile = &mut *Scratch::<Stored<T>>::new(half + 1);
        for (input, output) in
            input.chunks(T::LANES * half).zip(output.chunks_mut(T::LANES * width))
        {
            stages.load(input, &stages.places, false, tile);
            stages.run(&mut tile[..half]);
            tile[half] = tile[0];
            avx.run(
                #[inline(always)]
                || {
                    for (k, &twiddle) in self.twiddles.iter().enumerate() {
                        let (low, high) = (Pack::new(avx, tile[k]), Pack::new(avx, tile[half - k]));
                        let (low, high) = mix(low, high, Pack::splat(avx, twiddle));
                        (tile[k], tile[half - k]) = (low.stored(), high.stored());
                    }
                },
            );
            stages.store(tile, pass, output, width);
        }
    }

    fn inverse_rows(
        &self,
        stages: &Stages<T>,
        pass: Pass<T>,
        input: &[Complex<T>],
        output: &mut [Complex<T>],
    ) {
        let (avx, half, places) = (stages.avx, self.len / 2, &stages.places[..]);
        let (mut scratch, in_order) =
            (Scratch::<Stored<T>>::new(2 * half + 1), Vec::from_iter(0..=half as u32));
        let (tile, spectrum) = scratch.split_at_mut(half);
        for (input, output) in
            input.chunks(T::LANES * (half + 1)).zip(output.chunks_mut(T::LANES * half))
        {
            stages.load(input, &in_order, false, spectrum);
            [spectrum[0][1], spectrum[half][1]] = Zeroable::zeroed();
            avx.run(
                #[inline(always)]
                || {
                    for (k, twiddle) in self.twiddles.iter().enumerate() {
                        let (low, high) =
                            (Pack::new(avx, spectrum[k]), Pack::new(avx, spectrum[half - k]));
                        let (low, high) = mix(low, high, Pack::splat(avx, twiddle.conj()));
                        tile[places[k] as usize] = low.swapped_if(true).stored();
                        if k > 0 {
                            tile[places[half - k] as usize] = high.swapped_if(true).stored();
                        }
                    }
                },
            );
            stages.run(tile);
            stages.store(tile, pass, output, half);
        }
    }

    /// Reads lines of `len / 2 + 1` frequencies. Imaginary parts that must be zero are ignored.
    pub fn inverse(&self, scale: T, input: &[Complex<T>], output: &mut [T]) {
        let (len, half) = (self.len, self.len / 2);
        if len % 2 == 1 {
            let lines = self.batch(output.len() / len);
            let batches = input.chunks(lines * (half + 1)).zip(output.chunks_mut(lines * len));
            let (mut time, mut frequency) = (Scratch::new(lines * len), Scratch::new(lines * len));
            for (input, output) in batches {
                let (time, frequency) = (&mut time[..output.len()], &mut frequency[..output.len()]);
                for (from, to) in input.chunks_exact(half + 1).zip(frequency.chunks_exact_mut(len))
                {
                    to[..=half].copy_from_slice(from);
                    to[0].im = T::zero();
                    mirror(to);
                }
                self.line.run(Pass { inverse: true, scale }, frequency, time);
                output.iter_mut().zip(time).for_each(|(to, from)| *to = from.re);
            }
            return;
        }
        let pass = Pass { inverse: true, scale };
        if let Some(stages) = self.line.batched(output.len() / len) {
            return self.inverse_rows(stages, pass, input, cast_slice_mut(output));
        }
        let mut tangled = Scratch::new(half);
        for (input, output) in input.chunks_exact(half + 1).zip(output.chunks_exact_mut(len)) {
            self.untangle(pass, Some(&input[..half]), &mut tangled);
            let (first, last) = (input[0].re, input[half].re);
            tangled[0] = Complex::new(first + last, first - last).scale(scale);
            self.line.run(
                Pass { inverse: true, scale: T::one() },
                &tangled,
                cast_slice_mut(output),
            );
        }
    }

    /// Mixes each element `k` but the first with element `len / 2 - k`.
    fn untangle(&self, pass: Pass<T>, input: Option<&[Complex<T>]>, output: &mut [Complex<T>]) {
        let (half, twiddles) = (output.len(), &self.twiddles[..=output.len() / 2]);
        let (from, to) = Shared::pair(input, output);
        let mut done = 0;
        if let Some(avx) = Avx::detect() {
            done = (half - 1) / 2 / T::LANES;
            spread(done, 2 * T::LANES, &|packs| {
                let (from, to) = (from, to);
                avx.run(
                    #[inline(always)]
                    move || {
                        for low in packs.map(|pack| 1 + pack * T::LANES) {
                            let high = half - low - (T::LANES - 1);
                            // SAFETY: the low packs tile part of the first half, and the high
                            // packs mirror them in the second.
                            unsafe {
                                let (a, b) =
                                    (Pack::read(avx, from.at(low)), Pack::read(avx, from.at(high)));
                                let twiddle = Pack::read(avx, twiddles.as_ptr().add(low));
                                let twiddle = if pass.inverse { twiddle.conj() } else { twiddle };
                                let (a, b) = mix(a, b.reversed(), twiddle);
                                a.scaled(pass.scale).write(to.at(low));
                                b.scaled(pass.scale).reversed().write(to.at(high));
                            }
                        }
                    },
                );
            });
        }
        for (k, &twiddle) in twiddles.iter().enumerate().skip(1 + done * T::LANES) {
            // SAFETY: `k` is from 1 to `half / 2`.
            unsafe {
                let (a, b) = (*from.at(k), (*from.at(half - k)).conj());
                let odd = (a - b) * if pass.inverse { twiddle.conj() } else { twiddle };
                *to.at(k) = (a + b + odd).scale(pass.scale);
                *to.at(half - k) = (a + b - odd).scale(pass.scale).conj();
            }
        }
    }
}

/// Untangles frequencies `k` and `len / 2 - k`, or with the conjugate twiddle tangles them.
#[inline(always)]
fn mix<T: Real>(low: Pack<T>, high: Pack<T>, twiddle: Pack<T>) -> (Pack<T>, Pack<T>) {
    let (even, odd) = (low + high.conj(), (low - high.conj()) * twiddle);
    (even + odd, (even - odd).conj())
}

/// Fills in a real line's negative frequencies from its positive ones.
pub fn mirror<T: Real>(line: &mut [Complex<T>]) {
    let (positive, negative) = line.split_at_mut(line.len() / 2 + 1);
    negative.iter_mut().rev().zip(&positive[1..]).for_each(|(to, from)| *to = from.conj());
}
