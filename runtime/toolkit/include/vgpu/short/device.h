// What only kernels have: maths, shuffles and atomics. The loads with cache hints are templates
// that take these types as they are. See define.h.
#pragma GCC system_header

#include "../../cuda_runtime.h"

#ifndef __VGPU_FUNCTION
// `value` is an expression of the float __a.
#define __VGPU_FUNCTION(one, two, value)          \
  __VGPU_DEVICE __VGPU_ONE one(__VGPU_ONE a) {    \
    const float __a = __VGPU_WIDE(a);             \
    return __VGPU_NARROW(value);                  \
  }                                               \
  __VGPU_DEVICE __VGPU_TWO two(__VGPU_TWO a) { return {one(a.x), one(a.y)}; }
#define __VGPU_SHORT_SHUFFLE(name, Lane)                                                        \
  __VGPU_DEVICE __VGPU_ONE name(unsigned mask, __VGPU_ONE a, Lane lane, int width = 32) {       \
    return __VGPU_OF_BITS(name(mask, unsigned(__VGPU_BITS(a)), lane, width));                   \
  }                                                                                             \
  __VGPU_DEVICE __VGPU_TWO name(unsigned mask, __VGPU_TWO a, Lane lane, int width = 32) {       \
    return __vgpu::same_bits<__VGPU_TWO>(name(mask, __vgpu::same_bits<unsigned>(a), lane, width)); \
  }
#endif

__VGPU_FUNCTION(hceil, h2ceil, ceilf(__a))
__VGPU_FUNCTION(hfloor, h2floor, floorf(__a))
__VGPU_FUNCTION(htrunc, h2trunc, truncf(__a))
__VGPU_FUNCTION(hrint, h2rint, rintf(__a))
__VGPU_FUNCTION(hrcp, h2rcp, 1 / __a)
__VGPU_FUNCTION(hsqrt, h2sqrt, sqrtf(__a))
__VGPU_FUNCTION(hrsqrt, h2rsqrt, rsqrtf(__a))
__VGPU_FUNCTION(hexp, h2exp, expf(__a))
__VGPU_FUNCTION(hexp2, h2exp2, exp2f(__a))
__VGPU_FUNCTION(hexp10, h2exp10, exp10f(__a))
__VGPU_FUNCTION(hlog, h2log, logf(__a))
__VGPU_FUNCTION(hlog2, h2log2, log2f(__a))
__VGPU_FUNCTION(hlog10, h2log10, log10f(__a))
__VGPU_FUNCTION(hsin, h2sin, sinf(__a))
__VGPU_FUNCTION(hcos, h2cos, cosf(__a))
__VGPU_FUNCTION(htanh, h2tanh, tanhf(__a))
__VGPU_FUNCTION(htanh_approx, h2tanh_approx, tanhf(__a))

__VGPU_SHORT_SHUFFLE(__shfl_sync, int)
__VGPU_SHORT_SHUFFLE(__shfl_up_sync, unsigned)
__VGPU_SHORT_SHUFFLE(__shfl_down_sync, unsigned)
__VGPU_SHORT_SHUFFLE(__shfl_xor_sync, int)

// Templates, so that a program's own versions for older cards win.
template <class = void> __VGPU_DEVICE __VGPU_ONE atomicAdd(__VGPU_ONE* address, __VGPU_ONE value) {
  typedef __VGPU_FORMAT::Native Native;
  return __vgpu::same_bits<__VGPU_ONE>(__scoped_atomic_fetch_add(
      (Native*)address, __vgpu::same_bits<Native>(value), __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE));
}
// CUDA promises that each half is atomic, and not the two together.
template <class = void> __VGPU_DEVICE __VGPU_TWO atomicAdd(__VGPU_TWO* address, __VGPU_TWO value) {
  return {atomicAdd<>(&address->x, value.x), atomicAdd<>(&address->y, value.y)};
}
