// The approximate single-precision intrinsics.
#pragma once

#include "../core.h"

#define __VGPU_APPROXIMATE(name, instruction)            \
  __VGPU_DEVICE float name(float x) {                    \
    asm(instruction ".f32 %0, %0;" : "+f"(x));           \
    return x;                                            \
  }

__VGPU_APPROXIMATE(__sinf, "sin.approx")
__VGPU_APPROXIMATE(__cosf, "cos.approx")
__VGPU_APPROXIMATE(__log2f, "lg2.approx")
__VGPU_APPROXIMATE(__exp2f, "ex2.approx")
__VGPU_APPROXIMATE(__tanhf, "tanh.approx")
__VGPU_APPROXIMATE(__saturatef, "cvt.sat.f32")
__VGPU_DEVICE float __fdividef(float x, float y) { return __nvvm_div_approx_f(x, y); }
__VGPU_DEVICE float __expf(float x) { return __exp2f(x * 1.442695041f); }
__VGPU_DEVICE float __exp10f(float x) { return __exp2f(x * 3.321928095f); }
__VGPU_DEVICE float __logf(float x) { return __log2f(x) * 0.6931471806f; }
__VGPU_DEVICE float __log10f(float x) { return __log2f(x) * 0.3010299957f; }
__VGPU_DEVICE float __powf(float x, float y) { return __exp2f(y * __log2f(x)); }
__VGPU_DEVICE float __tanf(float x) { return __fdividef(__sinf(x), __cosf(x)); }
__VGPU_DEVICE void __sincosf(float x, float* s, float* c) { *s = __sinf(x), *c = __cosf(x); }
