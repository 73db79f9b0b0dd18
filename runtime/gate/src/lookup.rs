//! Putting hooks in place of what `cuGetProcAddress` gives.

use std::ffi::CStr;
use std::num::NonZeroUsize;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use vgpu_cuda::*;

use crate::hooks::HOOKS;
use crate::{Result, real, report};

/// One form of a hooked function.
pub struct Hook {
    /// The export's name, ending in a NUL.
    pub symbol: &'static str,
    /// A version of CUDA in which the function's bare name means this form.
    pub version: c_int,
    pub per_thread: bool,
    pub ours: fn() -> usize,
    pub real: OnceLock<Option<NonZeroUsize>>,
}

impl Hook {
    pub fn real(&self) -> Result<NonZeroUsize> {
        let found = self
            .real
            .get_or_init(|| real::export(self.symbol).or_else(|| self.by_version(self.per_thread)));
        found.ok_or(CUDA_ERROR_NOT_SUPPORTED)
    }

    fn name(&self) -> &'static str {
        self.symbol.split(['_', '\0']).next().unwrap_or_default()
    }

    fn by_version(&self, per_thread: bool) -> Option<NonZeroUsize> {
        let name = format!("{}\0", self.name());
        let flags = if per_thread {
            CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM
        } else {
            CU_GET_PROC_ADDRESS_LEGACY_STREAM
        };
        let name = &name.as_bytes()[0];
        let found =
            real::get(|out| real::cuGetProcAddress(name, out, self.version, flags.0.into()));
        NonZeroUsize::new(found.ok()?)
    }
}

/// Replaces the driver's answer if it is a function that we hook. The driver has chosen the form,
/// so comparing addresses never pairs a hook with a signature that it does not have.
pub fn substitute(name: &CStr, version: c_int, function: &mut usize) {
    let forms = || HOOKS.iter().filter(|hook| hook.name().as_bytes() == name.to_bytes());
    let (Some(theirs), Some(_)) = (NonZeroUsize::new(*function), forms().next()) else { return };
    let is_theirs = |hook: &Hook, per_thread| hook.by_version(per_thread) == Some(theirs);
    let exact = forms().find(|hook| hook.real() == Ok(theirs) || is_theirs(hook, hook.per_thread));
    // A driver may have a per-thread form of a function that takes no stream.
    match exact.or_else(|| forms().find(|hook| is_theirs(hook, true))) {
        Some(hook) => *function = (hook.ours)(),
        None if version > NEWEST_KNOWN => {
            static SAID: AtomicBool = AtomicBool::new(false);
            if !SAID.swap(true, Relaxed) {
                let name = name.to_string_lossy();
                report(format!("this form of {name} is newer than the gate, and is not counted"));
            }
        }
        None => {}
    }
}

/// Up to this version, the forms that have no hook are those with 32-bit addresses, which no
/// context of today accepts.
const NEWEST_KNOWN: c_int = 13000;
