//! `vgpu run`: the runner of `program` jobs, in a terminal and in a pod.
//!
//! All that can be found wrong is found before the first step runs. Buffers move between the device
//! and files a piece at a time, as a pod has little memory beyond its device's.

mod array;
mod check;
mod compile;
mod execute;
mod failure;
mod launch;
pub mod npy;
pub mod output;
mod picture;
mod plan;
mod position;
mod progress;
mod resume;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Instant;
use std::{env, fs};

use anyhow::{Context, Result, anyhow, ensure};
use clap::Args;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag::register_conditional_shutdown;
use vgpu_crds::program::Program;
use vgpu_crds::{Backend, Report};
use vgpu_grant::SPILL_VAR;
use vgpu_runtime::Device;

use crate::manifest::Manifest;
use crate::slice::{self, DeviceOptions};
use failure::{Because, Failure, Reason};
use plan::Plan;
use resume::Checkpoints;

#[derive(Args)]
pub struct Options {
    /// A VGPUJob with a `program`, as YAML or JSON
    file: PathBuf,
    /// Where to write the outputs [default: out/NAME]
    #[arg(long, value_name = "DIR")]
    output_dir: Option<PathBuf>,
    /// Where the relative path of a buffer's `file` starts [default: the manifest's folder]
    #[arg(long, value_name = "DIR")]
    input_dir: Option<PathBuf>,
    /// Give a param another value
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    set: Vec<(String, serde_json::Number)>,
    /// Write the result to this file, as JSON
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    #[command(flatten)]
    device: DeviceOptions,
    #[command(flatten)]
    checkpoints: resume::Options,
}

fn assignment(text: &str) -> Result<(String, serde_json::Number)> {
    let (name, value) = text.split_once('=').context("expected NAME=VALUE")?;
    let number =
        value.parse().map_err(|_| anyhow!("{value:?} is not a number such as 8 or 0.5"))?;
    Ok((name.into(), number))
}

pub fn main(options: &Options) -> Result<ExitCode> {
    exit_on_signals().context("cannot handle signals")?;
    let mut report = Report::default();
    let mut code = ExitCode::SUCCESS;
    if let Err(failure) = run(options, &mut report) {
        failure.print();
        code = failure.exit_code();
        report.error = Some(failure.into());
    }
    if let Some(path) = &options.report {
        fs::write(path, report.to_log())
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(code)
}

/// In a pod the runner is process 1, which gets no signal that it does not handle.
fn exit_on_signals() -> io::Result<()> {
    if std::process::id() == 1 {
        for signal in [SIGTERM, SIGINT] {
            register_conditional_shutdown(signal, 128 + signal, Arc::new(true.into()))?;
        }
    }
    Ok(())
}

/// Fills in `report` as it goes, so that a failed run still tells what it did.
fn run(options: &Options, report: &mut Report) -> Result<(), Failure> {
    // A fault in the job is worth more to its author than a fault in the install.
    let entered = options.device.enter();
    let manifest = Manifest::load(&options.file).because(Reason::InvalidJob)?;
    let name = manifest.job.metadata.name.as_deref().unwrap_or_default();
    let program = program(&manifest, &options.set).because(Reason::InvalidJob)?;
    let input_dir = options.input_dir.as_deref().or(options.file.parent()).unwrap_or(Path::new(""));
    let plan = Plan::new(&program, input_dir)?;
    let output_dir = options.output_dir.clone().unwrap_or_else(|| Path::new("out").join(name));
    let settings = options.checkpoints.settings(manifest.job.spec.checkpoint.as_ref(), &output_dir);
    let settings = settings.because(Reason::InvalidJob)?;

    entered.because(Reason::DeviceError)?;
    add_spill(&manifest, &options.file).because(Reason::InvalidJob)?;
    let device = open_device(&options.device, manifest.job.spec.backend)?;
    report.device = Some(device.properties().name.clone());
    let module = compile::Source::new(&manifest, &options.file, &program.source).load(&device)?;
    let kernels = plan.launches.iter().map(|launch| launch.prepare(&module, &device, &plan.arrays));
    let kernels = kernels.collect::<Result<Vec<_>>>().because(Reason::InvalidJob)?;
    if !plan.outputs.is_empty() {
        output::prepare(&output_dir).because(Reason::OutputError)?;
    }
    let buffers = plan.arrays.iter().map(|array| array.allocate(&device));
    let mut buffers = buffers.collect::<Result<Vec<_>>>().because(Reason::InputError)?;

    let checkpoints = Checkpoints::open(&settings, (&program, &plan), (&device, &module), &buffers);
    let mut checkpoints = checkpoints.because(Reason::CheckpointRefused)?;
    let done_before = checkpoints.start.launches;
    if let Some(id) = checkpoints.resumed {
        note(format!("{name}: resumed from checkpoint {id}, after {done_before} launches"));
        report.resumed_from = Some(id.to_string());
    }

    let started = Instant::now();
    let end = execute::execute(&plan, &device, &kernels, &mut buffers, &mut checkpoints, name)?;
    let seconds = started.elapsed().as_millis() as f64 / 1000.0;
    report.seconds = Some(seconds);
    checkpoints.finish(&buffers, &end).because(Reason::CheckpointError)?;
    let launches = end.launches - done_before;
    let noun = if launches == 1 { "launch" } else { "launches" };
    say(format!("{name}: {launches} {noun} in {seconds:.2} s on {}", device.properties().name));

    // Outputs come before checks, since they are what shows why a check failed.
    let views: Vec<_> = plan.arrays.iter().zip(&buffers).map(array::View::from).collect();
    for output in &plan.outputs {
        let record = output.write(&views, &output_dir).because(Reason::OutputError)?;
        say(format!("wrote   {}  {}", output_dir.join(&record.file).display(), record.checksum));
        report.outputs.push(record);
    }
    verify(&plan, &views, report)
}

fn program(manifest: &Manifest, set: &[(String, serde_json::Number)]) -> Result<Program> {
    let mut program = manifest.job.spec.program.clone().context(
        "this job runs a container, which takes a cluster: use kubectl apply, \
         or start its program here with vgpu exec",
    )?;
    let known = program.params.keys().cloned().collect::<Vec<_>>().join(", ");
    for (name, value) in set {
        let missing = || format!("--set {name}: there is no such param; the params are: {known}");
        *program.params.get_mut(name).with_context(missing)? = value.clone();
    }
    Ok(program)
}

/// Gives the slice the job's `spill`, unless a flag or a variable has given it some. The driver
/// reads that from the environment, so the command starts again.
fn add_spill(manifest: &Manifest, file: &Path) -> Result<()> {
    let spill = serde_json::to_value(&manifest.job.spec.spill)?;
    match spill.as_str() {
        Some(size) if env::var_os(SPILL_VAR).is_none_or(|set| set.is_empty()) => {
            ensure!(file.is_file(), "a job from a pipe needs its spill as a flag: --spill {size}");
            slice::start_again(vec![(SPILL_VAR, size.into())])
        }
        _ => Ok(()),
    }
}

fn open_device(options: &DeviceOptions, wanted: Backend) -> Result<Device, Failure> {
    let grant = options.grant().because(Reason::DeviceError)?;
    if wanted == Backend::Gpu
        && grant.is_some_and(|grant| grant.backend == vgpu_grant::Backend::Cpu)
    {
        eprintln!("note: running `backend: gpu` on a CPU slice; --system-driver uses a card");
    }
    Device::new(0).because(Reason::DeviceError)
}

fn verify(plan: &Plan, views: &[array::View], report: &mut Report) -> Result<(), Failure> {
    let mut failed = Vec::new();
    for check in &plan.checks {
        let verdict = check.judge(views).because(Reason::DeviceError)?;
        say(format!("{:<8}{}", if verdict.holds { "ok" } else { "FAILED" }, verdict.account));
        if !verdict.holds {
            failed.push(verdict.account);
        }
    }
    let total = plan.checks.len();
    report.checks_passed = (total > 0).then_some((total - failed.len()) as u32);
    match failed.len() {
        0 => Ok(()),
        count => Err(anyhow!("{count} of {total} checks failed: {}", failed.join("; ")))
            .because(Reason::CheckFailed),
    }
}

/// Prints a line of the result. A reader that has gone, as `head` does, must not lose the outputs.
pub fn say(line: String) {
    let _ = writeln!(io::stdout(), "{line}");
}

/// The same for standard error, which Ctrl-C may have closed just when there is work to save.
pub fn note(line: String) {
    let _ = writeln!(io::stderr(), "{line}");
}
