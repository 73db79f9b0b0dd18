// Hyperbolic functions and their inverses.
#pragma once

#include "../math/wide_exp_log.h"

#pragma STDC FP_CONTRACT OFF
namespace __vgpu {
  // (e^a + sign e^-a) / 2, for a >= 0.
  __VGPU_REAL _R half_exp_sum(_R a, _R sign) {
    int exponent;
    Wide<_R> m = exp_factor(wide(a), exponent);
    _R weight = sign * power_of_two<_R>(exponent < 40 ? -2 * exponent : -80);
    return scale((m + wide(weight) / m).hi, exponent - 1);
  }
  __VGPU_REAL _R cosh(_R x) { return half_exp_sum(magnitude(x), _R(1)); }
  __VGPU_REAL _R sinh(_R x) {
    _R result = with_sign(half_exp_sum(magnitude(x), _R(-1)), x);
    return tiny(x) ? x : result;
  }

  __VGPU_DEVICE float tanh(float x) {
    float a = magnitude(x), z = a * a;
    float near = mad(a * z, __VGPU_TANH_F(z), a);
    float far = 1 - 2 / (exp(2 * at_most(a, 10.0f)) + 1);
    return with_sign(a < 0.625f ? near : far, x);
  }
  __VGPU_DEVICE double tanh(double x) {
    int exponent;
    Wide<double> q = exp_excess(wide(2 * at_most(magnitude(x), 20.0)), exponent);
    double one = power_of_two<double>(-exponent);
    return with_sign(rounded((q + sum(1.0, -one)) / (q + sum(1.0, one))), x);
  }

  // log(a + sqrt(a^2 + one)), where one is 1 or -1.
  __VGPU_REAL _R log_of_root_sum(_R a, _R one) {
    bool huge = a > _R(0x1p30);
    Wide<_R> logarithm = wide_log(choose(huge, wide(a), wide_root(product(a, a) + one) + a));
    _R result = (logarithm + scaled(__VGPU_LN2, _R(huge))).hi;
    return a < infinite<_R>() ? result : a;
  }
  __VGPU_REAL _R asinh(_R x) {
    _R result = with_sign(log_of_root_sum(magnitude(x), _R(1)), x);
    return tiny(x) ? x : result;
  }
  __VGPU_REAL _R acosh(_R x) {
    _R result = log_of_root_sum(x, _R(-1));
    return x < 1 ? invalid<_R>() : result;
  }
  __VGPU_REAL _R atanh(_R x) {
    _R a = magnitude(x);
    Wide<_R> ratio = sum(_R(1), a) / sum(_R(1), -a);
    _R result = with_sign(log_edges(ratio.hi, wide_log(ratio).hi) / 2, x);
    return tiny(x) ? x : result;
  }
}
#pragma STDC FP_CONTRACT DEFAULT

__VGPU_MATH1(sinh, sinhf, __vgpu::sinh)
__VGPU_MATH1(cosh, coshf, __vgpu::cosh)
__VGPU_MATH1(tanh, tanhf, __vgpu::tanh)
__VGPU_MATH1(asinh, asinhf, __vgpu::asinh)
__VGPU_MATH1(acosh, acoshf, __vgpu::acosh)
__VGPU_MATH1(atanh, atanhf, __vgpu::atanh)
