// Euclidean lengths and their reciprocals, free of overflow in the squares.
#pragma once

#include "../math/wide.h"

#pragma STDC FP_CONTRACT OFF
namespace __vgpu {
  __VGPU_DEVICE float length(int n, const float* v, bool reciprocal) {
    double squares = 0;
    bool endless = false;
    for (int i = 0; i < n; i++) {
      squares = mad(double(v[i]), double(v[i]), squares);
      endless |= magnitude(v[i]) == infinite<float>();
    }
    double size = root(endless ? infinite<double>() : squares);
    return reciprocal ? 1 / size : size;
  }
  __VGPU_DEVICE double length(int n, const double* v, bool reciprocal) {
    double largest = 0;
    for (int i = 0; i < n; i++) largest = __builtin_fmax(largest, magnitude(v[i]));
    double factor = largest > 0x1p400 ? 0x1p-700 : largest < 0x1p-400 ? 0x1p700 : 1;
    Wide<double> squares = wide(0.0);
    for (int i = 0; i < n; i++) squares = squares + product(v[i] * factor, v[i] * factor);
    Wide<double> size = wide_root(squares);
    double result = reciprocal ? rounded(wide(1.0) / size) * factor : rounded(size) / factor;
    bool edge = (largest == infinite<double>()) | (squares.hi == 0);
    return edge ? (reciprocal ? 1 / largest : largest) : result;
  }
  __VGPU_REAL _R hypot(_R x, _R y) { _R v[] = {x, y}; return length(2, v, false); }
  __VGPU_REAL _R rhypot(_R x, _R y) { _R v[] = {x, y}; return length(2, v, true); }
}
#pragma STDC FP_CONTRACT DEFAULT

#define __VGPU_NORMS(R, any, three, four, reciprocal)                                       \
  __VGPU_DEVICE R any(int n, const R* v) { return __vgpu::length(n, v, reciprocal); }       \
  __VGPU_DEVICE R three(R x, R y, R z) { R v[] = {x, y, z}; return any(3, v); }             \
  __VGPU_DEVICE R four(R x, R y, R z, R w) { R v[] = {x, y, z, w}; return any(4, v); }

__VGPU_MATH2(hypot, hypotf, __vgpu::hypot)
__VGPU_MATH2(rhypot, rhypotf, __vgpu::rhypot)
__VGPU_NORMS(double, norm, norm3d, norm4d, 0)
__VGPU_NORMS(double, rnorm, rnorm3d, rnorm4d, 1)
__VGPU_NORMS(float, normf, norm3df, norm4df, 0)
__VGPU_NORMS(float, rnormf, rnorm3df, rnorm4df, 1)
