// The error function, the normal distribution, and their inverses.
#pragma once

#include "../math/wide_exp_log.h"

#pragma STDC FP_CONTRACT OFF
namespace __vgpu {
  // e^(a^2) erfc(a), for 0 <= a <= 2^60.
  __VGPU_REAL Wide<_R> wide_erfcx(_R a) {
    _R q = rounded(sum(a, _R(-4)) / sum(a, _R(4)));
    return ordered_sum(_R(1), __VGPU_POLY(__VGPU_ERFCX, q)) / sum(_R(1), a + a);
  }
  // e^-square erfcx(a) 2^shift. The square comes apart because the result is so sensitive to it.
  __VGPU_REAL _R upper_tail(_R a, Wide<_R> square, int shift) {
    int exponent;
    _R m = rounded(exp_factor(-square, exponent) * wide_erfcx(at_most(a, _R(40))));
    return scale(m, exponent + shift);
  }

  __VGPU_REAL _R erfc(_R x) {
    _R tail = upper_tail(magnitude(x), product(x, x), 0);
    return x < 0 ? 2 - tail : tail;
  }
  __VGPU_REAL _R normcdf(_R x) {
    _R tail = upper_tail(magnitude(x) * _R(__VGPU_ROOT_HALF), product(x, x / 2), -1);
    return x > 0 ? 1 - tail : tail;
  }
  __VGPU_REAL _R erfcx(_R x) {
    int exponent;
    _R m = rounded(exp_factor(product(x, x), exponent));
    _R positive = rounded(wide_erfcx(at_most(magnitude(x), _R(0x1p60))));
    _R result = x < 0 ? scale(m, exponent + 1) - positive : positive;
    _R asymptote = _R(0.5641895835477563) / x;
    return x > _R(0x1p60) ? asymptote : result;
  }

  // erf(a), for 0 <= a <= 1.
  __VGPU_REAL _R erf_near(_R a) {
    _R z = a * a;
    return mad(a, __VGPU_POLY(__VGPU_ERF, z), a);
  }
  __VGPU_DEVICE float erf(float x) {
    float a = at_most(magnitude(x), 4.0f), past = at_least(a - 1, 0.0f);
    float near = erf_near(a), far = 1 - exp(__VGPU_LOG_ERFC_F(past));
    return with_sign(a < 1 ? near : far, x);
  }
  __VGPU_DEVICE double erf(double x) {
    double a = at_most(magnitude(x), 6.0), near = erf_near(a), far = 1 - erfc(a);
    return with_sign(a < 1 ? near : far, x);
  }

  // The x with erf(x) = y and erfc(x) = p. Only the smaller of y and p need be exact.
  // Newton's method doubles the three digits of a first guess at each step.
  __VGPU_DEVICE double invert_erf(double y, double p, int steps) {
    const double slope = 0.886226925452758;  // sqrt(pi) / 2
    if (y < 0.625) {
      double z = y * y, x = y * mad(z, mad(z, 0.17, 0.228), slope);
#pragma nounroll
      for (int i = 0; i < steps; i++) x = mad((y - erf_near(x)) * slope, exp(x * x), x);
      return x;
    }
    if (!(p > 0)) return p == 0 ? infinite<double>() : invalid<double>();
    // Winitzki's approximation, then steps on log(erfc(x)), which is nearly a parabola.
    Wide<double> target = wide_log(p);
    double w = -target.hi - log(2 - p), b = 4.33 - w / 2, x = root(root(b * b + w * 6.8) - b);
#pragma nounroll
    for (int i = 0; i < steps; i++) {
      Wide<double> c = wide_erfcx(x);
      x = mad((wide_log(c) - product(x, x) - target).hi * slope, c.hi, x);
    }
    return x;
  }
  __VGPU_DEVICE double invert_erfc(double p, int steps) {
    return with_sign(invert_erf(magnitude(1 - p), p > 1 ? 2 - p : p, steps), 1 - p);
  }
  __VGPU_REAL _R erfinv(_R y) {
    double a = magnitude(y);
    return with_sign(_R(invert_erf(a, 1 - a, __VGPU_PICK(2, 3))), y);
  }
  __VGPU_REAL _R erfcinv(_R p) { return invert_erfc(p, __VGPU_PICK(2, 3)); }
  __VGPU_REAL _R normcdfinv(_R p) {
    return mad(invert_erfc(2.0 * p, __VGPU_PICK(2, 3)), -2 * __VGPU_ROOT_HALF, 0.0);
  }
}
#pragma STDC FP_CONTRACT DEFAULT

__VGPU_MATH1(erf, erff, __vgpu::erf)
__VGPU_MATH1(erfc, erfcf, __vgpu::erfc)
__VGPU_MATH1(erfcx, erfcxf, __vgpu::erfcx)
__VGPU_MATH1(erfinv, erfinvf, __vgpu::erfinv)
__VGPU_MATH1(erfcinv, erfcinvf, __vgpu::erfcinv)
__VGPU_MATH1(normcdf, normcdff, __vgpu::normcdf)
__VGPU_MATH1(normcdfinv, normcdfinvf, __vgpu::normcdfinv)
