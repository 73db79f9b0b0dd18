//! Running a launch: claiming blocks, calling into their code, serving it, and surviving it.

mod free;
mod host;
mod launch;
mod printf;
mod seat;
pub(crate) mod signals;
mod stack;

pub(crate) use launch::Launch;
pub use launch::{Arguments, Shape};
pub(crate) use printf::Output;
pub(crate) use seat::Seats;
