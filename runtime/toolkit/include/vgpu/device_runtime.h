// The runtime API for kernels, with which they launch kernels.
//
// A launch only adds a record to a list. libcudart reads the list when the grid has ended, and runs
// the children one at a time in the list's order, which every order of streams and events allows.
#pragma once
#pragma clang system_header

#include "../cuda_runtime_api.h"

#define cudaStreamTailLaunch ((cudaStream_t)3)
#define cudaStreamFireAndForget ((cudaStream_t)4)

namespace __vgpu {
  // The layouts of these two are also in libcudart's nested.rs.
  struct alignas(64) Child {
    // `vgpu cc` makes a kernel's address point to its name.
    const void* kernel;
    unsigned grid[3], block[3], shared_bytes, argument_bytes, tail;
  };
  struct Children {
    // Whether the host will read the list.
    unsigned watched;
    unsigned long long used;
    Child records[1 << 16];
  };
  __device__ inline Children& children() {
    static Children list asm("__vgpu_children");
    return list;
  }

  // A thread's last error shares a word with a few bits that tell it from other threads' errors.
  struct LastError {
    unsigned long long owner, *word;
    __device__ LastError() {
      static unsigned long long words[1024];
      unsigned long long grid, block = (size_t(blockIdx.z) * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
      asm("mov.u64 %0, %%gridid;" : "=l"(grid));
      owner = block * 1025 + (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
      word = words + owner % 1024;
      owner = (owner ^ grid << 32) << 12;
    }
    __device__ cudaError_t set(cudaError_t error) { return *word = owner | error, error; }
    __device__ cudaError_t peek() { return cudaError_t((*word ^ owner) < 4096 ? *word ^ owner : 0); }
  };

  template <class _Byte> __global__ void copy_bytes(_Byte* to, const _Byte* from, _Byte fill, size_t count) {
    for (size_t i = blockIdx.x * 256 + threadIdx.x; i < count; i += gridDim.x * 256) to[i] = from ? from[i] : fill;
  }
}

extern "C" {
__device__ inline void* cudaGetParameterBuffer(size_t, size_t __bytes) {
  __vgpu::Children& __list = __vgpu::children();
  if (!__list.watched) {
    __assertfail("a kernel that launches kernels is itself launched by the runtime API, outside a graph",
                 "device_runtime.h", 0, "<<<>>>", 1);
  }
  size_t __records = 1 + (__bytes + 63) / 64, __first = atomicAdd(&__list.used, __records);
  if (__first + __records > sizeof __list.records / 64) {
    return __vgpu::LastError().set(cudaErrorLaunchPendingCountExceeded), nullptr;
  }
  __list.records[__first].kernel = nullptr;
  __list.records[__first].argument_bytes = __bytes;
  return __list.records + __first + 1;
}

__device__ inline cudaError_t cudaLaunchDevice(void* __kernel, void* __arguments, dim3 __grid, dim3 __block,
                                               unsigned __shared, cudaStream_t __stream) {
  if (!__grid.x || __grid.y - 1 >= 65535 || __grid.z - 1 >= 65535 || __block.z > 64 ||
      size_t(__block.x) * __block.y * __block.z - 1 >= 1024) {
    return __vgpu::LastError().set(cudaErrorInvalidConfiguration);
  }
  if (!__arguments && !(__arguments = cudaGetParameterBuffer(1, 0))) return cudaErrorLaunchPendingCountExceeded;
  __vgpu::Child& __child = *((__vgpu::Child*)__arguments - 1);
  __child = {__kernel, {__grid.x, __grid.y, __grid.z}, {__block.x, __block.y, __block.z},
             __shared, __child.argument_bytes, __stream == cudaStreamTailLaunch};
  return cudaSuccess;
}
}

__VGPU_DEVICE cudaError_t cudaPeekAtLastError() { return __vgpu::LastError().peek(); }
__VGPU_DEVICE cudaError_t cudaGetLastError() {
  cudaError_t __error = cudaPeekAtLastError();
  if (__error) __vgpu::LastError().set(cudaSuccess);
  return __error;
}
// The errors that a kernel can meet.
__VGPU_DEVICE const char* cudaGetErrorString(cudaError_t __error) {
  switch (__error) {
    case cudaSuccess: return "no error";
    case cudaErrorMemoryAllocation: return "out of memory";
    case cudaErrorInvalidConfiguration: return "invalid configuration argument";
    case cudaErrorLaunchPendingCountExceeded: return "too many launches are pending";
    default: return "unrecognized error code";
  }
}

__VGPU_DEVICE cudaError_t cudaMalloc(void** __result, size_t __bytes) {
  *__result = malloc(__bytes);
  return *__result || !__bytes ? cudaSuccess : __vgpu::LastError().set(cudaErrorMemoryAllocation);
}
template <class _T> __VGPU_DEVICE cudaError_t cudaMalloc(_T** __result, size_t __bytes) {
  return cudaMalloc((void**)__result, __bytes);
}
__VGPU_DEVICE cudaError_t cudaFree(void* __memory) { return free(__memory), cudaSuccess; }

// Children run in the order of their launches, so streams and events have nothing to hold.
__VGPU_DEVICE cudaError_t cudaStreamCreateWithFlags(cudaStream_t* __stream, unsigned) {
  return *__stream = nullptr, cudaSuccess;
}
__VGPU_DEVICE cudaError_t cudaEventCreateWithFlags(cudaEvent_t* __event, unsigned) {
  return *__event = nullptr, cudaSuccess;
}
__VGPU_DEVICE cudaError_t cudaStreamDestroy(cudaStream_t) { return cudaSuccess; }
__VGPU_DEVICE cudaError_t cudaEventDestroy(cudaEvent_t) { return cudaSuccess; }
__VGPU_DEVICE cudaError_t cudaEventRecord(cudaEvent_t, cudaStream_t = 0) { return cudaSuccess; }
__VGPU_DEVICE cudaError_t cudaStreamWaitEvent(cudaStream_t, cudaEvent_t, unsigned = 0) { return cudaSuccess; }

// Templates, so that only a program that calls one has the kernel.
template <class _Byte = char>
__VGPU_DEVICE cudaError_t cudaMemcpyAsync(void* __to, const void* __from, size_t __bytes, cudaMemcpyKind,
                                          cudaStream_t __stream = 0) {
  __vgpu::copy_bytes<<<min(__bytes / 4096 + 1, size_t(1024)), 256, 0, __stream>>>(
      (_Byte*)__to, (const _Byte*)__from, _Byte(), __bytes);
  return cudaSuccess;
}
template <class _Byte = char>
__VGPU_DEVICE cudaError_t cudaMemsetAsync(void* __to, int __value, size_t __bytes, cudaStream_t __stream = 0) {
  __vgpu::copy_bytes<<<min(__bytes / 4096 + 1, size_t(1024)), 256, 0, __stream>>>(
      (_Byte*)__to, (const _Byte*)nullptr, _Byte(__value), __bytes);
  return cudaSuccess;
}
