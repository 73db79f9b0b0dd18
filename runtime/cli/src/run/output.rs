//! Writing a program's files. Each appears whole or not at all.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Seek, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;
use vgpu_crds::{OutputRecord, program};

use super::array::{Array, View};
use super::npy;
use super::picture::Picture;

pub struct Output {
    buffer: usize,
    file: String,
    format: Format,
}

enum Format {
    Npy,
    Png(Picture),
}

/// Makes the folder and tries it, so that a long run does not end with nowhere to write.
pub fn prepare(dir: &Path) -> Result<()> {
    let tried = fs::create_dir_all(dir).and_then(|()| draft(dir));
    tried.map(drop).with_context(|| format!("cannot write in {}", dir.display()))
}

fn draft(dir: &Path) -> io::Result<NamedTempFile> {
    tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(dir)
}

pub fn write_whole(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<File> {
    let mut out = BufWriter::new(draft(path.parent().unwrap_or(path))?);
    write(&mut out)?;
    let draft = out.into_inner().map_err(io::Error::from)?;
    draft.as_file().sync_all()?;
    Ok(draft.persist(path).map_err(io::Error::from)?)
}

impl Output {
    pub fn new(spec: &program::Output, buffer: usize, array: &Array) -> Result<Self> {
        let format = match spec.file.ends_with(".png") {
            true => Format::Png(Picture::new(array, spec.colormap, spec.range)?),
            false => Format::Npy,
        };
        Ok(Self { buffer, file: spec.file.clone(), format })
    }

    pub fn write(&self, views: &[View], dir: &Path) -> Result<OutputRecord> {
        let view = &views[self.buffer];
        let failed = || format!("cannot write {}", dir.join(&self.file).display());
        let checksum = self.save(view, dir).with_context(failed)?;
        Ok(OutputRecord { name: view.array.name.clone(), file: self.file.clone(), checksum })
    }

    fn save(&self, view: &View, dir: &Path) -> Result<String> {
        let mut file = write_whole(&dir.join(&self.file), |out| match &self.format {
            Format::Npy => npy::write(view, out),
            Format::Png(picture) => picture.write(view, out),
        })?;
        file.rewind()?;
        let mut hash = Sha256::new();
        io::copy(&mut file, &mut hash)?;
        Ok(format!("sha256:{:x}", hash.finalize()))
    }
}
