//! What the machine and this process's cgroups allow.

use std::path::Path;
use std::{fs, io, thread};

use crate::Error;

#[derive(Debug)]
pub(crate) struct Machine {
    pub cpu_millis: u64,
    /// The least of the machine's RAM and the limits of the enclosing cgroups.
    pub memory_bytes: u64,
}

impl Machine {
    /// Reads `proc` and `sys` under `root`.
    pub fn probe(root: &Path) -> Result<Self, Error> {
        let path = root.join("proc/meminfo");
        let ram = total_ram(&path).map_err(|cause| Error::Read { path, cause })?;
        Ok(Self {
            cpu_millis: thread::available_parallelism().map_or(1, |n| n.get() as u64) * 1000,
            memory_bytes: cgroup_limit(root).map_or(ram, |limit| limit.min(ram)),
        })
    }
}

fn total_ram(meminfo: &Path) -> io::Result<u64> {
    let text = fs::read_to_string(meminfo)?;
    let total = text.lines().find_map(|line| line.strip_prefix("MemTotal:"));
    let kib = total.and_then(|v| v.split_whitespace().next()?.parse::<u64>().ok());
    kib.map(|n| n * 1024).ok_or_else(|| io::Error::other("it has no MemTotal"))
}

/// Any ancestor may hold the tightest limit. Walking up also serves a container with no cgroup
/// namespace, which is told its path on the node but has its own cgroup mounted as the root.
fn cgroup_limit(root: &Path) -> Option<u64> {
    let memberships = fs::read_to_string(root.join("proc/self/cgroup")).ok()?;
    let limit_of = |membership: &str| {
        let (controllers, path) = membership.split_once(':')?.1.split_once(":/")?;
        let (mount, file) = match controllers {
            "" => ("sys/fs/cgroup", "memory.max"),
            "memory" => ("sys/fs/cgroup/memory", "memory.limit_in_bytes"),
            _ => return None,
        };
        let read = |dir: &Path| fs::read_to_string(root.join(mount).join(dir).join(file)).ok();
        Path::new(path).ancestors().filter_map(|dir| read(dir)?.trim().parse::<u64>().ok()).min()
    };
    memberships.lines().filter_map(limit_of).min()
}
