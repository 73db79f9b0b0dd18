#![forbid(unsafe_code)]

use anyhow::Context;
use clap::Parser;
use tokio::signal::unix::{SignalKind, signal};
use vgpu_grant::{parse_bytes, parse_cpu_millis};
use vgpu_operator::Settings;

/// Runs the VGPUJobs of every namespace in a cluster.
#[derive(Parser)]
#[command(version)]
struct Args {
    /// The vGPU image, which runs `program` jobs
    #[arg(long)]
    image: String,
    /// When nodes pull that image
    #[arg(long, default_value = "IfNotPresent", value_parser = ["Always", "IfNotPresent", "Never"])]
    image_pull_policy: String,
    /// The CPU in one unit, as the device plugin has it
    #[arg(long, value_parser = parse_cpu_millis)]
    unit_cpu: u64,
    /// The memory in one unit, as the device plugin has it
    #[arg(long, value_parser = parse_bytes)]
    unit_memory: u64,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let args = Args::parse();
    tracing_subscriber::fmt().with_target(false).init();
    let settings = Settings {
        image: args.image,
        image_pull_policy: args.image_pull_policy,
        unit_cpu_millis: args.unit_cpu,
        unit_memory_bytes: args.unit_memory,
    };
    let client = kube::Client::try_default().await.context("cannot find a cluster")?;
    let mut terminate = signal(SignalKind::terminate()).context("cannot listen for SIGTERM")?;
    // Every step is one request that the next start would repeat, so there is nothing to drain.
    tokio::select! {
        () = vgpu_operator::run(client, settings) => anyhow::bail!("the watches ended"),
        _ = terminate.recv() => Ok(()),
    }
}
