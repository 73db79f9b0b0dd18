//! Loops over the elements of matrices.

use std::ops::{Add, Mul, Range};

use rayon::prelude::*;
use vgpu_ops::{Array, C32, C64, DType, Element, View};

use crate::handle::Blas;
use crate::status::Result;

pub trait Number: Element + PartialEq + Add<Output = Self> + Mul<Output = Self> {
    fn of(value: C64) -> Self;
    fn wide(self) -> C64;
}

macro_rules! numbers {
    ($($type:ty: $value:ident => $of:expr, $wide:expr;)*) => {$(
        impl Number for $type {
            fn of($value: C64) -> Self {
                $of
            }

            fn wide(self) -> C64 {
                let $value = self;
                $wide
            }
        }
    )*};
}
numbers! {
    f32: x => x.re as f32, f64::from(x).into();
    f64: x => x.re, x.into();
    C32: x => C32::new(x.re as f32, x.im as f32), C64::new(x.re.into(), x.im.into());
    C64: x => x, x;
}

/// The instance of a generic function for one of BLAS's four types.
macro_rules! for_type {
    ($dtype:expr, $function:ident) => {
        match $dtype {
            DType::F32 => $function::<f32>,
            DType::F64 => $function::<f64>,
            DType::C32 => $function::<C32>,
            _ => $function::<C64>,
        }
    };
}

/// Which elements of a matrix are meant.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    All,
    /// With the diagonal.
    Lower,
    Upper,
}

impl Part {
    fn rows(self, col: usize, height: usize) -> Range<usize> {
        match self {
            Self::All => 0..height,
            Self::Lower => col..height,
            Self::Upper => 0..col + 1,
        }
    }
}

/// The address of an element of a matrix.
pub fn at<T: Element>(matrix: &View) -> impl Fn(usize, usize) -> *mut T + use<T> {
    let (first, down, across) = (matrix.first::<T>(), matrix.strides[0], matrix.strides[1]);
    move |row, col| first.wrapping_offset(row as isize * down + col as isize * across)
}

fn update<T: Number>(y: &View, alpha: C64, x: &View, beta: C64, part: Part) {
    const PIECE: usize = 1 << 16;
    let (alpha, beta, zero) = (T::of(alpha), T::of(beta), T::default());
    let (pieces, are_dense) = (y.shape[0].div_ceil(PIECE), x.strides[0] == 1 && y.strides[0] == 1);
    let work = |index: usize| {
        let (col, start) = (index / pieces, index % pieces * PIECE);
        let rows = part.rows(col, y.shape[0]);
        let rows = rows.start.max(start)..rows.end.min(start + PIECE);
        // SAFETY: the elements are in the views. They are reached by pointer, since `x` may be `y`.
        let one = |to: *mut T, from: *mut T| unsafe {
            *to = match (alpha == zero, beta == zero) {
                (true, true) => zero,
                (true, false) => beta * *to,
                (false, true) => alpha * *from,
                (false, false) => alpha * *from + beta * *to,
            }
        };
        let (to, from) = (at::<T>(y), at::<T>(x));
        if are_dense {
            let (to, from) = (to(0, col), from(0, col));
            rows.for_each(|row| one(to.wrapping_add(row), from.wrapping_add(row)));
        } else {
            rows.for_each(|row| one(to(row, col), from(row, col)));
        }
    };
    share(pieces * y.shape[1], y.len() > 2 * PIECE, &work);
}

fn share(count: usize, is_large: bool, work: &(dyn Fn(usize) + Sync)) {
    if is_large { (0..count).into_par_iter().for_each(work) } else { (0..count).for_each(work) }
}

/// What a vector of any of the four types is reduced to.
#[derive(Clone, Copy)]
pub enum Reduction {
    Norm,
    /// Of the magnitudes of the real and imaginary parts, as are the two below.
    Sum,
    /// The first such place, counted from 1.
    Largest,
    Smallest,
}

fn reduce<T: Number>(x: &View, how: Reduction) -> f64 {
    let place = at::<T>(x);
    // SAFETY: the elements are in the view.
    let values = (0..x.shape[0]).map(|i| unsafe { *place(i, 0) }.wide());
    let sizes = values.clone().map(|value| value.l1_norm());
    let extreme = |sign: f64| {
        let best =
            sizes.clone().zip(1u32..).reduce(|a, b| if sign * b.0 > sign * a.0 { b } else { a });
        best.map_or(0.0, |(_, place)| place.into())
    };
    match how {
        Reduction::Sum => sizes.fold(0.0, Add::add),
        Reduction::Largest => extreme(1.0),
        Reduction::Smallest => extreme(-1.0),
        Reduction::Norm => {
            let norm = |scale: f64| {
                values.clone().fold(0.0, |sum, x| sum + (x * scale).norm_sqr()).sqrt() / scale
            };
            // If the squares overflow or underflow, they are summed again at another scale.
            match norm(1.0) {
                ..1e-140 => norm(2f64.powi(600)),
                f64::INFINITY => norm(2f64.powi(-600)),
                norm => norm,
            }
        }
    }
}

impl Blas {
    /// `y = alpha * x + beta * y`, for matrices. A factor of zero does not read its matrix.
    pub fn update(&self, y: &Array, alpha: C64, x: &Array, beta: C64, part: Part) -> Result {
        let update = for_type!(y.dtype, update);
        Ok(self
            .queue
            .submit(&[x], &[y], y.len(), move |x, y| update(&y[0], alpha, &x[0], beta, part))?)
    }

    /// An array of no axes.
    pub fn reduce(&self, x: &Array, how: Reduction) -> Result<Array> {
        let dtype = if matches!(how, Reduction::Norm | Reduction::Sum) {
            x.dtype.real()
        } else {
            DType::I32
        };
        let (result, reduce) = (self.queue.empty(DType::F64, &[])?, for_type!(x.dtype, reduce));
        self.queue.submit(&[x], &[&result], x.len(), move |x, result| {
            // SAFETY: the result is new.
            unsafe { *result[0].first() = reduce(&x[0], how) }
        })?;
        Ok(self.queue.cast(&result, dtype)?)
    }
}
