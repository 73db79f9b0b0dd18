//! Philox 4x32-10, and distributions over its words. `curand_kernel.h` has the same for kernels.

use std::f64::consts::TAU;

use rayon::prelude::*;

/// The elements that make one task. It is even, for the sake of pairs.
const CHUNK: usize = 2048;

/// A place in the sequence of a seed, in 32-bit words.
#[derive(Clone, Copy, Default)]
pub struct Position {
    pub seed: u64,
    pub word: u64,
}

#[inline(always)]
fn block(seed: u64, counter: u64, subsequence: u64) -> [u32; 4] {
    let halves = |value: u64| (value as u32, (value >> 32) as u32);
    let ((mut a, mut b), (mut c, mut d), mut key) =
        (halves(counter), halves(subsequence), halves(seed));
    for _ in 0..10 {
        let (first, second) =
            (halves(0xd251_1f53 * u64::from(a)), halves(0xcd9e_8d57 * u64::from(c)));
        (a, b, c, d) = (second.1 ^ b ^ key.0, second.0, first.1 ^ d ^ key.1, first.0);
        key = (key.0.wrapping_add(0x9e37_79b9), key.1.wrapping_add(0xbb67_ae85));
    }
    [a, b, c, d]
}

/// In (0, 1].
pub fn uniform(word: u32) -> f32 {
    ((word >> 8) + 1) as f32 / (1 << 24) as f32
}

/// In (0, 1].
pub fn uniform_double(low: u32, high: u32) -> f64 {
    (((u64::from(high) << 32 | u64::from(low)) >> 11) + 1) as f64 / (1u64 << 53) as f64
}

/// Box and Muller's pair.
pub fn normals([first, second]: [u32; 2]) -> [f32; 2] {
    // All 32 bits count near zero, where they decide the tails.
    let radius = (-2.0 * ((first as f32 + 0.5) / 4_294_967_296.0).ln()).sqrt();
    let (sine, cosine) = (TAU as f32 * uniform(second)).sin_cos();
    [radius * sine, radius * cosine]
}

pub fn normals_double([a, b, c, d]: [u32; 4]) -> [f64; 2] {
    let radius = (-2.0 * uniform_double(a, b).ln()).sqrt();
    let (sine, cosine) = (TAU * uniform_double(c, d)).sin_cos();
    [radius * sine, radius * cosine]
}

impl Position {
    /// Makes each `N` elements of `output` from the next `WORDS` words.
    pub fn fill<T: Send, const WORDS: usize, const N: usize>(
        self,
        output: &mut [T],
        make: impl Fn([u32; WORDS]) -> [T; N] + Sync,
    ) {
        output.par_chunks_mut(CHUNK).enumerate().with_min_len(8).for_each(|(index, output)| {
            let first = self.word.wrapping_add((index * CHUNK / N * WORDS) as u64);
            let (skipped, wanted) = ((first % 4) as usize, output.len() / N * WORDS);
            let counters =
                (0..(skipped + wanted).div_ceil(4)).map(|index| first / 4 + index as u64);
            let blocks: Vec<_> = counters.map(|counter| block(self.seed, counter, 0)).collect();
            let groups = blocks.as_flattened()[skipped..].as_chunks().0;
            for (to, &words) in output.as_chunks_mut().0.iter_mut().zip(groups) {
                *to = make(words);
            }
        });
    }

    /// An element stands for one word. It needs an unknown number, so it takes its own counter in
    /// one subsequence after another.
    pub fn fill_poisson(self, output: &mut [u32], mean: f64) {
        output.par_iter_mut().enumerate().with_min_len(CHUNK).for_each(|(index, to)| {
            let mut subsequence = 0;
            *to = poisson(mean, || {
                subsequence += 1;
                let [a, b, c, d] =
                    block(self.seed, self.word.wrapping_add(index as u64), subsequence);
                [uniform_double(a, b), uniform_double(c, d)]
            });
        });
    }
}

/// By inversion for a small mean, and otherwise by Hörmann's transformed rejection.
fn poisson(mean: f64, mut pair: impl FnMut() -> [f64; 2]) -> u32 {
    if mean < 30.0 {
        let (mut count, mut chance, mut left) = (0, (-mean).exp(), pair()[0]);
        while left > chance && chance > 1e-20 {
            count += 1;
            (left, chance) = (left - chance, chance * mean / f64::from(count));
        }
        return count;
    }
    let b = 0.931 + 2.53 * mean.sqrt();
    let a = -0.059 + 0.02483 * b;
    loop {
        let [u, v] = pair();
        let edge = 0.5 - (u - 0.5).abs();
        let k = ((2.0 * a / edge + b) * (u - 0.5) + mean + 0.43).floor();
        if edge >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2.0) {
            return k as u32;
        }
        let hat = v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (edge * edge) + b);
        // Stirling's series for the logarithm of k!.
        let factorial =
            (k + 0.5) * (k + 1.0).ln() - (k + 1.0) + TAU.ln() / 2.0 + 1.0 / (12.0 * (k + 1.0));
        if k >= 0.0 && (edge >= 0.013 || v <= edge) && hat.ln() <= k * mean.ln() - mean - factorial
        {
            return k as u32;
        }
    }
}
