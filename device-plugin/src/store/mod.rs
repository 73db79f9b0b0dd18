//! The files on the node that deliver slices to containers.
//!
//! ```text
//! STATE/lock                  held by the one running plugin
//! STATE/runtime/ADDRESS/      libcuda.so.1 and vgpu-compile
//! STATE/runtime/current       a link to the newest of those
//! STATE/grants/NAME.json      one for each distinct grant
//! CDI/vgpu-NAME.json          its mounts
//! ```
//!
//! The kubelet replays an allocation whenever it starts the container, for the life of the pod, and
//! nothing proves that a pod is gone. So a grant is named after its content, is shared by all
//! containers of that size, and is never deleted.

mod cdi;
mod files;
mod runtime;

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use tracing::{info, warn};
use vgpu_grant::{GRANT_PATH, Grant};

use crate::api::{Allocation, CdiDevice, Mount};
pub use files::FileError;
use files::doing;
use runtime::Runtime;

/// Where a container finds the kernel compiler.
pub const COMPILER_PATH: &str = "/run/vgpu/vgpu-compile";
/// Where a container finds its device memory.
pub const MEMORY_PATH: &str = "/run/vgpu/memory";

pub struct Store {
    grants_dir: PathBuf,
    cdi_dir: PathBuf,
    runtime: Runtime,
    _lock: File,
}

impl Store {
    /// Installs the runtime from `dist`, and makes every earlier allocation good again.
    ///
    /// Blocks while another plugin has the store: two at once would take each other's place with
    /// the kubelet. `state_dir` must have the same path for the plugin as on the node.
    pub fn open(dist: &Path, state_dir: &Path, cdi_dir: &Path) -> Result<Self, FileError> {
        let grants_dir = state_dir.join("grants");
        files::make_dir(&grants_dir)?;
        files::make_dir(cdi_dir)?;
        let lock_path = state_dir.join("lock");
        let _lock = lock(&lock_path).map_err(doing("lock", &lock_path))?;
        let runtime = Runtime::install(dist, &state_dir.join("runtime"))?;
        info!(dir = %runtime.dir.display(), "installed the runtime");
        let store = Self { grants_dir, cdi_dir: cdi_dir.into(), runtime, _lock };
        store.restore()?;
        Ok(store)
    }

    /// What to tell the kubelet. It takes effect once the grant is [published](Self::publish).
    ///
    /// The mounts serve a container runtime that ignores CDI. One that has CDI replaces them with
    /// the device's own, and adds the tmpfs.
    pub fn allocation(&self, grant: &Grant) -> Allocation {
        let name = name(grant);
        Allocation {
            mounts: self.mounts(&name, &self.runtime.link),
            cdi_devices: vec![CdiDevice { name: cdi::qualified_name(&name) }],
        }
    }

    /// Writes the grant's files, if they are missing or wrong.
    pub fn publish(&self, grant: &Grant) -> Result<(), FileError> {
        let name = name(grant);
        files::ensure(&self.grant_file(&name), grant.to_json().as_bytes())?;
        self.publish_spec(&name, grant)
    }

    fn publish_spec(&self, name: &str, grant: &Grant) -> Result<(), FileError> {
        let spec = cdi::spec(name, grant, &self.mounts(name, &self.runtime.dir));
        files::ensure(&self.cdi_dir.join(cdi::file_name(name)), format!("{spec:#}\n").as_bytes())
    }

    /// A reboot empties the CDI directory, and an upgrade moves the runtime.
    fn restore(&self) -> Result<(), FileError> {
        for path in files::entries(&self.grants_dir)? {
            let name = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".json"));
            let Some(name) = name else { continue };
            match Grant::read(&path) {
                Ok(Some(grant)) => self.publish_spec(name, &grant)?,
                Ok(None) => {}
                Err(error) => warn!(%error, "skipped a grant until it is next allocated"),
            }
        }
        Ok(())
    }

    fn grant_file(&self, name: &str) -> PathBuf {
        self.grants_dir.join(format!("{name}.json"))
    }

    fn mounts(&self, name: &str, runtime_dir: &Path) -> Vec<Mount> {
        let mount = |host_path: PathBuf, container_path: &str| Mount {
            container_path: container_path.into(),
            host_path: host_path.display().to_string(),
            read_only: true,
        };
        let runtime = runtime::FILES.iter().flat_map(|file| {
            file.container_paths.iter().map(|path| mount(runtime_dir.join(file.name), path))
        });
        runtime.chain([mount(self.grant_file(name), GRANT_PATH)]).collect()
    }
}

fn name(grant: &Grant) -> String {
    format!("{}-{}-{}", grant.backend, grant.units, files::address(grant.to_json().as_bytes()))
}

/// The kernel releases this lock however its holder ends.
fn lock(path: &Path) -> std::io::Result<File> {
    let file = File::create(path)?;
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => {
            info!("waiting for the other plugin on this node to exit");
            file.lock()?;
        }
        other => other?,
    }
    Ok(file)
}
