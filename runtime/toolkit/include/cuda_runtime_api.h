/* The functions of the CUDA runtime API.
 * Generated: VGPU_REGENERATE=1 cargo test -p vgpu-cudart */
#pragma once
#define __CUDA_RUNTIME_API_H__

#include "driver_types.h"

#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#define __VGPU_ENTRY(name) __asm__(#name "_ptsz")
#else
#define __VGPU_ENTRY(name)
#endif

/* Names from before CUDA 4. */
#define cudaThreadSynchronize cudaDeviceSynchronize
#define cudaThreadExit cudaDeviceReset
#define cudaThreadGetLimit cudaDeviceGetLimit
#define cudaThreadSetLimit cudaDeviceSetLimit
#define cudaThreadGetCacheConfig cudaDeviceGetCacheConfig
#define cudaThreadSetCacheConfig cudaDeviceSetCacheConfig

#ifdef __cplusplus
#define __VGPU_DEFAULT(value) = value
extern "C" {
#else
#define __VGPU_DEFAULT(value)
#endif

#define CUDART_VERSION 12080

cudaError_t cudaPeekAtLastError(void);
cudaError_t cudaGetLastError(void);
const char *cudaGetErrorName(cudaError_t /*error*/);
const char *cudaGetErrorString(cudaError_t /*error*/);
cudaError_t cudaRuntimeGetVersion(int * /*version*/) __VGPU_ENTRY(cudaRuntimeGetVersion);
cudaError_t cudaDriverGetVersion(int * /*version*/) __VGPU_ENTRY(cudaDriverGetVersion);
cudaError_t cudaGetDeviceCount(int * /*count*/) __VGPU_ENTRY(cudaGetDeviceCount);
cudaError_t cudaGetDevice(int * /*device*/) __VGPU_ENTRY(cudaGetDevice);
cudaError_t cudaSetDevice(int /*device*/) __VGPU_ENTRY(cudaSetDevice);
cudaError_t cudaInitDevice(int /*device*/, unsigned int /*device_flags*/, unsigned int /*flags*/) __VGPU_ENTRY(cudaInitDevice);
cudaError_t cudaSetDeviceFlags(unsigned int /*flags*/) __VGPU_ENTRY(cudaSetDeviceFlags);
cudaError_t cudaGetDeviceFlags(unsigned int * /*flags*/) __VGPU_ENTRY(cudaGetDeviceFlags);
cudaError_t cudaDeviceSynchronize(void) __VGPU_ENTRY(cudaDeviceSynchronize);
cudaError_t cudaDeviceReset(void) __VGPU_ENTRY(cudaDeviceReset);
cudaError_t cudaDeviceGetLimit(size_t * /*value*/, cudaLimit /*limit*/) __VGPU_ENTRY(cudaDeviceGetLimit);
cudaError_t cudaDeviceSetLimit(cudaLimit /*limit*/, size_t /*value*/) __VGPU_ENTRY(cudaDeviceSetLimit);
cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache * /*config*/) __VGPU_ENTRY(cudaDeviceGetCacheConfig);
cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache /*config*/) __VGPU_ENTRY(cudaDeviceSetCacheConfig);
cudaError_t cudaDeviceGetSharedMemConfig(cudaSharedMemConfig * /*config*/) __VGPU_ENTRY(cudaDeviceGetSharedMemConfig);
cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig /*config*/) __VGPU_ENTRY(cudaDeviceSetSharedMemConfig);
cudaError_t cudaDeviceGetStreamPriorityRange(int * /*least*/, int * /*greatest*/) __VGPU_ENTRY(cudaDeviceGetStreamPriorityRange);
cudaError_t cudaDeviceGetPCIBusId(char * /*id*/, int /*length*/, int /*device*/) __VGPU_ENTRY(cudaDeviceGetPCIBusId);
cudaError_t cudaDeviceGetByPCIBusId(int * /*device*/, const char * /*id*/) __VGPU_ENTRY(cudaDeviceGetByPCIBusId);
cudaError_t cudaDeviceCanAccessPeer(int * /*can*/, int /*device*/, int /*peer*/) __VGPU_ENTRY(cudaDeviceCanAccessPeer);
cudaError_t cudaDeviceEnablePeerAccess(int /*peer*/, unsigned int /*flags*/) __VGPU_ENTRY(cudaDeviceEnablePeerAccess);
cudaError_t cudaDeviceDisablePeerAccess(int /*peer*/) __VGPU_ENTRY(cudaDeviceDisablePeerAccess);
cudaError_t cudaProfilerStart(void) __VGPU_ENTRY(cudaProfilerStart);
cudaError_t cudaProfilerStop(void) __VGPU_ENTRY(cudaProfilerStop);
cudaError_t cudaDeviceGetAttribute(int * /*value*/, cudaDeviceAttr /*which*/, int /*device*/) __VGPU_ENTRY(cudaDeviceGetAttribute);
cudaError_t cudaGetDeviceProperties(cudaDeviceProp * /*result*/, int /*device*/) __VGPU_ENTRY(cudaGetDeviceProperties);
cudaError_t cudaChooseDevice(int * /*device*/, const cudaDeviceProp * /*wants*/) __VGPU_ENTRY(cudaChooseDevice);
cudaError_t cudaMalloc(void ** /*result*/, size_t /*bytes*/) __VGPU_ENTRY(cudaMalloc);
cudaError_t cudaMallocAsync(void ** /*result*/, size_t /*bytes*/, cudaStream_t /*stream*/) __VGPU_ENTRY(cudaMallocAsync);
cudaError_t cudaMallocManaged(void ** /*result*/, size_t /*bytes*/, unsigned int /*flags*/ __VGPU_DEFAULT(cudaMemAttachGlobal)) __VGPU_ENTRY(cudaMallocManaged);
cudaError_t cudaMallocPitch(void ** /*result*/, size_t * /*pitch*/, size_t /*width*/, size_t /*height*/) __VGPU_ENTRY(cudaMallocPitch);
cudaError_t cudaMalloc3D(cudaPitchedPtr * /*result*/, cudaExtent /*extent*/) __VGPU_ENTRY(cudaMalloc3D);
cudaError_t cudaMallocHost(void ** /*result*/, size_t /*bytes*/) __VGPU_ENTRY(cudaMallocHost);
cudaError_t cudaHostAlloc(void ** /*result*/, size_t /*bytes*/, unsigned int /*flags*/) __VGPU_ENTRY(cudaHostAlloc);
cudaError_t cudaFree(void * /*pointer*/) __VGPU_ENTRY(cudaFree);
cudaError_t cudaFreeAsync(void * /*pointer*/, cudaStream_t /*stream*/) __VGPU_ENTRY(cudaFreeAsync);
cudaError_t cudaFreeHost(void * /*pointer*/) __VGPU_ENTRY(cudaFreeHost);
cudaError_t cudaHostRegister(void * /*pointer*/, size_t /*bytes*/, unsigned int /*flags*/) __VGPU_ENTRY(cudaHostRegister);
cudaError_t cudaHostUnregister(void * /*pointer*/) __VGPU_ENTRY(cudaHostUnregister);
cudaError_t cudaHostGetDevicePointer(void ** /*result*/, void * /*pointer*/, unsigned int /*flags*/) __VGPU_ENTRY(cudaHostGetDevicePointer);
cudaError_t cudaHostGetFlags(unsigned int * /*flags*/, void * /*pointer*/) __VGPU_ENTRY(cudaHostGetFlags);
cudaError_t cudaMemGetInfo(size_t * /*free*/, size_t * /*total*/) __VGPU_ENTRY(cudaMemGetInfo);
cudaError_t cudaPointerGetAttributes(cudaPointerAttributes * /*result*/, const void * /*pointer*/) __VGPU_ENTRY(cudaPointerGetAttributes);
cudaError_t cudaMemPrefetchAsync(const void * /*pointer*/, size_t /*bytes*/, int /*device*/, cudaStream_t /*stream*/ __VGPU_DEFAULT(0)) __VGPU_ENTRY(cudaMemPrefetchAsync);
cudaError_t cudaMemAdvise(const void * /*pointer*/, size_t /*bytes*/, cudaMemoryAdvise /*advice*/, int /*device*/) __VGPU_ENTRY(cudaMemAdvise);
cudaError_t cudaStreamAttachMemAsync(cudaStream_t /*stream*/, void * /*pointer*/, size_t /*bytes*/ __VGPU_DEFAULT(0), unsigned int /*flags*/ __VGPU_DEFAULT(cudaMemAttachSingle)) __VGPU_ENTRY(cudaStreamAttachMemAsync);
cudaError_t cudaMemcpy(void * /*to*/, const void * /*from*/, size_t /*bytes*/, cudaMemcpyKind /*kind*/) __VGPU_ENTRY(cudaMemcpy);
cudaError_t cudaMemcpyAsync(void * /*to*/, const void * /*from*/, size_t /*bytes*/, cudaMemcpyKind /*kind*/, cudaStream_t /*stream*/ __VGPU_DEFAULT(0)) __VGPU_ENTRY(cudaMemcpyAsync);
cudaError_t cudaMemcpy2D(void * /*to*/, size_t /*to_pitch*/, const void * /*from*/, size_t /*from_pitch*/, size_t /*width*/, size_t /*height*/, cudaMemcpyKind /*kind*/) __VGPU_ENTRY(cudaMemcpy2D);
cudaError_t cudaMemcpy2DAsync(void * /*to*/, size_t /*to_pitch*/, const void * /*from*/, size_t /*from_pitch*/, size_t /*width*/, size_t /*height*/, cudaMemcpyKind /*kind*/, cudaStream_t /*stream*/ __VGPU_DEFAULT(0)) __VGPU_ENTRY(cudaMemcpy2DAsync);
cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms * /*parameters*/) __VGPU_ENTRY(cudaMemcpy3D);
cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms * /*parameters*/, cudaStream_t /*stream*/ __VGPU_DEFAULT(0)) __VGPU_ENTRY(cudaMemcpy3DAsync);
cudaError_t cudaMemcpyPeer(void * /*to*/, int /*to_device*/, const void * /*from*/, int /*from_device*/, size_t /*bytes*/) __VGPU_ENTRY(cudaMemcpyPeer);
cudaError_t cudaMemcpyPeerAsync(void * /*to*/, int /*to_device*/, const void * /*from*/, int /*from_device*/, size_t /*bytes*/, cudaStream_t /*stream*/ __VGPU_DEFAULT(0)) __VGPU_ENTRY(cudaMemcpyPeerAsync);
cudaError_t cudaMemcpyToSymbol(const void * /*symbol*/, const void * /*from*/, size_t /*bytes*/, size_t /*offset*/ __VGPU_DEFAULT(0), cudaMemcpyKind /*kind*/ __VGPU_DEFAULT(cudaMemcpyHostToDevice)) __VGPU_ENTRY(cudaMemcpyToSymbol);
cudaError_t cudaMemcpyToSymbolAsync(const void * /*symbol*/, const void * /*from*/, size_t /*bytes*/, size_t /*offset*/, cudaMemcpyKind /*kind*/, cudaStream_t /*stream*/ __VGPU_DEFAULT(0)) __VGPU_ENTRY(cudaMemcpyToSymbolAsync);
cudaError_t cudaMemcpyFromSymbol(void * /*to*/, const void * /*symbol*/, size_t /*bytes*/, size_t /*offset*/ __VGPU_DEFAULT(0), cudaMemcpyKind /*kind*/ __VGPU_DEFAULT(cudaMemcpyDeviceToHost)) __VGPU_ENTRY(cudaMemcpyFromSymbol);
cudaError_t cudaMemcpyFromSymbolAsync(void * /*to*/, const void * /*symbol*/, size_t /*bytes*/, size_t /*offset*/, cudaMemcpyKind /*kind*/, cudaStream_t /*stream*/ __VGPU_DEFAULT(0)) __VGPU_ENTRY(cudaMemcpyFromSymbolAsync);
cudaError_t cudaMemset(void * /*to*/, int /*value*/, size_t /*bytes*/) __VGPU_ENTRY(cudaMemset);
cudaError_t cudaMemsetAsync(void * /*to*/, int /*value*/, size_t /*bytes*/, cudaStream_t /*stream*/ __VGPU_DEFAULT(0)) __VGPU_ENTRY(cudaMemsetAsync);
cudaError_t cudaMemset2D(void * /*to*/, size_t /*pitch*/, int /*value*/, size_t /*width*/, size_t /*height*/) __VGPU_ENTRY(cudaMemset2D);
cudaError_t cudaMemset2DAsync(void * /*to*/, size_t /*pitch*/, int /*value*/, size_t /*width*/, size_t /*height*/, cudaStream_t /*stream*/ __VGPU_DEFAULT(0)) __VGPU_ENTRY(cudaMemset2DAsync);
cudaError_t cudaMemset3D(cudaPitchedPtr /*to*/, int /*value*/, cudaExtent /*extent*/) __VGPU_ENTRY(cudaMemset3D);
cudaError_t cudaMemset3DAsync(cudaPitchedPtr /*to*/, int /*value*/, cudaExtent /*extent*/, cudaStream_t /*stream*/ __VGPU_DEFAULT(0)) __VGPU_ENTRY(cudaMemset3DAsync);
cudaError_t cudaStreamCreate(cudaStream_t * /*stream*/) __VGPU_ENTRY(cudaStreamCreate);
cudaError_t cudaStreamCreateWithFlags(cudaStream_t * /*stream*/, unsigned int /*flags*/) __VGPU_ENTRY(cudaStreamCreateWithFlags);
cudaError_t cudaStreamCreateWithPriority(cudaStream_t * /*stream*/, unsigned int /*flags*/, int /*priority*/) __VGPU_ENTRY(cudaStreamCreateWithPriority);
cudaError_t cudaStreamDestroy(cudaStream_t /*stream*/) __VGPU_ENTRY(cudaStreamDestroy);
cudaError_t cudaStreamGetFlags(cudaStream_t /*stream*/, unsigned int * /*flags*/) __VGPU_ENTRY(cudaStreamGetFlags);
cudaError_t cudaStreamGetPriority(cudaStream_t /*stream*/, int * /*priority*/) __VGPU_ENTRY(cudaStreamGetPriority);
cudaError_t cudaStreamGetId(cudaStream_t /*stream*/, unsigned long long * /*id*/) __VGPU_ENTRY(cudaStreamGetId);
cudaError_t cudaStreamIsCapturing(cudaStream_t /*stream*/, cudaStreamCaptureStatus * /*status*/) __VGPU_ENTRY(cudaStreamIsCapturing);
cudaError_t cudaStreamQuery(cudaStream_t /*stream*/) __VGPU_ENTRY(cudaStreamQuery);
cudaError_t cudaStreamSynchronize(cudaStream_t /*stream*/) __VGPU_ENTRY(cudaStreamSynchronize);
cudaError_t cudaStreamWaitEvent(cudaStream_t /*stream*/, cudaEvent_t /*event*/, unsigned int /*flags*/ __VGPU_DEFAULT(0)) __VGPU_ENTRY(cudaStreamWaitEvent);
cudaError_t cudaStreamAddCallback(cudaStream_t /*stream*/, cudaStreamCallback_t /*callback*/, void * /*data*/, unsigned int /*flags*/) __VGPU_ENTRY(cudaStreamAddCallback);
cudaError_t cudaLaunchHostFunc(cudaStream_t /*stream*/, cudaHostFn_t /*function*/, void * /*data*/) __VGPU_ENTRY(cudaLaunchHostFunc);
cudaError_t cudaEventCreate(cudaEvent_t * /*event*/) __VGPU_ENTRY(cudaEventCreate);
cudaError_t cudaEventCreateWithFlags(cudaEvent_t * /*event*/, unsigned int /*flags*/) __VGPU_ENTRY(cudaEventCreateWithFlags);
cudaError_t cudaEventDestroy(cudaEvent_t /*event*/) __VGPU_ENTRY(cudaEventDestroy);
cudaError_t cudaEventRecord(cudaEvent_t /*event*/, cudaStream_t /*stream*/ __VGPU_DEFAULT(0)) __VGPU_ENTRY(cudaEventRecord);
cudaError_t cudaEventRecordWithFlags(cudaEvent_t /*event*/, cudaStream_t /*stream*/ __VGPU_DEFAULT(0), unsigned int /*flags*/ __VGPU_DEFAULT(0)) __VGPU_ENTRY(cudaEventRecordWithFlags);
cudaError_t cudaEventQuery(cudaEvent_t /*event*/) __VGPU_ENTRY(cudaEventQuery);
cudaError_t cudaEventSynchronize(cudaEvent_t /*event*/) __VGPU_ENTRY(cudaEventSynchronize);
cudaError_t cudaEventElapsedTime(float * /*milliseconds*/, cudaEvent_t /*start*/, cudaEvent_t /*end*/) __VGPU_ENTRY(cudaEventElapsedTime);
cudaError_t __cudaPushCallConfiguration(dim3 /*grid*/, dim3 /*block*/, size_t /*shared_bytes*/ __VGPU_DEFAULT(0), cudaStream_t /*stream*/ __VGPU_DEFAULT(0)) __VGPU_ENTRY(__cudaPushCallConfiguration);
cudaError_t __cudaPopCallConfiguration(dim3 * /*grid*/, dim3 * /*block*/, size_t * /*shared_bytes*/, cudaStream_t * /*stream*/) __VGPU_ENTRY(__cudaPopCallConfiguration);
cudaError_t cudaLaunchKernel(const void * /*stub*/, dim3 /*grid*/, dim3 /*block*/, void ** /*args*/, size_t /*shared_bytes*/, cudaStream_t /*stream*/) __VGPU_ENTRY(cudaLaunchKernel);
cudaError_t cudaLaunchCooperativeKernel(const void * /*stub*/, dim3 /*grid*/, dim3 /*block*/, void ** /*args*/, size_t /*shared_bytes*/, cudaStream_t /*stream*/) __VGPU_ENTRY(cudaLaunchCooperativeKernel);
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes * /*result*/, const void * /*stub*/) __VGPU_ENTRY(cudaFuncGetAttributes);
cudaError_t cudaFuncSetAttribute(const void * /*stub*/, cudaFuncAttribute /*which*/, int /*value*/) __VGPU_ENTRY(cudaFuncSetAttribute);
cudaError_t cudaFuncSetCacheConfig(const void * /*stub*/, cudaFuncCache /*config*/) __VGPU_ENTRY(cudaFuncSetCacheConfig);
cudaError_t cudaFuncSetSharedMemConfig(const void * /*stub*/, cudaSharedMemConfig /*config*/) __VGPU_ENTRY(cudaFuncSetSharedMemConfig);
cudaError_t cudaFuncGetName(const char ** /*name*/, const void * /*stub*/) __VGPU_ENTRY(cudaFuncGetName);
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int * /*blocks*/, const void * /*stub*/, int /*block_size*/, size_t /*shared_bytes*/) __VGPU_ENTRY(cudaOccupancyMaxActiveBlocksPerMultiprocessor);
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int * /*blocks*/, const void * /*stub*/, int /*block_size*/, size_t /*shared_bytes*/, unsigned int /*flags*/) __VGPU_ENTRY(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags);
cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t * /*bytes*/, const void * /*stub*/, int /*blocks*/, int /*block_size*/) __VGPU_ENTRY(cudaOccupancyAvailableDynamicSMemPerBlock);
cudaError_t __vgpuOccupancyBlockSize(int * /*min_grid*/, int * /*block_size*/, const void * /*stub*/, __vgpuSharedSize /*shared_for_block*/, int /*limit*/, unsigned int /*flags*/) __VGPU_ENTRY(__vgpuOccupancyBlockSize);
cudaError_t cudaGetSymbolAddress(void ** /*address*/, const void * /*symbol*/) __VGPU_ENTRY(cudaGetSymbolAddress);
cudaError_t cudaGetSymbolSize(size_t * /*bytes*/, const void * /*symbol*/) __VGPU_ENTRY(cudaGetSymbolSize);
cudaError_t cudaGetFuncBySymbol(cudaFunction_t * /*function*/, const void * /*stub*/) __VGPU_ENTRY(cudaGetFuncBySymbol);

#ifdef __cplusplus
}
#endif
