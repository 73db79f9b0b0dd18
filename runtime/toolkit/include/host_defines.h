/* CUDA's qualifiers. Outside a CUDA compilation they mean nothing. */
#pragma once
#define __HOST_DEFINES_H__

#ifdef __CUDA__
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __grid_constant__ __attribute__((grid_constant))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
/* clang has no such attribute for CUDA. `vgpu cc` finds these marks in its output, and acts on them. */
#ifdef __CUDA_ARCH__
#define __managed__ __attribute__((device, aligned(2048)))
#else
#define __managed__ __attribute__((device, section(".vgpu.managed")))
#endif
#define __CUDACC_EXTENDED_LAMBDA__ 1
#define __CUDACC_RELAXED_CONSTEXPR__ 1
#else
#define __host__
#define __device__
#define __global__
#define __shared__
#define __constant__
#define __grid_constant__
#define __launch_bounds__(...)
#define __managed__
#endif

/* No profiler reads the annotations of Thrust and CUB, so spare every program their cost. */
#ifndef CCCL_DISABLE_NVTX
#define CCCL_DISABLE_NVTX
#endif

/* Called from a kernel, their algorithms run in that thread, and launch nothing. */
#ifndef CCCL_DISABLE_CDP
#define CCCL_DISABLE_CDP
#endif

#define __forceinline__ __inline__ __attribute__((always_inline))
#define __align__(n) __attribute__((aligned(n)))
#define __builtin_align__(n) __align__(n)
#define __maxnreg__(n)
#define __device_builtin__
#define CUDARTAPI
#define CUDART_CB

/* With no lines of its own, a fault in one of our functions is blamed on the line that calls it. */
#ifdef __CUDA__
#define __VGPU_NO_LINES __attribute__((nodebug))
#else
#define __VGPU_NO_LINES
#endif
#define __VGPU_DEVICE static __device__ __forceinline__ __VGPU_NO_LINES
#define __VGPU_BOTH static __host__ __device__ __forceinline__ __VGPU_NO_LINES
