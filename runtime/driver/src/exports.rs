//! The exported symbols, and finding them by name and version.

use vgpu_cuda::*;

use crate::edge::{Failure, FromC, guard, say_once, unsupported};
use crate::{api, state};

pub struct Export {
    symbol: Symbol,
    since: c_int,
    plain: *const (),
    /// The same, where the null stream is the calling thread's own.
    per_thread: *const (),
}

macro_rules! serve {
    ($($symbol:ident($($arg:ident: $ty:ty),*) $(since $version:literal)?;)*) => {
        $(
            #[unsafe(no_mangle)]
            #[allow(unused_unsafe)]
            unsafe extern "C" fn $symbol($($arg: $ty),*) -> CUresult {
                // SAFETY: the C caller keeps to the API's documented contract.
                guard(|| unsafe { api::$symbol($(FromC::from_c($arg)),*) })
            }
        )*

        const SERVED: &[Export] = &[$({
            // A macro cannot tell which functions have which suffix, so all get both.
            #[unsafe(export_name = concat!(stringify!($symbol), "_ptds"))]
            #[unsafe(naked)]
            extern "C" fn alias() {
                std::arch::naked_asm!("jmp {}", sym per_thread)
            }
            #[unsafe(export_name = concat!(stringify!($symbol), "_ptsz"))]
            unsafe extern "C" fn per_thread($($arg: $ty),*) -> CUresult {
                // SAFETY: as for the plain function.
                state::with_per_thread_default(|| unsafe { $symbol($($arg),*) })
            }
            Export {
                symbol: Symbol(stringify!($symbol)),
                since: 0 $(+ $version)?,
                plain: $symbol as _,
                per_thread: per_thread as _,
            }
        }),*];
    };
}
table!(serve);

/// Only NVIDIA's own runtime and libraries ask for the private tables, and they ask first of all.
fn refusal(symbol: &str) -> Failure {
    if symbol != "cuGetExportTable" {
        return unsupported(symbol);
    }
    say_once(api::image::NVCC_ADVICE.into());
    Failure(CUDA_ERROR_NOT_SUPPORTED)
}

macro_rules! refuse {
    ($($symbol:ident $(since $version:literal)?,)*) => {
        $(
            // In this ABI the caller removes the arguments, so one signature stands for all.
            #[unsafe(no_mangle)]
            extern "C" fn $symbol() -> CUresult {
                guard(|| Err(refusal(stringify!($symbol))))
            }
        )*

        const REFUSED: &[Export] = &[$(Export {
            symbol: Symbol(stringify!($symbol)),
            since: 0 $(+ $version)?,
            plain: $symbol as _,
            per_thread: $symbol as _,
        }),*];
    };
}
vgpu_cuda::unsupported!(refuse);

/// The newest form of a function that a program built for `version` can know.
pub fn find(
    name: &[u8],
    version: c_int,
    per_thread: bool,
) -> Result<*const (), CUdriverProcAddressQueryResult> {
    let forms = || SERVED.iter().chain(REFUSED).filter(|e| e.symbol.name().as_bytes() == name);
    match forms().filter(|export| export.since <= version).max_by_key(|export| export.since) {
        Some(export) => Ok(if per_thread { export.per_thread } else { export.plain }),
        None if forms().next().is_some() => Err(CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT),
        None => Err(CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND),
    }
}
