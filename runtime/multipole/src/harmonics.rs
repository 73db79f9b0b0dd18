//! Real solid harmonics `Y`, normalised so that rotations act on them by orthogonal matrices, and
//! `1 / |x - y|` is the sum of `Y(y) Y(x) / |x|^(2n + 1)`.
//!
//! An expansion of order `p` has the degrees `n < p`. Each degree has a pair of terms, a cosine
//! and a sine, for every `m <= n`. The sine of `m = 0` is zero.

use std::f64::consts::{PI, SQRT_2};

use crate::lanes::{Lanes, WIDTH, turn};

/// Where a degree starts, which is also the number of pairs in an expansion of that order.
#[inline(always)]
pub fn start(degree: usize) -> usize {
    degree * (degree + 1) / 2
}

pub struct Harmonics {
    pub order: usize,
    /// For each pair, the factors of the recurrence that makes it.
    steps: Vec<[f64; 2]>,
}

impl Harmonics {
    pub fn new(order: usize) -> Self {
        let step = |n: usize, m: usize| {
            let (degree, below) = (n as f64, ((n * n - m * m) as f64).sqrt());
            match n - m {
                0 if n < 2 => [1.0, 0.0],
                0 => [(2.0 - 1.0 / degree).sqrt() / SQRT_2, 0.0],
                _ => {
                    [(2.0 * degree - 1.0) / below, (((n - 1).pow(2) - m * m) as f64).sqrt() / below]
                }
            }
        };
        Self { order, steps: (0..order).flat_map(|n| (0..=n).map(move |m| step(n, m))).collect() }
    }

    /// Gives `each` the index and the value of every pair, times `weight`.
    #[inline(always)]
    pub fn evaluate(
        &self,
        [x, y, z]: [Lanes; 3],
        weight: Lanes,
        mut each: impl FnMut(usize, [Lanes; 2]),
    ) {
        let (square, mut sectoral) = (x * x + y * y + z * z, [weight, Lanes::all(0.0)]);
        for m in 0..self.order {
            let (mut before, mut now) = (Lanes::all(0.0), Lanes::all(1.0));
            if m > 0 {
                let factor = self.steps[start(m) + m][0];
                sectoral = turn(sectoral, [x * factor, y * factor]);
            }
            for n in m..self.order {
                if n > m {
                    let [a, b] = self.steps[start(n) + m];
                    (before, now) = (now, z * a * now - square * b * before);
                }
                each(start(n) + m, [sectoral[0] * now, sectoral[1] * now]);
            }
        }
    }

    /// For each degree, the matrices by which an exchange of x and z acts on the cosines and on
    /// the sines. They are integrals of products of harmonics, by a rule that is exact for those.
    pub fn exchange(&self) -> Vec<Vec<[f64; 2]>> {
        let around = (2 * self.order).next_multiple_of(WIDTH);
        let mut matrices: Vec<_> =
            (1..=self.order).map(|side| vec![[0.0; 2]; side * side]).collect();
        let mut plain = vec![[Lanes::default(); 2]; start(self.order)];
        let mut exchanged = plain.clone();
        for (z, weight) in gauss_legendre(self.order) {
            for first in (0..around).step_by(WIDTH) {
                let angle = |lane| 2.0 * PI * (first + lane) as f64 / around as f64;
                let radius = ((1.0 - z) * (1.0 + z)).sqrt();
                let x = Lanes::each(|lane| radius * angle(lane).cos());
                let (y, z) = (Lanes::each(|lane| radius * angle(lane).sin()), Lanes::all(z));
                self.evaluate([x, y, z], Lanes::all(weight / around as f64), |at, pair| {
                    plain[at] = pair
                });
                self.evaluate([z, y, x], Lanes::all(1.0), |at, pair| exchanged[at] = pair);
                for (n, matrix) in matrices.iter_mut().enumerate() {
                    for (row, a) in matrix.chunks_mut(n + 1).zip(&exchanged[start(n)..]) {
                        for (entry, b) in row.iter_mut().zip(&plain[start(n)..]) {
                            entry[0] += (a[0] * b[0]).sum() * (n as f64 + 0.5);
                            entry[1] += (a[1] * b[1]).sum() * (n as f64 + 0.5);
                        }
                    }
                }
            }
        }
        matrices
    }
}

/// The nodes and weights of Gauss's rule on [-1, 1].
fn gauss_legendre(count: usize) -> impl Iterator<Item = (f64, f64)> {
    (0..count).map(move |index| {
        let (mut x, mut slope) = ((PI * (index as f64 + 0.75) / (count as f64 + 0.5)).cos(), 0.0);
        for _ in 0..6 {
            let (mut before, mut now) = (0.0, 1.0);
            for n in (1..=count).map(|n| n as f64) {
                (before, now) = (now, ((2.0 * n - 1.0) * x * now - (n - 1.0) * before) / n);
            }
            slope = count as f64 * (before - x * now) / ((1.0 - x) * (1.0 + x));
            x -= now / slope;
        }
        (x, 2.0 / ((1.0 - x) * (1.0 + x) * slope * slope))
    })
}
