//! Files as plain bytes, and the scratch files that hold what has been parsed.

use std::cell::RefCell;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use tempfile::SpooledTempFile;
use vgpu_runtime::Scalar;

use crate::data::{Opener, Stored};
use crate::{Data, Request, Select};

/// A scratch file stays in memory up to this size.
const IN_MEMORY: usize = 1 << 20;

pub(crate) struct Scratch {
    /// To be added to, and then passed on with [`Scratch::spill`].
    pub pending: Vec<u8>,
    file: SpooledTempFile,
}

impl Scratch {
    pub fn new() -> Self {
        Self { pending: Vec::new(), file: SpooledTempFile::new(IN_MEMORY) }
    }

    pub fn spill(&mut self) -> Result<()> {
        if self.pending.len() >= 1 << 16 {
            self.file.write_all(&self.pending).context("cannot write a temporary file")?;
            self.pending.clear();
        }
        Ok(())
    }

    pub fn into_opener(self) -> Opener {
        let (file, pending) = (RefCell::new(self.file), self.pending);
        Box::new(move |read| {
            let file = &mut *file.borrow_mut();
            file.rewind()?;
            read(&mut file.chain(&pending[..]))
        })
    }
}

pub(crate) fn opener(file: File, offset: u64) -> Opener {
    Box::new(move |read| {
        (&file).seek(SeekFrom::Start(offset))?;
        read(&mut &file)
    })
}

pub(crate) fn open(path: &Path, request: &Request) -> Result<Data> {
    let file = File::open(path)?;
    if request.select == Select::Lines {
        return lines(file);
    }
    let (bytes, element) = (file.metadata()?.len() as usize, request.element);
    ensure!(bytes % element.size() == 0, "its {bytes} bytes are not a whole number of {element}");
    Data::new(vec![bytes / element.size()], Stored::plain(element), opener(file, 0))
}

fn lines(file: File) -> Result<Data> {
    let (mut reader, mut starts) = (BufReader::new(file), Scratch::new());
    let (mut offset, mut count) = (0u64, 0);
    loop {
        starts.pending.extend(offset.to_le_bytes());
        starts.spill()?;
        count += 1;
        match reader.skip_until(b'\n')? {
            0 => break,
            length => offset += length as u64,
        }
    }
    Data::new(vec![count], Stored::plain(Scalar::U64.into()), starts.into_opener())
}
