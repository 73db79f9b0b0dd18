//! Transforms of real lines. One of even length is a complex line of half the length, whose
//! transform is then untangled.

use std::sync::Arc;

use bytemuck::{cast_slice, cast_slice_mut};
use num_complex::Complex;

use super::{
    Pass,
    cache::planned,
    line::{BATCHED, GROUP, Line},
    root,
};
use crate::grid::{Shared, spread};
use crate::scratch::Scratch;
use crate::simd::{Avx, Pack, Real};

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

    /// How many of `count` lines to transform in one call.
    fn batch(&self, count: usize) -> usize {
        let most = (BATCH / self.len).max(1).next_multiple_of(GROUP);
        if self.len <= 2 * BATCHED.end() { count.clamp(1, most) } else { 1 }
    }

    /// Writes `len / 2 + 1` frequencies at the start of each of `output`'s rows of `width`.
    pub fn forward(&self, scale: T, input: &[T], output: &mut [Complex<T>], width: usize) {
        let (len, half, lines) = (self.len, self.len / 2, self.batch(input.len() / self.len));
        let batches = input.chunks(lines * len).zip(output.chunks_mut(lines * width));
        if len % 2 == 1 {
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
        let mut tangled = (lines > 1).then(|| Scratch::new(lines * half));
        for (input, output) in batches {
            let to = &mut tangled.as_deref_mut().unwrap_or(output)[..input.len() / 2];
            self.line.run(Pass::forward(1.0), cast_slice(input), to);
            for (line, to) in output.chunks_exact_mut(width).enumerate() {
                let from = tangled.as_ref().map(|tangled| &tangled[line * half..][..half]);
                let zeroth = from.unwrap_or(to)[0].scale(scale);
                self.untangle(
                    Pass { inverse: false, scale: scale * T::of(0.5) },
                    from,
                    &mut to[..half],
                );
                (to[0], to[half]) =
                    ((zeroth.re + zeroth.im).into(), (zeroth.re - zeroth.im).into());
            }
        }
    }

    /// Reads lines of `len / 2 + 1` frequencies. Imaginary parts that must be zero are ignored.
    pub fn inverse(&self, scale: T, input: &[Complex<T>], output: &mut [T]) {
        let (len, half, lines) = (self.len, self.len / 2, self.batch(output.len() / self.len));
        let batches = input.chunks(lines * (half + 1)).zip(output.chunks_mut(lines * len));
        if len % 2 == 1 {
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
        let mut tangled = Scratch::new(lines * half);
        for (input, output) in batches {
            let tangled = &mut tangled[..output.len() / 2];
            for (from, to) in input.chunks_exact(half + 1).zip(tangled.chunks_exact_mut(half)) {
                self.untangle(Pass { inverse: true, scale }, Some(&from[..half]), to);
                to[0] = Complex::new(from[0].re + from[half].re, from[0].re - from[half].re)
                    .scale(scale);
            }
            self.line.run(Pass { inverse: true, scale: T::one() }, tangled, cast_slice_mut(output));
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
                                let a = Pack::read(avx, from.at(low));
                                let b = Pack::read(avx, from.at(high)).reversed().conj();
                                let twiddle = Pack::read(avx, twiddles.as_ptr().add(low));
                                let odd =
                                    (a - b) * if pass.inverse { twiddle.conj() } else { twiddle };
                                (a + b + odd).scaled(pass.scale).write(to.at(low));
                                (a + b - odd)
                                    .scaled(pass.scale)
                                    .conj()
                                    .reversed()
                                    .write(to.at(high));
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

/// Fills in a real line's negative frequencies from its positive ones.
pub fn mirror<T: Real>(line: &mut [Complex<T>]) {
    let (positive, negative) = line.split_at_mut(line.len() / 2 + 1);
    negative.iter_mut().rev().zip(&positive[1..]).for_each(|(to, from)| *to = from.conj());
}
