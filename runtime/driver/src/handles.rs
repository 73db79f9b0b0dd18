//! Handles are numbers that are never used twice, so a stale or wild one is an error, not a crash.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, PoisonError, RwLock};

use vgpu_cuda::CUDA_ERROR_INVALID_HANDLE;

use crate::edge::{Failure, Result};

const INVALID_HANDLE: Failure = Failure(CUDA_ERROR_INVALID_HANDLE);

pub fn fresh<H>() -> *mut H {
    static NEXT: AtomicUsize = AtomicUsize::new(0x1000);
    NEXT.fetch_add(16, Relaxed) as *mut H
}

pub struct Handles<T>(RwLock<BTreeMap<usize, Arc<T>>>);

impl<T> Default for Handles<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Handles<T> {
    pub const fn new() -> Self {
        Self(RwLock::new(BTreeMap::new()))
    }

    pub fn all(&self) -> Vec<Arc<T>> {
        self.0.read().unwrap_or_else(PoisonError::into_inner).values().cloned().collect()
    }

    pub fn add<H>(&self, value: T) -> *mut H {
        let handle = fresh();
        self.insert(handle, value);
        handle
    }

    pub fn insert<H>(&self, handle: *mut H, value: T) {
        self.0
            .write()
            .unwrap_or_else(PoisonError::into_inner)
            .insert(handle as usize, value.into());
    }

    pub fn get<H>(&self, handle: *mut H) -> Result<Arc<T>> {
        let all = self.0.read().unwrap_or_else(PoisonError::into_inner);
        all.get(&(handle as usize)).cloned().ok_or(INVALID_HANDLE)
    }

    pub fn find<H>(&self, select: impl Fn(&T) -> bool) -> Option<*mut H> {
        let all = self.0.read().unwrap_or_else(PoisonError::into_inner);
        all.iter().find(|(_, value)| select(value)).map(|(handle, _)| *handle as *mut H)
    }

    pub fn remove<H>(&self, handle: *mut H) -> Result<Arc<T>> {
        let mut all = self.0.write().unwrap_or_else(PoisonError::into_inner);
        all.remove(&(handle as usize)).ok_or(INVALID_HANDLE)
    }

    pub fn remove_all(&self, select: impl Fn(&T) -> bool) {
        self.0.write().unwrap_or_else(PoisonError::into_inner).retain(|_, value| !select(value));
    }
}
