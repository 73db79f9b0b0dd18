// What every kernel sees. It includes no system header, and so costs little to parse.
//
// The rest of the device library is in device/. `vgpu cc` picks from there by name, so start each
// public declaration in the first column, and indent everything else.
#pragma once
#pragma clang system_header

#include "dim3.h"

#include <__clang_cuda_builtin_vars.h>

typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
#ifndef NULL
#define NULL __null
#endif

// Code that knows clang's CUDA reads the release from this, without including cuda.h.
#ifndef CUDA_VERSION
#define CUDA_VERSION (__CUDACC_VER_MAJOR__ * 1000 + __CUDACC_VER_MINOR__ * 10)
#endif

#define __VGPU_INDEX(Type)                                                          \
  __device__ inline Type::operator dim3() const { return dim3(x, y, z); }           \
  __device__ inline Type::operator uint3() const { return uint3{x, y, z}; }
__VGPU_INDEX(__cuda_builtin_threadIdx_t)
__VGPU_INDEX(__cuda_builtin_blockIdx_t)
__VGPU_INDEX(__cuda_builtin_blockDim_t)
__VGPU_INDEX(__cuda_builtin_gridDim_t)

namespace __vgpu {
  // `vgpu cc` puts a __shared__ variable in one of these if its class has a constructor.
  template <class _T> union Unconstructed {
    _T value;
    __device__ Unconstructed() {}
    __device__ ~Unconstructed() {}
  };
}

// The host pass parses device code too, and must find every function.
#ifdef __CUDA_ARCH__
#define __VGPU_ARCH_BETWEEN(low, high) (__CUDA_ARCH__ >= low && __CUDA_ARCH__ <= high)
#else
#define __VGPU_ARCH_BETWEEN(low, high) 1
#endif
