//! What the process keeps for each device, and frees that do not wait.
//!
//! A driver's free waits for all queued work. Python frees wherever a reference ends, with the GIL
//! held and deaf to Ctrl-C. So what is dropped while the device is busy is put off until it is not.

use std::mem::{self, ManuallyDrop};
use std::ops::Deref;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use pyo3::prelude::*;
use vgpu_ops::Queue;
use vgpu_runtime::{Device, Error};

use crate::error::Result;
use crate::stream::Lane;
use crate::wait::interruptible;

const MAX_DEVICES: usize = 64;
/// With this much put off, the next allocation waits. Each object counts as a page at least.
const MAX_PUT_OFF_BYTES: usize = 64 << 20;
const PAGE: usize = 4096;

pub struct Slot {
    pub ordinal: usize,
    pub device: Device,
    pub default: Arc<Lane>,
    put_off: Mutex<Vec<Box<dyn Send>>>,
    put_off_bytes: AtomicUsize,
}

impl Slot {
    pub fn open(py: Python, ordinal: usize) -> Result<&'static Self> {
        static SLOTS: [OnceLock<Slot>; MAX_DEVICES] = [const { OnceLock::new() }; _];
        if let Some(slot) = SLOTS.get(ordinal).and_then(OnceLock::get) {
            return Ok(slot);
        }
        let device = py.detach(|| Device::exclusive(ordinal))?;
        let cell = SLOTS.get(ordinal).ok_or(Error::NoDevice { ordinal, count: MAX_DEVICES })?;
        let default = Lane::new(device.default_stream());
        let (put_off, put_off_bytes) = Default::default();
        Ok(cell.get_or_init(|| Self { ordinal, device, default, put_off, put_off_bytes }))
    }

    /// `value`, whose drop frees `bytes` and would wait for the device.
    pub fn hold<T: Send>(&'static self, value: T, bytes: usize) -> Held<T> {
        Held { value: ManuallyDrop::new(value), slot: self, bytes }
    }

    /// Waits for the work in every stream.
    pub fn synchronize(&'static self, py: Python) -> Result {
        self.wait(py, move || {
            self.device.synchronize()?;
            self.default.queue.synchronize()
        })
    }

    /// Makes a call that waits for queued work.
    pub fn wait(
        &self,
        py: Python,
        call: impl FnOnce() -> vgpu_ops::Result<()> + Send + 'static,
    ) -> Result {
        if self.device.may_be_busy() {
            interruptible(py, call)?
        } else {
            py.detach(call)?
        }
        self.sweep(py);
        Ok(())
    }

    /// Runs `work`, which may allocate and wait, on the current stream and without the GIL.
    pub fn run<T: Send + 'static>(
        &'static self,
        py: Python,
        is_long: bool,
        work: impl Fn(&Queue) -> vgpu_ops::Result<T> + Send + Sync + 'static,
    ) -> Result<T> {
        self.make_room(py)?;
        let lane = Lane::current(py, self)?;
        if !is_long && !self.device.is_busy() {
            return Ok(py.detach(|| work(&lane.queue))?);
        }
        interruptible(py, move || match work(&lane.queue) {
            Err(vgpu_ops::Error::Device(Error::OutOfMemory { .. })) => {
                self.device.synchronize()?;
                drop(self.take_put_off());
                work(&lane.queue)
            }
            result => result,
        })
    }

    /// Whether an allocation of `bytes` needs memory that is still to be freed.
    pub fn lacks(&self, bytes: usize) -> Result<bool> {
        Ok(self.put_off_bytes.load(Relaxed) > 0 && self.device.memory()?.free < bytes)
    }

    /// Comes before an allocation.
    pub fn make_room(&'static self, py: Python) -> Result {
        if self.put_off_bytes.load(Relaxed) > MAX_PUT_OFF_BYTES {
            return self.synchronize(py);
        }
        self.sweep(py);
        Ok(())
    }

    /// Frees what was put off, unless that would wait.
    pub fn sweep(&self, py: Python) {
        if self.put_off_bytes.load(Relaxed) > 0 && !self.device.is_busy() {
            py.detach(|| drop(self.take_put_off()));
        }
    }

    fn put_off(&self) -> MutexGuard<'_, Vec<Box<dyn Send>>> {
        self.put_off.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn take_put_off(&self) -> Vec<Box<dyn Send>> {
        self.put_off_bytes.store(0, Relaxed);
        mem::take(&mut self.put_off())
    }
}

pub struct Held<T: Send + 'static> {
    value: ManuallyDrop<T>,
    pub slot: &'static Slot,
    bytes: usize,
}

impl<T: Send> Deref for Held<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: Send> Drop for Held<T> {
    fn drop(&mut self) {
        // SAFETY: nothing uses the field after this.
        let value = unsafe { ManuallyDrop::take(&mut self.value) };
        if self.slot.device.is_busy() {
            self.slot.put_off().push(Box::new(value));
            self.slot.put_off_bytes.fetch_add(self.bytes.max(PAGE), Relaxed);
        }
    }
}
