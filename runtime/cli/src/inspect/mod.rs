//! The flags of `vgpu exec` that watch a program's kernels.

mod profile;
mod trace;

use std::ffi::OsString;
use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, thread};

use anyhow::{Context, Result, ensure};
use clap::Args;
use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;
use vgpu_abi::probe::{DETERMINISTIC_VAR, PROBE_VAR, Probe, RECORDS_VAR, Record, TIME_LIMIT_VAR};
use vgpu_abi::wire;
use vgpu_grant::{Backend, Grant};

#[derive(Args)]
pub struct Inspection {
    /// Check each access of each kernel to the byte, and fail if a kernel does
    #[arg(long, conflicts_with = "profile")]
    check: bool,
    /// Print what each kernel costs and why, and write a trace
    #[arg(long)]
    profile: bool,
    /// Where --profile writes its trace, for ui.perfetto.dev
    #[arg(long, value_name = "FILE", default_value = "vgpu-trace.json", requires = "profile")]
    trace: PathBuf,
    /// Stop any launch that runs longer, such as 5s, with error 702
    #[arg(long, value_name = "TIME")]
    time_limit: Option<humantime::Duration>,
    /// Order atomics, so that results are the same bits on every run and CPU
    #[arg(long)]
    deterministic: bool,
}

impl Inspection {
    fn probe(&self) -> Option<Probe> {
        self.check.then_some(Probe::Check).or(self.profile.then_some(Probe::Profile))
    }

    /// `become_program` takes the variables to add. To report afterwards, this process runs its own
    /// command line as a child, and that one becomes the program.
    pub fn run(
        &self,
        become_program: impl FnOnce(Vec<(&'static str, OsString)>) -> Result<ExitCode>,
    ) -> Result<ExitCode> {
        let mut vars = Vec::new();
        vars.extend(self.probe().map(|probe| (PROBE_VAR, probe.as_str().into())));
        vars.extend(self.time_limit.map(|limit| (TIME_LIMIT_VAR, limit.to_string().into())));
        vars.extend(self.deterministic.then(|| (DETERMINISTIC_VAR, "1".into())));
        ensure!(
            vars.is_empty()
                || Grant::read(vgpu_grant::GRANT_PATH.as_ref())?
                    .is_none_or(|g| g.backend == Backend::Cpu),
            "--check, --profile, --time-limit and --deterministic need a CPU slice"
        );
        match self.probe().is_some() && env::var_os(RECORDS_VAR).is_none() {
            true => self.supervise(),
            false => become_program(vars),
        }
    }

    fn supervise(&self) -> Result<ExitCode> {
        let file = tempfile::NamedTempFile::new().context("cannot make a temporary file")?;
        let code = run_again(file.path())?;
        let (mut records, mut shares, mut faults) = (BufReader::new(file), Vec::new(), 0);
        while !records.fill_buf()?.is_empty() {
            match wire::receive(&mut records).context("the program's records are damaged")? {
                Record::Fault => faults += 1,
                Record::Share(share) => shares.push(share),
            }
        }
        if self.profile {
            eprint!("{}", profile::table(&shares));
            trace::write(&self.trace, &shares)
                .with_context(|| format!("cannot write {}", self.trace.display()))?;
            eprintln!(
                "The trace is in {}. Open it at https://ui.perfetto.dev",
                self.trace.display()
            );
            return Ok(code.into());
        }
        match faults {
            0 => eprintln!("vgpu: --check found no fault"),
            1 => eprintln!("vgpu: --check found a fault"),
            _ => eprintln!("vgpu: --check found {faults} faults"),
        }
        // Many programs ignore errors, and a CI job must fail all the same.
        Ok(if faults > 0 && code == 0 { ExitCode::FAILURE } else { code.into() })
    }
}

/// Returns the exit code as a shell would give it.
fn run_again(records: &Path) -> Result<u8> {
    let mut signals = Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM])?;
    let mut again = Command::new(env::current_exe().context("cannot find this program")?);
    let mut child = again.args(env::args_os().skip(1)).env(RECORDS_VAR, records).spawn()?;
    let pid = Pid::from_child(&child);
    thread::spawn(move || {
        // A terminal sends the others to the child too.
        for _ in signals.forever().filter(|signal| *signal == SIGTERM) {
            _ = kill_process(pid, Signal::TERM);
        }
    });
    let status = child.wait()?;
    Ok(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8)
}
