// Bessel functions. They are rare in kernels, so they sum their series, always in double.
#pragma once

#include "../math/wide_exp_log.h"
#include "trig.h"

#pragma STDC FP_CONTRACT OFF
namespace __vgpu {
  // From here on, the asymptotic series reach full precision.
  constexpr double bessel_far = 25;

  // The sum of (a/2)^n (sign a^2/4)^k / (k! (k+n)!), for n of 0 or 1. `harmonic` gets the same sum
  // with each term times H(k) + H(k+n).
  __VGPU_DEVICE Wide<double> bessel_series(int n, double a, double sign, Wide<double>& harmonic) {
    Wide<double> ratio = product(a / 2, sign * a / 2), term = wide(n ? a / 2 : 1.0), total = term;
    Wide<double> weight = wide(double(n));
    harmonic = term * weight;
#pragma nounroll
    for (double k = 1; k < 20 + 2 * a; k++) {
      term = term * ratio / wide(k * (k + n));
      term = ordered_sum(term.hi, term.lo);
      weight = weight + wide(2 * k + n) / wide(k * (k + n));
      total = total + term;
      harmonic = harmonic + term * weight;
    }
    return total;
  }

  // Hankel's series in 1/a, as its even and odd terms. Each pair of terms is multiplied by `sign`.
  __VGPU_DEVICE double hankel_series(int n, double a, double sign, double& odd_terms) {
    double term = 1, even_terms = 0;
    odd_terms = 0;
#pragma nounroll
    for (double k = 1; k < 24; k += 2) {
      odd_terms += term *= (4 * n - (2 * k - 1) * (2 * k - 1)) / (8 * k) / a;
      even_terms += term *= sign * (4 * n - (2 * k + 1) * (2 * k + 1)) / (8 * k + 8) / a;
    }
    return 1 + even_terms;
  }

  // J (phase 0) or Y (phase 1) of order 0 or 1, for large a.
  __VGPU_DEVICE double bessel_wave(int n, double a, int phase) {
    if (a == infinite<double>()) return 0;
    double q, p = hankel_series(n, a, -1, q), s, c;
    sincos(a, &s, &c);
    double cosine = n ? s - c : s + c, sine = n ? -s - c : s - c;
    return (phase ? p * sine + q * cosine : p * cosine - q * sine) * 0.5641895835477563 / root(a);
  }

  // log(a) to the full width, which Y needs near its zeros.
  __VGPU_DEVICE Wide<double> exact_log(double a) {
    typedef double _R;
    int e;
    double m = split(a, __VGPU_ROOT_HALF, e);
    Wide<double> s = wide(m - 1) / sum(1.0, m), total = wide(0.0);
#pragma nounroll
    for (double k = 43; k > 0; k -= 2) total = total * s * s + wide(2.0) / wide(k);
    return total * s + __VGPU_LN2 * double(e);
  }

  __VGPU_DEVICE double bessel_j(int n, double x) {
    Wide<double> unused;
    double a = magnitude(x);
    double j = a < bessel_far ? bessel_series(n, a, -1, unused).hi : bessel_wave(n, a, 0);
    return n ? odd(j, x) : j;
  }

  __VGPU_DEVICE double bessel_y(int n, double x) {
    typedef double _R;
    if (!(x > 0)) return x == 0 ? -infinite<double>() : invalid<double>();
    if (x >= bessel_far) return bessel_wave(n, x, 1);
    if (n && x < 0x1p-60) return -0.6366197723675814 / x;
    Wide<double> harmonic, j = bessel_series(n, x, -1, harmonic);
    Wide<double> euler = constant<_R>(0.5772156649015329, -4.942915152430645e-18);
    Wide<double> y = (exact_log(x) - __VGPU_LN2 + euler) * j - scaled(harmonic, 0.5);
    return rounded((n ? y - wide(1.0) / wide(x) : y) / __VGPU_HALF_PI);
  }

  __VGPU_DEVICE double bessel_i(int n, double x) {
    double a = at_most(magnitude(x), 800.0), i;
    if (a < bessel_far) {
      Wide<double> unused;
      i = bessel_series(n, a, 1, unused).hi;
    } else {
      int exponent;
      double q, p = hankel_series(n, a, 1, q);
      Wide<double> m = exp_factor(wide(a), exponent) * sum(p, -q);
      i = scale(rounded(m / wide_root(product(6.283185307179586, a))), exponent);
    }
    return n ? odd(i, x) : i;
  }

  // Order n from orders 0 and 1. Stable for Y, and for J while n < x.
  __VGPU_DEVICE double raise_order(int n, double x, double before, double now) {
    for (int k = 1; k < n && magnitude(now) < infinite<double>(); k++) {
      double next = mad(2.0 * k / x, now, -before);
      before = now, now = next;
    }
    return n ? now : before;
  }

  __VGPU_DEVICE double jn(int n, double x) {
    if (n < 0) return invalid<double>();
    double zeroth = bessel_j(0, x), first = bessel_j(1, x);
    if (n < 2 || !(n >= magnitude(x))) return raise_order(n, x, zeroth, first);
    // J(k) / J(k-1) is a continued fraction. Start from whichever low order is farther from a zero.
    bool from_first = magnitude(first) > magnitude(zeroth);
    double ratio = 0, result = from_first ? first : zeroth;
    for (double k = n + 20 + whole(8 * root(double(n))); k > from_first; k--) {
      ratio = x / mad(-x, ratio, 2 * k);
      if (k <= n) result *= ratio;
    }
    return result;
  }

  __VGPU_DEVICE double yn(int n, double x) {
    return n < 0 ? invalid<double>() : raise_order(n, x, bessel_y(0, x), bessel_y(1, x));
  }
}
#pragma STDC FP_CONTRACT DEFAULT

#define __VGPU_BESSEL(name, namef, function, n)                                  \
  __VGPU_DEVICE double name(double x) { return __vgpu::function(n, x); }         \
  __VGPU_DEVICE float namef(float x) { return __vgpu::function(n, x); }

__VGPU_BESSEL(j0, j0f, bessel_j, 0)
__VGPU_BESSEL(j1, j1f, bessel_j, 1)
__VGPU_BESSEL(y0, y0f, bessel_y, 0)
__VGPU_BESSEL(y1, y1f, bessel_y, 1)
__VGPU_BESSEL(cyl_bessel_i0, cyl_bessel_i0f, bessel_i, 0)
__VGPU_BESSEL(cyl_bessel_i1, cyl_bessel_i1f, bessel_i, 1)
__VGPU_DEVICE double jn(int n, double x) { return __vgpu::jn(n, x); }
__VGPU_DEVICE float jnf(int n, float x) { return __vgpu::jn(n, x); }
__VGPU_DEVICE double yn(int n, double x) { return __vgpu::yn(n, x); }
__VGPU_DEVICE float ynf(int n, float x) { return __vgpu::yn(n, x); }
