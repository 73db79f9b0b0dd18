// The gamma function. Its float forms are computed in double.
#pragma once

#include "../math/wide_exp_log.h"
#include "trig.h"

#pragma STDC FP_CONTRACT OFF
namespace __vgpu {
  // log |gamma(x)|, for finite x that is not a pole, below 2^60.
  __VGPU_DEVICE Wide<double> wide_lgamma(double x) {
    typedef double _R;
    double a = magnitude(x);
    Wide<double> result;
    if (a >= 0.5 && a <= 2.5) {
      // Around the zeros at 1 and 2, where Stirling's series would cancel.
      double t = a - (a < 1.5 ? 1 : 2);
      result = product(t, __VGPU_LGAMMA_D(t)) - wide_log(a < 1.5 ? a : 1);
    } else {
      // gamma(a) = gamma(z) / (a (a + 1) ... (z - 1)), with a kept apart as it may be subnormal.
      Wide<double> z = sum(a, 1.0), divisor = wide(1.0);
#pragma nounroll
      for (; z.hi < 10; z = z + 1.0) divisor = divisor * z;
      double inverse = 1 / z.hi, w = inverse * inverse;
      result = (z + -0.5) * wide_log(z) - z + constant<_R>(0.9189385332046728, -3.8782941580672414e-17);
      result = result + inverse * __VGPU_STIRLING_D(w) - wide_log(divisor) - wide_log(a);
    }
    if (x > 0 || a < 0x1p-70) return result;
    return wide_log(__VGPU_PI / product(a, magnitude(sinpi(a)))) - result;
  }

  __VGPU_REAL _R lgamma(_R value) {
    double x = value;
    if (x != x) return value;
    if (x <= 0 && whole(x) == x) return infinite<_R>();
    return x < 0x1p60 ? wide_lgamma(x).hi : x * (log(x) - 1);
  }

  __VGPU_REAL _R tgamma(_R value) {
    double x = value;
    if (x == 0) return 1 / value;
    if (x != x || (x < 0 && whole(x) == x)) return invalid<_R>();
    double size = exp_of_wide(wide_lgamma(at_most(x, 200.0)));
    return x < 0 ? with_sign(size, sinpi(x)) : size;
  }
}
#pragma STDC FP_CONTRACT DEFAULT

__VGPU_MATH1(lgamma, lgammaf, __vgpu::lgamma)
__VGPU_MATH1(tgamma, tgammaf, __vgpu::tgamma)
