// Logarithms.
#pragma once

#include "../math/base.h"

#define __VGPU_ROOT_HALF 0.7071067811865476

#pragma STDC FP_CONTRACT OFF
namespace __vgpu {
  // `result` if x is positive and finite, and otherwise what every logarithm gives.
  __VGPU_REAL _R log_edges(_R x, _R result) {
    _R outside = x == 0 ? -infinite<_R>() : invalid<_R>();
    _R inside = x < infinite<_R>() ? result : x;
    return x > 0 ? inside : outside;
  }

  // log(1 + f) - f, for 1 + f within a factor of sqrt(2) of 1.
  __VGPU_DEVICE float log_tail(float f) { return f * f * __VGPU_LOG1P_F(f); }
  __VGPU_DEVICE double log_tail(double f) {
    double s = f / (2 + f), z = s * s;
    return s * mad(z, mad(z, __VGPU_ATANH_D(z), 2.0 / 3), -f);
  }

  __VGPU_REAL _R log(_R x) {
    int exponent;
    _R f = split(x, _R(__VGPU_ROOT_HALF), exponent) - 1, e = exponent;
    return log_edges(x, mad(e, __VGPU_LN2.hi, f + mad(e, __VGPU_LN2.lo, log_tail(f))));
  }

  __VGPU_REAL _R log2(_R x) {
    int exponent;
    _R f = split(x, _R(__VGPU_ROOT_HALF), exponent) - 1;
    _R tail = mad(log_tail(f), __VGPU_LOG2E.hi, f * __VGPU_LOG2E.lo);
    return log_edges(x, mad(f, __VGPU_LOG2E.hi, tail) + _R(exponent));
  }
}
#pragma STDC FP_CONTRACT DEFAULT

__VGPU_MATH1(log, logf, __vgpu::log)
__VGPU_MATH1(log2, log2f, __vgpu::log2)
