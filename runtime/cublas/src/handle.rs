//! A handle, and its settings.

use std::collections::BTreeMap;
use std::ffi::{c_int, c_void};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use vgpu_ops::{Method, Queue};

use crate::arguments::{Device, Out};
use crate::status::{Failure, Result, Status, invalid};

/// The release of cuBLAS whose interface this is: 12.0.0.
const VERSION: [c_int; 3] = [12, 0, 0];
const PEDANTIC_MATH: c_int = 2;

#[derive(Clone)]
pub struct Blas {
    pub queue: Queue,
    /// 1 if scalars and results are in the device's memory.
    pointer_mode: c_int,
    math_mode: c_int,
    atomics_mode: c_int,
}

impl Blas {
    pub fn has_device_scalars(&self) -> bool {
        self.pointer_mode == 1
    }

    pub fn method(&self) -> Method {
        if self.math_mode & 15 == PEDANTIC_MATH { Method::Classical } else { Method::Auto }
    }
}

/// A number that is never used twice, so a stale handle is an error and not a wild pointer.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Handle(usize);

fn handles() -> MutexGuard<'static, BTreeMap<usize, Blas>> {
    static HANDLES: Mutex<BTreeMap<usize, Blas>> = Mutex::new(BTreeMap::new());
    HANDLES.lock().unwrap_or_else(PoisonError::into_inner)
}

fn unknown() -> Failure {
    Failure(Status::NotInitialized, "the handle is not one from cublasCreate".into())
}

impl Handle {
    pub fn get(self) -> Result<Blas> {
        handles().get(&self.0).cloned().ok_or_else(unknown)
    }

    fn change(self, change: impl FnOnce(&mut Blas)) -> Result {
        handles().get_mut(&self.0).map(change).ok_or_else(unknown)
    }
}

/// A `cudaStream_t` of the current context, which outlives its use.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Stream(*mut c_void);

impl Stream {
    pub const DEFAULT: Self = Self(null_mut());

    pub fn queue(self) -> Result<Queue> {
        // SAFETY: see the type's comment.
        Ok(unsafe { Queue::current(self.0) }?)
    }
}

fn mode(mode: c_int, is_known: bool) -> Result<c_int> {
    if is_known { Ok(mode) } else { Err(invalid(format!("there is no mode {mode}"))) }
}

calls! {
    fn cublasCreate_v2(handle: Out<Handle>) {
        static NEXT: AtomicUsize = AtomicUsize::new(1);
        let (queue, number) = (Stream::DEFAULT.queue()?, NEXT.fetch_add(1, Ordering::Relaxed));
        handle.put(Handle(number))?;
        handles().insert(number, Blas { queue, pointer_mode: 0, math_mode: 0, atomics_mode: 0 });
        Ok(())
    }

    fn cublasDestroy_v2(handle: Handle) {
        let removed = handles().remove(&handle.0);
        removed.map(drop).ok_or_else(unknown)
    }

    fn cublasGetVersion_v2(_handle: Handle, version: Out<c_int>) {
        version.put(VERSION[0] * 10000 + VERSION[1] * 100 + VERSION[2])
    }

    fn cublasGetProperty(property: c_int, value: Out<c_int>) {
        value.put(*VERSION.get(property as usize).ok_or_else(|| invalid("there is no such property"))?)
    }

    fn cublasSetStream_v2(handle: Handle, stream: Stream) {
        let queue = stream.queue()?;
        handle.change(|blas| blas.queue = queue)
    }

    fn cublasGetStream_v2(handle: Handle, stream: Out<Stream>) {
        stream.put(Stream(handle.get()?.queue.stream().handle()))
    }

    fn cublasSetWorkspace_v2(handle: Handle, _workspace: Device, _bytes: usize) {
        handle.get().map(drop)
    }

    fn cublasSetPointerMode_v2(handle: Handle, given: c_int) {
        let mode = mode(given, matches!(given, 0 | 1))?;
        handle.change(|blas| blas.pointer_mode = mode)
    }

    fn cublasGetPointerMode_v2(handle: Handle, mode: Out<c_int>) {
        mode.put(handle.get()?.pointer_mode)
    }

    fn cublasSetMathMode(handle: Handle, given: c_int) {
        let mode = mode(given, matches!(given & !16, 0..=3))?;
        handle.change(|blas| blas.math_mode = mode)
    }

    fn cublasGetMathMode(handle: Handle, mode: Out<c_int>) {
        mode.put(handle.get()?.math_mode)
    }

    fn cublasSetAtomicsMode(handle: Handle, given: c_int) {
        let mode = mode(given, matches!(given, 0 | 1))?;
        handle.change(|blas| blas.atomics_mode = mode)
    }

    fn cublasGetAtomicsMode(handle: Handle, mode: Out<c_int>) {
        mode.put(handle.get()?.atomics_mode)
    }
}
