//! Complex transforms of contiguous lines.

use std::sync::Arc;

use bytemuck::Zeroable;
use num_complex::Complex;
use rustfft::{Fft, FftPlanner};

use super::{Pass, cache::planned, fast_length, long::Long, root, stages::Stages};
use crate::grid::spread_rows;
use crate::scratch::Scratch;
use crate::simd::{Avx, Real, vectorised};

/// rustfft is the faster while a line and its twiddles stay in the cache.
const LONG_BYTES: usize = 256 << 10;

/// The lengths at which lines are best transformed [`GROUP`] at a time.
pub const BATCHED: std::ops::RangeInclusive<usize> = 4..=4096;
/// A multiple of the lanes in either precision.
pub const GROUP: usize = 8;

pub struct Line<T: Real> {
    len: usize,
    method: Method<T>,
    rows: Option<Arc<Stages<T>>>,
}

enum Method<T: Real> {
    /// Forward and inverse.
    Short([Arc<dyn Fft<T>>; 2]),
    Long(Long<T>),
    /// Bluestein's method, for a length with a large prime factor: a convolution with a chirp.
    Chirp {
        padded: Arc<Line<T>>,
        chirp: Vec<Complex<T>>,
        spectrum: Vec<Complex<T>>,
    },
}

impl<T: Real> Method<T> {
    fn new(len: usize) -> Self {
        if len * size_of::<Complex<T>>() >= LONG_BYTES && Avx::detect().is_some() {
            if let Some(long) = Long::new(len) {
                return Self::Long(long);
            }
            if fast_length(len) != len && len < 1 << 26 {
                return Self::chirp(len);
            }
        }
        let mut planner = FftPlanner::new();
        Self::Short([planner.plan_fft_forward(len), planner.plan_fft_inverse(len)])
    }

    fn chirp(len: usize) -> Self {
        let padded = Line::plan(fast_length(2 * len - 1));
        let chirp: Vec<Complex<T>> = (0..len).map(|k| root(k * k, 2 * len)).collect();
        let mut spectrum = vec![Complex::zeroed(); padded.len];
        let mut filter = spectrum.clone();
        for (k, value) in chirp.iter().enumerate() {
            (filter[k], filter[(padded.len - k) % padded.len]) = (value.conj(), value.conj());
        }
        padded.run(Pass::forward(1.0 / padded.len as f64), &filter, &mut spectrum);
        Self::Chirp { padded, chirp, spectrum }
    }
}

impl<T: Real> Line<T> {
    pub fn plan(len: usize) -> Arc<Self> {
        planned(len, || {
            let rows = BATCHED.contains(&len).then(|| Stages::plan(len)).flatten();
            Self { len, method: Method::new(len), rows }
        })
    }

    /// The plan for `count` lines, if they are best transformed one on each lane.
    pub fn batched(&self, count: usize) -> Option<&Stages<T>> {
        self.rows.as_deref().filter(|_| count >= T::LANES)
    }

    /// Transforms any number of whole lines.
    pub fn run(&self, pass: Pass<T>, input: &[Complex<T>], output: &mut [Complex<T>]) {
        // rustfft has whole transforms of the least powers of two in registers.
        let in_registers = self.len <= 64 && self.len.is_power_of_two();
        if let Some(rows) = self.batched(input.len() / self.len).filter(|_| !in_registers) {
            return rows.rows(pass, input, output);
        }
        let lines = input.chunks_exact(self.len).zip(output.chunks_exact_mut(self.len));
        match &self.method {
            Method::Short(both) => {
                let fft = &both[usize::from(pass.inverse)];
                let mut scratch = Scratch::new(fft.get_immutable_scratch_len());
                fft.process_immutable_with_scratch(input, output, &mut scratch);
                if pass.scale != T::one() {
                    vectorised(
                        #[inline(always)]
                        || output.iter_mut().for_each(|value| *value = value.scale(pass.scale)),
                    );
                }
            }
            Method::Long(long) => lines.for_each(|(input, output)| long.run(pass, input, output)),
            Method::Chirp { padded, chirp, spectrum } => {
                let (mut time, mut frequency) =
                    (Scratch::new(padded.len), Scratch::new(padded.len));
                // An inverse is the conjugate of the conjugate's transform.
                let sign = if pass.inverse { -T::one() } else { T::one() };
                for (input, output) in lines {
                    multiply(&mut time[..self.len], Some(input), chirp, [sign, T::one()]);
                    time[self.len..].fill(Complex::zeroed());
                    padded.run(Pass::forward(1.0), &time, &mut frequency);
                    multiply(&mut frequency, None, spectrum, [T::one(); 2]);
                    padded.run(Pass { inverse: true, ..pass }, &frequency, &mut time);
                    multiply(output, Some(&time), chirp, [T::one(), sign]);
                }
            }
        }
    }
}

/// Sets `output` to `input`, or to itself, times `factors`. `signs` multiply the imaginary part
/// before and after.
pub fn multiply<T: Real>(
    output: &mut [Complex<T>],
    input: Option<&[Complex<T>]>,
    factors: &[Complex<T>],
    signs: [T; 2],
) {
    spread_rows(output, 1, 1, &|start, output| {
        if let Some(input) = input {
            output.copy_from_slice(&input[start..][..output.len()]);
        }
        let [before, after] = signs;
        vectorised(
            #[inline(always)]
            || {
                for (value, factor) in output.iter_mut().zip(&factors[start..]) {
                    let product = Complex::new(value.re, value.im * before) * factor;
                    *value = Complex::new(product.re, product.im * after);
                }
            },
        );
    });
}
