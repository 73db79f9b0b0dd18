//! The table of functions.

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
            cuDeviceGetP2PAttribute(value: *mut c_int, attribute: CUdevice_P2PAttribute,
                from_device: CUdevice, to_device: CUdevice);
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
            cuCtxAttach(context: *mut CUcontext, flags: c_uint);
            cuCtxDetach(context: CUcontext);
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
            cuMemHostRegister(pointer: *mut c_void, bytes: usize, flags: c_uint);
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
            cuStreamGetCtx_v2(stream: CUstream, context: *mut CUcontext,
                green: *mut CUgreenCtx) since 12050;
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

            // Libraries and linking
            cuModuleGetFunctionCount(count: *mut c_uint, module: CUmodule);
            cuModuleEnumerateFunctions(functions: *mut CUfunction, count: c_uint, module: CUmodule);
            cuFuncLoad(function: CUfunction);
            cuFuncIsLoaded(state: *mut CUfunctionLoadingState, function: CUfunction);
            cuLibraryLoadData(library: *mut CUlibrary, image: *const c_void,
                options: *mut CUjit_option, values: *mut *mut c_void, count: c_uint,
                library_options: *mut CUlibraryOption, library_values: *mut *mut c_void,
                library_count: c_uint);
            cuLibraryLoadFromFile(library: *mut CUlibrary, path: *const c_char,
                options: *mut CUjit_option, values: *mut *mut c_void, count: c_uint,
                library_options: *mut CUlibraryOption, library_values: *mut *mut c_void,
                library_count: c_uint);
            cuLibraryUnload(library: CUlibrary);
            cuLibraryGetModule(module: *mut CUmodule, library: CUlibrary);
            cuLibraryGetKernel(kernel: *mut CUkernel, library: CUlibrary, name: *const c_char);
            cuLibraryGetKernelCount(count: *mut c_uint, library: CUlibrary);
            cuLibraryEnumerateKernels(kernels: *mut CUkernel, count: c_uint, library: CUlibrary);
            cuLibraryGetGlobal(address: *mut CUdeviceptr, bytes: *mut usize, library: CUlibrary,
                name: *const c_char);
            cuLibraryGetManaged(address: *mut CUdeviceptr, bytes: *mut usize, library: CUlibrary,
                name: *const c_char);
            cuKernelGetFunction(function: *mut CUfunction, kernel: CUkernel);
            cuKernelGetLibrary(library: *mut CUlibrary, kernel: CUkernel);
            cuKernelGetName(name: *mut *const c_char, function: CUkernel);
            cuKernelGetParamInfo(kernel: CUkernel, index: usize, offset: *mut usize,
                bytes: *mut usize);
            cuKernelGetAttribute(value: *mut c_int, attribute: CUfunction_attribute,
                kernel: CUkernel, device: CUdevice);
            cuKernelSetAttribute(attribute: CUfunction_attribute, value: c_int, kernel: CUkernel,
                device: CUdevice);
            cuKernelSetCacheConfig(kernel: CUkernel, config: CUfunc_cache, device: CUdevice);
            cuLinkCreate_v2(count: c_uint, options: *mut CUjit_option, values: *mut *mut c_void,
                state: *mut CUlinkState) since 6050;
            cuLinkAddData_v2(state: CUlinkState, kind: CUjitInputType, data: *mut c_void,
                bytes: usize, name: *const c_char, count: c_uint, options: *mut CUjit_option,
                values: *mut *mut c_void) since 6050;
            cuLinkAddFile_v2(state: CUlinkState, kind: CUjitInputType, path: *const c_char,
                count: c_uint, options: *mut CUjit_option, values: *mut *mut c_void) since 6050;
            cuLinkComplete(state: CUlinkState, image: *mut *mut c_void, bytes: *mut usize);
            cuLinkDestroy(state: CUlinkState);

            // Launch attributes, and values in streams
            cuLaunchKernelEx(config: *const CUlaunchConfig, function: CUfunction,
                params: *mut *mut c_void, extra: *mut *mut c_void);
            cuStreamGetAttribute(stream: CUstream, attribute: CUlaunchAttributeID,
                value: *mut CUlaunchAttributeValue);
            cuStreamSetAttribute(stream: CUstream, attribute: CUlaunchAttributeID,
                value: *const CUlaunchAttributeValue);
            cuStreamCopyAttributes(to: CUstream, from: CUstream);
            cuStreamGetDevice(stream: CUstream, device: *mut CUdevice);
            cuCtxResetPersistingL2Cache();
            cuStreamWaitValue32_v2(stream: CUstream, address: CUdeviceptr, value: cuuint32_t,
                flags: c_uint) since 11070;
            cuStreamWaitValue64_v2(stream: CUstream, address: CUdeviceptr, value: cuuint64_t,
                flags: c_uint) since 11070;
            cuStreamWriteValue32_v2(stream: CUstream, address: CUdeviceptr, value: cuuint32_t,
                flags: c_uint) since 11070;
            cuStreamWriteValue64_v2(stream: CUstream, address: CUdeviceptr, value: cuuint64_t,
                flags: c_uint) since 11070;
            cuStreamBatchMemOp_v2(stream: CUstream, count: c_uint,
                operations: *mut CUstreamBatchMemOpParams, flags: c_uint) since 11070;

            // Pools and advice
            cuDeviceGetDefaultMemPool(pool: *mut CUmemoryPool, device: CUdevice);
            cuDeviceGetMemPool(pool: *mut CUmemoryPool, device: CUdevice);
            cuDeviceSetMemPool(device: CUdevice, pool: CUmemoryPool);
            cuMemPoolCreate(pool: *mut CUmemoryPool, properties: *const CUmemPoolProps);
            cuMemPoolDestroy(pool: CUmemoryPool);
            cuMemPoolGetAttribute(pool: CUmemoryPool, attribute: CUmemPool_attribute,
                value: *mut c_void);
            cuMemPoolSetAttribute(pool: CUmemoryPool, attribute: CUmemPool_attribute,
                value: *mut c_void);
            cuMemPoolGetAccess(flags: *mut CUmemAccess_flags, pool: CUmemoryPool,
                location: *mut CUmemLocation);
            cuMemPoolSetAccess(pool: CUmemoryPool, access: *const CUmemAccessDesc, count: usize);
            cuMemPoolTrimTo(pool: CUmemoryPool, keep: usize);
            cuMemAllocFromPoolAsync(address: *mut CUdeviceptr, bytes: usize, pool: CUmemoryPool,
                stream: CUstream);
            cuMemAdvise_v2(pointer: CUdeviceptr, count: usize, advice: CUmem_advise,
                location: CUmemLocation) since 12020;
            cuMemPrefetchAsync_v2(pointer: CUdeviceptr, count: usize, location: CUmemLocation,
                flags: c_uint, stream: CUstream) since 12020;
            cuPointerSetAttribute(value: *const c_void, attribute: CUpointer_attribute,
                address: CUdeviceptr);

            // Virtual memory
            cuMemGetAllocationGranularity(granularity: *mut usize,
                properties: *const CUmemAllocationProp, option: CUmemAllocationGranularity_flags);
            cuMemAddressReserve(address: *mut CUdeviceptr, bytes: usize, alignment: usize,
                hint: CUdeviceptr, flags: c_ulonglong);
            cuMemAddressFree(address: CUdeviceptr, bytes: usize);
            cuMemCreate(handle: *mut CUmemGenericAllocationHandle, bytes: usize,
                properties: *const CUmemAllocationProp, flags: c_ulonglong);
            cuMemRelease(handle: CUmemGenericAllocationHandle);
            cuMemMap(address: CUdeviceptr, bytes: usize, offset: usize,
                handle: CUmemGenericAllocationHandle, flags: c_ulonglong);
            cuMemUnmap(address: CUdeviceptr, bytes: usize);
            cuMemSetAccess(address: CUdeviceptr, bytes: usize, descriptor: *const CUmemAccessDesc,
                count: usize);
            cuMemGetAccess(flags: *mut c_ulonglong, location: *const CUmemLocation,
                address: CUdeviceptr);
            cuMemRetainAllocationHandle(handle: *mut CUmemGenericAllocationHandle,
                address: *mut c_void);
            cuMemGetAllocationPropertiesFromHandle(properties: *mut CUmemAllocationProp,
                handle: CUmemGenericAllocationHandle);
            cuMemExportToShareableHandle(shareable_handle: *mut c_void,
                handle: CUmemGenericAllocationHandle, kind: CUmemAllocationHandleType,
                flags: c_ulonglong);
            cuMemImportFromShareableHandle(handle: *mut CUmemGenericAllocationHandle,
                os_handle: *mut c_void, kind: CUmemAllocationHandleType);

            // Sharing between processes
            cuIpcGetMemHandle(handle: *mut CUipcMemHandle, address: CUdeviceptr);
            cuIpcOpenMemHandle_v2(address: *mut CUdeviceptr, handle: CUipcMemHandle,
                flags: c_uint) since 11000;
            cuIpcOpenMemHandle(address: *mut CUdeviceptr, handle: CUipcMemHandle, flags: c_uint);
            cuIpcCloseMemHandle(address: CUdeviceptr);
            cuIpcGetEventHandle(handle: *mut CUipcEventHandle, event: CUevent);
            cuIpcOpenEventHandle(event: *mut CUevent, handle: CUipcEventHandle);
            cuMemPoolExportToShareableHandle(handle: *mut c_void, pool: CUmemoryPool,
                kind: CUmemAllocationHandleType, flags: c_ulonglong);
            cuMemPoolImportFromShareableHandle(pool: *mut CUmemoryPool, handle: *mut c_void,
                kind: CUmemAllocationHandleType, flags: c_ulonglong);
            cuMemPoolExportPointer(shared: *mut CUmemPoolPtrExportData, address: CUdeviceptr);
            cuMemPoolImportPointer(address: *mut CUdeviceptr, pool: CUmemoryPool,
                shared: *mut CUmemPoolPtrExportData);

            // Arrays, textures and surfaces
            cuArrayCreate_v2(handle: *mut CUarray,
                descriptor: *const CUDA_ARRAY_DESCRIPTOR) since 3020;
            cuArray3DCreate_v2(handle: *mut CUarray,
                descriptor: *const CUDA_ARRAY3D_DESCRIPTOR) since 3020;
            cuArrayGetDescriptor_v2(descriptor: *mut CUDA_ARRAY_DESCRIPTOR,
                array: CUarray) since 3020;
            cuArray3DGetDescriptor_v2(descriptor: *mut CUDA_ARRAY3D_DESCRIPTOR,
                array: CUarray) since 3020;
            cuArrayDestroy(array: CUarray);
            cuMipmappedArrayCreate(handle: *mut CUmipmappedArray,
                descriptor: *const CUDA_ARRAY3D_DESCRIPTOR, count: c_uint);
            cuMipmappedArrayGetLevel(array: *mut CUarray, mipmap: CUmipmappedArray, level: c_uint);
            cuMipmappedArrayDestroy(mipmap: CUmipmappedArray);
            cuMemcpyHtoA_v2(to_array: CUarray, to_offset: usize, from_host: *const c_void,
                bytes: usize) since 3020;
            cuMemcpyHtoAAsync_v2(to_array: CUarray, to_offset: usize, from_host: *const c_void,
                bytes: usize, stream: CUstream) since 3020;
            cuMemcpyAtoH_v2(to_host: *mut c_void, from_array: CUarray, from_offset: usize,
                bytes: usize) since 3020;
            cuMemcpyAtoHAsync_v2(to_host: *mut c_void, from_array: CUarray, from_offset: usize,
                bytes: usize, stream: CUstream) since 3020;
            cuMemcpyDtoA_v2(to_array: CUarray, to_offset: usize, from_device: CUdeviceptr,
                bytes: usize) since 3020;
            cuMemcpyAtoD_v2(to_device: CUdeviceptr, from_array: CUarray, from_offset: usize,
                bytes: usize) since 3020;
            cuMemcpyAtoA_v2(to_array: CUarray, to_offset: usize, from_array: CUarray,
                from_offset: usize, bytes: usize) since 3020;
            cuMemcpy3DPeer(copy: *const CUDA_MEMCPY3D_PEER);
            cuMemcpy3DPeerAsync(copy: *const CUDA_MEMCPY3D_PEER, stream: CUstream);
            cuTexObjectCreate(texture: *mut CUtexObject, resource: *const CUDA_RESOURCE_DESC,
                sampling: *const CUDA_TEXTURE_DESC, view: *const CUDA_RESOURCE_VIEW_DESC);
            cuTexObjectDestroy(texture: CUtexObject);
            cuTexObjectGetResourceDesc(resource: *mut CUDA_RESOURCE_DESC, texture: CUtexObject);
            cuTexObjectGetTextureDesc(sampling: *mut CUDA_TEXTURE_DESC, texture: CUtexObject);
            cuTexObjectGetResourceViewDesc(view: *mut CUDA_RESOURCE_VIEW_DESC,
                texture: CUtexObject);
            cuSurfObjectCreate(surface: *mut CUsurfObject, resource: *const CUDA_RESOURCE_DESC);
            cuSurfObjectDestroy(surface: CUsurfObject);
            cuSurfObjectGetResourceDesc(resource: *mut CUDA_RESOURCE_DESC, surface: CUsurfObject);
            cuDeviceGetTexture1DLinearMaxWidth(texels: *mut usize, format: CUarray_format,
                count: c_uint, device: CUdevice);

            // Graphs
            cuGraphCreate(graph: *mut CUgraph, flags: c_uint);
            cuGraphDestroy(graph: CUgraph);
            cuGraphClone(clone: *mut CUgraph, original: CUgraph);
            cuGraphNodeFindInClone(node: *mut CUgraphNode, original: CUgraphNode, clone: CUgraph);
            cuGraphDestroyNode(node: CUgraphNode);
            cuGraphGetNodes(graph: CUgraph, nodes: *mut CUgraphNode, count: *mut usize);
            cuGraphGetRootNodes(graph: CUgraph, nodes: *mut CUgraphNode, count: *mut usize);
            cuGraphGetEdges(graph: CUgraph, from: *mut CUgraphNode, to: *mut CUgraphNode,
                count: *mut usize);
            cuGraphGetEdges_v2(graph: CUgraph, from: *mut CUgraphNode, to: *mut CUgraphNode,
                edges: *mut CUgraphEdgeData, count: *mut usize) since 12030;
            cuGraphNodeGetType(node: CUgraphNode, kind: *mut CUgraphNodeType);
            cuGraphNodeGetDependencies(node: CUgraphNode, after: *mut CUgraphNode,
                count: *mut usize);
            cuGraphNodeGetDependencies_v2(node: CUgraphNode, after: *mut CUgraphNode,
                edges: *mut CUgraphEdgeData, count: *mut usize) since 12030;
            cuGraphNodeGetDependentNodes(node: CUgraphNode, nodes: *mut CUgraphNode,
                count: *mut usize);
            cuGraphNodeGetDependentNodes_v2(node: CUgraphNode, nodes: *mut CUgraphNode,
                edges: *mut CUgraphEdgeData, count: *mut usize) since 12030;
            cuGraphAddDependencies(graph: CUgraph, from: *const CUgraphNode, to: *const CUgraphNode,
                count: usize);
            cuGraphAddDependencies_v2(graph: CUgraph, from: *const CUgraphNode,
                to: *const CUgraphNode, edges: *const CUgraphEdgeData, count: usize) since 12030;
            cuGraphRemoveDependencies(graph: CUgraph, from: *const CUgraphNode,
                to: *const CUgraphNode, count: usize);
            cuGraphRemoveDependencies_v2(graph: CUgraph, from: *const CUgraphNode,
                to: *const CUgraphNode, edges: *const CUgraphEdgeData, count: usize) since 12030;
            cuGraphDebugDotPrint(graph: CUgraph, path: *const c_char, flags: c_uint);
            cuUserObjectCreate(object: *mut CUuserObject, address: *mut c_void, destroy: CUhostFn,
                count: c_uint, flags: c_uint);
            cuUserObjectRetain(object: CUuserObject, count: c_uint);
            cuUserObjectRelease(object: CUuserObject, count: c_uint);
            cuGraphRetainUserObject(graph: CUgraph, object: CUuserObject, count: c_uint,
                flags: c_uint);
            cuGraphReleaseUserObject(graph: CUgraph, object: CUuserObject, count: c_uint);

            // Graph nodes
            cuGraphAddNode(node: *mut CUgraphNode, graph: CUgraph, after: *const CUgraphNode,
                count: usize, params: *mut CUgraphNodeParams);
            cuGraphAddNode_v2(node: *mut CUgraphNode, graph: CUgraph, after: *const CUgraphNode,
                edges: *const CUgraphEdgeData, count: usize,
                params: *mut CUgraphNodeParams) since 12030;
            cuGraphNodeSetParams(node: CUgraphNode, params: *mut CUgraphNodeParams);
            cuGraphAddEmptyNode(node: *mut CUgraphNode, graph: CUgraph, after: *const CUgraphNode,
                count: usize);
            cuGraphAddKernelNode_v2(node: *mut CUgraphNode, graph: CUgraph,
                after: *const CUgraphNode, count: usize,
                params: *const CUDA_KERNEL_NODE_PARAMS) since 12000;
            cuGraphAddKernelNode(node: *mut CUgraphNode, graph: CUgraph, after: *const CUgraphNode,
                count: usize, params: *const CUDA_KERNEL_NODE_PARAMS_v1);
            cuGraphKernelNodeGetParams_v2(node: CUgraphNode,
                params: *mut CUDA_KERNEL_NODE_PARAMS) since 12000;
            cuGraphKernelNodeGetParams(node: CUgraphNode, params: *mut CUDA_KERNEL_NODE_PARAMS_v1);
            cuGraphKernelNodeSetParams_v2(node: CUgraphNode,
                params: *const CUDA_KERNEL_NODE_PARAMS) since 12000;
            cuGraphKernelNodeSetParams(node: CUgraphNode,
                params: *const CUDA_KERNEL_NODE_PARAMS_v1);
            cuGraphKernelNodeGetAttribute(node: CUgraphNode, attribute: CUlaunchAttributeID,
                value: *mut CUlaunchAttributeValue);
            cuGraphKernelNodeSetAttribute(node: CUgraphNode, attribute: CUlaunchAttributeID,
                value: *const CUlaunchAttributeValue);
            cuGraphKernelNodeCopyAttributes(to: CUgraphNode, from: CUgraphNode);
            cuGraphAddMemcpyNode(node: *mut CUgraphNode, graph: CUgraph, after: *const CUgraphNode,
                count: usize, params: *const CUDA_MEMCPY3D, context: CUcontext);
            cuGraphMemcpyNodeGetParams(node: CUgraphNode, params: *mut CUDA_MEMCPY3D);
            cuGraphMemcpyNodeSetParams(node: CUgraphNode, params: *const CUDA_MEMCPY3D);
            cuGraphAddMemsetNode(node: *mut CUgraphNode, graph: CUgraph, after: *const CUgraphNode,
                count: usize, params: *const CUDA_MEMSET_NODE_PARAMS, context: CUcontext);
            cuGraphMemsetNodeGetParams(node: CUgraphNode, params: *mut CUDA_MEMSET_NODE_PARAMS);
            cuGraphMemsetNodeSetParams(node: CUgraphNode, params: *const CUDA_MEMSET_NODE_PARAMS);
            cuGraphAddHostNode(node: *mut CUgraphNode, graph: CUgraph, after: *const CUgraphNode,
                count: usize, params: *const CUDA_HOST_NODE_PARAMS);
            cuGraphHostNodeGetParams(node: CUgraphNode, params: *mut CUDA_HOST_NODE_PARAMS);
            cuGraphHostNodeSetParams(node: CUgraphNode, params: *const CUDA_HOST_NODE_PARAMS);
            cuGraphAddChildGraphNode(node: *mut CUgraphNode, graph: CUgraph,
                after: *const CUgraphNode, count: usize, child: CUgraph);
            cuGraphChildGraphNodeGetGraph(node: CUgraphNode, graph: *mut CUgraph);
            cuGraphAddEventRecordNode(node: *mut CUgraphNode, graph: CUgraph,
                after: *const CUgraphNode, count: usize, event: CUevent);
            cuGraphEventRecordNodeGetEvent(node: CUgraphNode, event: *mut CUevent);
            cuGraphEventRecordNodeSetEvent(node: CUgraphNode, event: CUevent);
            cuGraphAddEventWaitNode(node: *mut CUgraphNode, graph: CUgraph,
                after: *const CUgraphNode, count: usize, event: CUevent);
            cuGraphEventWaitNodeGetEvent(node: CUgraphNode, event: *mut CUevent);
            cuGraphEventWaitNodeSetEvent(node: CUgraphNode, event: CUevent);
            cuGraphAddBatchMemOpNode(node: *mut CUgraphNode, graph: CUgraph,
                after: *const CUgraphNode, count: usize,
                params: *const CUDA_BATCH_MEM_OP_NODE_PARAMS);
            cuGraphBatchMemOpNodeGetParams(node: CUgraphNode,
                params: *mut CUDA_BATCH_MEM_OP_NODE_PARAMS);
            cuGraphBatchMemOpNodeSetParams(node: CUgraphNode,
                params: *const CUDA_BATCH_MEM_OP_NODE_PARAMS);
            cuGraphAddMemAllocNode(node: *mut CUgraphNode, graph: CUgraph,
                after: *const CUgraphNode, count: usize, params: *mut CUDA_MEM_ALLOC_NODE_PARAMS);
            cuGraphMemAllocNodeGetParams(node: CUgraphNode,
                params: *mut CUDA_MEM_ALLOC_NODE_PARAMS);
            cuGraphAddMemFreeNode(node: *mut CUgraphNode, graph: CUgraph, after: *const CUgraphNode,
                count: usize, address: CUdeviceptr);
            cuGraphMemFreeNodeGetParams(node: CUgraphNode, address: *mut CUdeviceptr);
            cuDeviceGetGraphMemAttribute(device: CUdevice, attribute: CUgraphMem_attribute,
                value: *mut c_void);
            cuDeviceSetGraphMemAttribute(device: CUdevice, attribute: CUgraphMem_attribute,
                value: *mut c_void);
            cuDeviceGraphMemTrim(device: CUdevice);
            cuGraphConditionalHandleCreate(handle: *mut CUgraphConditionalHandle, graph: CUgraph,
                context: CUcontext, initial: c_uint, flags: c_uint);

            // Executable graphs
            cuGraphInstantiateWithFlags(exec: *mut CUgraphExec, graph: CUgraph, flags: c_ulonglong);
            cuGraphInstantiateWithParams(exec: *mut CUgraphExec, graph: CUgraph,
                params: *mut CUDA_GRAPH_INSTANTIATE_PARAMS);
            cuGraphInstantiate_v2(exec: *mut CUgraphExec, graph: CUgraph,
                bad_node: *mut CUgraphNode, log: *mut c_char, log_bytes: usize) since 11000;
            cuGraphInstantiate(exec: *mut CUgraphExec, graph: CUgraph, bad_node: *mut CUgraphNode,
                log: *mut c_char, log_bytes: usize);
            cuGraphExecDestroy(exec: CUgraphExec);
            cuGraphExecGetFlags(exec: CUgraphExec, flags: *mut cuuint64_t);
            cuGraphUpload(exec: CUgraphExec, stream: CUstream);
            cuGraphLaunch(exec: CUgraphExec, stream: CUstream);
            cuGraphExecUpdate_v2(exec: CUgraphExec, graph: CUgraph,
                result: *mut CUgraphExecUpdateResultInfo) since 12000;
            cuGraphExecUpdate(exec: CUgraphExec, graph: CUgraph, bad_node: *mut CUgraphNode,
                result: *mut CUgraphExecUpdateResult);
            cuGraphExecNodeSetParams(exec: CUgraphExec, node: CUgraphNode,
                params: *mut CUgraphNodeParams);
            cuGraphExecKernelNodeSetParams_v2(exec: CUgraphExec, node: CUgraphNode,
                params: *const CUDA_KERNEL_NODE_PARAMS) since 12000;
            cuGraphExecKernelNodeSetParams(exec: CUgraphExec, node: CUgraphNode,
                params: *const CUDA_KERNEL_NODE_PARAMS_v1);
            cuGraphExecMemcpyNodeSetParams(exec: CUgraphExec, node: CUgraphNode,
                params: *const CUDA_MEMCPY3D, context: CUcontext);
            cuGraphExecMemsetNodeSetParams(exec: CUgraphExec, node: CUgraphNode,
                params: *const CUDA_MEMSET_NODE_PARAMS, context: CUcontext);
            cuGraphExecHostNodeSetParams(exec: CUgraphExec, node: CUgraphNode,
                params: *const CUDA_HOST_NODE_PARAMS);
            cuGraphExecChildGraphNodeSetParams(exec: CUgraphExec, node: CUgraphNode,
                child: CUgraph);
            cuGraphExecEventRecordNodeSetEvent(exec: CUgraphExec, node: CUgraphNode,
                event: CUevent);
            cuGraphExecEventWaitNodeSetEvent(exec: CUgraphExec, node: CUgraphNode, event: CUevent);
            cuGraphExecBatchMemOpNodeSetParams(exec: CUgraphExec, node: CUgraphNode,
                params: *const CUDA_BATCH_MEM_OP_NODE_PARAMS);
            cuGraphNodeGetEnabled(exec: CUgraphExec, node: CUgraphNode, enabled: *mut c_uint);
            cuGraphNodeSetEnabled(exec: CUgraphExec, node: CUgraphNode, enabled: c_uint);

            // Stream capture
            cuStreamBeginCapture_v2(stream: CUstream, mode: CUstreamCaptureMode) since 10010;
            cuStreamBeginCaptureToGraph(stream: CUstream, graph: CUgraph, after: *const CUgraphNode,
                edges: *const CUgraphEdgeData, count: usize, mode: CUstreamCaptureMode);
            cuStreamEndCapture(stream: CUstream, graph: *mut CUgraph);
            cuStreamGetCaptureInfo_v2(stream: CUstream, status: *mut CUstreamCaptureStatus,
                id: *mut cuuint64_t, graph: *mut CUgraph, after: *mut *const CUgraphNode,
                count: *mut usize) since 11030;
            cuStreamGetCaptureInfo_v3(stream: CUstream, status: *mut CUstreamCaptureStatus,
                id: *mut cuuint64_t, graph: *mut CUgraph, after: *mut *const CUgraphNode,
                edges: *mut *const CUgraphEdgeData, count: *mut usize) since 12030;
            cuStreamGetCaptureInfo(stream: CUstream, status: *mut CUstreamCaptureStatus,
                id: *mut cuuint64_t);
            cuStreamUpdateCaptureDependencies(stream: CUstream, after: *mut CUgraphNode,
                count: usize, flags: c_uint);
            cuStreamUpdateCaptureDependencies_v2(stream: CUstream, after: *mut CUgraphNode,
                edges: *const CUgraphEdgeData, count: usize, flags: c_uint) since 12030;
            cuThreadExchangeStreamCaptureMode(mode: *mut CUstreamCaptureMode);
        }
    };
}
