//! Workers' records in the Trace Event Format, which Perfetto opens. Each worker is a track.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use serde::Serializer;
use serde_json::json;
use vgpu_abi::probe::Share;

pub fn write(path: &Path, shares: &[Share]) -> io::Result<()> {
    let origin = shares.iter().map(|share| share.start).min().unwrap_or(0);
    let events = shares.iter().map(|share| {
        json!({
            "name": share.kernel,
            "cat": "kernel",
            "ph": "X",
            "ts": (share.start - origin) as f64 / 1e3,
            "dur": share.duration as f64 / 1e3,
            "pid": share.process,
            "tid": share.worker + 1,
            "args": {"launch": share.launch, "grid": share.grid, "block": share.block},
        })
    });
    let mut file = BufWriter::new(File::create(path)?);
    serde_json::Serializer::new(&mut file).collect_seq(events)?;
    file.flush()
}
