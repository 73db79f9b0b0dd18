//! Device memory: where it lies, what backs it, who holds it, and moving bytes in it.

mod arena;
mod backing;
mod free_list;
mod heap;
mod map;
mod transfer;

pub(crate) use arena::{Arena, MAX_LOCAL_BYTES, MAX_SEATS};
pub(crate) use heap::Heap;
pub use heap::{Allocation, Kind};
pub(crate) use map::{PAGE, Reservation, above_standard_streams, open_pages};
pub use transfer::{Extent, Region, Space};
pub(crate) use transfer::{Place, Source, Transfer};
