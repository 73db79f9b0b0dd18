//! What is known about an allocation.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Device,
    Managed,
    Pinned {
        flags: u32,
    },
    /// The program's own memory. It is outside the arena, so copies can reach it and kernels cannot.
    Registered {
        flags: u32,
    },
    /// The device's memory that the program did not allocate as such: an array's, or a graph's.
    Internal,
    /// A range that the program mapped itself. The heap only lists it.
    Mapped,
    /// A module's.
    Variable,
    /// From `malloc` in a kernel.
    Malloc,
    /// Freed in a stream that has not yet got that far.
    Retired,
}

#[derive(Clone, Copy, Debug)]
pub struct Allocation {
    pub address: u64,
    pub bytes: u64,
    pub kind: Kind,
    /// The owner's [`crate::Context::id`].
    pub context: u64,
    pub id: u64,
}

impl Allocation {
    pub fn end(&self) -> u64 {
        self.address + self.bytes
    }
}
