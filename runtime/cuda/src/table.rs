//! The table of functions.

use crate::declare::Field;

/// Calls `$then!` with `$($symbol($($arg: $ty),*) $(since $version)?;)*` for each supported
/// function. All return `CUresult`. The types are this crate's, and must be in scope.
///
/// Symbols that differ only by `_vN` share a name. `cuGetProcAddress` picks among them by `since`,
/// and in `cuda.h` the name means the first that is listed.
#[macro_export]
macro_rules! table {
    ($($then:ident)::+ $(, $first:tt)?) => {
        $($then)::+! {
            $($first)?
            // Versions and errors
            cuInit(flags: c_uint);
            cuDriverGetVersion(version: *mut c_int);
            cuGetErrorName(error: CUresult, name: *mut *const c_char);
            cuGetErrorString(error: CUresult, description: *mut *const c_char);
            cuGetProcAddress_v2(symbol: *const c_char, function: *mut *mut c_void, version: c_int,
                flags: cuuint64_t, status: *mut CUdriverProcAddressQueryResult) since 12000;
            cuGetProcAddress(symbol: *const c_char, function: *mut *mut c_void, version: c_int,
                flags: cuuint64_t);
            cuProfilerStart();
            cuProfilerStop();

            // Devices
            cuDeviceGet(device: *mut CUdevice, ordinal: c_int);
            cuDeviceGetCount(count: *mut c_int);
            cuDeviceGetName(name: *mut c_char, length: c_int, device: CUdevice);
            cuDeviceGetUuid(uuid: *mut CUuuid, device: CUdevice);
            cuDeviceGetUuid_v2(uuid: *mut CUuuid, device: CUdevice) since 11040;
            cuDeviceTotalMem_v2(bytes: *mut usize, device: CUdevice) since 3020;
            cuDeviceGetAttribute(value: *mut c_int, attribute: CUdevice_attribute,
                device: CUdevice);
            cuDeviceComputeCapability(major: *mut c_int, minor: *mut c_int, device: CUdevice);
            cuDeviceGetPCIBusId(id: *mut c_char, length: c_int, device: CUdevice);
            cuDeviceGetByPCIBusId(device: *mut CUdevice, id: *const c_char);
            cuDeviceCanAccessPeer(can: *mut c_int, device: CUdevice, peer: CUdevice);

            // Contexts
            cuDevicePrimaryCtxRetain(context: *mut CUcontext, device: CUdevice);
            cuDevicePrimaryCtxRelease_v2(device: CUdevice) since 11000;
            cuDevicePrimaryCtxRelease(device: CUdevice);
            cuDevicePrimaryCtxReset_v2(device: CUdevice) since 11000;
            cuDevicePrimaryCtxReset(device: CUdevice);
            cuDevicePrimaryCtxSetFlags_v2(device: CUdevice, flags: c_uint) since 11000;
            cuDevicePrimaryCtxSetFlags(device: CUdevice, flags: c_uint);
            cuDevicePrimaryCtxGetState(device: CUdevice, flags: *mut c_uint, active: *mut c_int);
            cuCtxCreate_v2(context: *mut CUcontext, flags: c_uint, device: CUdevice) since 3020;
            cuCtxCreate_v3(context: *mut CUcontext, affinities: *mut CUexecAffinityParam,
                count: c_int, flags: c_uint, device: CUdevice) since 11040;
            cuCtxCreate_v4(context: *mut CUcontext, params: *mut CUctxCreateParams, flags: c_uint,
                device: CUdevice) since 12050;
            cuCtxDestroy_v2(context: CUcontext) since 4000;
            cuCtxDestroy(context: CUcontext);
            cuCtxPushCurrent_v2(context: CUcontext) since 4000;
            cuCtxPushCurrent(context: CUcontext);
            cuCtxPopCurrent_v2(context: *mut CUcontext) since 4000;
            cuCtxPopCurrent(context: *mut CUcontext);
            cuCtxSetCurrent(context: CUcontext);
            cuCtxGetCurrent(context: *mut CUcontext);
            cuCtxGetDevice(device: *mut CUdevice);
            cuCtxGetFlags(flags: *mut c_uint);
            cuCtxSetFlags(flags: c_uint);
            cuCtxGetId(context: CUcontext, id: *mut c_ulonglong);
            cuCtxGetApiVersion(context: CUcontext, version: *mut c_uint);
            cuCtxSynchronize();
            cuCtxGetLimit(value: *mut usize, limit: CUlimit);
            cuCtxSetLimit(limit: CUlimit, value: usize);
            cuCtxGetCacheConfig(config: *mut CUfunc_cache);
            cuCtxSetCacheConfig(config: CUfunc_cache);
            cuCtxGetSharedMemConfig(config: *mut CUsharedconfig);
            cuCtxSetSharedMemConfig(config: CUsharedconfig);
            cuCtxGetStreamPriorityRange(least: *mut c_int, greatest: *mut c_int);
            cuCtxEnablePeerAccess(peer: CUcontext, flags: c_uint);
            cuCtxDisablePeerAccess(peer: CUcontext);

            // Modules and functions
            cuModuleLoad(module: *mut CUmodule, path: *const c_char);
            cuModuleLoadData(module: *mut CUmodule, image: *const c_void);
            cuModuleLoadDataEx(module: *mut CUmodule, image: *const c_void, count: c_uint,
                options: *mut CUjit_option, values: *mut *mut c_void);
            cuModuleLoadFatBinary(module: *mut CUmodule, image: *const c_void);
            cuModuleUnload(module: CUmodule);
            cuModuleGetLoadingMode(mode: *mut CUmoduleLoadingMode);
            cuModuleGetFunction(function: *mut CUfunction, module: CUmodule, name: *const c_char);
            cuModuleGetGlobal_v2(address: *mut CUdeviceptr, bytes: *mut usize, module: CUmodule,
                name: *const c_char) since 3020;
            cuFuncGetAttribute(value: *mut c_int, attribute: CUfunction_attribute,
                function: CUfunction);
            cuFuncSetAttribute(function: CUfunction, attribute: CUfunction_attribute, value: c_int);
            cuFuncSetCacheConfig(function: CUfunction, config: CUfunc_cache);
            cuFuncSetSharedMemConfig(function: CUfunction, config: CUsharedconfig);
            cuFuncGetModule(module: *mut CUmodule, function: CUfunction);
            cuFuncGetName(name: *mut *const c_char, function: CUfunction);
            cuFuncGetParamInfo(function: CUfunction, index: usize, offset: *mut usize,
                size: *mut usize);

            // Launches and occupancy
            cuLaunchKernel(function: CUfunction, grid_x: c_uint, grid_y: c_uint, grid_z: c_uint,
                block_x: c_uint, block_y: c_uint, block_z: c_uint, shared_bytes: c_uint,
                stream: CUstream, params: *mut *mut c_void, extra: *mut *mut c_void);
            cuLaunchCooperativeKernel(function: CUfunction, grid_x: c_uint, grid_y: c_uint,
                grid_z: c_uint, block_x: c_uint, block_y: c_uint, block_z: c_uint,
                shared_bytes: c_uint, stream: CUstream, params: *mut *mut c_void);
            cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks: *mut c_int, function: CUfunction,
                block_size: c_int, shared_bytes: usize);
            cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks: *mut c_int,
                function: CUfunction, block_size: c_int, shared_bytes: usize, flags: c_uint);
            cuOccupancyMaxPotentialBlockSize(min_grid: *mut c_int, block_size: *mut c_int,
                function: CUfunction, shared_for_block: CUoccupancyB2DSize, shared_bytes: usize,
                limit: c_int);
            cuOccupancyMaxPotentialBlockSizeWithFlags(min_grid: *mut c_int, block_size: *mut c_int,
                function: CUfunction, shared_for_block: CUoccupancyB2DSize, shared_bytes: usize,
                limit: c_int, flags: c_uint);
            cuOccupancyAvailableDynamicSMemPerBlock(bytes: *mut usize, function: CUfunction,
                blocks: c_int, block_size: c_int);

            // Memory
            cuMemGetInfo_v2(free: *mut usize, total: *mut usize) since 3020;
            cuMemAlloc_v2(address: *mut CUdeviceptr, bytes: usize) since 3020;
            cuMemAllocPitch_v2(address: *mut CUdeviceptr, pitch: *mut usize, width: usize,
                height: usize, element_bytes: c_uint) since 3020;
            cuMemAllocManaged(address: *mut CUdeviceptr, bytes: usize, flags: c_uint);
            cuMemAllocAsync(address: *mut CUdeviceptr, bytes: usize, stream: CUstream);
            cuMemFree_v2(address: CUdeviceptr) since 3020;
            cuMemFreeAsync(address: CUdeviceptr, stream: CUstream);
            cuMemAllocHost_v2(pointer: *mut *mut c_void, bytes: usize) since 3020;
            cuMemHostAlloc(pointer: *mut *mut c_void, bytes: usize, flags: c_uint);
            cuMemFreeHost(pointer: *mut c_void);
            cuMemHostRegister_v2(pointer: *mut c_void, bytes: usize, flags: c_uint) since 6050;
            cuMemHostUnregister(pointer: *mut c_void);
            cuMemHostGetDevicePointer_v2(address: *mut CUdeviceptr, pointer: *mut c_void,
                flags: c_uint) since 3020;
            cuMemHostGetFlags(flags: *mut c_uint, pointer: *mut c_void);
            cuMemGetAddressRange_v2(base: *mut CUdeviceptr, bytes: *mut usize,
                address: CUdeviceptr) since 3020;
            cuMemPrefetchAsync(address: CUdeviceptr, bytes: usize, device: CUdevice,
                stream: CUstream);
            cuMemAdvise(address: CUdeviceptr, bytes: usize, advice: CUmem_advise, device: CUdevice);
            cuStreamAttachMemAsync(stream: CUstream, address: CUdeviceptr, bytes: usize,
                flags: c_uint);
            cuPointerGetAttribute(value: *mut c_void, attribute: CUpointer_attribute,
                address: CUdeviceptr);
            cuPointerGetAttributes(count: c_uint, attributes: *mut CUpointer_attribute,
                values: *mut *mut c_void, address: CUdeviceptr);

            // Copies and fills
            cuMemcpy(to: CUdeviceptr, from: CUdeviceptr, bytes: usize);
            cuMemcpyAsync(to: CUdeviceptr, from: CUdeviceptr, bytes: usize, stream: CUstream);
            cuMemcpyPeer(to: CUdeviceptr, to_context: CUcontext, from: CUdeviceptr,
                from_context: CUcontext, bytes: usize);
            cuMemcpyPeerAsync(to: CUdeviceptr, to_context: CUcontext, from: CUdeviceptr,
                from_context: CUcontext, bytes: usize, stream: CUstream);
            cuMemcpyHtoD_v2(to: CUdeviceptr, from: *const c_void, bytes: usize) since 3020;
            cuMemcpyHtoDAsync_v2(to: CUdeviceptr, from: *const c_void, bytes: usize,
                stream: CUstream) since 3020;
            cuMemcpyDtoH_v2(to: *mut c_void, from: CUdeviceptr, bytes: usize) since 3020;
            cuMemcpyDtoHAsync_v2(to: *mut c_void, from: CUdeviceptr, bytes: usize,
                stream: CUstream) since 3020;
            cuMemcpyDtoD_v2(to: CUdeviceptr, from: CUdeviceptr, bytes: usize) since 3020;
            cuMemcpyDtoDAsync_v2(to: CUdeviceptr, from: CUdeviceptr, bytes: usize,
                stream: CUstream) since 3020;
            cuMemcpy2D_v2(copy: *const CUDA_MEMCPY2D) since 3020;
            cuMemcpy2DUnaligned_v2(copy: *const CUDA_MEMCPY2D) since 3020;
            cuMemcpy2DAsync_v2(copy: *const CUDA_MEMCPY2D, stream: CUstream) since 3020;
            cuMemcpy3D_v2(copy: *const CUDA_MEMCPY3D) since 3020;
            cuMemcpy3DAsync_v2(copy: *const CUDA_MEMCPY3D, stream: CUstream) since 3020;
            cuMemsetD8_v2(to: CUdeviceptr, value: u8, count: usize) since 3020;
            cuMemsetD8Async(to: CUdeviceptr, value: u8, count: usize, stream: CUstream);
            cuMemsetD2D8_v2(to: CUdeviceptr, pitch: usize, value: u8, width: usize,
                height: usize) since 3020;
            cuMemsetD2D8Async(to: CUdeviceptr, pitch: usize, value: u8, width: usize, height: usize,
                stream: CUstream);
            cuMemsetD16_v2(to: CUdeviceptr, value: u16, count: usize) since 3020;
            cuMemsetD16Async(to: CUdeviceptr, value: u16, count: usize, stream: CUstream);
            cuMemsetD2D16_v2(to: CUdeviceptr, pitch: usize, value: u16, width: usize,
                height: usize) since 3020;
            cuMemsetD2D16Async(to: CUdeviceptr, pitch: usize, value: u16, width: usize,
                height: usize, stream: CUstream);
            cuMemsetD32_v2(to: CUdeviceptr, value: c_uint, count: usize) since 3020;
            cuMemsetD32Async(to: CUdeviceptr, value: c_uint, count: usize, stream: CUstream);
            cuMemsetD2D32_v2(to: CUdeviceptr, pitch: usize, value: c_uint, width: usize,
                height: usize) since 3020;
            cuMemsetD2D32Async(to: CUdeviceptr, pitch: usize, value: c_uint, width: usize,
                height: usize, stream: CUstream);

            // Streams and events
            cuStreamCreate(stream: *mut CUstream, flags: c_uint);
            cuStreamCreateWithPriority(stream: *mut CUstream, flags: c_uint, priority: c_int);
            cuStreamDestroy_v2(stream: CUstream) since 4000;
            cuStreamDestroy(stream: CUstream);
            cuStreamGetPriority(stream: CUstream, priority: *mut c_int);
            cuStreamGetFlags(stream: CUstream, flags: *mut c_uint);
            cuStreamGetId(stream: CUstream, id: *mut c_ulonglong);
            cuStreamGetCtx(stream: CUstream, context: *mut CUcontext);
            cuStreamQuery(stream: CUstream);
            cuStreamSynchronize(stream: CUstream);
            cuStreamWaitEvent(stream: CUstream, event: CUevent, flags: c_uint);
            cuStreamIsCapturing(stream: CUstream, status: *mut CUstreamCaptureStatus);
            cuStreamAddCallback(stream: CUstream, callback: CUstreamCallback, data: *mut c_void,
                flags: c_uint);
            cuLaunchHostFunc(stream: CUstream, function: CUhostFn, data: *mut c_void);
            cuEventCreate(event: *mut CUevent, flags: c_uint);
            cuEventDestroy_v2(event: CUevent) since 4000;
            cuEventDestroy(event: CUevent);
            cuEventRecord(event: CUevent, stream: CUstream);
            cuEventRecordWithFlags(event: CUevent, stream: CUstream, flags: c_uint);
            cuEventQuery(event: CUevent);
            cuEventSynchronize(event: CUevent);
            cuEventElapsedTime(milliseconds: *mut f32, start: CUevent, end: CUevent);
            cuEventElapsedTime_v2(milliseconds: *mut f32, start: CUevent, end: CUevent) since 12080;
        }
    };
}

/// As [`table!`], without the versions: for those who call the driver.
#[macro_export]
macro_rules! functions {
    ($then:ident) => {
        $crate::table!(vgpu_cuda::functions, [$then]);
    };
    ([$then:ident] $($symbol:ident $args:tt $(since $version:literal)?;)*) => {
        $then! { $($symbol $args;)* }
    };
}

/// An exported name.
#[derive(Clone, Copy, Debug)]
pub struct Symbol(pub &'static str);

impl Symbol {
    /// The function's name in source code, with no `_vN`.
    pub fn name(self) -> &'static str {
        self.0.split_once("_v").map_or(self.0, |(name, _)| name)
    }
}

/// A row of [`table!`].
pub struct Function {
    pub symbol: Symbol,
    pub(crate) args: &'static [Field],
}

macro_rules! describe {
    ($($symbol:ident($($arg:ident: $ty:ty),*) $(since $version:literal)?;)*) => {
        pub const FUNCTIONS: &[Function] = &[$(Function {
            symbol: Symbol(stringify!($symbol)),
            args: &[$((stringify!($arg), stringify!($ty))),*],
        }),*];
    };
}
table!(describe);
