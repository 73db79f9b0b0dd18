//! Opens `libcuda.so.1`.

use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::OnceLock;

use libloading::Library;

use crate::prelude::*;

/// The driver of the toolkit that linked this program, for machines with no other.
static FALLBACK: OnceLock<PathBuf> = OnceLock::new();

macro_rules! driver {
    ($($symbol:ident($($arg:ident: $ty:ty),*);)*) => {
        pub(crate) struct Driver {
            $($symbol: Option<unsafe extern "C" fn($($ty),*) -> CUresult>,)*
        }

        #[allow(dead_code, clippy::too_many_arguments, reason = "it mirrors the whole driver API")]
        impl Driver {
            fn bind(library: &'static Library) -> Self {
                // SAFETY: each type is the symbol's documented signature, and the library stays open.
                unsafe { Self { $($symbol: library.get(stringify!($symbol)).ok().map(|f| *f),)* } }
            }

            $(
                /// # Safety
                /// Pointers must be as the driver function of this name requires.
                pub(crate) unsafe fn $symbol(&self, $($arg: $ty),*) -> Result {
                    let function = self.$symbol.ok_or(cudaErrorCallRequiresNewerDriver)?;
                    // SAFETY: the caller's promise.
                    check(unsafe { function($($arg),*) })
                }
            )*
        }
    };
}
vgpu_cuda::functions!(driver);

/// The driver, initialised.
pub(crate) fn driver() -> Result<&'static Driver> {
    static DRIVER: OnceLock<Result<Driver>> = OnceLock::new();
    DRIVER.get_or_init(open).as_ref().map_err(|&error| error)
}

fn open() -> Result<Driver> {
    // SAFETY: a CUDA driver's initialisers are safe to run at any time.
    let load = |name: &OsStr| unsafe { Library::new(name) };
    let library = load(OsStr::new("libcuda.so.1"))
        .or_else(|error| FALLBACK.get().and_then(|path| load(path.as_os_str()).ok()).ok_or(error))
        .map_err(|error| {
            // Many programs check no status, and would go on to print nonsense.
            let cause = std::error::Error::source(&error).unwrap_or(&error);
            eprintln!(
                "vgpu: no CUDA device ({cause}). In a pod, ask for vgpu.spacewink.io/gpu; \
                 elsewhere, run the program with `vgpu exec`."
            );
            cudaErrorInsufficientDriver
        })?;
    let driver = Driver::bind(Box::leak(Box::new(library)));
    // SAFETY: it takes no pointer.
    unsafe { driver.cuInit(0) }?;
    Ok(driver)
}

plain_api! {
    fn __vgpuSetFallbackDriver(path: *const c_char) -> () {
        FALLBACK.get_or_init(|| OsStr::from_bytes(CStr::from_ptr(path).to_bytes()).into());
    } else ();
}
