//! Giving a process a CPU slice of this machine. In a pod, the kubelet has already given it one.

use std::env;
use std::ffi::OsString;
use std::io::ErrorKind;
use std::num::NonZeroU32;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};
use clap::Args;
use vgpu_grant::{
    GRANT_PATH, Grant, MEMORY_VAR, SPILL_DIR_VAR, SPILL_VAR, THREADS_VAR, parse_bytes,
};
use vgpu_toolkit::Toolkit;

const LIBRARY_PATH: &str = "LD_LIBRARY_PATH";

#[derive(Args)]
pub struct Limits {
    /// The slice's device memory, such as 256Mi [default: half of the machine's]
    #[arg(long, value_name = "SIZE", value_parser = parse_bytes)]
    memory: Option<u64>,
    /// More device memory, on disk, such as 2Gi [default: none]
    #[arg(long, value_name = "SIZE", value_parser = parse_bytes)]
    spill: Option<u64>,
    /// The folder on a disk for --spill [default: /var/tmp]
    #[arg(long, value_name = "DIR")]
    spill_dir: Option<PathBuf>,
    /// The slice's worker threads [default: one for each CPU]
    #[arg(long, value_name = "COUNT")]
    threads: Option<NonZeroU32>,
}

#[derive(Args)]
pub struct DeviceOptions {
    #[command(flatten)]
    limits: Limits,
    /// Use the machine's own libcuda.so.1, such as NVIDIA's, and not a CPU slice
    #[arg(long, conflicts_with_all = ["memory", "spill", "spill_dir", "threads"])]
    system_driver: bool,
}

pub fn in_pod() -> bool {
    Path::new(GRANT_PATH).exists()
}

impl Limits {
    /// The variables that put a process on the slice, less those that this process already has.
    fn missing_env(&self) -> Result<Vec<(&'static str, OsString)>> {
        let mut vars = Vec::new();
        vars.extend(self.memory.map(|bytes| (MEMORY_VAR, bytes.to_string().into())));
        vars.extend(self.spill.map(|bytes| (SPILL_VAR, bytes.to_string().into())));
        let spill_dir = self.spill_dir.as_ref().map(std::path::absolute).transpose()?;
        vars.extend(spill_dir.map(|folder| (SPILL_DIR_VAR, folder.into())));
        vars.extend(self.threads.map(|count| (THREADS_VAR, count.to_string().into())));
        if !in_pod() {
            vars.push((LIBRARY_PATH, library_path()?));
        }
        vars.retain(|(name, value)| env::var_os(name).as_ref() != Some(value));
        Ok(vars)
    }
}

/// The loader's search path with our libraries first.
fn library_path() -> Result<OsString> {
    let lib = Toolkit::locate()?.lib();
    ensure!(lib.join("libcuda.so.1").is_file(), "there is no libcuda.so.1 in {}", lib.display());
    let old = env::var_os(LIBRARY_PATH).filter(|path| !path.is_empty());
    let others = old.iter().flat_map(env::split_paths).filter(|folder| *folder != lib);
    env::join_paths([lib.clone()].into_iter().chain(others))
        .with_context(|| format!("the loader cannot search {}", lib.display()))
}

impl DeviceOptions {
    /// Puts this process on the slice. The loader reads its path only when a process starts, so
    /// this may start the command line again in place, and should come before any output.
    pub fn enter(&self) -> Result<()> {
        let vars = if self.system_driver { Vec::new() } else { self.limits.missing_env()? };
        if vars.is_empty() {
            return Ok(());
        }
        let mut args = env::args_os();
        let mut again = Command::new(env::current_exe().context("cannot find this program")?);
        let error = again.arg0(args.next().unwrap_or_default()).args(args).envs(vars).exec();
        Err(error).context("cannot start again on a local slice")
    }

    /// The limits of the slice, if the device is one.
    pub fn grant(&self) -> Result<Option<Grant>> {
        Ok((in_pod() || !self.system_driver).then(Grant::load).transpose()?)
    }
}

/// Becomes `command`, so that its signals and its exit code are its own.
pub fn exec(
    limits: &Limits,
    command: &[OsString],
    vars: Vec<(&str, OsString)>,
) -> Result<ExitCode> {
    let error =
        Command::new(&command[0]).args(&command[1..]).envs(vars).envs(limits.missing_env()?).exec();
    eprintln!("error: cannot run {}: {error}", command[0].display());
    // A shell's codes for the same faults.
    Ok(ExitCode::from(if error.kind() == ErrorKind::NotFound { 127 } else { 126 }))
}
