//! A folder for each slice, through which its container learns its namespace's policies.
//!
//! `Allocate` names no pod, so the folder is mounted empty and filled once the kubelet says whose
//! the slice's first unit is. Until then it holds a request, which outlives a restart of the plugin.
//! It is on a tmpfs, so that `Allocate` waits for no disk.

use std::fs;
use std::path::PathBuf;
use std::time::SystemTime;

use vgpu_grant::policy::Policies;

use super::Store;
use super::files::{self, FileError};

/// Where a container finds the folder.
pub const POLICY_DIR: &str = "/run/vgpu/policy";
pub const POLICIES_FILE: &str = "policies.json";
const REQUEST_FILE: &str = "wanted";

/// A slice that waits for its policies.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Request {
    pub first_unit: String,
    folder: PathBuf,
    /// Tells it from a later request for the same unit.
    made: SystemTime,
}

impl Request {
    fn read(folder: PathBuf) -> Option<Self> {
        let made = fs::metadata(folder.join(REQUEST_FILE)).and_then(|file| file.modified()).ok()?;
        Some(Self { first_unit: folder.file_name()?.to_str()?.into(), folder, made })
    }

    fn is_current(&self) -> bool {
        Self::read(self.folder.clone()).as_ref() == Some(self)
    }

    /// Does nothing if the unit has gone to another container meanwhile.
    pub fn answer(&self, policies: &Policies) -> Result<(), FileError> {
        if !self.is_current() {
            return Ok(());
        }
        files::ensure(&self.folder.join(POLICIES_FILE), policies.to_json().as_bytes())
    }

    pub fn close(&self) -> Result<(), FileError> {
        if self.is_current() { files::remove(&self.folder.join(REQUEST_FILE)) } else { Ok(()) }
    }
}

impl Store {
    pub fn policy_requests(&self) -> Vec<Request> {
        let folders = files::entries(&self.dirs().policies()).into_iter().flatten();
        folders.filter_map(Request::read).collect()
    }

    pub(super) fn policy_folder(&self, first_unit: &str) -> PathBuf {
        self.dirs().policies().join(first_unit)
    }

    /// Takes away what the unit's last container was told.
    pub(super) fn request_policies(&self, first_unit: &str) -> Result<(), FileError> {
        let folder = self.policy_folder(first_unit);
        files::remove(&folder.join(POLICIES_FILE))?;
        files::replace(&folder.join(REQUEST_FILE), 0o600, std::io::empty())
    }

    /// Asks again for what a reboot has taken.
    pub(super) fn restore_policies(&self, first_unit: &str) -> Result<(), FileError> {
        match self.policy_folder(first_unit).join(POLICIES_FILE).exists() {
            true => Ok(()),
            false => self.request_policies(first_unit),
        }
    }
}
