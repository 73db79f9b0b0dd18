//! When a checkpoint is taken, and the thread that writes it.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use std::{io, panic};

use vgpu_checkpoint::{Array, Error as StoreError, Id, Opened, Piece, Settings, Writer, Written};

use super::signals::Signals;
use super::transfer::{Reader, Snapshot};
use super::{Named, Resumed, warn};
use crate::{Buffer, Device, Error, Result, Scalar};

/// A host that queues far ahead of its device would reach no safe point in a grace period, and
/// might queue all its work before the first interval ends. So every few safe points wait for the
/// device: as many as take about this long.
const STRIDE_TIME: Duration = Duration::from_millis(20);
const MAX_STRIDE: u32 = 16;

pub(super) struct Session {
    device: Device,
    arrays: Vec<Array>,
    pieces: Vec<Piece>,
    /// Whether each piece changed before the last checkpoint, as it may well again.
    changed: Vec<bool>,
    writer: Arc<Mutex<Writer>>,
    reader: Arc<Reader>,
    snapshot: Snapshot,
    writing: Option<JoinHandle<Result<Written, StoreError>>>,
    every: Duration,
    last_taken: Instant,
    last_waited: Instant,
    stride: u32,
    until_wait: u32,
    pub signals: Signals,
}

fn describe(&(name, buffer): &(&str, &Buffer)) -> Array {
    Array {
        name: name.into(),
        dtype: buffer.element().unwrap_or(Scalar::U8).to_string(),
        shape: buffer.shape().into_iter().map(|length| length as u64).collect(),
        bytes: buffer.size() as u64,
    }
}

impl Session {
    pub fn open(
        device: &Device,
        dir: &Path,
        settings: &Settings,
        program: &str,
        buffers: &Named,
    ) -> Result<(Self, Option<Resumed>)> {
        buffers.iter().try_for_each(|(_, buffer)| device.expect_same(&buffer.device))?;
        let mut signals = Signals::default();
        signals.catch(|handler| handler == libc::SIG_DFL);
        // Queued work that fills the buffers must not land on top of what is restored.
        device.synchronize()?;
        let arrays: Vec<_> = buffers.iter().map(describe).collect();
        let Opened { writer, checkpoint, warnings } =
            Writer::open(dir, settings.key()?, settings.keep, program, arrays.clone())?;
        warnings.iter().for_each(|warning| warn(warning));
        if let Some(checkpoint) = &checkpoint {
            checkpoint.load(&|piece, bytes| {
                buffers[piece.array].1.write(piece.offset as usize, bytes).map_err(io::Error::other)
            })?;
            device.synchronize()?;
        }
        let pieces = writer.pieces().to_vec();
        let session = Self {
            snapshot: Snapshot::new(device, &pieces, settings.snapshot_percent)?,
            reader: Arc::new(Reader::new(device)),
            device: device.clone(),
            arrays,
            changed: vec![true; pieces.len()],
            pieces,
            writer: Arc::new(Mutex::new(writer)),
            writing: None,
            every: settings.every,
            last_taken: Instant::now(),
            last_waited: Instant::now(),
            stride: 1,
            until_wait: 1,
            signals,
        };
        let resumed = checkpoint.map(|found| Resumed { id: found.id, state: found.state().into() });
        Ok((session, resumed))
    }

    pub fn is_due(&mut self) -> Result<bool> {
        self.until_wait -= 1;
        if self.until_wait == 0 {
            self.until_wait = 1;
            self.device.synchronize()?;
            let is_quick = self.last_waited.elapsed() < STRIDE_TIME;
            self.stride = if is_quick { MAX_STRIDE.min(self.stride * 2) } else { 1 };
            (self.until_wait, self.last_waited) = (self.stride, Instant::now());
        }
        if self.writing.as_ref().is_some_and(JoinHandle::is_finished) {
            self.settle()?;
        }
        let is_time = self.writing.is_none() && self.last_taken.elapsed() >= self.every;
        Ok(is_time || self.signals.received().is_some())
    }

    pub fn take(&mut self, buffers: &Named, state: &[u8]) -> Result<()> {
        let Some(signal) = self.signals.received() else { return self.begin(buffers, state) };
        let saved = self.save(buffers, state);
        self.signals.forget();
        Err(Error::Stopped { signal, checkpoint: saved? })
    }

    /// Copies what fits into the snapshot, and returns once the writer has read the rest in place.
    fn begin(&mut self, buffers: &Named, state: &[u8]) -> Result<()> {
        let mut sources = self.prepare(buffers, state)?;
        let in_place = self.snapshot.fill(&self.pieces, &self.changed, &mut sources)?;
        let (writer, reader, state) = (self.writer.clone(), self.reader.clone(), state.to_vec());
        let (count, (read, has_read)) = (in_place.len(), mpsc::channel());
        let write = move || {
            let get = |index: usize, bytes: &mut [u8]| {
                // SAFETY: the snapshot outlives this thread, and `begin` holds the program's buffers
                // until their pieces have been read or this closure is gone.
                unsafe { reader.read(sources[index], bytes) }.map_err(io::Error::other)?;
                if in_place.binary_search(&index).is_ok() {
                    let _ = read.send(());
                }
                Ok(())
            };
            writer.lock().unwrap_or_else(PoisonError::into_inner).write(&state, &in_place, &get)
        };
        let thread = thread::Builder::new().name("vgpu-checkpoint".into()).spawn(write);
        self.writing = Some(thread.map_err(StoreError::Transfer)?);
        has_read.iter().take(count).for_each(drop);
        self.last_taken = Instant::now();
        Ok(())
    }

    pub fn save(&mut self, buffers: &Named, state: &[u8]) -> Result<Id> {
        let sources = self.prepare(buffers, state)?;
        let get = |index: usize, bytes: &mut [u8]| {
            // SAFETY: the piece lies in one of `buffers`.
            unsafe { self.reader.read(sources[index], bytes) }.map_err(io::Error::other)
        };
        let mut writer = self.writer.lock().unwrap_or_else(PoisonError::into_inner);
        let Written { id, changed } = writer.write(state, &[], &get)?;
        (self.changed, self.last_taken) = (changed, Instant::now());
        Ok(id)
    }

    /// Waits for the last write and for the device, and gives the address of each piece.
    fn prepare(&mut self, buffers: &Named, state: &[u8]) -> Result<Vec<u64>> {
        vgpu_checkpoint::check_state(state.len())?;
        if !buffers.iter().map(describe).eq(self.arrays.iter().cloned()) {
            let wrong =
                "a checkpoint takes the buffers that were named at the start, in that order";
            return Err(StoreError::Invalid(wrong.into()).into());
        }
        buffers.iter().try_for_each(|(_, buffer)| self.device.expect_same(&buffer.device))?;
        self.settle()?;
        self.device.synchronize()?;
        Ok(self.pieces.iter().map(|piece| buffers[piece.array].1.address + piece.offset).collect())
    }

    pub fn wait(&mut self) -> Result<()> {
        if let Some(thread) = self.writing.take() {
            self.changed = thread.join().unwrap_or_else(|p| panic::resume_unwind(p))?.changed;
        }
        Ok(())
    }

    /// Waits for the write. A full disk is no reason to stop work that is going well.
    fn settle(&mut self) -> Result<()> {
        match self.wait() {
            Err(Error::Checkpoint(error @ StoreError::Io { .. })) => {
                warn(&format!("a checkpoint failed, and the work goes on: {error}"));
                Ok(())
            }
            other => other,
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        if let Some(Ok(Err(error))) = self.writing.take().map(JoinHandle::join) {
            warn(&format!("the last checkpoint failed: {error}"));
        }
    }
}
