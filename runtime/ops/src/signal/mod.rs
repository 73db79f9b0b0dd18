//! Fourier transforms, convolution, calculus and the multipole method.

pub(crate) mod calculus;
pub(crate) mod convolve;
mod cufft;
pub(crate) mod fft;
pub(crate) mod multipole;

use std::slice;

use vgpu_signal::Scratch;

use crate::error::ensure;
use crate::{Layout, Options, Result, View};

/// Evaluates the expression with the host's routines for the precision of a type.
macro_rules! in_precision {
    ($dtype:expr, |$routines:ident| $body:expr) => {
        if $dtype.real() == $crate::DType::F32 {
            let $routines = vgpu_signal::SINGLE;
            $body
        } else {
            let $routines = vgpu_signal::DOUBLE;
            $body
        }
    };
}
use in_precision;

impl View {
    /// The real and imaginary parts of contiguous elements.
    fn parts<T: crate::Element>(&self) -> (*mut T, usize) {
        assert!(self.is_contiguous() && self.dtype.real() == T::DTYPE);
        let first = if self.is_empty() { std::ptr::dangling_mut() } else { self.bytes().cast() };
        (first, self.span().len() / size_of::<T>())
    }

    /// # Safety
    ///
    /// As for [`Self::slice`].
    unsafe fn scalars<T: crate::Element>(&self) -> &[T] {
        let (first, len) = self.parts();
        // SAFETY: passed on to the caller.
        unsafe { slice::from_raw_parts(first, len) }
    }

    /// # Safety
    ///
    /// As for [`Self::slice_mut`].
    #[expect(clippy::mut_from_ref, reason = "a view is a pointer")]
    unsafe fn scalars_mut<T: crate::Element>(&self) -> &mut [T] {
        let (first, len) = self.parts();
        // SAFETY: passed on to the caller.
        unsafe { slice::from_raw_parts_mut(first, len) }
    }
}

/// A contiguous view of new working memory, which `keep` holds.
fn dense(keep: &mut Option<Scratch<u8>>, layout: &Layout) -> View {
    let bytes = keep.insert(Scratch::new(layout.span().len()));
    // SAFETY: the memory fits the layout and starts on a cache line. Callers drop the view first.
    unsafe { View::new(bytes.as_mut_ptr(), layout.clone()) }
}

/// The place of a text option among its choices. The first is the default.
fn choice(options: &Options, name: &str, choices: &[&str]) -> Result<usize> {
    let text = options.text(name)?.unwrap_or(choices[0]);
    let found = choices.iter().position(|&choice| choice == text);
    ensure!(found.is_some(), Value, "{name} must be one of {choices:?}, not {text:?}");
    Ok(found.unwrap_or_default())
}
