//! Exports that only jump to the real driver, whatever their arguments.

use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use vgpu_cuda::{CUDA_ERROR_NOT_SUPPORTED, CUresult};

use crate::real;

/// Stands for a function that is newer than the driver.
extern "C" fn missing() -> CUresult {
    CUDA_ERROR_NOT_SUPPORTED
}

macro_rules! forward {
    ($($symbol:ident)*) => {
        $(mod $symbol {
            use super::*;

            pub static TARGET: AtomicPtr<()> = AtomicPtr::new(missing as _);

            #[unsafe(naked)]
            #[unsafe(no_mangle)]
            extern "C" fn $symbol() {
                std::arch::naked_asm!("jmp qword ptr [rip + {}]", sym TARGET)
            }
        })*

        static TARGETS: &[(&str, &AtomicPtr<()>)] =
            &[$((concat!(stringify!($symbol), "\0"), &$symbol::TARGET)),*];
    };
}
include!(concat!(env!("OUT_DIR"), "/forwarded.rs"));

/// The loader runs this after the real driver's own constructors, and before any caller.
#[used]
#[unsafe(link_section = ".init_array")]
static BIND: extern "C" fn() = {
    extern "C" fn bind() {
        for (name, target) in TARGETS {
            if let Some(address) = real::export(name) {
                target.store(address.get() as _, Relaxed);
            }
        }
    }
    bind
};
