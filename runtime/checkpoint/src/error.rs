//! What can go wrong.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use rustix::io::Errno;

use crate::format::VERSION;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {action} {}: {cause}", path.display())]
    Io { action: &'static str, path: PathBuf, cause: io::Error },
    #[error("{} is damaged: {why}", path.display())]
    Damaged { path: PathBuf, why: String },
    #[error(
        "{} is in format {version}, and this vGPU reads up to format {VERSION}: use a newer one",
        path.display()
    )]
    NewerFormat { path: PathBuf, version: u32 },
    #[error(
        "{} is from a different program: {why}. Use another folder, or delete this one to start over",
        path.display()
    )]
    DifferentProgram { path: PathBuf, why: String },
    #[error("{} {why}", path.display())]
    Key { path: PathBuf, why: &'static str },
    #[error("another run has taken over the checkpoints in {}, or they were deleted", dir.display())]
    Replaced { dir: PathBuf },
    /// A setting, or what the program asks to be saved.
    #[error("{0}")]
    Invalid(String),
    /// The callback that gives or takes the bytes failed.
    #[error(transparent)]
    Transfer(io::Error),
}

impl Error {
    /// Whether another try would fail in the same way.
    pub fn is_permanent(&self) -> bool {
        !matches!(self, Self::Io { .. } | Self::Transfer(_) | Self::Replaced { .. })
    }
}

/// For `map_err`: names the action that failed, and its file.
pub(crate) fn doing(action: &'static str, path: &Path) -> impl Fn(io::Error) -> Error {
    move |cause| Error::Io { action, path: path.into(), cause }
}

pub(crate) fn damaged(path: &Path, why: impl Into<String>) -> Error {
    Error::Damaged { path: path.into(), why: why.into() }
}

/// For `map_err`: tells bytes that are gone from a fault, such as a lack of rights, that says
/// nothing about them.
pub(crate) fn reading(path: &Path) -> impl Fn(io::Error) -> Error {
    move |cause| match cause.kind() {
        ErrorKind::NotFound => damaged(path, "it is missing"),
        ErrorKind::UnexpectedEof => damaged(path, "it is cut short"),
        _ if Errno::from_io_error(&cause) == Some(Errno::IO) => damaged(path, cause.to_string()),
        _ => doing("read", path)(cause),
    }
}
