//! One function for each row of the table. An `unsafe` one reads or writes memory whose size only
//! the API's documentation gives, and its contract is that documentation.

mod array;
mod context;
mod device;
pub mod event;
mod general;
mod graph;
pub mod image;
mod ipc;
pub mod launch;
mod library;
mod link;
mod mapping;
mod memory;
pub mod module;
pub mod pool;
mod stream;
mod texture;
pub mod transfer;
pub mod value;

#[allow(ambiguous_glob_reexports, reason = "only the API's own names are used from here")]
pub use {
    array::*, context::*, device::*, event::*, general::*, graph::*, ipc::*, launch::*, library::*,
    link::*, mapping::*, memory::*, module::*, pool::*, stream::*, texture::*, transfer::*,
    value::*,
};

/// Drops all that a destroyed context held, apart from what [`crate::state::Driver`] lists.
pub fn forget_context(context: u64) {
    crate::graph::capture::forget_context(context);
    crate::graph::memory::slots().forget(context);
    forget_textures(context);
    forget_arrays(context);
    forget_loans(context);
    forget_imports(context);
}
