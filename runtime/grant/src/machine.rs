//! What the machine and this process's cgroups allow.

use std::path::Path;
use std::{fs, io, thread};

use crate::{Cgroup, Error};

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
            memory_bytes: Cgroup::under(root).map_or(ram, |cgroup| cgroup.limit.min(ram)),
        })
    }
}

fn total_ram(meminfo: &Path) -> io::Result<u64> {
    let text = fs::read_to_string(meminfo)?;
    let total = text.lines().find_map(|line| line.strip_prefix("MemTotal:"));
    let kib = total.and_then(|v| v.split_whitespace().next()?.parse::<u64>().ok());
    kib.map(|n| n * 1024).ok_or_else(|| io::Error::other("it has no MemTotal"))
}
