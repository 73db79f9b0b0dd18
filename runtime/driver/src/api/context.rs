//! Contexts.

use std::sync::atomic::Ordering::Relaxed;

use vgpu_cuda::*;
use vgpu_engine::limits::PRIORITIES;

use crate::edge::{Out, Result, require, unsupported};
use crate::graph::capture;
use crate::handles;
use crate::state::{self, current, driver, driver_of};

fn check_flags(flags: c_uint) -> Result {
    require(flags & !CU_CTX_FLAGS_MASK.0 == 0 && (flags & CU_CTX_SCHED_MASK.0).count_ones() <= 1)
}

pub fn cuDevicePrimaryCtxRetain(context: Out<CUcontext>, device: CUdevice) -> Result {
    let driver = driver_of(device)?;
    context.fill(|| Ok(driver.retain_primary()))
}

pub fn cuDevicePrimaryCtxRelease(device: CUdevice) -> Result {
    let driver = driver_of(device)?;
    let mut primary = driver.primary();
    primary.users = primary.users.checked_sub(1).ok_or(CUDA_ERROR_INVALID_CONTEXT)?;
    if primary.users == 0 { driver.destroy_context(primary.handle as _) } else { Ok(()) }
}

pub fn cuDevicePrimaryCtxReset(device: CUdevice) -> Result {
    let driver = driver_of(device)?;
    let mut primary = driver.primary();
    primary.flags = 0;
    if primary.users > 0 {
        driver.destroy_context(primary.handle as _)?;
        driver.create_context(primary.handle as _, 0);
    }
    Ok(())
}

pub fn cuDevicePrimaryCtxSetFlags(device: CUdevice, flags: c_uint) -> Result {
    let driver = driver_of(device)?;
    check_flags(flags)?;
    let mut primary = driver.primary();
    primary.flags = flags;
    if let Ok(context) = driver.context(primary.handle as _) {
        context.preferences().flags = flags;
    }
    Ok(())
}

pub fn cuDevicePrimaryCtxGetState(
    device: CUdevice,
    flags: Out<c_uint>,
    active: Out<c_int>,
) -> Result {
    let primary = driver_of(device)?.primary();
    flags.set(primary.flags)?;
    active.set((primary.users > 0).into())
}

pub fn cuCtxCreate_v2(context: Out<CUcontext>, flags: c_uint, device: CUdevice) -> Result {
    let driver = driver_of(device)?;
    check_flags(flags)?;
    context.fill(|| {
        let handle = handles::fresh();
        driver.create_context(handle, flags);
        state::push(handle);
        Ok(handle)
    })
}

pub fn cuCtxCreate_v3(
    context: Out<CUcontext>,
    affinities: *mut CUexecAffinityParam,
    count: c_int,
    flags: c_uint,
    device: CUdevice,
) -> Result {
    if !affinities.is_null() && count != 0 {
        return Err(unsupported("a context with execution affinity"));
    }
    cuCtxCreate_v2(context, flags, device)
}

pub unsafe fn cuCtxCreate_v4(
    context: Out<CUcontext>,
    params: *mut CUctxCreateParams,
    flags: c_uint,
    device: CUdevice,
) -> Result {
    // SAFETY: it is null or points to the structure.
    let params = unsafe { params.as_ref() }.copied().unwrap_or_default();
    if !params.cigParams.is_null() {
        return Err(unsupported("a context that is shared with graphics"));
    }
    cuCtxCreate_v3(context, params.execAffinityParams, params.numExecAffinityParams, flags, device)
}

pub fn cuCtxDestroy(context: CUcontext) -> Result {
    let driver = driver()?;
    if context as usize == driver.primary().handle {
        return Err(CUDA_ERROR_INVALID_CONTEXT.into());
    }
    driver.destroy_context(context)?;
    if state::current_handle() == context {
        state::pop();
    }
    Ok(())
}

pub fn cuCtxAttach(context: Out<CUcontext>, flags: c_uint) -> Result {
    let entry = require(flags == 0).and(current())?;
    context.set(state::current_handle())?;
    entry.attached.fetch_add(1, Relaxed);
    Ok(())
}

/// The detachment that no attachment matches destroys the context.
pub fn cuCtxDetach(context: CUcontext) -> Result {
    let attached = &driver()?.context(context)?.attached;
    match attached.fetch_update(Relaxed, Relaxed, |count| count.checked_sub(1)) {
        Ok(_) => Ok(()),
        Err(_) => cuCtxDestroy(context),
    }
}

pub fn cuCtxPushCurrent(context: CUcontext) -> Result {
    driver()?.context(context)?;
    state::push(context);
    Ok(())
}

pub fn cuCtxPopCurrent(context: Out<CUcontext>) -> Result {
    driver()?;
    let popped = state::pop();
    context.offer(popped);
    if popped.is_null() { Err(CUDA_ERROR_INVALID_CONTEXT.into()) } else { Ok(()) }
}

pub use {
    cuCtxDestroy as cuCtxDestroy_v2, cuCtxPopCurrent as cuCtxPopCurrent_v2,
    cuCtxPushCurrent as cuCtxPushCurrent_v2,
    cuDevicePrimaryCtxRelease as cuDevicePrimaryCtxRelease_v2,
    cuDevicePrimaryCtxReset as cuDevicePrimaryCtxReset_v2,
    cuDevicePrimaryCtxSetFlags as cuDevicePrimaryCtxSetFlags_v2,
};

pub fn cuCtxSetCurrent(context: CUcontext) -> Result {
    let driver = driver()?;
    if context.is_null() {
        state::pop();
    } else {
        driver.context(context)?;
        state::replace_current(context);
    }
    Ok(())
}

pub fn cuCtxGetCurrent(context: Out<CUcontext>) -> Result {
    driver()?;
    context.set(state::current_handle())
}

pub fn cuCtxGetDevice(device: Out<CUdevice>) -> Result {
    current()?;
    device.set(0)
}

pub fn cuCtxGetFlags(flags: Out<c_uint>) -> Result {
    flags.set(current()?.preferences().flags)
}

pub fn cuCtxSetFlags(flags: c_uint) -> Result {
    check_flags(flags)?;
    current()?.preferences().flags = flags;
    Ok(())
}

pub fn cuCtxGetId(context: CUcontext, id: Out<c_ulonglong>) -> Result {
    id.set(if context.is_null() { current()? } else { driver()?.context(context)? }.core.id())
}

pub fn cuCtxGetApiVersion(context: CUcontext, version: Out<c_uint>) -> Result {
    if context.is_null() { current() } else { driver()?.context(context) }?;
    // The version in which contexts last changed.
    version.set(3020)
}

pub fn cuCtxSynchronize() -> Result {
    let context = current()?;
    capture::refuse_in_context(context.core.id())?;
    Ok(context.core.synchronize()?)
}

/// No line of a CPU's cache persists.
pub fn cuCtxResetPersistingL2Cache() -> Result {
    current().map(drop)
}

fn default_limit(limit: CUlimit) -> Result<usize> {
    match limit {
        CU_LIMIT_PRINTF_FIFO_SIZE => Ok(1 << 20),
        CU_LIMIT_MAX_L2_FETCH_GRANULARITY => Ok(64),
        CU_LIMIT_PERSISTING_L2_CACHE_SIZE => Ok(0),
        CU_LIMIT_DEV_RUNTIME_SYNC_DEPTH => Ok(2),
        CU_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT => Ok(2048),
        _ => Err(CUDA_ERROR_UNSUPPORTED_LIMIT.into()),
    }
}

pub fn cuCtxGetLimit(value: Out<usize>, limit: CUlimit) -> Result {
    let context = current()?;
    value.set(match limit {
        CU_LIMIT_STACK_SIZE => context.core.stack_limit() as usize,
        CU_LIMIT_MALLOC_HEAP_SIZE => context.core.malloc_limit() as usize,
        _ => *context.preferences().limits.get(&limit).unwrap_or(&default_limit(limit)?),
    })
}

pub fn cuCtxSetLimit(limit: CUlimit, value: usize) -> Result {
    let context = current()?;
    match limit {
        CU_LIMIT_STACK_SIZE => context.core.set_stack_limit(value as u64)?,
        CU_LIMIT_MALLOC_HEAP_SIZE => context.core.set_malloc_limit(value as u64),
        _ => {
            default_limit(limit)?;
            context.preferences().limits.insert(limit, value);
        }
    }
    Ok(())
}

pub fn cuCtxGetCacheConfig(config: Out<CUfunc_cache>) -> Result {
    config.set(current()?.preferences().cache)
}

pub fn cuCtxSetCacheConfig(config: CUfunc_cache) -> Result {
    require(config.0 <= CU_FUNC_CACHE_PREFER_EQUAL.0)?;
    current()?.preferences().cache = config;
    Ok(())
}

pub fn cuCtxGetSharedMemConfig(config: Out<CUsharedconfig>) -> Result {
    config.set(current()?.preferences().banks.unwrap_or(CU_SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE))
}

pub fn cuCtxSetSharedMemConfig(config: CUsharedconfig) -> Result {
    require(config.0 <= CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE.0)?;
    current()?.preferences().banks = Some(config).filter(|config| config.0 != 0);
    Ok(())
}

pub fn cuCtxGetStreamPriorityRange(least: Out<c_int>, greatest: Out<c_int>) -> Result {
    current()?;
    least.offer(*PRIORITIES.end());
    greatest.offer(*PRIORITIES.start());
    Ok(())
}

/// A device is not its own peer, and there is no other.
pub fn cuCtxEnablePeerAccess(peer: CUcontext, _flags: c_uint) -> Result {
    driver()?.context(peer)?;
    Err(CUDA_ERROR_PEER_ACCESS_UNSUPPORTED.into())
}

pub fn cuCtxDisablePeerAccess(peer: CUcontext) -> Result {
    driver()?.context(peer)?;
    Err(CUDA_ERROR_PEER_ACCESS_NOT_ENABLED.into())
}
