//! Getting the buffers' bytes to the writer while kernels go on.

use std::sync::{Mutex, PoisonError};

use cudarc::driver::result::stream::StreamKind;
use vgpu_checkpoint::Piece;
use vgpu_grant::Grant;

use crate::{Buffer, Device, Error, MemoryInfo, Result, Stream};

/// A copy of the buffers, or of as much as fits. It is in device memory: a card copies there at its
/// own speed, and on a CPU slice it counts against the grant, so it cannot get the pod killed.
pub(super) struct Snapshot {
    room: Buffer,
    stream: Stream,
}

impl Snapshot {
    /// The room is taken now, since allocating it takes longer than filling it.
    pub fn new(device: &Device, pieces: &[Piece], percent: u8) -> Result<Self> {
        let MemoryInfo { free, total } = device.memory()?;
        // Memory beyond the grant's is spill, and a copy on the disk would gain nothing.
        let resident = Grant::load().map_or(total, |grant| grant.memory_bytes as usize);
        let free = free.saturating_sub(total.saturating_sub(resident));
        let size = pieces.iter().map(|piece| piece.len).sum::<usize>();
        let room = match device.malloc(size.min(free / 100 * usize::from(percent))) {
            // Another process of the slice has just taken it.
            Err(Error::OutOfMemory { .. }) => device.borrow_nothing(),
            other => other?,
        };
        device.synchronize()?;
        Ok(Self { room, stream: device.stream()? })
    }

    /// Copies pieces from their `sources`, and points those at the copies. Gives the pieces that did
    /// not fit, in order. Those that are likely to have changed get the room first, since one that
    /// has not is quick to pass over.
    pub fn fill(
        &self,
        pieces: &[Piece],
        likely: &[bool],
        sources: &mut [u64],
    ) -> Result<Vec<usize>> {
        let mut left = self.room.size();
        let mut fits = vec![false; pieces.len()];
        for wanted in [true, false] {
            for (index, piece) in pieces.iter().enumerate() {
                if likely[index] == wanted && piece.len <= left {
                    (fits[index], left) = (true, left - piece.len);
                }
            }
        }
        let (copied, in_place): (Vec<_>, Vec<_>) = (0..pieces.len()).partition(|&at| fits[at]);
        let mut next = self.room.address;
        for run in copied.chunk_by(|&a, &b| a + 1 == b && pieces[a].array == pieces[b].array) {
            let (from, to) = (sources[run[0]], next);
            for &index in run {
                sources[index] = next;
                next += pieces[index].len as u64;
            }
            // SAFETY: the run lies in one buffer and fits the room, and both outlive the wait below.
            unsafe { self.stream.copy_any(from, to, (next - to) as usize) }?;
        }
        self.stream.synchronize()?;
        Ok(in_place)
    }
}

/// Reads on streams that do not wait for the program's work: one for each thread that is reading.
pub(super) struct Reader {
    device: Device,
    idle: Mutex<Vec<Stream>>,
}

impl Reader {
    pub fn new(device: &Device) -> Self {
        Self { device: device.clone(), idle: Mutex::default() }
    }

    /// # Safety
    ///
    /// As many bytes as `into` holds lie in one allocation at `address`.
    pub unsafe fn read(&self, address: u64, into: &mut [u8]) -> Result<()> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let found = idle().pop();
        let stream = found.map_or_else(|| self.device.stream_of(StreamKind::NonBlocking), Ok)?;
        // SAFETY: the caller vouches for the source, and the copy ends before `into` is given back.
        unsafe { stream.copy_any(address, into.as_mut_ptr() as u64, into.len()) }?;
        stream.synchronize()?;
        idle().push(stream);
        Ok(())
    }
}
