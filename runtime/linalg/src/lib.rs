//! Linear algebra on the host's memory: dense and sparse products, decompositions, and the order
//! of an einsum's contractions.
//!
//! It knows nothing of devices. Work runs in rayon's current pool. No public function is generic,
//! so the code is compiled here and nowhere else.

pub mod einsum;
mod factor;
mod gemm;
mod mat;
mod parallel;
mod product;
mod simd;
pub mod sparse;
mod tensor;
mod vector;

pub use factor::*;
pub use gemm::Method;
pub use product::{Scaling, matmul};
pub use tensor::{Precision, Tensor};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The numerical failures have NumPy's words, which programs match on.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Argument(String),
    #[error("Singular matrix")]
    Singular,
    #[error("Matrix is not positive definite")]
    NotPositiveDefinite,
    #[error("{0} did not converge")]
    NoConvergence(&'static str),
    #[error("Array must not contain infs or NaNs")]
    NotFinite,
    #[error("there is no host memory for a workspace of {0} bytes")]
    OutOfMemory(usize),
}

/// Returns [`Error::Argument`] unless the condition holds.
macro_rules! ensure {
    ($holds:expr, $($message:tt)+) => {
        if !$holds {
            return Err($crate::Error::Argument(format!($($message)+)));
        }
    };
}
use ensure;
