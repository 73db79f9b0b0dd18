// Asynchronous copies from global to shared memory, as C functions. Below sm_80 they are plain copies.
#pragma once

#include "cuda_awbarrier_primitives.h"

#ifdef __CUDA__
#pragma clang system_header

#if __VGPU_ARCH_BETWEEN(800, 9999)
// The instructions take their sizes and counts as constants.
#define __VGPU_COPY(bytes, cache)                                                               \
  case bytes:                                                                                   \
    asm volatile("cp.async." cache ".shared.global [%0], [%1], " #bytes ", %2;"                 \
                 : : "r"(__vgpu::in_shared(to)), "l"(__cvta_generic_to_global(from)),           \
                     "r"(unsigned(bytes - zeros)) : "memory");                                  \
    break;
#define __VGPU_WAIT(count) \
  case count: asm volatile("cp.async.wait_group " #count ";" : : : "memory"); break;

// It copies 4, 8 or 16 bytes, aligned to that size. The last `zeros` of them are not read.
__VGPU_DEVICE void __pipeline_memcpy_async(void* to, const void* from, size_t size, size_t zeros = 0) {
  switch (size) {
    __VGPU_COPY(4, "ca") __VGPU_COPY(8, "ca") __VGPU_COPY(16, "cg")
    default: __builtin_trap();
  }
}
__VGPU_DEVICE void __pipeline_commit() { asm volatile("cp.async.commit_group;" : : : "memory"); }
__VGPU_DEVICE void __pipeline_wait_prior(size_t pending) {
  switch (pending < 8 ? pending : 8) {
    __VGPU_WAIT(0) __VGPU_WAIT(1) __VGPU_WAIT(2) __VGPU_WAIT(3) __VGPU_WAIT(4)
    __VGPU_WAIT(5) __VGPU_WAIT(6) __VGPU_WAIT(7) __VGPU_WAIT(8)
  }
}
__VGPU_DEVICE void __pipeline_arrive_on(__mbarrier_t* barrier) {
  asm volatile("cp.async.mbarrier.arrive.shared.b64 [%0];" : : "r"(__vgpu::in_shared(barrier)) : "memory");
}
#else
__VGPU_DEVICE void __pipeline_memcpy_async(void* to, const void* from, size_t size, size_t zeros = 0) {
  __builtin_memcpy(to, from, size - zeros);
  __builtin_memset((char*)to + size - zeros, 0, zeros);
}
__VGPU_DEVICE void __pipeline_commit() {}
__VGPU_DEVICE void __pipeline_wait_prior(size_t) {}
__VGPU_DEVICE void __pipeline_arrive_on(__mbarrier_t*) {}
#endif
#endif
