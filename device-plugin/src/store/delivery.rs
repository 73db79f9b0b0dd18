//! What the kubelet is told to put into a container.

use std::collections::BTreeMap;
use std::path::Path;

use vgpu_grant::{Backend, GRANT_PATH};

use super::{POLICY_DIR, Store, cdi};
use crate::api::{Allocation, CdiDevice, DeviceFile, Mount};
use crate::cards::driver::Driver;
use crate::inventory::Slice;

/// Where a container finds the kernel compiler.
pub const COMPILER_PATH: &str = "/run/vgpu/vgpu-compile";
/// Where a container finds its device memory.
pub const MEMORY_PATH: &str = "/run/vgpu/memory";
/// Where a container counts what it uses.
pub const LEDGER_PATH: &str = "/run/vgpu/ledger";
/// Every glibc searches one of these directories with no cache and no environment.
const LIBRARY_DIRS: [&str; 2] = ["/usr/lib", "/usr/lib64"];
/// Where the gate looks for NVIDIA's libraries. No loader does.
const REAL_CUDA: &str = "/run/vgpu/driver/libcuda-real.so.1";
const REAL_NVML: &str = "/run/vgpu/driver/libnvidia-ml-real.so.1";

const COMPILER: &str = "libexec/vgpu-compile";
const CUDA_NAMES: &[&str] = &["libcuda.so.1", "libcuda.so"];
/// Each library's path in `dist`, the backend that it is for if not both, and its names.
const LIBRARIES: [(&str, Option<Backend>, &[&str]); 5] = [
    ("lib/libcuda.so.1", Some(Backend::Cpu), CUDA_NAMES),
    ("lib/libnvidia-ml.so.1", Some(Backend::Cpu), &["libnvidia-ml.so.1"]),
    ("lib/gate/libcuda.so.1", Some(Backend::Gpu), CUDA_NAMES),
    ("lib/gate/libnvidia-ml.so.1", Some(Backend::Gpu), &["libnvidia-ml.so.1"]),
    ("lib/libvgpu.so.1", None, &["libvgpu.so.1"]),
];

/// The files of `dist` that containers mount.
pub fn runtime_files() -> impl Iterator<Item = &'static str> {
    LIBRARIES.iter().map(|library| library.0).chain([COMPILER])
}

fn file(host_path: &Path, container_path: impl Into<String>) -> Mount {
    let host_path = host_path.display().to_string();
    Mount { container_path: container_path.into(), host_path, read_only: true }
}

fn library(host_path: &Path, name: &str) -> [Mount; 2] {
    LIBRARY_DIRS.map(|dir| file(host_path, format!("{dir}/{name}")))
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().display().to_string()
}

fn driver_files(driver: &Driver) -> impl Iterator<Item = Mount> {
    let helpers = driver.helpers.iter().flat_map(|path| library(path, &name_of(path)));
    let smi = driver.smi.iter().map(|path| file(path, "/usr/bin/nvidia-smi"));
    helpers.chain(smi).chain([file(&driver.cuda, REAL_CUDA), file(&driver.nvml, REAL_NVML)])
}

impl Store {
    /// It takes effect once the slice is [published](Self::publish).
    ///
    /// Only a CPU slice's tmpfs needs CDI. A container runtime that has CDI also replaces the mounts
    /// with the device's own.
    pub fn allocation(&self, slice: &Slice) -> Allocation {
        let name = super::name(&slice.grant);
        let mut mounts = self.own_files(slice.grant.backend, &name, &self.runtime.link);
        mounts.extend(slice.driver.iter().flat_map(driver_files));
        mounts
            .push(Mount { read_only: false, ..file(&self.ledger(&slice.first_unit), LEDGER_PATH) });
        let policies = slice.grant.policies.as_ref().map(|_| self.policy_folder(&slice.first_unit));
        mounts.extend(policies.map(|folder| file(&folder, POLICY_DIR)));
        let devices = slice.devices.iter().map(|path| DeviceFile {
            container_path: format!("/dev/{}", name_of(path)),
            host_path: path.display().to_string(),
            permissions: "rw".into(),
        });
        let cdi_device = slice.grant.memory_dir.as_ref().map(|_| cdi::qualified_name(&name));
        Allocation {
            env: BTreeMap::from([
                // CUDA's images set `all`, for which NVIDIA's container runtime would add every
                // card, and the real driver ahead of ours.
                ("NVIDIA_VISIBLE_DEVICES".into(), "void".into()),
                // Triton otherwise looks only in the loader's cache.
                ("TRITON_LIBCUDA_PATH".into(), LIBRARY_DIRS[0].into()),
            ]),
            mounts,
            devices: devices.collect(),
            cdi_devices: cdi_device.into_iter().map(|name| CdiDevice { name }).collect(),
        }
    }

    /// The read-only files that are vGPU's own: the runtime, and the grant of this `name`.
    pub(super) fn own_files(&self, backend: Backend, name: &str, runtime: &Path) -> Vec<Mount> {
        let mut mounts = vec![
            file(&self.grant_file(name), GRANT_PATH),
            file(&runtime.join(COMPILER), COMPILER_PATH),
        ];
        for (path, only, names) in LIBRARIES {
            if only.is_none_or(|only| only == backend) {
                mounts.extend(names.iter().flat_map(|name| library(&runtime.join(path), name)));
            }
        }
        mounts
    }
}
