//! Maps the host addresses of kernels and variables to the driver's handles.
//!
//! clang gives each source a constructor that registers its PTX and names here. The driver sees a
//! module only when one of its names is first used in a context.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::context::current_device;
use crate::driver::Driver;
use crate::prelude::*;

/// What clang passes to `__cudaRegisterFatBinary`. Its address names the module.
#[repr(C)]
struct Wrapper {
    _magic_and_version: [c_int; 2],
    image: *const c_void,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Kernel,
    Variable,
}

/// A context's device and its unique number. Its handle could be used again.
type Context = (c_int, c_ulonglong);
/// A module's handle, once it has been loaded. Loading locks only this, as it can take a while.
type Slot = Arc<Mutex<Option<Result<usize>>>>;

struct Registry {
    /// Each host address's modules and names. An inline kernel is in every module that uses it.
    names: BTreeMap<(Kind, usize), Vec<(usize, CString)>>,
    modules: BTreeMap<(Context, usize), Slot>,
    kernels: BTreeMap<(Context, usize), usize>,
    /// The libraries of kernels that were loaded by hand. Such a handle may stand for a stub.
    loaded: BTreeMap<usize, usize>,
    /// For each `__managed__` variable: where host code reads its address, and its size.
    managed: BTreeMap<usize, usize>,
}

fn registry() -> MutexGuard<'static, Registry> {
    static REGISTRY: Mutex<Registry> = Mutex::new(Registry {
        names: BTreeMap::new(),
        modules: BTreeMap::new(),
        kernels: BTreeMap::new(),
        loaded: BTreeMap::new(),
        managed: BTreeMap::new(),
    });
    REGISTRY.lock().unwrap_or_else(PoisonError::into_inner)
}

fn context(cu: &Driver) -> Result<Context> {
    // SAFETY: `fetch` passes a writable pointer, and null means the current context.
    let id = fetch(|id| unsafe { cu.cuCtxGetId(null_mut(), id) })?;
    Ok((current_device()?, id))
}

/// The loaded module that holds `address`, and its name there.
fn locate(
    cu: &Driver,
    kind: Kind,
    address: usize,
    unknown: cudaError,
) -> Result<(CUmodule, CString)> {
    let context = context(cu)?;
    let (wrapper, name, slot) = {
        let mut registry = registry();
        let found = registry.names.get(&(kind, address)).and_then(|names| names.first());
        let (wrapper, name) = found.ok_or(unknown)?.clone();
        (wrapper, name, registry.modules.entry((context, wrapper)).or_default().clone())
    };
    let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
    let load = || {
        // SAFETY: a wrapper and its image are static data of the code that registered them.
        fetch(|module| unsafe { cu.cuModuleLoadData(module, (*(wrapper as *const Wrapper)).image) })
            .inspect(|&module| crate::nested::notice(module))
    };
    let module = slot.unwrap_or_else(|| load().map(|module| module as usize));
    // Bad PTX stays bad, and is not compiled again for each launch. Other failures may pass.
    if matches!(module, Ok(_) | Err(cudaErrorInvalidPtx)) {
        *slot = Some(module);
    }
    Ok((module? as CUmodule, name))
}

/// The kernel whose host stub is at `address`, in the current context.
pub(crate) fn kernel(address: *const c_void) -> Result<CUfunction> {
    let cu = current()?;
    let key = (context(cu)?, address as usize);
    if let Some(&function) = registry().kernels.get(&key) {
        return Ok(function as CUfunction);
    }
    // SAFETY: `fetch` passes a writable pointer, and the name ends in NUL.
    let found = fetch(|function| unsafe {
        if registry().loaded.contains_key(&key.1) {
            return cu.cuKernelGetFunction(function, key.1 as CUkernel);
        }
        let (module, name) = locate(cu, Kind::Kernel, key.1, cudaErrorInvalidDeviceFunction)?;
        cu.cuModuleGetFunction(function, module, name.as_ptr())
    });
    match found {
        Err(cudaErrorSymbolNotFound) => Err(cudaErrorInvalidDeviceFunction),
        found => found.inspect(|&function| _ = registry().kernels.insert(key, function as usize)),
    }
}

/// The inverse of [`kernel`].
pub(crate) fn stub_of(function: CUfunction) -> Option<*mut c_void> {
    let registry = registry();
    let (&(_, stub), _) =
        registry.kernels.iter().find(|(_, known)| **known == function as usize)?;
    Some(stub as *mut c_void)
}

pub(crate) fn note_kernel(kernel: CUkernel, library: CUlibrary) {
    registry().loaded.insert(kernel as usize, library as usize);
}

pub(crate) fn forget_kernels(library: CUlibrary) {
    let mut registry = registry();
    registry.loaded.retain(|_, holder| *holder != library as usize);
    registry.kernels.clear();
}

/// Host code makes no call before it uses a managed variable, so its module is loaded at once.
/// With no device it gets zeros of its own, and the program lives to see its first call fail.
fn bind(pointer: usize, bytes: usize) {
    #[derive(Clone, Copy)]
    #[repr(align(256))]
    struct Aligned(#[allow(dead_code)] [u8; 256]);
    let zeros = || vec![Aligned([0; 256]); bytes / 256 + 1].leak().as_mut_ptr().cast();
    let address = variable(pointer as *const c_void).map_or_else(|_| zeros(), |found| found.0);
    // SAFETY: the pointer is static data of the code that registered it.
    let before = unsafe { (pointer as *mut *mut c_void).replace(address) };
    // The symbol calls are given the variable's address.
    let names = &mut registry().names;
    names.remove(&(Kind::Variable, before as usize));
    let own = names.get(&(Kind::Variable, pointer)).cloned().unwrap_or_default();
    names.insert((Kind::Variable, address as usize), own);
}

/// After a reset, which gives managed variables their first values again.
pub(crate) fn bind_managed() {
    let managed = registry().managed.clone();
    managed.into_iter().for_each(|(pointer, bytes)| bind(pointer, bytes));
}

/// The device address and size of the variable whose host shadow is at `address`.
pub(crate) fn variable(address: *const c_void) -> Result<(*mut c_void, usize)> {
    let (cu, mut size) = (current()?, 0);
    let (module, name) = locate(cu, Kind::Variable, address as usize, cudaErrorInvalidSymbol)?;
    // SAFETY: both results go to locals, and the name ends in NUL.
    match fetch(|at| unsafe { cu.cuModuleGetGlobal_v2(at, &mut size, module, name.as_ptr()) }) {
        Err(cudaErrorSymbolNotFound) => Err(cudaErrorInvalidSymbol),
        found => Ok((found? as *mut c_void, size)),
    }
}

/// Drops the handles that resetting `device` destroys.
pub(crate) fn forget_device(device: c_int) {
    let mut registry = registry();
    registry.modules.retain(|&((on, _), _), _| on != device);
    registry.kernels.retain(|&((on, _), _), _| on != device);
}

fn register(kind: Kind, module: *mut c_void, address: *const c_void, name: &CStr) {
    let entry = (module as usize, name.to_owned());
    registry().names.entry((kind, address as usize)).or_default().push(entry);
}

// clang passes these more arguments than they read.
plain_api! {
    fn __cudaRegisterFatBinary(wrapper: *mut c_void) -> *mut c_void { wrapper } else wrapper;

    fn __cudaRegisterFatBinaryEnd(_module: *mut c_void) -> () {} else ();

    fn __cudaRegisterFunction(module: *mut c_void, stub: *const c_void, name: *const c_char) -> () {
        register(Kind::Kernel, module, stub, CStr::from_ptr(name));
    } else ();

    fn __cudaRegisterVar(module: *mut c_void, shadow: *const c_void, name: *const c_char) -> () {
        register(Kind::Variable, module, shadow, CStr::from_ptr(name));
    } else ();

    // A texture reference is a variable that holds a texture object.
    fn __cudaRegisterTexture(module: *mut c_void, shadow: *const c_void, name: *const c_char) -> () {
        register(Kind::Variable, module, shadow, CStr::from_ptr(name));
    } else ();

    fn __cudaRegisterManagedVar(
        module: *mut c_void, pointer: *mut *mut c_void, name: *const c_char, _again: *const c_char,
        _external: c_int, bytes: usize,
    ) -> () {
        register(Kind::Variable, module, pointer.cast(), CStr::from_ptr(name));
        registry().managed.insert(pointer as usize, bytes);
        bind(pointer as usize, bytes);
    } else ();

    // The driver keeps the module until its context ends: this mostly runs at exit, when waiting
    // for the module's kernels would only delay it.
    fn __cudaUnregisterFatBinary(module: *mut c_void) -> () {
        let mut registry = registry();
        registry.names.retain(|_, names| {
            names.retain(|&(holder, _)| holder != module as usize);
            !names.is_empty()
        });
        let Registry { names, managed, .. } = &mut *registry;
        managed.retain(|&pointer, _| names.contains_key(&(Kind::Variable, pointer)));
        registry.modules.retain(|&(_, wrapper), _| wrapper != module as usize);
        registry.kernels.clear();
    } else ();
}

api! {
    fn cudaGetSymbolAddress(address: *mut *mut c_void, symbol: *const c_void) {
        put(address, variable(symbol)?.0)
    }

    fn cudaGetSymbolSize(bytes: *mut usize, symbol: *const c_void) {
        put(bytes, variable(symbol)?.1)
    }

    fn cudaGetFuncBySymbol(function: *mut cudaFunction_t, stub: *const c_void) {
        put(function, kernel(stub)?)
    }
}
