//! A data file: stripes of chunks, each followed by its parity.
//!
//! Checkpoints share the chunks that did not change, so one flipped bit could cost all of them at
//! once. The parity rebuilds any one chunk of its stripe.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::{io, iter};

use lz4_flex::block;
use memmap2::{Advice, MmapMut};
use rustix::fs::{OFlags, fcntl_setfl};
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::cipher::{Cipher, TAG_BYTES};
use crate::error::doing;
use crate::format::{Chunk, Codec};

const CHUNKS_IN_STRIPE: usize = 64;
const LONGEST_STRIPE: usize = 8 << 20;
/// How much of a chunk is compressed, to learn whether the rest is worth it.
const SAMPLE_BYTES: usize = 2048;
/// What direct writes need of their addresses, offsets and lengths.
const ALIGN: usize = 4096;
const HUGE_PAGE: usize = 2 << 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Stripe {
    pub offset: u64,
    /// Of the chunks, end to end.
    pub len: usize,
    /// Of the parity, which is as long as the longest chunk.
    pub width: usize,
}

impl Stripe {
    pub fn end(&self) -> u64 {
        self.offset + (self.len + self.width) as u64
    }

    pub fn holds(&self, chunk: &Chunk) -> bool {
        let end = (chunk.offset - self.offset).saturating_add(chunk.len.into());
        end <= self.len as u64 && chunk.len as usize <= self.width
    }

    /// The stored parity less that of the stored chunks: all zeros if the stripe is whole.
    pub fn syndrome(&self, file: &File) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; self.len + self.width];
        file.read_exact_at(&mut bytes, self.offset)?;
        let (chunks, parity) = bytes.split_at_mut(self.len);
        fold(chunks, parity);
        Ok(parity.to_vec())
    }

    /// Mends the stored bytes of `chunk`, supposing that the rest of the stripe is whole.
    pub fn mend(&self, file: &File, chunk: &Chunk, stored: &mut [u8]) -> io::Result<()> {
        let mut syndrome = self.syndrome(file)?;
        syndrome.rotate_left((chunk.offset - self.offset) as usize % self.width);
        fold(&syndrome[..stored.len()], stored);
        Ok(())
    }
}

/// XORs each row of `bytes` into `parity`.
fn fold(bytes: &[u8], parity: &mut [u8]) {
    for row in bytes.chunks(parity.len().max(1)) {
        iter::zip(&mut *parity, row).for_each(|(sum, byte)| *sum ^= byte);
    }
}

/// A data file that several threads are writing.
pub(crate) struct Sink {
    path: PathBuf,
    file: File,
    is_direct: bool,
    cipher: Option<Cipher>,
    stripes: Mutex<Vec<Stripe>>,
    /// How many threads are waiting for the disk.
    waiting: AtomicUsize,
}

impl Sink {
    pub fn create(path: PathBuf, cipher: Option<Cipher>) -> Result<Self> {
        let file = File::create_new(&path).map_err(doing("create", &path))?;
        // Past the page cache, which costs a copy and counts against a pod's memory limit.
        let is_direct = fcntl_setfl(&file, OFlags::DIRECT).is_ok();
        Ok(Self {
            path,
            file,
            is_direct,
            cipher,
            stripes: Mutex::default(),
            waiting: AtomicUsize::new(0),
        })
    }

    fn reserve(&self, len: usize, width: usize) -> Stripe {
        let mut stripes = self.stripes.lock().unwrap_or_else(PoisonError::into_inner);
        let offset = stripes.last().map_or(0, Stripe::end).next_multiple_of(ALIGN as u64);
        let stripe = Stripe { offset, len, width };
        stripes.push(stripe.clone());
        stripe
    }

    fn write(&self, stripe: &Stripe, bytes: &[u8]) -> Result<()> {
        self.waiting.fetch_add(1, Relaxed);
        let written = self.file.write_all_at(bytes, stripe.offset);
        // Unwritten pages must not pile up: under cgroup v1 they can get a pod killed.
        let synced =
            written.and_then(|()| if self.is_direct { Ok(()) } else { self.file.sync_data() });
        self.waiting.fetch_sub(1, Relaxed);
        synced.map_err(doing("write", &self.path))
    }

    pub fn finish(self) -> Result<Vec<Stripe>> {
        let stripes = self.stripes.into_inner().unwrap_or_else(PoisonError::into_inner);
        if let Some(last) = stripes.last() {
            let trimmed = self.file.set_len(last.end());
            trimmed.and_then(|()| self.file.sync_data()).map_err(doing("write", &self.path))?;
        }
        Ok(stripes)
    }
}

/// One thread's stripe in the making.
pub(crate) struct Packer<'a> {
    sink: &'a Sink,
    full: usize,
    bytes: MmapMut,
    len: usize,
    compressed: Vec<u8>,
    /// Each with its place in the table. Those from `pending` on have offsets into `bytes`.
    chunks: Vec<(usize, Chunk)>,
    pending: usize,
}

impl<'a> Packer<'a> {
    pub fn new(sink: &'a Sink, chunk_bytes: usize) -> Result<Self> {
        let full = LONGEST_STRIPE.min(CHUNKS_IN_STRIPE * chunk_bytes);
        let room = (full + 2 * (chunk_bytes + TAG_BYTES)).next_multiple_of(HUGE_PAGE);
        let bytes = MmapMut::map_anon(room).map_err(doing("get memory to write", &sink.path))?;
        // A disk takes a few large pieces of memory faster than a thousand small ones.
        let _ = bytes.advise(Advice::HugePage);
        let compressed = vec![0; block::get_maximum_output_size(chunk_bytes)];
        Ok(Self { sink, full, bytes, len: 0, compressed, chunks: Vec::new(), pending: 0 })
    }

    pub fn add(&mut self, place: usize, chunk: Chunk, plain: &[u8]) -> Result<()> {
        // Data that shrinks only a little is slow to compress, and an idle disk should not wait for it.
        let has_time = self.pending == 0 || self.sink.waiting.load(Relaxed) > 0;
        let least_ratio = if has_time { 2 } else { 8 };
        let (codec, stored) = match compress(plain, least_ratio, &mut self.compressed) {
            Some(len) => (Codec::Lz4, &self.compressed[..len]),
            None => (Codec::Raw, plain),
        };
        self.bytes[self.len..][..stored.len()].copy_from_slice(stored);
        let len = stored.len() + if self.sink.cipher.is_some() { TAG_BYTES } else { 0 };
        self.chunks
            .push((place, Chunk { offset: self.len as u64, len: len as u32, codec, ..chunk }));
        self.len += len;
        if self.len >= self.full { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<()> {
        let pending = &mut self.chunks[self.pending..];
        let Some(width) = pending.iter().map(|(_, chunk)| chunk.len).max() else { return Ok(()) };
        let stripe = self.sink.reserve(self.len, width as usize);
        let bytes = &mut self.bytes[..(stripe.len + stripe.width).next_multiple_of(ALIGN)];
        for (_, chunk) in pending {
            let stored = &mut bytes[chunk.offset as usize..][..chunk.len as usize];
            chunk.offset += stripe.offset;
            if let Some(cipher) = &self.sink.cipher {
                cipher.seal(chunk.offset, &[], stored);
            }
        }
        let (chunks, rest) = bytes.split_at_mut(stripe.len);
        rest.fill(0);
        fold(chunks, &mut rest[..stripe.width]);
        self.sink.write(&stripe, bytes)?;
        (self.len, self.pending) = (0, self.chunks.len());
        Ok(())
    }

    pub fn finish(mut self) -> Result<Vec<(usize, Chunk)>> {
        self.flush()?;
        Ok(self.chunks)
    }
}

/// Gives up early unless a sample shrinks by `least_ratio`.
fn compress(plain: &[u8], least_ratio: usize, out: &mut [u8]) -> Option<usize> {
    let middle = plain.len().saturating_sub(SAMPLE_BYTES) / 2;
    let sample = &plain[middle..plain.len().min(middle + SAMPLE_BYTES)];
    block::compress_into(sample, out).ok().filter(|&len| len <= sample.len() / least_ratio)?;
    block::compress_into(plain, out).ok().filter(|&len| len < plain.len())
}
