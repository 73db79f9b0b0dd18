//! Container Device Interface specifications: one file, with one device, for each distinct CPU grant.

use std::path::Path;

use serde_json::{Value, json};
use vgpu_grant::RESOURCE;

use crate::api::Mount;

/// A runtime refuses versions newer than it knows. containerd 1.7.0 knows this one.
const VERSION: &str = "0.5.0";

pub(super) fn qualified_name(device: &str) -> String {
    format!("{RESOURCE}={device}")
}

pub(super) fn file_name(device: &str) -> String {
    format!("vgpu-{device}.json")
}

pub(super) fn is_ours(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"vgpu-cpu-"))
}

pub(super) fn spec(device: &str, files: &[Mount], memory_dir: &Path, memory_bytes: u64) -> Value {
    let binds = files.iter().map(|file| {
        json!({
            "hostPath": file.host_path,
            "containerPath": file.container_path,
            "options": ["bind", "ro", "nosuid", "nodev"],
        })
    });
    let memory = [tmpfs(memory_dir, memory_bytes + vgpu_grant::EDGE_BYTES)];
    json!({
        "cdiVersion": VERSION,
        "kind": RESOURCE,
        "devices": [{
            "name": device,
            "containerEdits": {"mounts": binds.chain(memory).collect::<Vec<_>>()},
        }],
    })
}

/// The runtime makes a new tmpfs for each container and charges it to the pod. It goes when the
/// container does, so no data and no memory are left for the next one.
fn tmpfs(dir: &Path, bytes: u64) -> Value {
    let size = format!("size={bytes}");
    let mut options = vec!["nosuid", "nodev", "mode=1777", &size];
    // A kernel built without huge pages refuses the whole mount over this option.
    if Path::new("/sys/kernel/mm/transparent_hugepage").exists() {
        options.push("huge=within_size");
    }
    json!({"type": "tmpfs", "hostPath": "tmpfs", "containerPath": dir, "options": options})
}
