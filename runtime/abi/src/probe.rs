//! What `vgpu exec --check` and `--profile` add to kernels, and what the engine reports back.

use serde::{Deserialize, Serialize};

/// Holds [`Probe::as_str`].
pub const PROBE_VAR: &str = "VGPU_PROBE";
/// Names an existing file, to which each process appends [`Record`]s with [`crate::wire::send`].
pub const RECORDS_VAR: &str = "VGPU_RECORDS";
/// The longest that one launch may run, such as `5s`.
pub const TIME_LIMIT_VAR: &str = "VGPU_KERNEL_TIME_LIMIT";
/// `1` makes atomics take effect in a fixed order.
pub const DETERMINISTIC_VAR: &str = "VGPU_DETERMINISTIC";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Probe {
    /// Each access is preceded by a [`crate::call::HostCall::Check`].
    Check,
    /// The code adds to [`crate::call::Frame::counts`].
    Profile,
}

impl Probe {
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Check => "check",
            Self::Profile => "profile",
        }
    }
}

/// A kernel's accesses, and the sizes that they are checked against.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Checks {
    pub sites: Vec<Site>,
    pub static_shared_bytes: u32,
    /// For one thread.
    pub local_bytes: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Site {
    pub address: Address,
    pub bytes: u32,
    /// Such as `write`.
    pub action: String,
    /// Such as `k.cu:12`.
    pub place: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Address {
    Generic,
    SharedOffset,
    LocalOffset,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Counts {
    /// Instructions times the lanes of the vectors that ran them, and times the active lanes.
    pub lanes: u64,
    pub active_lanes: u64,
    /// Threads' loads, stores and atomics, and those of them that went a lane at a time.
    pub accesses: u64,
    pub gathered: u64,
    /// To and from global memory.
    pub bytes: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Record {
    /// A kernel failed. The cause is on standard error.
    Fault,
    Share(Share),
}

/// One worker's part in a launch.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Share {
    pub kernel: String,
    pub process: u32,
    /// Unique within the process.
    pub launch: u64,
    pub worker: u32,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    /// Lanes in one of the processor's vectors.
    pub vector_lanes: u32,
    /// Nanoseconds, the start since 1970.
    pub start: u64,
    pub duration: u64,
    pub counts: Counts,
}
