//! `vgpu info`: the device and its limits.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use indicatif::HumanBytes;
use serde_json::json;
use vgpu_grant::Backend;
use vgpu_runtime::Device;

use crate::slice::DeviceOptions;

pub fn main(options: &DeviceOptions, as_json: bool) -> Result<ExitCode> {
    options.enter()?;
    let grant = options.grant()?;
    let device = Device::new(0)?;
    let (properties, memory) = (device.properties(), device.memory()?);
    let version = |(major, minor): (u32, u32)| format!("{major}.{minor}");
    let threads = grant.as_ref().filter(|g| g.backend == Backend::Cpu).map(|g| g.threads());
    let mut out = io::stdout().lock();

    if as_json {
        let info = json!({
            "name": properties.name,
            "backend": grant.as_ref().map(|grant| grant.backend),
            "units": grant.as_ref().map(|grant| grant.units),
            "threads": threads,
            "memoryBytes": memory.total,
            "freeBytes": memory.free,
            "computeCapability": version(properties.compute_capability),
            "driverVersion": version(properties.driver_version),
            "maxBlockThreads": properties.max_block_threads,
            "maxSharedBytes": properties.max_shared_bytes,
        });
        writeln!(out, "{info:#}")?;
        return Ok(ExitCode::SUCCESS);
    }

    let bytes = |count: usize| HumanBytes(count as u64);
    let mut rows = vec![("Device", properties.name.clone())];
    rows.extend(grant.map(|grant| match grant.units {
        0 => ("Slice", format!("{}, local", grant.backend)),
        1 => ("Slice", format!("{}, 1 unit", grant.backend)),
        units => ("Slice", format!("{}, {units} units", grant.backend)),
    }));
    rows.extend(threads.map(|threads| ("Threads", threads.to_string())));
    rows.extend([
        ("Memory", format!("{} free of {}", bytes(memory.free), bytes(memory.total))),
        ("Compute capability", version(properties.compute_capability)),
        ("CUDA version", version(properties.driver_version)),
        (
            "Largest block",
            format!(
                "{} threads, {} of shared memory",
                properties.max_block_threads,
                bytes(properties.max_shared_bytes as usize)
            ),
        ),
    ]);
    for (label, value) in rows {
        writeln!(out, "{label:<20}{value}")?;
    }
    Ok(ExitCode::SUCCESS)
}
