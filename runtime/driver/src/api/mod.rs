//! One function for each row of the table. An `unsafe` one reads or writes memory whose size only
//! the API's documentation gives, and its contract is that documentation.

mod context;
mod device;
mod general;
mod launch;
mod memory;
mod module;
mod stream;
mod transfer;

pub use context::*;
pub use device::*;
pub use general::*;
pub use launch::*;
pub use memory::*;
pub use module::*;
pub use stream::*;
pub use transfer::*;
