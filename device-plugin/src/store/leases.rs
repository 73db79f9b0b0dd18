//! Which grants may still be mounted.
//!
//! The kubelet replays an allocation whenever it starts the container, and never says that a pod is
//! gone. But a unit has one pod at a time, so a new allocation of a unit proves the end of those
//! before it, except the ones made a moment earlier for the same pod's init containers.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::files::{self, FileError, doing};

/// Far longer than the kubelet takes to admit one pod.
const ONE_ADMISSION: Duration = Duration::from_secs(60);

/// An empty file, `UNIT@GRANT`, dated when a slice that starts with the unit got the grant.
#[derive(Clone)]
pub(super) struct Lease {
    pub unit: String,
    pub grant: String,
    pub time: SystemTime,
}

impl Lease {
    pub fn path(&self, dir: &Path) -> PathBuf {
        dir.join(format!("{}@{}", self.unit, self.grant))
    }

    pub fn write(&self, dir: &Path) -> Result<(), FileError> {
        let path = self.path(dir);
        let earlier = fs::metadata(&path).and_then(|file| file.modified());
        let time = earlier.map_or(self.time, |earlier| earlier.max(self.time));
        File::create(&path).and_then(|file| file.set_modified(time)).map_err(doing("write", &path))
    }

    /// Every lease, oldest first.
    pub fn all(dir: &Path) -> Result<Vec<Self>, FileError> {
        let mut leases = Vec::new();
        for path in files::entries(dir)? {
            let name = path.file_name().and_then(|name| name.to_str()?.split_once('@'));
            let Some((unit, grant)) = name else { continue };
            match fs::metadata(&path).and_then(|file| file.modified()) {
                Ok(time) => leases.push(Self { unit: unit.into(), grant: grant.into(), time }),
                Err(error) if error.kind() == std::io::ErrorKind::NotFound => {}
                Err(error) => return Err(doing("read", &path)(error)),
            }
        }
        leases.sort_by_key(|lease| lease.time);
        Ok(leases)
    }

    /// Deletes the leases that have ended, and returns the others.
    pub fn prune(dir: &Path) -> Result<Vec<Self>, FileError> {
        let leases = Self::all(dir)?;
        let newest: BTreeMap<_, _> = leases.iter().map(|l| (l.unit.clone(), l.time)).collect();
        let has_ended = |lease: &Self| lease.time + ONE_ADMISSION < newest[&lease.unit];
        let (ended, live): (Vec<_>, _) = leases.into_iter().partition(has_ended);
        ended.iter().try_for_each(|lease| files::remove(&lease.path(dir)))?;
        Ok(live)
    }
}
