//! Reading one checkpoint. No byte is handed on before its digest has been checked.

use std::collections::BTreeSet;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::cipher::Cipher;
use crate::error::{damaged, reading};
use crate::folder::{self, Kind};
use crate::format::{Chunk, Codec, Manifest, pieces};
use crate::parallel::share;
use crate::{Array, Error, Id, Key, Piece, Result};

/// A checkpoint with its files open, so that a writer may prune it meanwhile.
pub struct Checkpoint {
    pub id: Id,
    pub(crate) manifest: Manifest,
    files: Vec<Result<Source, PathBuf>>,
}

struct Source {
    path: PathBuf,
    file: File,
    cipher: Option<Cipher>,
}

/// One thread's buffers, and the data files that it had to mend.
#[derive(Default)]
struct Scratch {
    plain: Vec<u8>,
    stored: Vec<u8>,
    mended: BTreeSet<Id>,
}

impl Checkpoint {
    /// Reads and checks the manifest, and none of the data.
    pub fn open(dir: &Path, id: Id, key: Option<&Key>) -> Result<Self> {
        let manifest = Manifest::read(&folder::path(dir, (Kind::Manifest, id)), key)?;
        let mut files = Vec::new();
        for data in &manifest.summary.files {
            let path = folder::path(dir, (Kind::Data, data.id));
            let cipher = key.map(|key| key.cipher(&data.salt));
            files.push(match File::open(&path) {
                Ok(file) => Ok(Source { path, file, cipher }),
                // Arrays in the other files can still be read.
                Err(cause) if cause.kind() == io::ErrorKind::NotFound => Err(path),
                Err(cause) => return Err(reading(&path)(cause)),
            });
        }
        Ok(Self { id, manifest, files })
    }

    pub fn program(&self) -> &str {
        &self.manifest.summary.program
    }

    pub fn arrays(&self) -> &[Array] {
        &self.manifest.summary.arrays
    }

    pub fn state(&self) -> &[u8] {
        &self.manifest.state
    }

    pub fn time(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_millis(self.manifest.summary.unix_millis)
    }

    /// The size of the data that this checkpoint added to those before it.
    pub fn added_bytes(&self) -> u64 {
        let own = self.manifest.summary.files.iter().find(|file| file.id == self.id);
        own.map_or(0, |file| file.len())
    }

    fn pieces(&self) -> Vec<Piece> {
        pieces(self.arrays(), self.manifest.summary.chunk_bytes)
    }

    /// Hands every piece to `put`, from several threads and in no order. Gives the data files that
    /// were damaged, and mended from their parity on the way.
    pub fn load(
        &self,
        put: &(dyn Fn(&Piece, &[u8]) -> io::Result<()> + Sync),
    ) -> Result<BTreeSet<Id>> {
        let pieces = self.pieces();
        let mended = share(pieces.len(), |queue| {
            let mut scratch = Scratch::default();
            while let Some(index) = queue.take() {
                self.read(&pieces[index], &mut scratch)?;
                put(&pieces[index], &scratch.plain).map_err(Error::Transfer)?;
            }
            Ok(scratch.mended)
        });
        Ok(mended?.into_iter().flatten().collect())
    }

    /// Writes one array's bytes in order.
    pub fn export(&self, array: usize, out: &mut dyn io::Write) -> Result<()> {
        let mut scratch = Scratch::default();
        for piece in self.pieces().iter().filter(|piece| piece.array == array) {
            self.read(piece, &mut scratch)?;
            out.write_all(&scratch.plain).map_err(Error::Transfer)?;
        }
        Ok(())
    }

    /// Fails if the checkpoint cannot be restored. Gives the data files that have damage which it
    /// can do without or mend.
    pub fn verify(&self) -> Result<Vec<&Path>> {
        self.load(&|_, _| Ok(()))?;
        let mut flawed = Vec::new();
        for (data, source) in self.manifest.summary.files.iter().zip(&self.files) {
            let Ok(Source { path, file, .. }) = source else { continue };
            let mut syndromes = data.stripes.iter().map(|stripe| stripe.syndrome(file));
            if !syndromes.all(|bytes| bytes.is_ok_and(|bytes| is_zeros(&bytes))) {
                flawed.push(&**path);
            }
        }
        Ok(flawed)
    }

    fn read(&self, piece: &Piece, scratch: &mut Scratch) -> Result<()> {
        let Manifest { summary, table, .. } = &self.manifest;
        let Scratch { plain, stored, mended } = scratch;
        plain.resize(piece.len, 0);
        for (chunk, plain) in
            table[piece.chunks.clone()].iter().zip(plain.chunks_mut(summary.chunk_bytes))
        {
            if !chunk.is_stored() {
                plain.fill(0);
                continue;
            }
            let index = usize::from(chunk.file);
            let source = self.files[index].as_ref();
            let source = source.map_err(|path| damaged(path, "it is missing"))?;
            let Source { path, file, .. } = source;
            stored.resize(chunk.len as usize, 0);
            file.read_exact_at(stored, chunk.offset).map_err(reading(path))?;
            if self.decode(source, chunk, stored, plain).is_none() {
                let stripe = summary.files[index].stripe_of(chunk).expect("checked on opening");
                // Decryption has overwritten the stored bytes.
                file.read_exact_at(stored, chunk.offset).map_err(reading(path))?;
                stripe.mend(file, chunk, stored).map_err(reading(path))?;
                let why = || format!("the chunk at byte {} has a wrong checksum", chunk.offset);
                self.decode(source, chunk, stored, plain).ok_or_else(|| damaged(path, why()))?;
                mended.insert(summary.files[index].id);
            }
        }
        Ok(())
    }

    fn decode(
        &self,
        from: &Source,
        chunk: &Chunk,
        stored: &mut [u8],
        out: &mut [u8],
    ) -> Option<()> {
        let packed = match &from.cipher {
            Some(cipher) => cipher.open(chunk.offset, &[], stored)?,
            None => stored,
        };
        if chunk.codec == Codec::Lz4 {
            lz4_flex::block::decompress_into(packed, out).ok().filter(|&len| len == out.len())?;
        } else {
            (packed.len() == out.len()).then(|| out.copy_from_slice(packed))?;
        }
        (self.manifest.summary.digest(out) == chunk.digest).then_some(())
    }
}

pub(crate) fn is_zeros(bytes: &[u8]) -> bool {
    static ZEROS: [u8; 4096] = [0; 4096];
    bytes.chunks(ZEROS.len()).all(|part| part == &ZEROS[..part.len()])
}
