//! File operations that are safe beside running pods.

use std::fs::{self, File, Permissions};
use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use ring::digest::{Context, SHA256};

#[derive(Debug, thiserror::Error)]
#[error("cannot {action} {}", path.display())]
pub struct FileError {
    action: &'static str,
    path: PathBuf,
    source: io::Error,
}

/// For `map_err`: says what was being done, and to which file.
pub(super) fn doing(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> FileError {
    move |source| FileError { action, path: path.into(), source }
}

pub(super) fn make_dir(path: &Path) -> Result<(), FileError> {
    fs::create_dir_all(path).map_err(doing("create", path))
}

pub(super) fn entries(dir: &Path) -> Result<Vec<PathBuf>, FileError> {
    let list = || fs::read_dir(dir)?.map(|entry| Ok(entry?.path())).collect::<io::Result<_>>();
    list().map_err(doing("list", dir))
}

/// A short name for some content.
pub(super) fn address(content: &[u8]) -> String {
    hex::encode(&ring::digest::digest(&SHA256, content).as_ref()[..8])
}

/// Reads piece by piece: the compiler is several times the size of the plugin's memory.
pub(super) fn digest(path: &Path) -> io::Result<Vec<u8>> {
    let mut file = BufReader::with_capacity(64 << 10, File::open(path)?);
    let mut hash = Context::new(&SHA256);
    while let piece @ [_, ..] = file.fill_buf()? {
        hash.update(piece);
        let length = piece.len();
        file.consume(length);
    }
    Ok(hash.finish().as_ref().into())
}

/// Makes `path` a new file. Whoever has the old one mounted or mapped keeps it as it was.
pub(super) fn replace(path: &Path, mode: u32, mut content: impl Read) -> Result<(), FileError> {
    path.parent().map_or(Ok(()), make_dir)?;
    let draft = path.with_added_extension("tmp");
    let mut write = || {
        let mut file = File::create(&draft)?;
        io::copy(&mut content, &mut file)?;
        file.set_permissions(Permissions::from_mode(mode))?;
        make_way(path)?;
        fs::rename(&draft, path)
    };
    write().map_err(doing("write", path)).inspect_err(|_| drop(fs::remove_file(&draft)))
}

/// Writes a small file, unless it holds `content` already.
pub(super) fn ensure(path: &Path, content: &[u8]) -> Result<(), FileError> {
    if fs::read(path).is_ok_and(|old| old == content) {
        return Ok(());
    }
    replace(path, 0o644, content)
}

/// containerd makes a directory where it was told to mount a file that is missing.
pub(super) fn make_way(path: &Path) -> io::Result<()> {
    if path.is_dir() { fs::remove_dir(path) } else { Ok(()) }
}

/// Removes a file or a tree, if it is there.
pub(super) fn remove(path: &Path) -> Result<(), FileError> {
    match if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) } {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        outcome => outcome.map_err(doing("remove", path)),
    }
}
