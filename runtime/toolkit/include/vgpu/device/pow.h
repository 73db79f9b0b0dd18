// Powers, roots, and the less common exponentials and logarithms.
#pragma once

#include "../math/wide_exp_log.h"

#pragma STDC FP_CONTRACT OFF
namespace __vgpu {
  __VGPU_REAL _R pow(_R x, _R y) {
    if (__builtin_constant_p(y) && y == 2) return x * x;
    _R a = magnitude(x);
    Wide<_R> logarithm = wide_log(a);
    logarithm.hi = log_edges(a, logarithm.hi);
    _R size = exp_of_wide(logarithm * y);
    size = (a == 1) & (y == y) ? 1 : size;
    bool integer = whole(y) == y, odd = integer & (whole(y * _R(0.5)) * 2 != y);
    _R result = odd ? with_sign(size, x) : size;
    result = (x < 0) & (a < infinite<_R>()) & !integer ? invalid<_R>() : result;
    return (x == 1) | (y == 0) ? 1 : result;
  }

  // sign(x) |x|^(sign / 3)
  __VGPU_REAL _R cube_root(_R x, _R sign) {
    _R a = magnitude(x);
    Wide<_R> logarithm = wide_log(a);
    logarithm.hi = log_edges(a, logarithm.hi);
    Wide<_R> third = scaled(constant<_R>(1.0 / 3, 1.850371707708594e-17), sign);
    return with_sign(exp_of_wide(logarithm * third), x);
  }
  __VGPU_REAL _R cbrt(_R x) { return cube_root(x, _R(1)); }
  __VGPU_REAL _R rcbrt(_R x) { return cube_root(x, _R(-1)); }

  __VGPU_REAL _R exp10(_R x) {
    return exp_of_wide(constant<_R>(2.302585092994046, -2.1707562233822494e-16) * x);
  }

  __VGPU_REAL _R expm1(_R x) {
    int exponent;
    Wide<_R> q = exp_excess(wide(at_least(x, _R(-40))), exponent);
    _R one = power_of_two<_R>(exponent < 100 ? -exponent : -100);
    _R result = scale((q + sum(_R(1), -one)).hi, exponent);
    return x == 0 ? x : result;
  }

  __VGPU_REAL _R log10(_R x) {
    Wide<_R> log10e = constant<_R>(0.4342944819032518, 1.098319650216765e-17);
    return log_edges(x, rounded(wide_log(x) * log10e));
  }

  __VGPU_REAL _R log1p(_R x) {
    Wide<_R> u = sum(_R(1), x);
    _R result = log_edges(u.hi, wide_log(u).hi);
    return x == 0 ? x : result;
  }
}
#pragma STDC FP_CONTRACT DEFAULT

__VGPU_DEVICE float pow(float x, int n) {
  // The sign comes from n, because a large one is always even as a float.
  float size = __vgpu::pow(__vgpu::magnitude(x), float(n));
  return n & 1 ? __vgpu::with_sign(size, x) : size;
}
__VGPU_MATH2(pow, powf, __vgpu::pow)
__VGPU_MATH1(cbrt, cbrtf, __vgpu::cbrt)
__VGPU_MATH1(rcbrt, rcbrtf, __vgpu::rcbrt)
__VGPU_MATH1(exp10, exp10f, __vgpu::exp10)
__VGPU_MATH1(expm1, expm1f, __vgpu::expm1)
__VGPU_MATH1(log10, log10f, __vgpu::log10)
__VGPU_MATH1(log1p, log1pf, __vgpu::log1p)
