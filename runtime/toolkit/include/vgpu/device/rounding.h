// Rounding to integers.
#pragma once

#include "../math/base.h"

namespace __vgpu {
  // Just under a half is added, since a half would carry the number just below it up to 1.
  __VGPU_REAL _R round(_R x) {
    return whole(x + with_sign(__VGPU_PICK(0x1.fffffep-2, 0x1.fffffffffffffp-2), x));
  }
  __VGPU_DEVICE long long llrint(float x) { return __nvvm_f2ll_rn(x); }
  __VGPU_DEVICE long long llrint(double x) { return __nvvm_d2ll_rn(x); }
  __VGPU_REAL long long llround(_R x) { return llrint(round(x)); }
}

#define __VGPU_TO_INTEGER(Result, name, namef, function)                \
  __VGPU_DEVICE Result name(double x) { return function(x); }           \
  __VGPU_DEVICE Result name(float x) { return function(x); }            \
  __VGPU_DEVICE Result namef(float x) { return function(x); }           \
  __VGPU_STD(name, namef)

__VGPU_MATH1(floor, floorf, __builtin_elementwise_floor)
__VGPU_MATH1(ceil, ceilf, __builtin_elementwise_ceil)
__VGPU_MATH1(trunc, truncf, __builtin_elementwise_trunc)
__VGPU_MATH1(rint, rintf, __builtin_elementwise_roundeven)
__VGPU_MATH1(nearbyint, nearbyintf, __builtin_elementwise_roundeven)
__VGPU_MATH1(round, roundf, __vgpu::round)
__VGPU_TO_INTEGER(long, lrint, lrintf, __vgpu::llrint)
__VGPU_TO_INTEGER(long long, llrint, llrintf, __vgpu::llrint)
__VGPU_TO_INTEGER(long, lround, lroundf, __vgpu::llround)
__VGPU_TO_INTEGER(long long, llround, llroundf, __vgpu::llround)
