//! The plugin's directories, which one plugin has at a time.

use std::fs::{File, TryLockError};
use std::io;
use std::path::PathBuf;

use tracing::info;

use super::cdi;
use super::files::{self, FileError, doing};

/// `state` and `ledgers` must have the same paths for the plugin as on the node.
pub struct Dirs {
    pub state: PathBuf,
    pub ledgers: PathBuf,
    pub cdi: PathBuf,
}

impl Dirs {
    pub(super) fn runtime(&self) -> PathBuf {
        self.state.join("runtime")
    }

    pub(super) fn grants(&self) -> PathBuf {
        self.state.join("grants")
    }

    pub(super) fn leases(&self) -> PathBuf {
        self.state.join("leases")
    }

    pub(super) fn policies(&self) -> PathBuf {
        self.ledgers.join("policies")
    }

    pub(super) fn slices(&self) -> PathBuf {
        self.ledgers.join("slices")
    }
}

pub struct Lock {
    pub(super) dirs: Dirs,
    /// The kernel releases its lock however the plugin ends.
    _state_dir: File,
}

impl Lock {
    /// Blocks while another plugin has the directories: two at once would take each other's place
    /// with the kubelet.
    pub fn take(dirs: Dirs) -> Result<Self, FileError> {
        files::make_dir(&dirs.state)?;
        let lock = || -> io::Result<File> {
            let dir = File::open(&dirs.state)?;
            match dir.try_lock() {
                Err(TryLockError::WouldBlock) => {
                    info!("waiting for the other plugin on this node to exit");
                    dir.lock()?;
                }
                other => other?,
            }
            Ok(dir)
        };
        Ok(Self { _state_dir: lock().map_err(doing("lock", &dirs.state))?, dirs })
    }

    /// Removes what the plugin has made, and nothing else. The runtime goes last, so that a probe
    /// can wait for it.
    pub fn remove_everything(self) -> Result<(), FileError> {
        let dirs = &self.dirs;
        files::make_dir(&dirs.cdi)?;
        let specs = files::entries(&dirs.cdi)?.into_iter().filter(|path| cdi::is_ours(path));
        let own = [dirs.slices(), dirs.grants(), dirs.leases(), dirs.policies(), dirs.runtime()];
        specs.chain(own).try_for_each(|path| files::remove(&path))
    }
}
