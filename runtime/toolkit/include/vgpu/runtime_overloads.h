// The runtime API's C++ forms, which take typed pointers, kernels and variables.
#pragma once

#include "../cuda_runtime_api.h"

template <class _T>
static inline cudaError_t cudaMalloc(_T** __result, size_t __bytes) {
  return ::cudaMalloc((void**)__result, __bytes);
}
template <class _T>
static inline cudaError_t cudaMallocAsync(_T** __result, size_t __bytes, cudaStream_t __stream) {
  return ::cudaMallocAsync((void**)__result, __bytes, __stream);
}
template <class _T>
static inline cudaError_t cudaMallocFromPoolAsync(_T** __result, size_t __bytes,
    cudaMemPool_t __pool, cudaStream_t __stream) {
  return ::cudaMallocFromPoolAsync((void**)__result, __bytes, __pool, __stream);
}
template <class _T>
static inline cudaError_t cudaMallocAsync(_T** __result, size_t __bytes, cudaMemPool_t __pool,
    cudaStream_t __stream) {
  return ::cudaMallocFromPoolAsync((void**)__result, __bytes, __pool, __stream);
}
static inline cudaError_t cudaMemAdvise(const void* __pointer, size_t __bytes,
    cudaMemoryAdvise __advice, cudaMemLocation __location) {
  return ::cudaMemAdvise_v2(__pointer, __bytes, __advice, __location);
}
static inline cudaError_t cudaMemPrefetchAsync(const void* __pointer, size_t __bytes,
    cudaMemLocation __location, unsigned __flags, cudaStream_t __stream = 0) {
  return ::cudaMemPrefetchAsync_v2(__pointer, __bytes, __location, __flags, __stream);
}
template <class _T>
static inline cudaError_t cudaMallocManaged(_T** __result, size_t __bytes, unsigned __flags =
    cudaMemAttachGlobal) {
  return ::cudaMallocManaged((void**)__result, __bytes, __flags);
}
template <class _T>
static inline cudaError_t cudaMallocPitch(_T** __result, size_t* __pitch, size_t __width, size_t
    __height) {
  return ::cudaMallocPitch((void**)__result, __pitch, __width, __height);
}
template <class _T>
static inline cudaError_t cudaMallocHost(_T** __result, size_t __bytes, unsigned __flags = 0) {
  return ::cudaHostAlloc((void**)__result, __bytes, __flags);
}
template <class _T>
static inline cudaError_t cudaHostAlloc(_T** __result, size_t __bytes, unsigned __flags) {
  return ::cudaHostAlloc((void**)__result, __bytes, __flags);
}
template <class _T>
static inline cudaError_t cudaHostGetDevicePointer(_T** __result, void* __host, unsigned __flags) {
  return ::cudaHostGetDevicePointer((void**)__result, __host, __flags);
}
template <class _T>
static inline cudaError_t cudaStreamAttachMemAsync(cudaStream_t __stream, _T* __pointer, size_t
    __bytes = 0, unsigned __flags = cudaMemAttachSingle) {
  return ::cudaStreamAttachMemAsync(__stream, (void*)__pointer, __bytes, __flags);
}
static inline cudaError_t cudaEventCreate(cudaEvent_t* __event, unsigned __flags) {
  return ::cudaEventCreateWithFlags(__event, __flags);
}

template <class _T>
static inline cudaError_t cudaMemcpyToSymbol(const _T& __symbol, const void* __from, size_t __bytes,
    size_t __offset = 0, cudaMemcpyKind __kind = cudaMemcpyHostToDevice) {
  return ::cudaMemcpyToSymbol((const void*)__builtin_addressof(__symbol), __from, __bytes, __offset,
      __kind);
}
template <class _T>
static inline cudaError_t cudaMemcpyFromSymbol(void* __to, const _T& __symbol, size_t __bytes,
    size_t __offset = 0, cudaMemcpyKind __kind = cudaMemcpyDeviceToHost) {
  return ::cudaMemcpyFromSymbol(__to, (const void*)__builtin_addressof(__symbol), __bytes, __offset,
      __kind);
}
template <class _T>
static inline cudaError_t cudaMemcpyToSymbolAsync(const _T& __symbol, const void* __from, size_t
    __bytes, size_t __offset = 0, cudaMemcpyKind __kind = cudaMemcpyHostToDevice, cudaStream_t
    __stream = 0) {
  return ::cudaMemcpyToSymbolAsync((const void*)__builtin_addressof(__symbol), __from, __bytes,
      __offset, __kind, __stream);
}
template <class _T>
static inline cudaError_t cudaMemcpyFromSymbolAsync(void* __to, const _T& __symbol, size_t __bytes,
    size_t __offset = 0, cudaMemcpyKind __kind = cudaMemcpyDeviceToHost, cudaStream_t __stream = 0)
    {
  return ::cudaMemcpyFromSymbolAsync(__to, (const void*)__builtin_addressof(__symbol), __bytes,
      __offset, __kind, __stream);
}
template <class _T>
static inline cudaError_t cudaGetSymbolAddress(void** __address, const _T& __symbol) {
  return ::cudaGetSymbolAddress(__address, (const void*)__builtin_addressof(__symbol));
}
template <class _T>
static inline cudaError_t cudaGetSymbolSize(size_t* __bytes, const _T& __symbol) {
  return ::cudaGetSymbolSize(__bytes, (const void*)__builtin_addressof(__symbol));
}

template <class _T>
static inline cudaError_t cudaLaunchKernel(_T* __kernel, dim3 __grid, dim3 __block, void** __args,
    size_t __shared = 0, cudaStream_t __stream = 0) {
  return ::cudaLaunchKernel((const void*)__kernel, __grid, __block, __args, __shared, __stream);
}
template <class _T>
static inline cudaError_t cudaLaunchCooperativeKernel(_T* __kernel, dim3 __grid, dim3 __block,
    void** __args, size_t __shared = 0, cudaStream_t __stream = 0) {
  return ::cudaLaunchCooperativeKernel((const void*)__kernel, __grid, __block, __args, __shared,
      __stream);
}
template <class... _Expected, class... _Given>
static inline cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* __config,
    void (*__kernel)(_Expected...), _Given&&... __given) {
  // The call converts each argument to its parameter's type.
  return [&](_Expected... __values) {
    void* __args[] = {(void*)__builtin_addressof(__values)..., nullptr};
    return ::cudaLaunchKernelExC(__config, (const void*)__kernel, __args);
  }(static_cast<_Given&&>(__given)...);
}
template <class _T>
static inline cudaError_t cudaGetKernel(cudaKernel_t* __result, _T* __kernel) {
  return ::cudaGetKernel(__result, (const void*)__kernel);
}
template <class _T>
static inline cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* __result, _T* __kernel) {
  return ::cudaFuncGetAttributes(__result, (const void*)__kernel);
}
template <class _T>
static inline cudaError_t cudaFuncSetAttribute(_T* __kernel, cudaFuncAttribute __which, int __value)
    {
  return ::cudaFuncSetAttribute((const void*)__kernel, __which, __value);
}
template <class _T>
static inline cudaError_t cudaFuncSetCacheConfig(_T* __kernel, cudaFuncCache __config) {
  return ::cudaFuncSetCacheConfig((const void*)__kernel, __config);
}
template <class _T>
static inline cudaError_t cudaFuncSetSharedMemConfig(_T* __kernel, cudaSharedMemConfig __config) {
  return ::cudaFuncSetSharedMemConfig((const void*)__kernel, __config);
}
template <class _T>
static inline cudaError_t cudaFuncGetName(const char** __name, _T* __kernel) {
  return ::cudaFuncGetName(__name, (const void*)__kernel);
}

template <class _T>
static inline cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* __blocks, _T* __kernel,
    int __size, size_t __shared) {
  return ::cudaOccupancyMaxActiveBlocksPerMultiprocessor(__blocks, (const void*)__kernel, __size,
      __shared);
}
template <class _T>
static inline cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* __blocks, _T*
    __kernel, int __size, size_t __shared, unsigned __flags) {
  return ::cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(__blocks, (const void*)__kernel,
      __size, __shared, __flags);
}
template <class _T>
static inline cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t* __bytes, _T* __kernel,
    int __blocks, int __size) {
  return ::cudaOccupancyAvailableDynamicSMemPerBlock(__bytes, (const void*)__kernel, __blocks,
      __size);
}
template <class _F, class _T>
static inline cudaError_t cudaOccupancyMaxPotentialBlockSizeVariableSMemWithFlags(
    int* __grid, int* __size, _T* __kernel, _F __shared, int __limit = 0, unsigned __flags = 0) {
  // The driver's callback has no argument for a closure.
  static thread_local _F* __current;
  __current = &__shared;
  return __vgpuOccupancyBlockSize(__grid, __size, (const void*)__kernel,
                                  [](int __n) -> size_t { return (*__current)(__n); }, __limit, __flags);
}
template <class _F, class _T>
static inline cudaError_t cudaOccupancyMaxPotentialBlockSizeVariableSMem(int* __grid, int* __size,
    _T* __kernel, _F __shared, int __limit = 0) {
  return ::cudaOccupancyMaxPotentialBlockSizeVariableSMemWithFlags(__grid, __size, __kernel,
      __shared, __limit);
}
template <class _T>
static inline cudaError_t cudaOccupancyMaxPotentialBlockSizeWithFlags(int* __grid, int* __size, _T*
    __kernel, size_t __shared = 0, int __limit = 0, unsigned __flags = 0) {
  return ::cudaOccupancyMaxPotentialBlockSizeVariableSMemWithFlags(__grid, __size, __kernel,
      [=](int) { return __shared; }, __limit, __flags);
}
template <class _T>
static inline cudaError_t cudaOccupancyMaxPotentialBlockSize(int* __grid, int* __size, _T* __kernel,
    size_t __shared = 0, int __limit = 0) {
  return ::cudaOccupancyMaxPotentialBlockSizeWithFlags(__grid, __size, __kernel, __shared, __limit);
}
