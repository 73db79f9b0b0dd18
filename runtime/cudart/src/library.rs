//! Code that is loaded while the program runs, and the driver's own functions.

use crate::prelude::*;
use crate::registry::{forget_kernels, note_kernel};

/// # Safety
/// The pointers must be as `cuGetProcAddress` requires.
unsafe fn entry_point(
    name: *const c_char,
    function: *mut *mut c_void,
    version: c_int,
    flags: c_ulonglong,
    status: *mut CUdriverProcAddressQueryResult,
) -> Result {
    let per_thread = flags == 0 && !resolve(null_mut()).is_null();
    let flags =
        if per_thread { CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM.0.into() } else { flags };
    // SAFETY: the caller's promise.
    unsafe { driver()?.cuGetProcAddress_v2(name, function, version, flags, status) }
}

api! {
    fn cudaGetDriverEntryPoint(
        name: *const c_char, function: *mut *mut c_void, flags: c_ulonglong,
        status: *mut CUdriverProcAddressQueryResult = 0,
    ) {
        entry_point(name, function, CUDA_VERSION, flags, status)
    }

    fn cudaGetDriverEntryPointByVersion(
        name: *const c_char, function: *mut *mut c_void, version: c_uint, flags: c_ulonglong,
        status: *mut CUdriverProcAddressQueryResult = 0,
    ) {
        entry_point(name, function, version as c_int, flags, status)
    }

    fn cudaLibraryLoadData(
        library: *mut CUlibrary, image: *const c_void, options: *mut CUjit_option,
        values: *mut *mut c_void, count: c_uint, library_options: *mut CUlibraryOption,
        library_values: *mut *mut c_void, library_count: c_uint,
    ) { => cuLibraryLoadData }
    fn cudaLibraryLoadFromFile(
        library: *mut CUlibrary, path: *const c_char, options: *mut CUjit_option,
        values: *mut *mut c_void, count: c_uint, library_options: *mut CUlibraryOption,
        library_values: *mut *mut c_void, library_count: c_uint,
    ) { => cuLibraryLoadFromFile }
    fn cudaLibraryGetKernelCount(count: *mut c_uint, library: CUlibrary)
        { => cuLibraryGetKernelCount }
    fn cudaLibraryGetGlobal(
        address: *mut CUdeviceptr, bytes: *mut usize, library: CUlibrary, name: *const c_char,
    ) { => cuLibraryGetGlobal }
    fn cudaLibraryGetManaged(
        address: *mut CUdeviceptr, bytes: *mut usize, library: CUlibrary, name: *const c_char,
    ) { => cuLibraryGetManaged }

    fn cudaLibraryUnload(library: CUlibrary) {
        driver()?.cuLibraryUnload(library).inspect(|()| forget_kernels(library))
    }

    fn cudaLibraryGetKernel(kernel: *mut CUkernel, library: CUlibrary, name: *const c_char) {
        driver()?.cuLibraryGetKernel(kernel, library, name).inspect(|()| note_kernel(*kernel, library))
    }

    fn cudaLibraryEnumerateKernels(kernels: *mut CUkernel, count: c_uint, library: CUlibrary) {
        let found = fetch(|found| driver()?.cuLibraryGetKernelCount(found, library))?;
        driver()?.cuLibraryEnumerateKernels(kernels, count, library)?;
        (0..found.min(count) as usize).for_each(|index| note_kernel(*kernels.add(index), library));
        Ok(())
    }

    fn cudaKernelSetAttributeForDevice(
        kernel: CUkernel, which: cudaFuncAttribute, value: c_int, device: c_int,
    ) {
        driver()?.cuKernelSetAttribute(CUfunction_attribute(which.0 as u32), value, kernel, device)
    }
}
