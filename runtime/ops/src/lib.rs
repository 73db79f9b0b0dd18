//! Arrays in device memory, and numerical operations on them in a stream's order.
//!
//! An operation checks its [`Array`]s, makes its results, and gives its [`Queue`] a function over
//! host [`View`]s of them. On a CPU slice a view is the device's own memory. On a card it is a copy.
//! Python and a job's steps find operations by name, through [`Operation`].
//!
//! This crate may depend on `vgpu-runtime` and on the host's numerical crates, never on the engine.

mod array;
mod convert;
mod copy;
mod dtype;
pub mod edge;
mod elementwise;
mod error;
mod layout;
mod linalg;
mod options;
mod queue;
mod reduce;
mod signal;
mod table;
mod view;
mod walk;

pub use array::Array;
pub use dtype::{C32, C64, DType, Element};
pub use error::{Error, Result};
pub use layout::{Dims, Layout, broadcast_shapes};
pub use options::{Options, Value};
pub use queue::Queue;
pub use table::Operation;
pub use vgpu_linalg::{Method, Scaling, Triangle};
pub use view::View;
