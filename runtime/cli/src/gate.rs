//! Giving a process a slice of one of this machine's cards, through the gate.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use clap::Args;
use sha2::{Digest, Sha256};
use vgpu_grant::{Backend, Card, GATE_VAR, Grant};
use vgpu_toolkit::Toolkit;

#[derive(Args)]
pub struct Gate {
    /// Use a slice of the first card of this libcuda.so.1, such as NVIDIA's, through the gate
    #[arg(long, value_name = "FILE")]
    pub driver: Option<PathBuf>,
    /// The slice's percentage of the card's time [default: 100]
    #[arg(long, value_name = "PERCENT", requires = "driver")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=100))]
    share: Option<u32>,
    /// Zero the card's memory before it is freed
    #[arg(long, requires = "driver")]
    wipe: bool,
}

/// Whether this process has been put behind a local gate.
pub fn is_entered() -> bool {
    env::var_os(GATE_VAR).is_some()
}

impl Gate {
    /// The value of [`GATE_VAR`].
    pub fn grant(&self, memory: Option<u64>, ledger: Option<PathBuf>) -> OsString {
        // The gate cuts this to what the card has.
        let memory_bytes = memory.unwrap_or(u64::MAX);
        let share_millis = self.share.unwrap_or(100) * 10;
        let cards = vec![Card { uuid: String::new(), memory_bytes, share_millis }];
        let backend = Backend::Gpu;
        let grant =
            Grant { backend, memory_bytes, cards, wipe: self.wipe, ledger, ..Grant::default() };
        grant.to_json().split_whitespace().collect::<String>().into()
    }
}

/// The folders in which the loader must look first: the gate's, and one that has the real
/// libraries under the names that the gate knows them by. `lib/` is left out, since its libcudart
/// and libnvrtc would hide those that a program brings.
pub fn folders(driver: &Path) -> Result<Vec<PathBuf>> {
    let gate = Toolkit::locate()?.lib().join("gate");
    let driver = driver.canonicalize().with_context(|| format!("--driver {}", driver.display()))?;
    ensure!(
        driver.is_file(),
        "--driver {}: name the libcuda.so.1 in that folder",
        driver.display()
    );
    let is_gate = gate.canonicalize().is_ok_and(|gate| driver.starts_with(gate));
    ensure!(!is_gate, "--driver must name what is behind the gate");

    let cache = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let cache = cache.or_else(|| Some(env::home_dir()?.join(".cache")));
    let name = format!("{:x}", Sha256::digest(driver.as_os_str().as_bytes()));
    let links = cache.context("HOME is not set")?.join("vgpu/drivers").join(&name[..16]);
    fs::create_dir_all(&links).with_context(|| format!("cannot make {}", links.display()))?;
    let nvml = driver.with_file_name("libnvidia-ml.so.1");
    for (target, name) in [(driver, "libcuda-real.so.1"), (nvml, "libnvidia-ml-real.so.1")] {
        match symlink(target, links.join(name)) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            made => made.with_context(|| format!("cannot link in {}", links.display()))?,
        }
    }
    Ok(vec![gate, links])
}
