//! Numbers that are worked on together, in loops simple enough for the compiler to vectorise.

use std::ops::{Add, Div, Mul, Sub};

pub const WIDTH: usize = 8;

#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Lanes(pub [f64; WIDTH]);

impl Lanes {
    #[inline(always)]
    pub fn all(value: f64) -> Self {
        Self([value; WIDTH])
    }

    #[inline(always)]
    pub fn each(value: impl Fn(usize) -> f64) -> Self {
        Self([value(0), value(1), value(2), value(3), value(4), value(5), value(6), value(7)])
    }

    #[inline(always)]
    pub fn sqrt(self) -> Self {
        Self::each(|lane| self.0[lane].sqrt())
    }

    #[inline(always)]
    pub fn sum(self) -> f64 {
        let [a, b, c, d, e, f, g, h] = self.0;
        ((a + e) + (c + g)) + ((b + f) + (d + h))
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident),*) => {$(
        impl $trait for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self::each(|lane| self.0[lane].$method(other.0[lane]))
            }
        }

        impl $trait<f64> for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: f64) -> Self {
                self.$method(Self::all(other))
            }
        }
    )*};
}

operators!(Add add, Sub sub, Mul mul, Div div);

/// The product of two complex numbers.
#[inline(always)]
pub fn turn([a, b]: [Lanes; 2], [c, d]: [Lanes; 2]) -> [Lanes; 2] {
    [a * c - b * d, a * d + b * c]
}
