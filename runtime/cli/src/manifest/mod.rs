//! Reading a VGPUJob from a file, and refusing it where `kubectl apply` would.

mod admit;
mod rules;
pub mod yaml;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;
use vgpu_crds::VGPUJob;

/// The API server's limit on a request.
const MAX_BYTES: u64 = 3 << 20;

pub struct Manifest {
    pub job: VGPUJob,
    text: String,
}

impl Manifest {
    /// Reads the one VGPUJob in a YAML or JSON file. Objects of other kinds are passed over.
    pub fn load(path: &Path) -> Result<Self> {
        let cannot_read = || format!("cannot read {}", path.display());
        let text = read_text(path).with_context(cannot_read)?;
        let mut jobs = yaml::documents(&text).with_context(cannot_read)?;
        jobs.retain(|object| object["kind"] == "VGPUJob");
        let object = match <[Value; 1]>::try_from(jobs) {
            Ok([object]) => object,
            Err(jobs) => bail!(
                "{} must hold one object with `kind: VGPUJob`, and holds {}",
                path.display(),
                jobs.len()
            ),
        };
        Ok(Self { job: serde_json::from_value(admit::admit(object)?)?, text })
    }

    /// The line of the file, from 1, at which `block` starts, if it stands there line for line.
    pub fn line_of(&self, block: &str) -> Option<usize> {
        let wanted: Vec<_> = block.lines().map(str::trim).collect();
        let lines: Vec<_> = self.text.lines().map(str::trim).collect();
        Some(lines.windows(wanted.len().max(1)).position(|here| here == wanted)? + 1)
    }
}

fn read_text(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MAX_BYTES, "it is larger than {} MiB", MAX_BYTES >> 20);
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}
