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

#ifdef __cplusplus
#define __VGPU_DEFAULT(value) = value
extern "C" {
#else
#define __VGPU_DEFAULT(value)
#endif

#define CUDART_VERSION 12080

#define cudaThreadSynchronize cudaDeviceSynchronize
#define cudaThreadExit cudaDeviceReset
#define cudaThreadGetLimit cudaDeviceGetLimit
#define cudaThreadSetLimit cudaDeviceSetLimit
#define cudaThreadGetCacheConfig cudaDeviceGetCacheConfig
#define cudaThreadSetCacheConfig cudaDeviceSetCacheConfig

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
cudaError_t cudaCtxResetPersistingL2Cache(void) __VGPU_ENTRY(cudaCtxResetPersistingL2Cache);
cudaError_t cudaDeviceGetP2PAttribute(int * /*value*/, cudaDeviceP2PAttr /*attribute*/, int /*from_device*/, int /*to_device*/) __VGPU_ENTRY(cudaDeviceGetP2PAttribute);
cudaError_t cudaSetValidDevices(int * /*devices*/, int /*count*/) __VGPU_ENTRY(cudaSetValidDevices);
cudaError_t cudaDeviceGetAttribute(int * /*value*/, cudaDeviceAttr /*which*/, int /*device*/) __VGPU_ENTRY(cudaDeviceGetAttribute);
cudaError_t cudaGetDeviceProperties(cudaDeviceProp * /*result*/, int /*device*/) __VGPU_ENTRY(cudaGetDeviceProperties);
cudaError_t cudaGetDeviceProperties_v2(cudaDeviceProp * /*result*/, int /*device*/) __VGPU_ENTRY(cudaGetDeviceProperties_v2);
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
cudaError_t cudaMemPrefetchAsync_v2(const void * /*pointer*/, size_t /*bytes*/, cudaMemLocation /*location*/, unsigned int /*flags*/, cudaStream_t /*stream*/ __VGPU_DEFAULT(0)) __VGPU_ENTRY(cudaMemPrefetchAsync_v2);
cudaError_t cudaMemAdvise_v2(const void * /*pointer*/, size_t /*bytes*/, cudaMemoryAdvise /*advice*/, cudaMemLocation /*location*/) __VGPU_ENTRY(cudaMemAdvise_v2);
cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t * /*pool*/, int /*device*/) __VGPU_ENTRY(cudaDeviceGetDefaultMemPool);
cudaError_t cudaDeviceGetMemPool(cudaMemPool_t * /*pool*/, int /*device*/) __VGPU_ENTRY(cudaDeviceGetMemPool);
cudaError_t cudaDeviceSetMemPool(int /*device*/, cudaMemPool_t /*pool*/) __VGPU_ENTRY(cudaDeviceSetMemPool);
cudaError_t cudaMemPoolCreate(cudaMemPool_t * /*pool*/, const cudaMemPoolProps * /*properties*/) __VGPU_ENTRY(cudaMemPoolCreate);
cudaError_t cudaMemPoolDestroy(cudaMemPool_t /*pool*/) __VGPU_ENTRY(cudaMemPoolDestroy);
cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t /*pool*/, cudaMemPoolAttr /*attribute*/, void * /*value*/) __VGPU_ENTRY(cudaMemPoolGetAttribute);
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t /*pool*/, cudaMemPoolAttr /*attribute*/, void * /*value*/) __VGPU_ENTRY(cudaMemPoolSetAttribute);
cudaError_t cudaMemPoolGetAccess(cudaMemAccessFlags * /*flags*/, cudaMemPool_t /*pool*/, cudaMemLocation * /*location*/) __VGPU_ENTRY(cudaMemPoolGetAccess);
cudaError_t cudaMemPoolSetAccess(cudaMemPool_t /*pool*/, const cudaMemAccessDesc * /*access*/, size_t /*count*/) __VGPU_ENTRY(cudaMemPoolSetAccess);
cudaError_t cudaMemPoolTrimTo(cudaMemPool_t /*pool*/, size_t /*keep*/) __VGPU_ENTRY(cudaMemPoolTrimTo);
cudaError_t cudaMallocFromPoolAsync(void ** /*address*/, size_t /*bytes*/, cudaMemPool_t /*pool*/, cudaStream_t /*stream*/) __VGPU_ENTRY(cudaMallocFromPoolAsync);
cudaError_t cudaMemPoolExportPointer(cudaMemPoolPtrExportData * /*shared*/, void * /*address*/) __VGPU_ENTRY(cudaMemPoolExportPointer);
cudaError_t cudaMemPoolImportPointer(void ** /*address*/, cudaMemPool_t /*pool*/, cudaMemPoolPtrExportData * /*shared*/) __VGPU_ENTRY(cudaMemPoolImportPointer);
cudaError_t cudaIpcGetMemHandle(cudaIpcMemHandle_t * /*handle*/, void * /*pointer*/) __VGPU_ENTRY(cudaIpcGetMemHandle);
cudaError_t cudaIpcOpenMemHandle(void ** /*pointer*/, cudaIpcMemHandle_t /*handle*/, unsigned int /*flags*/) __VGPU_ENTRY(cudaIpcOpenMemHandle);
cudaError_t cudaIpcCloseMemHandle(void * /*pointer*/) __VGPU_ENTRY(cudaIpcCloseMemHandle);
cudaError_t cudaIpcGetEventHandle(cudaIpcEventHandle_t * /*handle*/, cudaEvent_t /*event*/) __VGPU_ENTRY(cudaIpcGetEventHandle);
cudaError_t cudaIpcOpenEventHandle(cudaEvent_t * /*event*/, cudaIpcEventHandle_t /*handle*/) __VGPU_ENTRY(cudaIpcOpenEventHandle);
cudaError_t cudaMemPoolExportToShareableHandle(void * /*handle*/, cudaMemPool_t /*pool*/, cudaMemAllocationHandleType /*kind*/, unsigned int /*flags*/) __VGPU_ENTRY(cudaMemPoolExportToShareableHandle);
cudaError_t cudaMemPoolImportFromShareableHandle(cudaMemPool_t * /*pool*/, void * /*handle*/, cudaMemAllocationHandleType /*kind*/, unsigned int /*flags*/) __VGPU_ENTRY(cudaMemPoolImportFromShareableHandle);
cudaError_t cudaMemcpy(void * /*to*/, const void * /*from*/, size_t /*bytes*/, cudaMemcpyKind /*kind*/) __VGPU_ENTRY(cudaMemcpy);
cudaError_t cudaMemcpyAsync(void * /*to*/, const void * /*from*/, size_t /*bytes*/, cudaMemcpyKind /*kind*/, cudaStream_t /*stream*/ __VGPU_DEFAULT(0)) __VGPU_ENTRY(cudaMemcpyAsync);
cudaError_t cudaMemcpy2D(void * /*to*/, size_t /*to_pitch*/, const void * /*from*/, size_t /*from_pitch*/, size_t /*width*/, size_t /*height*/, cudaMemcpyKind /*kind*/) __VGPU_ENTRY(cudaMemcpy2D);
cudaError_t cudaMemcpy2DAsync(void * /*to*/, size_t /*to_pitch*/, const void * /*from*/, size_t /*from_pitch*/, size_t /*width*/, size_t /*height*/, cudaMemcpyKind /*kind*/, cudaStream_t /*stream*/ __VGPU_DEFAULT(0)) __VGPU_ENTRY(cudaMemcpy2DAsync);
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
cudaChannelFormatDesc cudaCreateChannelDesc(int /*x*/, int /*y*/, int /*z*/, int /*w*/, cudaChannelFormatKind /*f*/);
cudaError_t cudaMallocArray(cudaArray_t * /*array*/, const cudaChannelFormatDesc * /*channels*/, size_t /*width*/, size_t /*height*/ __VGPU_DEFAULT(0), unsigned int /*flags*/ __VGPU_DEFAULT(0)) __VGPU_ENTRY(cudaMallocArray);
cudaError_t cudaMalloc3DArray(cudaArray_t * /*array*/, const cudaChannelFormatDesc * /*channels*/, cudaExtent /*extent*/, unsigned int /*flags*/ __VGPU_DEFAULT(0)) __VGPU_ENTRY(cudaMalloc3DArray);
cudaError_t cudaMallocMipmappedArray(cudaMipmappedArray_t * /*mipmap*/, const cudaChannelFormatDesc * /*channels*/, cudaExtent /*extent*/, unsigned int /*levels*/, unsigned int /*flags*/ __VGPU_DEFAULT(0)) __VGPU_ENTRY(cudaMallocMipmappedArray);
cudaError_t cudaGetMipmappedArrayLevel(cudaArray_t * /*array*/, cudaMipmappedArray_const_t /*mipmap*/, unsigned int /*level*/) __VGPU_ENTRY(cudaGetMipmappedArrayLevel);
cudaError_t cudaFreeArray(cudaArray_t /*array*/) __VGPU_ENTRY(cudaFreeArray);
cudaError_t cudaFreeMipmappedArray(cudaMipmappedArray_t /*mipmap*/) __VGPU_ENTRY(cudaFreeMipmappedArray);
cudaError_t cudaGetChannelDesc(cudaChannelFormatDesc * /*result*/, cudaArray_const_t /*array*/) __VGPU_ENTRY(cudaGetChannelDesc);
cudaError_t cudaArrayGetInfo(cudaChannelFormatDesc * /*result*/, cudaExtent * /*extent*/, unsigned int * /*flags*/, cudaArray_t /*array*/) __VGPU_ENTRY(cudaArrayGetInfo);
cudaError_t cudaDeviceGetTexture1DLinearMaxWidth(size_t * /*texels*/, const cudaChannelFormatDesc * /*channels*/, int /*device*/) __VGPU_ENTRY(cudaDeviceGetTexture1DLinearMaxWidth);
cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms * /*parameters*/) __VGPU_ENTRY(cudaMemcpy3D);
cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms * /*parameters*/, cudaStream_t /*stream*/ __VGPU_DEFAULT(0)) __VGPU_ENTRY(cudaMemcpy3DAsync);
cudaError_t cudaMemcpy3DPeer(const cudaMemcpy3DPeerParms * /*parameters*/) __VGPU_ENTRY(cudaMemcpy3DPeer);
cudaError_t cudaMemcpy3DPeerAsync(const cudaMemcpy3DPeerParms * /*parameters*/, cudaStream_t /*stream*/ __VGPU_DEFAULT(0)) __VGPU_ENTRY(cudaMemcpy3DPeerAsync);
cudaError_t cudaMemcpy2DToArray(cudaArray_t /*to*/, size_t /*x*/, size_t /*y*/, const void * /*from*/, size_t /*pitch*/, size_t /*width*/, size_t /*height*/, cudaMemcpyKind /*kind*/) __VGPU_ENTRY(cudaMemcpy2DToArray);
cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t /*to*/, size_t /*x*/, size_t /*y*/, const void * /*from*/, size_t /*pitch*/, size_t /*width*/, size_t /*height*/, cudaMemcpyKind /*kind*/, cudaStream_t /*stream*/ __VGPU_DEFAULT(0)) __VGPU_ENTRY(cudaMemcpy2DToArrayAsync);
cudaError_t cudaMemcpy2DFromArray(void * /*to*/, size_t /*pitch*/, cudaArray_const_t /*from*/, size_t /*x*/, size_t /*y*/, size_t /*width*/, size_t /*height*/, cudaMemcpyKind /*kind*/) __VGPU_ENTRY(cudaMemcpy2DFromArray);
cudaError_t cudaMemcpy2DFromArrayAsync(void * /*to*/, size_t /*pitch*/, cudaArray_const_t /*from*/, size_t /*x*/, size_t /*y*/, size_t /*width*/, size_t /*height*/, cudaMemcpyKind /*kind*/, cudaStream_t /*stream*/ __VGPU_DEFAULT(0)) __VGPU_ENTRY(cudaMemcpy2DFromArrayAsync);
cudaError_t cudaMemcpy2DArrayToArray(cudaArray_t /*to*/, size_t /*to_x*/, size_t /*to_y*/, cudaArray_const_t /*from*/, size_t /*x*/, size_t /*y*/, size_t /*width*/, size_t /*height*/, cudaMemcpyKind /*kind*/ __VGPU_DEFAULT(cudaMemcpyDeviceToDevice)) __VGPU_ENTRY(cudaMemcpy2DArrayToArray);
cudaError_t cudaMemcpyToArray(cudaArray_t /*to*/, size_t /*x*/, size_t /*y*/, const void * /*from*/, size_t /*bytes*/, cudaMemcpyKind /*kind*/) __VGPU_ENTRY(cudaMemcpyToArray);
cudaError_t cudaMemcpyToArrayAsync(cudaArray_t /*to*/, size_t /*x*/, size_t /*y*/, const void * /*from*/, size_t /*bytes*/, cudaMemcpyKind /*kind*/, cudaStream_t /*stream*/ __VGPU_DEFAULT(0)) __VGPU_ENTRY(cudaMemcpyToArrayAsync);
cudaError_t cudaMemcpyFromArray(void * /*to*/, cudaArray_const_t /*from*/, size_t /*x*/, size_t /*y*/, size_t /*bytes*/, cudaMemcpyKind /*kind*/) __VGPU_ENTRY(cudaMemcpyFromArray);
cudaError_t cudaMemcpyFromArrayAsync(void * /*to*/, cudaArray_const_t /*from*/, size_t /*x*/, size_t /*y*/, size_t /*bytes*/, cudaMemcpyKind /*kind*/, cudaStream_t /*stream*/ __VGPU_DEFAULT(0)) __VGPU_ENTRY(cudaMemcpyFromArrayAsync);
cudaError_t cudaMemcpyArrayToArray(cudaArray_t /*to*/, size_t /*to_x*/, size_t /*to_y*/, cudaArray_const_t /*from*/, size_t /*x*/, size_t /*y*/, size_t /*bytes*/, cudaMemcpyKind /*kind*/ __VGPU_DEFAULT(cudaMemcpyDeviceToDevice)) __VGPU_ENTRY(cudaMemcpyArrayToArray);
cudaError_t cudaCreateTextureObject(cudaTextureObject_t * /*texture*/, const cudaResourceDesc * /*resource*/, const cudaTextureDesc * /*sampling*/, const cudaResourceViewDesc * /*view*/) __VGPU_ENTRY(cudaCreateTextureObject);
cudaError_t cudaDestroyTextureObject(cudaTextureObject_t /*texture*/) __VGPU_ENTRY(cudaDestroyTextureObject);
cudaError_t cudaGetTextureObjectResourceDesc(cudaResourceDesc * /*result*/, cudaTextureObject_t /*texture*/) __VGPU_ENTRY(cudaGetTextureObjectResourceDesc);
cudaError_t cudaGetTextureObjectTextureDesc(cudaTextureDesc * /*result*/, cudaTextureObject_t /*texture*/) __VGPU_ENTRY(cudaGetTextureObjectTextureDesc);
cudaError_t cudaGetTextureObjectResourceViewDesc(cudaResourceViewDesc * /*result*/, cudaTextureObject_t /*texture*/) __VGPU_ENTRY(cudaGetTextureObjectResourceViewDesc);
cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t * /*surface*/, const cudaResourceDesc * /*resource*/) __VGPU_ENTRY(cudaCreateSurfaceObject);
cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t /*surface*/) __VGPU_ENTRY(cudaDestroySurfaceObject);
cudaError_t cudaGetSurfaceObjectResourceDesc(cudaResourceDesc * /*result*/, cudaSurfaceObject_t /*surface*/) __VGPU_ENTRY(cudaGetSurfaceObjectResourceDesc);
cudaError_t cudaStreamCreate(cudaStream_t * /*stream*/) __VGPU_ENTRY(cudaStreamCreate);
cudaError_t cudaStreamCreateWithFlags(cudaStream_t * /*stream*/, unsigned int /*flags*/) __VGPU_ENTRY(cudaStreamCreateWithFlags);
cudaError_t cudaStreamCreateWithPriority(cudaStream_t * /*stream*/, unsigned int /*flags*/, int /*priority*/) __VGPU_ENTRY(cudaStreamCreateWithPriority);
cudaError_t cudaStreamDestroy(cudaStream_t /*stream*/) __VGPU_ENTRY(cudaStreamDestroy);
cudaError_t cudaStreamGetFlags(cudaStream_t /*stream*/, unsigned int * /*flags*/) __VGPU_ENTRY(cudaStreamGetFlags);
cudaError_t cudaStreamGetPriority(cudaStream_t /*stream*/, int * /*priority*/) __VGPU_ENTRY(cudaStreamGetPriority);
cudaError_t cudaStreamGetId(cudaStream_t /*stream*/, unsigned long long * /*id*/) __VGPU_ENTRY(cudaStreamGetId);
cudaError_t cudaStreamGetAttribute(cudaStream_t /*stream*/, cudaLaunchAttributeID /*attribute*/, cudaLaunchAttributeValue * /*value*/) __VGPU_ENTRY(cudaStreamGetAttribute);
cudaError_t cudaStreamSetAttribute(cudaStream_t /*stream*/, cudaLaunchAttributeID /*attribute*/, const cudaLaunchAttributeValue * /*value*/) __VGPU_ENTRY(cudaStreamSetAttribute);
cudaError_t cudaStreamGetDevice(cudaStream_t /*stream*/, int * /*device*/) __VGPU_ENTRY(cudaStreamGetDevice);
cudaError_t cudaStreamCopyAttributes(cudaStream_t /*to*/, cudaStream_t /*from*/) __VGPU_ENTRY(cudaStreamCopyAttributes);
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
cudaError_t cudaEventElapsedTime_v2(float * /*milliseconds*/, cudaEvent_t /*start*/, cudaEvent_t /*end*/) __VGPU_ENTRY(cudaEventElapsedTime_v2);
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
cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t * /*config*/, const void * /*stub*/, void ** /*args*/) __VGPU_ENTRY(cudaLaunchKernelExC);
cudaError_t cudaFuncGetParamInfo(const void * /*stub*/, size_t /*index*/, size_t * /*offset*/, size_t * /*bytes*/) __VGPU_ENTRY(cudaFuncGetParamInfo);
cudaError_t cudaGetSymbolAddress(void ** /*address*/, const void * /*symbol*/) __VGPU_ENTRY(cudaGetSymbolAddress);
cudaError_t cudaGetSymbolSize(size_t * /*bytes*/, const void * /*symbol*/) __VGPU_ENTRY(cudaGetSymbolSize);
cudaError_t cudaGetFuncBySymbol(cudaFunction_t * /*function*/, const void * /*stub*/) __VGPU_ENTRY(cudaGetFuncBySymbol);
cudaError_t cudaGetDriverEntryPoint(const char * /*name*/, void ** /*function*/, unsigned long long /*flags*/, cudaDriverEntryPointQueryResult * /*status*/ __VGPU_DEFAULT(0)) __VGPU_ENTRY(cudaGetDriverEntryPoint);
cudaError_t cudaGetDriverEntryPointByVersion(const char * /*name*/, void ** /*function*/, unsigned int /*version*/, unsigned long long /*flags*/, cudaDriverEntryPointQueryResult * /*status*/ __VGPU_DEFAULT(0)) __VGPU_ENTRY(cudaGetDriverEntryPointByVersion);
cudaError_t cudaLibraryLoadData(cudaLibrary_t * /*library*/, const void * /*image*/, cudaJitOption * /*options*/, void ** /*values*/, unsigned int /*count*/, cudaLibraryOption * /*library_options*/, void ** /*library_values*/, unsigned int /*library_count*/) __VGPU_ENTRY(cudaLibraryLoadData);
cudaError_t cudaLibraryLoadFromFile(cudaLibrary_t * /*library*/, const char * /*path*/, cudaJitOption * /*options*/, void ** /*values*/, unsigned int /*count*/, cudaLibraryOption * /*library_options*/, void ** /*library_values*/, unsigned int /*library_count*/) __VGPU_ENTRY(cudaLibraryLoadFromFile);
cudaError_t cudaLibraryGetKernelCount(unsigned int * /*count*/, cudaLibrary_t /*library*/) __VGPU_ENTRY(cudaLibraryGetKernelCount);
cudaError_t cudaLibraryGetGlobal(void ** /*address*/, size_t * /*bytes*/, cudaLibrary_t /*library*/, const char * /*name*/) __VGPU_ENTRY(cudaLibraryGetGlobal);
cudaError_t cudaLibraryGetManaged(void ** /*address*/, size_t * /*bytes*/, cudaLibrary_t /*library*/, const char * /*name*/) __VGPU_ENTRY(cudaLibraryGetManaged);
cudaError_t cudaLibraryUnload(cudaLibrary_t /*library*/) __VGPU_ENTRY(cudaLibraryUnload);
cudaError_t cudaLibraryGetKernel(cudaKernel_t * /*kernel*/, cudaLibrary_t /*library*/, const char * /*name*/) __VGPU_ENTRY(cudaLibraryGetKernel);
cudaError_t cudaLibraryEnumerateKernels(cudaKernel_t * /*kernels*/, unsigned int /*count*/, cudaLibrary_t /*library*/) __VGPU_ENTRY(cudaLibraryEnumerateKernels);
cudaError_t cudaKernelSetAttributeForDevice(cudaKernel_t /*kernel*/, cudaFuncAttribute /*which*/, int /*value*/, int /*device*/) __VGPU_ENTRY(cudaKernelSetAttributeForDevice);
cudaError_t cudaGraphCreate(cudaGraph_t * /*graph*/, unsigned int /*flags*/) __VGPU_ENTRY(cudaGraphCreate);
cudaError_t cudaGraphDestroy(cudaGraph_t /*graph*/) __VGPU_ENTRY(cudaGraphDestroy);
cudaError_t cudaGraphClone(cudaGraph_t * /*clone*/, cudaGraph_t /*original*/) __VGPU_ENTRY(cudaGraphClone);
cudaError_t cudaGraphNodeFindInClone(cudaGraphNode_t * /*node*/, cudaGraphNode_t /*original*/, cudaGraph_t /*clone*/) __VGPU_ENTRY(cudaGraphNodeFindInClone);
cudaError_t cudaGraphDestroyNode(cudaGraphNode_t /*node*/) __VGPU_ENTRY(cudaGraphDestroyNode);
cudaError_t cudaGraphGetNodes(cudaGraph_t /*graph*/, cudaGraphNode_t * /*nodes*/, size_t * /*count*/) __VGPU_ENTRY(cudaGraphGetNodes);
cudaError_t cudaGraphGetRootNodes(cudaGraph_t /*graph*/, cudaGraphNode_t * /*nodes*/, size_t * /*count*/) __VGPU_ENTRY(cudaGraphGetRootNodes);
cudaError_t cudaGraphGetEdges(cudaGraph_t /*graph*/, cudaGraphNode_t * /*from*/, cudaGraphNode_t * /*to*/, size_t * /*count*/) __VGPU_ENTRY(cudaGraphGetEdges);
cudaError_t cudaGraphGetEdges_v2(cudaGraph_t /*graph*/, cudaGraphNode_t * /*from*/, cudaGraphNode_t * /*to*/, cudaGraphEdgeData * /*edges*/, size_t * /*count*/) __VGPU_ENTRY(cudaGraphGetEdges_v2);
cudaError_t cudaGraphNodeGetType(cudaGraphNode_t /*node*/, cudaGraphNodeType * /*kind*/) __VGPU_ENTRY(cudaGraphNodeGetType);
cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t /*node*/, cudaGraphNode_t * /*after*/, size_t * /*count*/) __VGPU_ENTRY(cudaGraphNodeGetDependencies);
cudaError_t cudaGraphNodeGetDependencies_v2(cudaGraphNode_t /*node*/, cudaGraphNode_t * /*after*/, cudaGraphEdgeData * /*edges*/, size_t * /*count*/) __VGPU_ENTRY(cudaGraphNodeGetDependencies_v2);
cudaError_t cudaGraphNodeGetDependentNodes(cudaGraphNode_t /*node*/, cudaGraphNode_t * /*nodes*/, size_t * /*count*/) __VGPU_ENTRY(cudaGraphNodeGetDependentNodes);
cudaError_t cudaGraphNodeGetDependentNodes_v2(cudaGraphNode_t /*node*/, cudaGraphNode_t * /*nodes*/, cudaGraphEdgeData * /*edges*/, size_t * /*count*/) __VGPU_ENTRY(cudaGraphNodeGetDependentNodes_v2);
cudaError_t cudaGraphAddDependencies(cudaGraph_t /*graph*/, const cudaGraphNode_t * /*from*/, const cudaGraphNode_t * /*to*/, size_t /*count*/) __VGPU_ENTRY(cudaGraphAddDependencies);
cudaError_t cudaGraphAddDependencies_v2(cudaGraph_t /*graph*/, const cudaGraphNode_t * /*from*/, const cudaGraphNode_t * /*to*/, const cudaGraphEdgeData * /*edges*/, size_t /*count*/) __VGPU_ENTRY(cudaGraphAddDependencies_v2);
cudaError_t cudaGraphRemoveDependencies(cudaGraph_t /*graph*/, const cudaGraphNode_t * /*from*/, const cudaGraphNode_t * /*to*/, size_t /*count*/) __VGPU_ENTRY(cudaGraphRemoveDependencies);
cudaError_t cudaGraphRemoveDependencies_v2(cudaGraph_t /*graph*/, const cudaGraphNode_t * /*from*/, const cudaGraphNode_t * /*to*/, const cudaGraphEdgeData * /*edges*/, size_t /*count*/) __VGPU_ENTRY(cudaGraphRemoveDependencies_v2);
cudaError_t cudaGraphDebugDotPrint(cudaGraph_t /*graph*/, const char * /*path*/, unsigned int /*flags*/) __VGPU_ENTRY(cudaGraphDebugDotPrint);
cudaError_t cudaUserObjectCreate(cudaUserObject_t * /*object*/, void * /*address*/, cudaHostFn_t /*destroy*/, unsigned int /*count*/, unsigned int /*flags*/) __VGPU_ENTRY(cudaUserObjectCreate);
cudaError_t cudaUserObjectRetain(cudaUserObject_t /*object*/, unsigned int /*count*/ __VGPU_DEFAULT(1)) __VGPU_ENTRY(cudaUserObjectRetain);
cudaError_t cudaUserObjectRelease(cudaUserObject_t /*object*/, unsigned int /*count*/ __VGPU_DEFAULT(1)) __VGPU_ENTRY(cudaUserObjectRelease);
cudaError_t cudaGraphRetainUserObject(cudaGraph_t /*graph*/, cudaUserObject_t /*object*/, unsigned int /*count*/ __VGPU_DEFAULT(1), unsigned int /*flags*/ __VGPU_DEFAULT(0)) __VGPU_ENTRY(cudaGraphRetainUserObject);
cudaError_t cudaGraphReleaseUserObject(cudaGraph_t /*graph*/, cudaUserObject_t /*object*/, unsigned int /*count*/ __VGPU_DEFAULT(1)) __VGPU_ENTRY(cudaGraphReleaseUserObject);
cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t * /*node*/, cudaGraph_t /*graph*/, const cudaGraphNode_t * /*after*/, size_t /*count*/) __VGPU_ENTRY(cudaGraphAddEmptyNode);
cudaError_t cudaGraphAddHostNode(cudaGraphNode_t * /*node*/, cudaGraph_t /*graph*/, const cudaGraphNode_t * /*after*/, size_t /*count*/, const cudaHostNodeParams * /*params*/) __VGPU_ENTRY(cudaGraphAddHostNode);
cudaError_t cudaGraphHostNodeGetParams(cudaGraphNode_t /*node*/, cudaHostNodeParams * /*params*/) __VGPU_ENTRY(cudaGraphHostNodeGetParams);
cudaError_t cudaGraphHostNodeSetParams(cudaGraphNode_t /*node*/, const cudaHostNodeParams * /*params*/) __VGPU_ENTRY(cudaGraphHostNodeSetParams);
cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t * /*node*/, cudaGraph_t /*graph*/, const cudaGraphNode_t * /*after*/, size_t /*count*/, cudaGraph_t /*child*/) __VGPU_ENTRY(cudaGraphAddChildGraphNode);
cudaError_t cudaGraphChildGraphNodeGetGraph(cudaGraphNode_t /*node*/, cudaGraph_t * /*graph*/) __VGPU_ENTRY(cudaGraphChildGraphNodeGetGraph);
cudaError_t cudaGraphAddEventRecordNode(cudaGraphNode_t * /*node*/, cudaGraph_t /*graph*/, const cudaGraphNode_t * /*after*/, size_t /*count*/, cudaEvent_t /*event*/) __VGPU_ENTRY(cudaGraphAddEventRecordNode);
cudaError_t cudaGraphEventRecordNodeGetEvent(cudaGraphNode_t /*node*/, cudaEvent_t * /*event*/) __VGPU_ENTRY(cudaGraphEventRecordNodeGetEvent);
cudaError_t cudaGraphEventRecordNodeSetEvent(cudaGraphNode_t /*node*/, cudaEvent_t /*event*/) __VGPU_ENTRY(cudaGraphEventRecordNodeSetEvent);
cudaError_t cudaGraphAddEventWaitNode(cudaGraphNode_t * /*node*/, cudaGraph_t /*graph*/, const cudaGraphNode_t * /*after*/, size_t /*count*/, cudaEvent_t /*event*/) __VGPU_ENTRY(cudaGraphAddEventWaitNode);
cudaError_t cudaGraphEventWaitNodeGetEvent(cudaGraphNode_t /*node*/, cudaEvent_t * /*event*/) __VGPU_ENTRY(cudaGraphEventWaitNodeGetEvent);
cudaError_t cudaGraphEventWaitNodeSetEvent(cudaGraphNode_t /*node*/, cudaEvent_t /*event*/) __VGPU_ENTRY(cudaGraphEventWaitNodeSetEvent);
cudaError_t cudaGraphAddMemAllocNode(cudaGraphNode_t * /*node*/, cudaGraph_t /*graph*/, const cudaGraphNode_t * /*after*/, size_t /*count*/, cudaMemAllocNodeParams * /*params*/) __VGPU_ENTRY(cudaGraphAddMemAllocNode);
cudaError_t cudaGraphMemAllocNodeGetParams(cudaGraphNode_t /*node*/, cudaMemAllocNodeParams * /*params*/) __VGPU_ENTRY(cudaGraphMemAllocNodeGetParams);
cudaError_t cudaGraphAddMemFreeNode(cudaGraphNode_t * /*node*/, cudaGraph_t /*graph*/, const cudaGraphNode_t * /*after*/, size_t /*count*/, void * /*address*/) __VGPU_ENTRY(cudaGraphAddMemFreeNode);
cudaError_t cudaGraphMemsetNodeGetParams(cudaGraphNode_t /*node*/, cudaMemsetParams * /*params*/) __VGPU_ENTRY(cudaGraphMemsetNodeGetParams);
cudaError_t cudaGraphMemsetNodeSetParams(cudaGraphNode_t /*node*/, const cudaMemsetParams * /*params*/) __VGPU_ENTRY(cudaGraphMemsetNodeSetParams);
cudaError_t cudaGraphKernelNodeGetAttribute(cudaGraphNode_t /*node*/, cudaLaunchAttributeID /*attribute*/, cudaLaunchAttributeValue * /*value*/) __VGPU_ENTRY(cudaGraphKernelNodeGetAttribute);
cudaError_t cudaGraphKernelNodeSetAttribute(cudaGraphNode_t /*node*/, cudaLaunchAttributeID /*attribute*/, const cudaLaunchAttributeValue * /*value*/) __VGPU_ENTRY(cudaGraphKernelNodeSetAttribute);
cudaError_t cudaDeviceGetGraphMemAttribute(int /*device*/, cudaGraphMemAttributeType /*attribute*/, void * /*value*/) __VGPU_ENTRY(cudaDeviceGetGraphMemAttribute);
cudaError_t cudaDeviceSetGraphMemAttribute(int /*device*/, cudaGraphMemAttributeType /*attribute*/, void * /*value*/) __VGPU_ENTRY(cudaDeviceSetGraphMemAttribute);
cudaError_t cudaDeviceGraphMemTrim(int /*device*/) __VGPU_ENTRY(cudaDeviceGraphMemTrim);
cudaError_t cudaGraphInstantiate(cudaGraphExec_t * /*exec*/, cudaGraph_t /*graph*/, unsigned long long /*flags*/ __VGPU_DEFAULT(0)) __VGPU_ENTRY(cudaGraphInstantiate);
cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t * /*exec*/, cudaGraph_t /*graph*/, unsigned long long /*flags*/ __VGPU_DEFAULT(0)) __VGPU_ENTRY(cudaGraphInstantiateWithFlags);
cudaError_t cudaGraphInstantiateWithParams(cudaGraphExec_t * /*exec*/, cudaGraph_t /*graph*/, cudaGraphInstantiateParams * /*params*/) __VGPU_ENTRY(cudaGraphInstantiateWithParams);
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t /*exec*/) __VGPU_ENTRY(cudaGraphExecDestroy);
cudaError_t cudaGraphExecGetFlags(cudaGraphExec_t /*exec*/, unsigned long long * /*flags*/) __VGPU_ENTRY(cudaGraphExecGetFlags);
cudaError_t cudaGraphUpload(cudaGraphExec_t /*exec*/, cudaStream_t /*stream*/) __VGPU_ENTRY(cudaGraphUpload);
cudaError_t cudaGraphLaunch(cudaGraphExec_t /*exec*/, cudaStream_t /*stream*/) __VGPU_ENTRY(cudaGraphLaunch);
cudaError_t cudaGraphExecUpdate(cudaGraphExec_t /*exec*/, cudaGraph_t /*graph*/, cudaGraphExecUpdateResultInfo * /*result*/) __VGPU_ENTRY(cudaGraphExecUpdate);
cudaError_t cudaGraphExecHostNodeSetParams(cudaGraphExec_t /*exec*/, cudaGraphNode_t /*node*/, const cudaHostNodeParams * /*params*/) __VGPU_ENTRY(cudaGraphExecHostNodeSetParams);
cudaError_t cudaGraphExecChildGraphNodeSetParams(cudaGraphExec_t /*exec*/, cudaGraphNode_t /*node*/, cudaGraph_t /*child*/) __VGPU_ENTRY(cudaGraphExecChildGraphNodeSetParams);
cudaError_t cudaGraphExecEventRecordNodeSetEvent(cudaGraphExec_t /*exec*/, cudaGraphNode_t /*node*/, cudaEvent_t /*event*/) __VGPU_ENTRY(cudaGraphExecEventRecordNodeSetEvent);
cudaError_t cudaGraphExecEventWaitNodeSetEvent(cudaGraphExec_t /*exec*/, cudaGraphNode_t /*node*/, cudaEvent_t /*event*/) __VGPU_ENTRY(cudaGraphExecEventWaitNodeSetEvent);
cudaError_t cudaGraphNodeGetEnabled(cudaGraphExec_t /*exec*/, cudaGraphNode_t /*node*/, unsigned int * /*enabled*/) __VGPU_ENTRY(cudaGraphNodeGetEnabled);
cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t /*exec*/, cudaGraphNode_t /*node*/, unsigned int /*enabled*/) __VGPU_ENTRY(cudaGraphNodeSetEnabled);
cudaError_t cudaStreamBeginCapture(cudaStream_t /*stream*/, cudaStreamCaptureMode /*mode*/) __VGPU_ENTRY(cudaStreamBeginCapture);
cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t /*stream*/, cudaGraph_t /*graph*/, const cudaGraphNode_t * /*after*/, const cudaGraphEdgeData * /*edges*/, size_t /*count*/, cudaStreamCaptureMode /*mode*/) __VGPU_ENTRY(cudaStreamBeginCaptureToGraph);
cudaError_t cudaStreamEndCapture(cudaStream_t /*stream*/, cudaGraph_t * /*graph*/) __VGPU_ENTRY(cudaStreamEndCapture);
cudaError_t cudaStreamIsCapturing(cudaStream_t /*stream*/, cudaStreamCaptureStatus * /*status*/) __VGPU_ENTRY(cudaStreamIsCapturing);
cudaError_t cudaStreamGetCaptureInfo(cudaStream_t /*stream*/, cudaStreamCaptureStatus * /*status*/, unsigned long long * /*id*/ __VGPU_DEFAULT(0), cudaGraph_t * /*graph*/ __VGPU_DEFAULT(0), const cudaGraphNode_t ** /*after*/ __VGPU_DEFAULT(0), size_t * /*count*/ __VGPU_DEFAULT(0)) __VGPU_ENTRY(cudaStreamGetCaptureInfo);
cudaError_t cudaStreamGetCaptureInfo_v2(cudaStream_t /*stream*/, cudaStreamCaptureStatus * /*status*/, unsigned long long * /*id*/ __VGPU_DEFAULT(0), cudaGraph_t * /*graph*/ __VGPU_DEFAULT(0), const cudaGraphNode_t ** /*after*/ __VGPU_DEFAULT(0), size_t * /*count*/ __VGPU_DEFAULT(0)) __VGPU_ENTRY(cudaStreamGetCaptureInfo_v2);
cudaError_t cudaStreamGetCaptureInfo_v3(cudaStream_t /*stream*/, cudaStreamCaptureStatus * /*status*/, unsigned long long * /*id*/ __VGPU_DEFAULT(0), cudaGraph_t * /*graph*/ __VGPU_DEFAULT(0), const cudaGraphNode_t ** /*after*/ __VGPU_DEFAULT(0), const cudaGraphEdgeData ** /*edges*/ __VGPU_DEFAULT(0), size_t * /*count*/ __VGPU_DEFAULT(0)) __VGPU_ENTRY(cudaStreamGetCaptureInfo_v3);
cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t /*stream*/, cudaGraphNode_t * /*after*/, size_t /*count*/, unsigned int /*flags*/ __VGPU_DEFAULT(0)) __VGPU_ENTRY(cudaStreamUpdateCaptureDependencies);
cudaError_t cudaStreamUpdateCaptureDependencies_v2(cudaStream_t /*stream*/, cudaGraphNode_t * /*after*/, const cudaGraphEdgeData * /*edges*/, size_t /*count*/, unsigned int /*flags*/ __VGPU_DEFAULT(0)) __VGPU_ENTRY(cudaStreamUpdateCaptureDependencies_v2);
cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode * /*mode*/) __VGPU_ENTRY(cudaThreadExchangeStreamCaptureMode);
cudaError_t cudaGraphKernelNodeCopyAttributes(cudaGraphNode_t /*to*/, cudaGraphNode_t /*from*/) __VGPU_ENTRY(cudaGraphKernelNodeCopyAttributes);
cudaError_t cudaGraphAddNode(cudaGraphNode_t * /*node*/, cudaGraph_t /*graph*/, const cudaGraphNode_t * /*after*/, size_t /*count*/, cudaGraphNodeParams * /*params*/) __VGPU_ENTRY(cudaGraphAddNode);
cudaError_t cudaGraphAddNode_v2(cudaGraphNode_t * /*node*/, cudaGraph_t /*graph*/, const cudaGraphNode_t * /*after*/, const cudaGraphEdgeData * /*edges*/, size_t /*count*/, cudaGraphNodeParams * /*params*/) __VGPU_ENTRY(cudaGraphAddNode_v2);
cudaError_t cudaGraphNodeSetParams(cudaGraphNode_t /*node*/, cudaGraphNodeParams * /*params*/) __VGPU_ENTRY(cudaGraphNodeSetParams);
cudaError_t cudaGraphExecNodeSetParams(cudaGraphExec_t /*exec*/, cudaGraphNode_t /*node*/, cudaGraphNodeParams * /*params*/) __VGPU_ENTRY(cudaGraphExecNodeSetParams);
cudaError_t cudaGraphConditionalHandleCreate(cudaGraphConditionalHandle * /*handle*/, cudaGraph_t /*graph*/, unsigned int /*initial*/ __VGPU_DEFAULT(0), unsigned int /*flags*/ __VGPU_DEFAULT(0)) __VGPU_ENTRY(cudaGraphConditionalHandleCreate);
cudaError_t cudaGraphMemFreeNodeGetParams(cudaGraphNode_t /*node*/, void * /*address*/) __VGPU_ENTRY(cudaGraphMemFreeNodeGetParams);
cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t /*node*/, cudaKernelNodeParams * /*params*/) __VGPU_ENTRY(cudaGraphKernelNodeGetParams);
cudaError_t cudaGraphMemcpyNodeGetParams(cudaGraphNode_t /*node*/, cudaMemcpy3DParms * /*params*/) __VGPU_ENTRY(cudaGraphMemcpyNodeGetParams);
cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t * /*node*/, cudaGraph_t /*graph*/, const cudaGraphNode_t * /*after*/, size_t /*count*/, const cudaKernelNodeParams * /*params*/) __VGPU_ENTRY(cudaGraphAddKernelNode);
cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t /*node*/, const cudaKernelNodeParams * /*params*/) __VGPU_ENTRY(cudaGraphKernelNodeSetParams);
cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t /*exec*/, cudaGraphNode_t /*node*/, const cudaKernelNodeParams * /*params*/) __VGPU_ENTRY(cudaGraphExecKernelNodeSetParams);
cudaError_t cudaGraphAddMemsetNode(cudaGraphNode_t * /*node*/, cudaGraph_t /*graph*/, const cudaGraphNode_t * /*after*/, size_t /*count*/, const cudaMemsetParams * /*params*/) __VGPU_ENTRY(cudaGraphAddMemsetNode);
cudaError_t cudaGraphExecMemsetNodeSetParams(cudaGraphExec_t /*exec*/, cudaGraphNode_t /*node*/, const cudaMemsetParams * /*params*/) __VGPU_ENTRY(cudaGraphExecMemsetNodeSetParams);
cudaError_t cudaGraphAddMemcpyNode(cudaGraphNode_t * /*node*/, cudaGraph_t /*graph*/, const cudaGraphNode_t * /*after*/, size_t /*count*/, const cudaMemcpy3DParms * /*params*/) __VGPU_ENTRY(cudaGraphAddMemcpyNode);
cudaError_t cudaGraphMemcpyNodeSetParams(cudaGraphNode_t /*node*/, const cudaMemcpy3DParms * /*params*/) __VGPU_ENTRY(cudaGraphMemcpyNodeSetParams);
cudaError_t cudaGraphExecMemcpyNodeSetParams(cudaGraphExec_t /*exec*/, cudaGraphNode_t /*node*/, const cudaMemcpy3DParms * /*params*/) __VGPU_ENTRY(cudaGraphExecMemcpyNodeSetParams);
cudaError_t cudaGraphAddMemcpyNode1D(cudaGraphNode_t * /*node*/, cudaGraph_t /*graph*/, const cudaGraphNode_t * /*after*/, size_t /*count*/, void * /*to*/, const void * /*from*/, size_t /*bytes*/, cudaMemcpyKind /*kind*/) __VGPU_ENTRY(cudaGraphAddMemcpyNode1D);
cudaError_t cudaGraphMemcpyNodeSetParams1D(cudaGraphNode_t /*node*/, void * /*to*/, const void * /*from*/, size_t /*bytes*/, cudaMemcpyKind /*kind*/) __VGPU_ENTRY(cudaGraphMemcpyNodeSetParams1D);
cudaError_t cudaGraphExecMemcpyNodeSetParams1D(cudaGraphExec_t /*exec*/, cudaGraphNode_t /*node*/, void * /*to*/, const void * /*from*/, size_t /*bytes*/, cudaMemcpyKind /*kind*/) __VGPU_ENTRY(cudaGraphExecMemcpyNodeSetParams1D);
cudaError_t cudaGraphAddMemcpyNodeToSymbol(cudaGraphNode_t * /*node*/, cudaGraph_t /*graph*/, const cudaGraphNode_t * /*after*/, size_t /*count*/, const void * /*symbol*/, const void * /*from*/, size_t /*bytes*/, size_t /*offset*/, cudaMemcpyKind /*kind*/) __VGPU_ENTRY(cudaGraphAddMemcpyNodeToSymbol);
cudaError_t cudaGraphMemcpyNodeSetParamsToSymbol(cudaGraphNode_t /*node*/, const void * /*symbol*/, const void * /*from*/, size_t /*bytes*/, size_t /*offset*/, cudaMemcpyKind /*kind*/) __VGPU_ENTRY(cudaGraphMemcpyNodeSetParamsToSymbol);
cudaError_t cudaGraphExecMemcpyNodeSetParamsToSymbol(cudaGraphExec_t /*exec*/, cudaGraphNode_t /*node*/, const void * /*symbol*/, const void * /*from*/, size_t /*bytes*/, size_t /*offset*/, cudaMemcpyKind /*kind*/) __VGPU_ENTRY(cudaGraphExecMemcpyNodeSetParamsToSymbol);
cudaError_t cudaGraphAddMemcpyNodeFromSymbol(cudaGraphNode_t * /*node*/, cudaGraph_t /*graph*/, const cudaGraphNode_t * /*after*/, size_t /*count*/, void * /*to*/, const void * /*symbol*/, size_t /*bytes*/, size_t /*offset*/, cudaMemcpyKind /*kind*/) __VGPU_ENTRY(cudaGraphAddMemcpyNodeFromSymbol);
cudaError_t cudaGraphMemcpyNodeSetParamsFromSymbol(cudaGraphNode_t /*node*/, void * /*to*/, const void * /*symbol*/, size_t /*bytes*/, size_t /*offset*/, cudaMemcpyKind /*kind*/) __VGPU_ENTRY(cudaGraphMemcpyNodeSetParamsFromSymbol);
cudaError_t cudaGraphExecMemcpyNodeSetParamsFromSymbol(cudaGraphExec_t /*exec*/, cudaGraphNode_t /*node*/, void * /*to*/, const void * /*symbol*/, size_t /*bytes*/, size_t /*offset*/, cudaMemcpyKind /*kind*/) __VGPU_ENTRY(cudaGraphExecMemcpyNodeSetParamsFromSymbol);

/* Not supported. */
cudaError_t cudaGetKernel(cudaKernel_t * /*kernel_ptr*/, const void * /*entry_func_addr*/);
cudaError_t cudaMemRangeGetAttribute(void * /*data*/, size_t /*data_size*/, cudaMemRangeAttribute /*attribute*/, const void * /*pointer*/, size_t /*count*/);
cudaError_t cudaMemRangeGetAttributes(void ** /*data*/, size_t * /*data_sizes*/, cudaMemRangeAttribute * /*attributes*/, size_t /*count*/, const void * /*pointer*/, size_t /*other_count*/);
cudaError_t cudaOccupancyMaxActiveClusters(int * /*count*/, const void * /*function*/, const cudaLaunchConfig_t * /*launch_config*/);
cudaError_t cudaOccupancyMaxPotentialClusterSize(int * /*cluster_size*/, const void * /*function*/, const cudaLaunchConfig_t * /*launch_config*/);
cudaError_t cudaGraphicsMapResources(int /*count*/, cudaGraphicsResource_t * /*resources*/, cudaStream_t /*stream*/ __VGPU_DEFAULT(0));
cudaError_t cudaGraphicsUnmapResources(int /*count*/, cudaGraphicsResource_t * /*resources*/, cudaStream_t /*stream*/ __VGPU_DEFAULT(0));
cudaError_t cudaGraphicsUnregisterResource(cudaGraphicsResource_t /*resource*/);
cudaError_t cudaGraphicsResourceSetMapFlags(cudaGraphicsResource_t /*resource*/, unsigned int /*flags*/);
cudaError_t cudaGraphicsResourceGetMappedPointer(void ** /*pointer*/, size_t * /*bytes*/, cudaGraphicsResource_t /*resource*/);
cudaError_t cudaGraphicsSubResourceGetMappedArray(cudaArray_t * /*array*/, cudaGraphicsResource_t /*resource*/, unsigned int /*array_index*/, unsigned int /*mip_level*/);
cudaError_t cudaGraphicsResourceGetMappedMipmappedArray(cudaMipmappedArray_t * /*mipmap*/, cudaGraphicsResource_t /*resource*/);

#ifdef __cplusplus
}
#endif
