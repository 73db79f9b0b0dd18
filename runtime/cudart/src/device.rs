//! Choosing, configuring and resetting a device.

use crate::context::{current_device, primary, select};
use crate::prelude::*;

const MAP_HOST: c_uint = CU_CTX_MAP_HOST.0;

fn set_flags(device: c_int, flags: c_uint) -> Result {
    // Host memory is always mapped, and NVIDIA's driver refuses the flag for a primary context.
    // SAFETY: it takes no pointer.
    unsafe { driver()?.cuDevicePrimaryCtxSetFlags_v2(device, flags & !MAP_HOST) }
}

api! {
    fn cudaRuntimeGetVersion(version: *mut c_int) { put(version, CUDA_VERSION) }

    fn cudaDriverGetVersion(version: *mut c_int) {
        match driver() {
            Ok(cu) => cu.cuDriverGetVersion(version),
            Err(_) => put(version, 0),
        }
    }

    fn cudaGetDeviceCount(count: *mut c_int) {
        put(count, 0)?;
        driver()?.cuDeviceGetCount(count)
    }

    fn cudaGetDevice(device: *mut c_int) { put(device, current_device()?) }

    fn cudaSetDevice(device: c_int) { select(device) }

    fn cudaInitDevice(device: c_int, device_flags: c_uint, flags: c_uint) {
        require(flags <= 1, cudaErrorInvalidValue)?;
        if flags == 1 {
            set_flags(device, device_flags)?;
        }
        primary(device).map(drop)
    }

    fn cudaSetDeviceFlags(flags: c_uint) { set_flags(current_device()?, flags) }

    fn cudaGetDeviceFlags(flags: *mut c_uint) {
        let (cu, device) = (driver()?, current_device()?);
        put(flags, fetch(|flags| cu.cuDevicePrimaryCtxGetState(device, flags, &mut 0))? | MAP_HOST)
    }

    fn cudaDeviceSynchronize() { current()?.cuCtxSynchronize() }

    fn cudaDeviceReset() {
        let device = current_device()?;
        crate::registry::forget_device(device);
        driver()?.cuDevicePrimaryCtxReset_v2(device)?;
        note_reset();
        // Other threads still have this context current, so it must be alive again at once.
        select(device).inspect(|()| crate::registry::bind_managed())
    }

    fn cudaDeviceGetLimit(value: *mut usize, limit: cudaLimit) {
        current()?.cuCtxGetLimit(value, CUlimit(limit.0 as u32))
    }

    fn cudaDeviceSetLimit(limit: cudaLimit, value: usize) {
        current()?.cuCtxSetLimit(CUlimit(limit.0 as u32), value)
    }

    fn cudaDeviceGetCacheConfig(config: *mut cudaFuncCache) {
        current()?.cuCtxGetCacheConfig(config.cast())
    }

    fn cudaDeviceSetCacheConfig(config: cudaFuncCache) {
        current()?.cuCtxSetCacheConfig(CUfunc_cache(config.0 as u32))
    }

    fn cudaDeviceGetSharedMemConfig(config: *mut cudaSharedMemConfig) {
        current()?.cuCtxGetSharedMemConfig(config.cast())
    }

    fn cudaDeviceSetSharedMemConfig(config: cudaSharedMemConfig) {
        current()?.cuCtxSetSharedMemConfig(CUsharedconfig(config.0 as u32))
    }

    fn cudaDeviceGetStreamPriorityRange(least: *mut c_int, greatest: *mut c_int) {
        current()?.cuCtxGetStreamPriorityRange(least, greatest)
    }

    fn cudaDeviceGetPCIBusId(id: *mut c_char, length: c_int, device: c_int) {
        driver()?.cuDeviceGetPCIBusId(id, length, device)
    }

    fn cudaDeviceGetByPCIBusId(device: *mut c_int, id: *const c_char) {
        driver()?.cuDeviceGetByPCIBusId(device, id)
    }

    fn cudaDeviceCanAccessPeer(can: *mut c_int, device: c_int, peer: c_int) {
        driver()?.cuDeviceCanAccessPeer(can, device, peer)
    }

    fn cudaDeviceEnablePeerAccess(peer: c_int, flags: c_uint) {
        current()?.cuCtxEnablePeerAccess(primary(peer)?, flags)
    }

    fn cudaDeviceDisablePeerAccess(peer: c_int) {
        current()?.cuCtxDisablePeerAccess(primary(peer)?)
    }

    fn cudaProfilerStart() { current()?.cuProfilerStart() }

    fn cudaProfilerStop() { current()?.cuProfilerStop() }

    fn cudaCtxResetPersistingL2Cache() { => cuCtxResetPersistingL2Cache }
    fn cudaDeviceGetP2PAttribute(
        value: *mut c_int, attribute: CUdevice_P2PAttribute, from_device: c_int, to_device: c_int,
    ) { => cuDeviceGetP2PAttribute }

    // The first device of the list is the one to use, until the thread picks another.
    fn cudaSetValidDevices(devices: *mut c_int, count: c_int) {
        let chosen = !crate::context::current_handle()?.is_null();
        if count == 0 || chosen { Ok(()) } else { select(get(devices)?) }
    }
}
