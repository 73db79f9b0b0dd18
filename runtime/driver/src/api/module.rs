//! Modules, their variables and their functions.

use std::ffi::{CStr, CString, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use vgpu_cuda::*;
use vgpu_engine::limits::COMPUTE_CAPABILITY;
use vgpu_engine::{Function, Module};

use crate::edge::{
    Failure, INVALID_VALUE, Out, Result, Text, items, require, say_once, write_text,
};
use crate::handles;
use crate::state::{FunctionEntry, ModuleEntry, driver, healthy};

/// How a fatbin, its wrapper and a cubin begin. Nothing more of them is read.
const NVCC_MAGIC: [&[u8]; 3] = [b"\x50\xed\x55\xba", b"\xb1\x43\x62\x46", b"\x7fELF"];
const NVCC_ADVICE: &str = "this program was built by nvcc, and a CPU slice cannot run its kernels: \
                           rebuild it with `vgpu cc`, or ask for `backend: gpu`";

/// A failure leaves its message in `log`.
fn load(image: &[u8], log: &mut String) -> Result<CUmodule> {
    let (driver, context) = (driver()?, healthy()?);
    if NVCC_MAGIC.iter().any(|magic| image.starts_with(magic)) {
        *log = NVCC_ADVICE.into();
        say_once(NVCC_ADVICE.into());
        return Err(CUDA_ERROR_NO_BINARY_FOR_GPU.into());
    }
    // Comments and file names may be in any encoding.
    let ptx = String::from_utf8_lossy(image).trim_end_matches('\0').into();
    let core = Module::load(&context.core, ptx).inspect_err(|error| *log = error.to_string())?;
    let (module, context): (CUmodule, _) = (handles::fresh(), context.core.id());
    let add = |function: &Arc<Function>| {
        let name = function.info().name.as_bytes();
        let handle: CUfunction = driver.functions.add(FunctionEntry {
            core: function.clone(),
            context,
            module: module as usize,
            name: CString::new(name).unwrap_or_default(),
            carveout: (-1).into(),
        });
        (name.to_vec(), handle as usize)
    };
    let functions = core.functions().iter().map(add).collect();
    driver.modules.insert(module, ModuleEntry { core, context, functions });
    Ok(module)
}

pub fn cuModuleLoad(module: Out<CUmodule>, path: Text) -> Result {
    let image = std::fs::read(OsStr::from_bytes(path.bytes()?));
    module.fill(|| load(&image.map_err(|_| CUDA_ERROR_FILE_NOT_FOUND)?, &mut String::new()))
}

pub unsafe fn cuModuleLoadData(module: Out<CUmodule>, image: *const c_void) -> Result {
    // SAFETY: the same contract, with no options.
    unsafe { cuModuleLoadDataEx(module, image, 0, std::ptr::null_mut(), std::ptr::null_mut()) }
}

pub use cuModuleLoadData as cuModuleLoadFatBinary;

/// Options that steer a GPU's code generator are accepted and have no effect.
pub unsafe fn cuModuleLoadDataEx(
    module: Out<CUmodule>,
    image: *const c_void,
    count: c_uint,
    options: *mut CUjit_option,
    values: *mut *mut c_void,
) -> Result {
    require(!image.is_null())?;
    // SAFETY: both arrays have `count` items. PTX ends with NUL, and binary headers hold one.
    let (image, options, values) =
        unsafe { (CStr::from_ptr(image.cast()), items(options, count)?, items(values, count)?) };
    let (start, mut log) = (Instant::now(), String::new());
    let result = module.fill(|| load(image.to_bytes(), &mut log));
    let index = |option| options.iter().position(|given| *given == option);
    for (buffer, size, text) in [
        (CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, log.as_str()),
        (CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, ""),
    ] {
        if let (Some(buffer), Some(size)) = (index(buffer), index(size)) {
            let capacity = values[size] as c_uint as usize;
            // SAFETY: the one option gives the size of the other's buffer.
            let written = unsafe { write_text(values[buffer].cast(), capacity, text) };
            values[size] = written.unwrap_or(0) as _;
        }
    }
    if let Some(time) = index(CU_JIT_WALL_TIME) {
        values[time] = (start.elapsed().as_secs_f32() * 1e3).to_bits() as usize as _;
    }
    result
}

pub fn cuModuleUnload(module: CUmodule) -> Result {
    let driver = driver()?;
    let entry = driver.modules.remove(module)?;
    driver.functions.remove_all(|function| function.module == module as usize);
    entry.core.unload();
    Ok(())
}

pub fn cuModuleGetLoadingMode(mode: Out<CUmoduleLoadingMode>) -> Result {
    mode.set(CU_MODULE_LAZY_LOADING)
}

pub fn cuModuleGetFunction(function: Out<CUfunction>, module: CUmodule, name: Text) -> Result {
    let module = driver()?.modules.get(module)?;
    function.set(*module.functions.get(name.bytes()?).ok_or(CUDA_ERROR_NOT_FOUND)? as _)
}

pub fn cuModuleGetGlobal_v2(
    address: Out<CUdeviceptr>,
    bytes: Out<usize>,
    module: CUmodule,
    name: Text,
) -> Result {
    let module = driver()?.modules.get(module)?;
    let (start, size) = module.core.variable(name.bytes()?).ok_or(CUDA_ERROR_NOT_FOUND)?;
    address.offer(start);
    bytes.offer(size as usize);
    Ok(())
}

pub(super) fn entry(function: CUfunction) -> Result<Arc<FunctionEntry>> {
    driver()?.functions.get(function)
}

pub fn cuFuncGetAttribute(
    value: Out<c_int>,
    attribute: CUfunction_attribute,
    function: CUfunction,
) -> Result {
    let entry = entry(function)?;
    let function = &entry.core;
    require(attribute.0 < CU_FUNC_ATTRIBUTE_MAX.0)?;
    value.set(match attribute {
        CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK => function.max_threads(),
        CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES => function.info().static_shared_bytes,
        CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES => function.constant_bytes() as u32,
        CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES => function.info().local_bytes,
        // Nominal: registers never limit a block here, and programs divide by this.
        CU_FUNC_ATTRIBUTE_NUM_REGS => 32,
        CU_FUNC_ATTRIBUTE_PTX_VERSION | CU_FUNC_ATTRIBUTE_BINARY_VERSION => {
            COMPUTE_CAPABILITY.0 * 10 + COMPUTE_CAPABILITY.1
        }
        CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES => function.dynamic_shared_limit(),
        CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT => entry.carveout.load(Relaxed) as u32,
        _ => 0,
    } as c_int)
}

pub fn cuFuncSetAttribute(
    function: CUfunction,
    attribute: CUfunction_attribute,
    value: c_int,
) -> Result {
    let entry = entry(function)?;
    match (attribute, value) {
        (CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 0..) => {
            entry.core.set_dynamic_shared_limit(value as u32).map_err(Failure::from)
        }
        (CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, -1..=100) => {
            entry.carveout.store(value, Relaxed);
            Ok(())
        }
        _ => Err(INVALID_VALUE),
    }
}

/// A preference, which a device is free to ignore.
pub fn cuFuncSetCacheConfig(function: CUfunction, config: CUfunc_cache) -> Result {
    entry(function)?;
    require(config.0 <= CU_FUNC_CACHE_PREFER_EQUAL.0)
}

/// Documented to do nothing on a device whose bank size is fixed.
pub fn cuFuncSetSharedMemConfig(function: CUfunction, config: CUsharedconfig) -> Result {
    entry(function)?;
    require(config.0 <= CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE.0)
}

pub fn cuFuncGetModule(module: Out<CUmodule>, function: CUfunction) -> Result {
    module.set(entry(function)?.module as _)
}

pub fn cuFuncGetName(name: Out<*const c_char>, function: CUfunction) -> Result {
    name.set(entry(function)?.name.as_ptr())
}

pub fn cuFuncGetParamInfo(
    function: CUfunction,
    index: usize,
    offset: Out<usize>,
    size: Out<usize>,
) -> Result {
    let param = *entry(function)?.core.info().params.get(index).ok_or(INVALID_VALUE)?;
    size.offer(param.size as usize);
    offset.set(param.offset as usize)
}
