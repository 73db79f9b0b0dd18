//! Fourier transforms, convolution, and calculus on sampled functions.
//!
//! Arrays are dense, in C order, in host memory. A complex element is two scalars. Work runs in
//! rayon's current pool, and results do not depend on its size. A slice whose length disagrees
//! with its stated shape is a panic.

mod calculus;
mod convolve;
mod fft;
mod grid;
mod scratch;
mod simd;

pub use calculus::{Calculus, Spacing};
pub use convolve::{Convolution, Method};
pub use fft::{Domain, Transform};
pub use grid::Axis;
pub use scratch::Scratch;
pub use simd::vectorised;

use simd::Real;

/// The entry points. They are reached through [`SINGLE`] and [`DOUBLE`], so that their code is
/// built in this crate alone.
pub trait Routines<T>: Sync {
    fn transform(&self, transform: &Transform, input: &[T], output: &mut [T]);
    /// Makes the tables that `transform` will need, which it would otherwise make on first use.
    fn prepare(&self, transform: &Transform);
    fn convolve(&self, convolution: &Convolution, first: &[T], second: &[T], output: &mut [T]);
    fn calculus(&self, what: Calculus, axis: Axis, spacing: Spacing, input: &[T], output: &mut [T]);
}

pub static SINGLE: &dyn Routines<f32> = &Host;
pub static DOUBLE: &dyn Routines<f64> = &Host;

struct Host;

impl<T: Real> Routines<T> for Host {
    fn transform(&self, transform: &Transform, input: &[T], output: &mut [T]) {
        transform.run(input, output);
    }

    fn prepare(&self, transform: &Transform) {
        transform.prepare::<T>();
    }

    fn convolve(&self, convolution: &Convolution, first: &[T], second: &[T], output: &mut [T]) {
        convolution.run(first, second, output);
    }

    fn calculus(
        &self,
        what: Calculus,
        axis: Axis,
        spacing: Spacing,
        input: &[T],
        output: &mut [T],
    ) {
        what.run(axis, spacing, input, output);
    }
}
