//! Where and how often to checkpoint. The operator passes these to a pod as variables.

use std::env;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use crate::{Error, Key, Result, Shard};

pub const DIR_VAR: &str = "VGPU_CHECKPOINT_DIR";
pub const EVERY_VAR: &str = "VGPU_CHECKPOINT_EVERY";
pub const KEEP_VAR: &str = "VGPU_CHECKPOINT_KEEP";
pub const KEY_FILE_VAR: &str = "VGPU_CHECKPOINT_KEY_FILE";
const SNAPSHOT_VAR: &str = "VGPU_CHECKPOINT_SNAPSHOT_PERCENT";

#[derive(Clone, Debug)]
pub struct Settings {
    /// Without one, checkpoints are off.
    pub dir: Option<PathBuf>,
    pub every: Duration,
    pub keep: NonZeroUsize,
    /// Without one, checkpoints are not encrypted.
    pub key_file: Option<PathBuf>,
    /// How much of the free memory may hold a copy, to write from while the program goes on.
    pub snapshot_percent: u8,
}

impl Default for Settings {
    fn default() -> Self {
        let keep = const { NonZeroUsize::new(2).unwrap() };
        Self {
            dir: None,
            every: Duration::from_secs(60),
            keep,
            key_file: None,
            snapshot_percent: 50,
        }
    }
}

impl Settings {
    /// The policy's defaults, under the environment's variables.
    pub fn from_env() -> Result<Self> {
        Self::default().under_policy()?.under_env()
    }

    /// These settings under the environment's variables, for this process's shard.
    pub fn under_env(self) -> Result<Self> {
        Ok(self.under_vars()?.for_shard(Shard::from_env()?.unwrap_or(Shard::ONLY)))
    }

    /// The shards of a job are given one folder, and each takes its own inside it.
    pub fn for_shard(self, shard: Shard) -> Self {
        Self { dir: self.dir.map(|dir| shard.folder_in(&dir)), ..self }
    }

    /// These settings, but for those that the environment gives. An empty variable counts as unset.
    pub fn under_vars(self) -> Result<Self> {
        let path = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let text = |name| path(name).map(|value| value.to_string_lossy().into_owned());
        let every = text(EVERY_VAR).map(|text| {
            parse_interval(&text).map_err(|error| Error::Invalid(format!("{EVERY_VAR}: {error}")))
        });
        let keep = text(KEEP_VAR).map(|text| {
            let wrong = || format!("{KEEP_VAR}: {text:?} is not a whole number of at least 1");
            text.parse().map_err(|_| Error::Invalid(wrong()))
        });
        let percent = text(SNAPSHOT_VAR).map(|text| {
            let wrong = || format!("{SNAPSHOT_VAR}: {text:?} is not a whole number from 0 to 100");
            text.parse().ok().filter(|&n| n <= 100).ok_or_else(|| Error::Invalid(wrong()))
        });
        Ok(Self {
            snapshot_percent: percent.unwrap_or(Ok(self.snapshot_percent))?,
            dir: path(DIR_VAR).or(self.dir),
            every: every.unwrap_or(Ok(self.every))?,
            keep: keep.unwrap_or(Ok(self.keep))?,
            key_file: path(KEY_FILE_VAR).or(self.key_file),
        })
    }

    pub fn key(&self) -> Result<Option<Key>> {
        self.key_file.as_deref().map(Key::from_file).transpose()
    }
}

pub fn parse_interval(text: &str) -> Result<Duration> {
    let wrong = || format!("{text:?} is not a time above zero, such as 200ms, 30s or 1h30m");
    let time = humantime::parse_duration(text).ok().filter(|time| !time.is_zero());
    time.ok_or_else(|| Error::Invalid(wrong()))
}
