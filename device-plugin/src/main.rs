//! `vgpu-device-plugin`: settings, start-up order and signals.
#![forbid(unsafe_code)]

use std::path::{self, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use clap::{Parser, value_parser};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;
use vgpu_device_plugin::inventory::Amounts;
use vgpu_device_plugin::inventory::cpu::{CpuInventory, MAX_UNITS};
use vgpu_device_plugin::kubelet::Plugin;
use vgpu_device_plugin::node::OwnNode;
use vgpu_device_plugin::store::Store;
use vgpu_grant::{parse_bytes, parse_cpu_millis};

/// Offers this node's vGPU units to its kubelet.
#[derive(Parser)]
#[command(version)]
struct Settings {
    /// The Node to size the units by and to label. Without it the API server is not used.
    #[arg(long, required_unless_present = "units")]
    node_name: Option<String>,
    /// How many units to offer [default: as many as fit the node's allocatable CPU and memory]
    #[arg(long, value_parser = value_parser!(u32).range(1..=i64::from(MAX_UNITS)))]
    units: Option<u32>,
    /// The CPU of one unit
    #[arg(long, default_value = "1", value_parser = parse_cpu_millis)]
    unit_cpu: u64,
    /// The memory of one unit
    #[arg(long, default_value = "2Gi", value_parser = parse_bytes)]
    unit_memory: u64,
    /// The directory that holds the kubelet's `device-plugins`
    #[arg(long, default_value = "/var/lib/kubelet")]
    kubelet_dir: PathBuf,
    /// Where the container runtime reads CDI specifications
    #[arg(long, default_value = "/var/run/cdi")]
    cdi_dir: PathBuf,
    /// Where to keep the files that containers mount. It must have the same path on the node.
    #[arg(long, default_value = "/var/lib/vgpu")]
    state_dir: PathBuf,
    /// The tree to take the library and the kernel compiler from
    #[arg(long, default_value = "/opt/vgpu")]
    dist: PathBuf,
}

fn main() -> Result<()> {
    let settings = Settings::parse();
    tracing_subscriber::fmt().with_writer(std::io::stderr).with_target(false).init();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(run(settings));
    // A thread may still be waiting for the store's lock.
    runtime.shutdown_background();
    outcome
}

async fn run(settings: Settings) -> Result<()> {
    let stop = CancellationToken::new();
    for kind in [SignalKind::terminate(), SignalKind::interrupt()] {
        let (mut signal, stop) = (signal(kind)?, stop.clone());
        tokio::spawn(async move {
            signal.recv().await;
            stop.cancel();
        });
    }
    if let Some(plugin) = stop.run_until_cancelled(prepare(settings)).await {
        plugin?.run(&stop).await;
    }
    Ok(())
}

/// The kubelet admits pods as soon as the plugin registers, so their files and the full list of
/// units must be ready first.
async fn prepare(settings: Settings) -> Result<Plugin> {
    let Settings { dist, cdi_dir, .. } = settings;
    let state_dir = path::absolute(settings.state_dir)?;
    let store = tokio::task::spawn_blocking(move || Store::open(&dist, &state_dir, &cdi_dir));
    let unit = Amounts { cpu_millis: settings.unit_cpu, memory_bytes: settings.unit_memory };
    let plugin = Plugin {
        dir: settings.kubelet_dir.join("device-plugins"),
        inventory: Arc::new(CpuInventory::new(unit, settings.units)),
        store: Arc::new(store.await??),
        registered: Arc::new(Notify::new()),
    };

    if let Some(name) = settings.node_name {
        let client = kube::Client::try_default().await.context("cannot find the API server")?;
        let node = OwnNode::new(client, name, plugin.inventory.clone());
        if settings.units.is_none() {
            node.measure().await;
        }
        let registered = plugin.registered.clone();
        tokio::spawn(async move { node.follow(&registered).await });
    }
    Ok(plugin)
}
