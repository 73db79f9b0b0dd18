// Arrive-and-wait barriers in shared memory, as C functions. A real card needs sm_80 for them.
#pragma once

#ifdef __CUDA__
#pragma clang system_header

#include "cuda_runtime.h"

typedef __UINT64_TYPE__ __mbarrier_t;
typedef __UINT64_TYPE__ __mbarrier_token_t;

namespace __vgpu {
__VGPU_DEVICE unsigned in_shared(const void* p) { return __cvta_generic_to_shared(p); }
}

__VGPU_BOTH unsigned __mbarrier_maximum_count() { return (1 << 20) - 1; }

__VGPU_DEVICE void __mbarrier_init(__mbarrier_t* barrier, unsigned count) {
  asm volatile("mbarrier.init.shared.b64 [%0], %1;" : : "r"(__vgpu::in_shared(barrier)), "r"(count) : "memory");
}
__VGPU_DEVICE void __mbarrier_inval(__mbarrier_t* barrier) {
  asm volatile("mbarrier.inval.shared.b64 [%0];" : : "r"(__vgpu::in_shared(barrier)) : "memory");
}

#define __VGPU_ARRIVE(name, instruction)                                                        \
  __VGPU_DEVICE __mbarrier_token_t name(__mbarrier_t* barrier) {                                \
    __mbarrier_token_t token;                                                                   \
    asm volatile(instruction ".shared.b64 %0, [%1];"                                            \
                 : "=l"(token) : "r"(__vgpu::in_shared(barrier)) : "memory");                   \
    return token;                                                                               \
  }
__VGPU_ARRIVE(__mbarrier_arrive, "mbarrier.arrive")
__VGPU_ARRIVE(__mbarrier_arrive_and_drop, "mbarrier.arrive_drop")

__VGPU_DEVICE unsigned __mbarrier_token_pending_count(__mbarrier_token_t token) {
  unsigned count;
  asm("mbarrier.pending_count.b64 %0, %1;" : "=r"(count) : "l"(token));
  return count;
}

#define __VGPU_AWAIT(test, wait, Phase, instruction, operand)                                   \
  __VGPU_DEVICE bool test(__mbarrier_t* barrier, Phase phase) {                                 \
    unsigned done;                                                                              \
    asm volatile("{ .reg .pred p; " instruction ".shared.b64 p, [%1], %2; selp.b32 %0, 1, 0, p; }" \
                 : "=r"(done) : "r"(__vgpu::in_shared(barrier)), operand : "memory");           \
    return done;                                                                                \
  }                                                                                             \
  __VGPU_DEVICE bool wait(__mbarrier_t* barrier, Phase phase, unsigned nanoseconds) {           \
    const unsigned long long start = __nvvm_read_ptx_sreg_globaltimer();                        \
    while (!test(barrier, phase)) {                                                             \
      if (__nvvm_read_ptx_sreg_globaltimer() - start >= nanoseconds) return false;              \
    }                                                                                           \
    return true;                                                                                \
  }
__VGPU_AWAIT(__mbarrier_test_wait, __mbarrier_try_wait, __mbarrier_token_t, "mbarrier.test_wait", "l"(phase))
__VGPU_AWAIT(__mbarrier_test_wait_parity, __mbarrier_try_wait_parity, bool, "mbarrier.test_wait.parity", "r"(unsigned(phase)))
#endif
