//! The grant: the file that tells a container its limits, and the names that the cluster's parts share.
//!
//! The device plugin writes a grant and `libcuda.so.1` reads it. This crate is linked into that
//! library, so it depends on no other vGPU crate and on nothing heavier than serde.
#![forbid(unsafe_code)]

mod cgroup;
mod gate;
mod machine;
pub mod policy;
mod quantity;

use std::ffi::OsString;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

use serde::{Deserialize, Serialize};

pub use cgroup::Cgroup;
pub use gate::{GATE_VAR, too_old, uuid_text};
use machine::Machine;
pub use policy::POLICY_VAR;
use policy::{NoSuchPolicy, Policy};
pub use quantity::{QuantityError, parse_bytes, parse_cpu_millis};

/// The extended resource that a pod asks for.
pub const RESOURCE: &str = "vgpu.spacewink.io/gpu";
/// The node label whose value is [`Backend::as_str`].
pub const BACKEND_LABEL: &str = "vgpu.spacewink.io/backend";
/// Where a container finds its grant.
pub const GRANT_PATH: &str = "/run/vgpu/grant.json";
/// Sets a local slice's memory, as a size such as `256Mi`. In a pod it can only lower the grant.
pub const MEMORY_VAR: &str = "VGPU_MEMORY";
/// Sets a local slice's thread count. In a pod it can only lower the grant.
pub const THREADS_VAR: &str = "VGPU_THREADS";
/// Lets a CPU slice hold this much more device memory, on disk.
pub const SPILL_VAR: &str = "VGPU_SPILL";
/// The folder for [`SPILL_VAR`]'s files.
pub const SPILL_DIR_VAR: &str = "VGPU_SPILL_DIR";
/// Names a local slice's ledger. A pod's is named by its grant alone.
pub const LEDGER_VAR: &str = "VGPU_LEDGER";
/// Unless it is empty, a process with no grant gets no local slice. vGPU's image sets it, so that a
/// pod that asked for no units does not find the image's own driver and take half of its node.
pub const REQUIRE_VAR: &str = "VGPU_REQUIRE_GRANT";
/// The most that is kept back from a cgroup's memory limit for the program and the kernel compiler.
/// A container whose limit is its units' memory plus this much can use all of its grant.
pub const HEADROOM_BYTES: u64 = 256 << 20;

/// A CPU slice's tmpfs is this much larger than its memory, for the partly used pages at the ends of
/// allocations.
pub const EDGE_BYTES: u64 = 2 << 20;

/// What a slice is a part of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Backend {
    #[default]
    Cpu,
    Gpu,
}

impl Backend {
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Cpu => "cpu",
            Self::Gpu => "gpu",
        }
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// The limits of one slice. Amounts are totals over all of its units.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Grant {
    pub backend: Backend,
    /// Units of [`RESOURCE`]. A local slice has 0.
    pub units: u32,
    /// CPU time in thousandths of a core.
    pub cpu_millis: u64,
    /// The device's memory.
    pub memory_bytes: u64,
    /// A tmpfs that backs device memory. Without one, use a memfd and count.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub memory_dir: Option<PathBuf>,
    /// The kernel compiler. Without one, use `../libexec/vgpu-compile` from the library.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub compiler: Option<PathBuf>,
    /// A GPU slice's parts, one device each. Their memory adds up to `memory_bytes`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cards: Vec<Card>,
    /// Whether a card's memory is zeroed before it is freed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub wipe: bool,
    /// The file in which the slice's processes count what they use.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ledger: Option<PathBuf>,
    /// The file of the slice's [`policy::Policies`]. Without one, it has those that are built in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub policies: Option<PathBuf>,
    /// This process's choice among them. It is no part of the file.
    #[serde(skip)]
    pub policy: Policy,
}

/// A slice's part of one physical card.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Card {
    /// As NVML writes it: `GPU-...`.
    pub uuid: String,
    pub memory_bytes: u64,
    /// Thousandths of the card's time, from 1 to 1000.
    pub share_millis: u32,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {}: {cause}", path.display())]
    Read { path: PathBuf, cause: io::Error },
    #[error("{} is not a valid grant: {cause}", path.display())]
    Malformed { path: PathBuf, cause: serde_json::Error },
    #[error("{MEMORY_VAR}: {0}")]
    Memory(QuantityError),
    #[error("{THREADS_VAR}: {0:?} is not a whole number of at least 1")]
    Threads(String),
    #[error("no card is granted to this process. Outside a pod, use `vgpu exec --driver FILE`")]
    NoCard,
    #[error("no CUDA device: in a pod, ask for {RESOURCE}; elsewhere, use `vgpu exec`")]
    Required,
    #[error(transparent)]
    Policy(#[from] NoSuchPolicy),
    #[error("the device plugin has not written {}: see its log on this node", .0.display())]
    Late(PathBuf),
}

impl Grant {
    /// This process's limits: the file at [`GRANT_PATH`] in a pod, and otherwise a local slice with
    /// every CPU and half of the machine's memory.
    ///
    /// The policy, [`MEMORY_VAR`] and [`THREADS_VAR`] are applied, and a CPU slice's memory is cut
    /// to what its cgroup can hold, so the caller can use the amounts as they are.
    pub fn load() -> Result<Self, Error> {
        let machine = Machine::probe(Path::new("/"))?;
        let wishes = Wishes::parse(|name| std::env::var_os(name))?;
        let granted = Self::read(Path::new(GRANT_PATH))?;
        if granted.is_none() && std::env::var_os(REQUIRE_VAR).is_some_and(|v| !v.is_empty()) {
            return Err(Error::Required);
        }
        let policy = Policy::load()?;
        let granted_millis = granted.as_ref().map(|granted| granted.cpu_millis);
        Ok(Self::resolve(granted, &wishes, &machine).under(policy, &wishes, granted_millis))
    }

    /// The grant in a file exactly as written, or `None` if there is no such file.
    pub fn read(path: &Path) -> Result<Option<Self>, Error> {
        match fs::read(path) {
            Ok(json) => serde_json::from_slice::<Self>(&json)
                .map_err(|cause| Error::Malformed { path: path.into(), cause })
                .map(Some),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(cause) => Err(Error::Read { path: path.into(), cause }),
        }
    }

    /// The text of the grant's file.
    ///
    /// # Panics
    /// If a path in the grant is not UTF-8.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a grant's paths are UTF-8") + "\n"
    }

    /// How many workers use up the CPU share.
    pub fn threads(&self) -> usize {
        self.cpu_millis.div_ceil(1000).max(1) as usize
    }

    /// A count of threads that the environment gave is not scaled again, though in a pod it stays
    /// within what the profile leaves of the grant.
    fn under(mut self, policy: Policy, wishes: &Wishes, granted_millis: Option<u64>) -> Self {
        let whole = granted_millis.or(wishes.cpu_millis.is_none().then_some(self.cpu_millis));
        if let Some(millis) = whole {
            let most = policy.profile.threads(millis.div_ceil(1000)).saturating_mul(1000);
            self.cpu_millis = self.cpu_millis.min(most);
        }
        Self { wipe: self.wipe || policy.profile.wipe, policy, ..self }
    }

    fn resolve(granted: Option<Self>, wishes: &Wishes, machine: &Machine) -> Self {
        let mut grant = match granted {
            Some(granted) => Self {
                cpu_millis: granted.cpu_millis.min(wishes.cpu_millis.unwrap_or(u64::MAX)),
                memory_bytes: granted.memory_bytes.min(wishes.memory_bytes.unwrap_or(u64::MAX)),
                // A container runtime without CDI mounts no tmpfs.
                memory_dir: granted.memory_dir.filter(|dir| dir.is_dir()),
                ..granted
            },
            None => Self {
                cpu_millis: wishes.cpu_millis.unwrap_or(machine.cpu_millis),
                memory_bytes: wishes.memory_bytes.unwrap_or(machine.memory_bytes / 2),
                ledger: wishes.ledger.clone(),
                ..Self::default()
            },
        };
        if grant.backend == Backend::Cpu {
            let headroom = HEADROOM_BYTES.min(machine.memory_bytes / 2);
            grant.memory_bytes = grant.memory_bytes.min(machine.memory_bytes - headroom);
        }
        grant
    }
}

/// What the environment asks for.
#[derive(Debug, Default, PartialEq)]
struct Wishes {
    cpu_millis: Option<u64>,
    memory_bytes: Option<u64>,
    ledger: Option<PathBuf>,
}

impl Wishes {
    fn parse(var: impl Fn(&str) -> Option<OsString>) -> Result<Self, Error> {
        let text = |name| Some(var(name)?.to_string_lossy().into_owned()).filter(|v| !v.is_empty());
        let threads = text(THREADS_VAR)
            .map(|v| v.trim().parse::<NonZeroU32>().map_err(|_| Error::Threads(v)))
            .transpose()?;
        let memory = text(MEMORY_VAR).map(|v| parse_bytes(&v)).transpose();
        Ok(Self {
            cpu_millis: threads.map(|n| u64::from(n.get()) * 1000),
            memory_bytes: memory.map_err(Error::Memory)?,
            ledger: var(LEDGER_VAR).filter(|path| !path.is_empty()).map(PathBuf::from),
        })
    }
}

#[cfg(test)]
mod tests;
