//! A folder for each slice, through which its container learns its namespace's policies.
//!
//! `Allocate` names no pod, so the folder is mounted empty and filled once the kubelet says whose
//! the units are. Until then it holds a request, which outlives a restart of the plugin.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use vgpu_grant::policy::Policies;

use super::Store;
use super::files::{self, FileError, doing};

/// Where a container finds the folder.
pub const POLICY_DIR: &str = "/run/vgpu/policy";
pub const POLICIES_FILE: &str = "policies.json";
const REQUEST_FILE: &str = "units";

/// A slice that waits for its policies.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Request {
    pub ids: Vec<String>,
    folder: PathBuf,
    /// Tells it from a later request for the same units.
    made: SystemTime,
}

impl Request {
    fn read(folder: &Path) -> Option<Self> {
        let path = folder.join(REQUEST_FILE);
        let made = fs::metadata(&path).and_then(|file| file.modified()).ok()?;
        let ids = fs::read_to_string(&path).ok()?.lines().map(Into::into).collect();
        Some(Self { ids, folder: folder.into(), made })
    }

    fn is_current(&self) -> bool {
        Self::read(&self.folder).as_ref() == Some(self)
    }

    /// Does nothing if the units have gone to another container meanwhile.
    pub fn answer(&self, policies: &Policies) -> Result<(), FileError> {
        if !self.is_current() {
            return Ok(());
        }
        files::ensure(&self.folder.join(POLICIES_FILE), policies.to_json().as_bytes())
    }

    /// Waits until the answer is on the disk, since the container may start again after a reboot.
    pub fn flush(&self) -> Result<(), FileError> {
        [self.folder.join(POLICIES_FILE), self.folder.clone()].iter().try_for_each(|path| {
            File::open(path).and_then(|file| file.sync_all()).map_err(doing("flush", path))
        })
    }

    pub fn close(&self) -> Result<(), FileError> {
        if self.is_current() { files::remove(&self.folder.join(REQUEST_FILE)) } else { Ok(()) }
    }
}

impl Store {
    pub fn policy_requests(&self) -> Vec<Request> {
        let folders = files::entries(&self.dirs().policies()).into_iter().flatten();
        folders.filter_map(|folder| Request::read(&folder)).collect()
    }

    pub(super) fn policy_folder(&self, first_unit: &str) -> PathBuf {
        self.dirs().policies().join(first_unit)
    }

    /// Takes away what the units' last container was told.
    pub(super) fn request_policies(
        &self,
        first_unit: &str,
        ids: &[String],
    ) -> Result<(), FileError> {
        let folder = self.policy_folder(first_unit);
        files::remove(&folder.join(POLICIES_FILE))?;
        files::replace(&folder.join(REQUEST_FILE), 0o600, ids.join("\n").as_bytes())
    }
}
