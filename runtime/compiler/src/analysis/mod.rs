//! What can be known about a function without changing it.

pub mod facts;
pub mod linear;
pub mod loops;
pub mod shape;
pub mod transfer;
