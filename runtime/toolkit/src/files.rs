//! File operations whose errors name the file.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use crate::Error;

pub(crate) fn scratch() -> Result<tempfile::TempDir, Error> {
    tempfile::tempdir().map_err(Error::file("make a folder in", &std::env::temp_dir()))
}

/// Writes a file, or standard output for `-`.
pub(crate) fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<(), Error> {
    match path == Path::new("-") {
        true => io::stdout().write_all(bytes.as_ref()),
        false => fs::write(path, bytes),
    }
    .map_err(Error::file("write", path))
}

pub(crate) fn read(path: &Path) -> Result<Vec<u8>, Error> {
    fs::read(path).map_err(Error::file("read", path))
}

pub(crate) fn read_text(path: &Path) -> Result<String, Error> {
    fs::read_to_string(path).map_err(Error::file("read", path))
}
