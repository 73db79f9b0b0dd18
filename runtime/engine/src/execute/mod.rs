//! Running a launch: claiming blocks, calling into their code, serving it, and surviving it.

mod check;
mod claims;
mod free;
mod host;
mod launch;
mod printf;
mod records;
mod seat;
pub(crate) mod signals;
mod stack;
mod watchdog;

pub(crate) use launch::Launch;
pub use launch::{Arguments, Shape};
pub(crate) use printf::Output;
pub(crate) use seat::Seats;
