/* Complex numbers, for host and device code. */
#pragma once

#include <math.h>

#include "vector_types.h"

/* Quotients and magnitudes are scaled first, so that squares do not overflow. */
#define __VGPU_COMPLEX(C, R, f)                                                             \
  typedef R##2 C;                                                                           \
  __VGPU_BOTH C make_##C(R re, R im) { return make_##R##2(re, im); }                        \
  __VGPU_BOTH R cuCreal##f(C a) { return a.x; }                                             \
  __VGPU_BOTH R cuCimag##f(C a) { return a.y; }                                             \
  __VGPU_BOTH C cuConj##f(C a) { return make_##C(a.x, -a.y); }                              \
  __VGPU_BOTH C cuCadd##f(C a, C b) { return make_##C(a.x + b.x, a.y + b.y); }              \
  __VGPU_BOTH C cuCsub##f(C a, C b) { return make_##C(a.x - b.x, a.y - b.y); }              \
  __VGPU_BOTH C cuCmul##f(C a, C b) {                                                       \
    return make_##C(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);                          \
  }                                                                                         \
  __VGPU_BOTH C cuCfma##f(C a, C b, C c) { return cuCadd##f(cuCmul##f(a, b), c); }          \
  __VGPU_BOTH R cuCabs##f(C a) { return hypot##f(a.x, a.y); }                               \
  __VGPU_BOTH C cuCdiv##f(C a, C b) {                                                       \
    R scale = fmax##f(fabs##f(b.x), fabs##f(b.y));                                          \
    C unit = make_##C(b.x / scale, -b.y / scale);                                           \
    C top = cuCmul##f(make_##C(a.x / scale, a.y / scale), unit);                            \
    R norm = unit.x * unit.x + unit.y * unit.y;                                             \
    return make_##C(top.x / norm, top.y / norm);                                            \
  }

__VGPU_COMPLEX(cuFloatComplex, float, f)
__VGPU_COMPLEX(cuDoubleComplex, double, )

typedef cuFloatComplex cuComplex;
__VGPU_BOTH cuComplex make_cuComplex(float re, float im) { return make_float2(re, im); }
__VGPU_BOTH cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex a) { return make_double2(a.x, a.y); }
__VGPU_BOTH cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex a) {
  return make_float2((float)a.x, (float)a.y);
}
