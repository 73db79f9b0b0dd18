// Kinds of floating-point value.
#pragma once

#include "../math/base.h"

#define __VGPU_CLASSIFY(name, test)                                              \
  __VGPU_DEVICE bool name(float x) { return test(x); }                           \
  __VGPU_DEVICE bool name(double x) { return test(x); }                          \
  namespace std { using ::name; }

__VGPU_CLASSIFY(isnan, __builtin_isnan)
__VGPU_CLASSIFY(isinf, __builtin_isinf)
__VGPU_CLASSIFY(isfinite, __builtin_isfinite)
__VGPU_CLASSIFY(isnormal, __builtin_isnormal)
__VGPU_CLASSIFY(signbit, __builtin_signbit)
__VGPU_DEVICE double nan(const char*) { return __builtin_nan(""); }
__VGPU_DEVICE float nanf(const char*) { return __builtin_nanf(""); }
