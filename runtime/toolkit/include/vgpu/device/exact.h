// Functions that take numbers apart or divide them, with no rounding error.
#pragma once

#include "../math/base.h"

#pragma STDC FP_CONTRACT OFF
namespace __vgpu {
  __VGPU_REAL bool ordinary(_R x) { return (x != 0) & (magnitude(x) < infinite<_R>()); }

  __VGPU_REAL _R frexp(_R x, int* exponent) {
    int e;
    _R m = with_sign(split(magnitude(x), _R(0.5), e), x);
    *exponent = ordinary(x) ? e : 0;
    return ordinary(x) ? m : x;
  }
  __VGPU_REAL _R ldexp(_R x, long n) {
    const long limit = Format<_R>::bias + Format<_R>::fraction + 4;
    int e;
    _R m = frexp(x, &e);
    return scale(m, at_least(at_most(at_least(at_most(n, 4 * limit), -4 * limit) + e, limit), -limit));
  }
  __VGPU_REAL _R modf(_R x, _R* integer) {
    *integer = whole(x);
    return with_sign(x == *integer ? 0 : x - *integer, x);
  }
  __VGPU_REAL int ilogb(_R x) {
    int e;
    frexp(x, &e);
    return ordinary(x) ? e - 1 : magnitude(x) == infinite<_R>() ? __INT_MAX__ : -__INT_MAX__ - 1;
  }
  __VGPU_REAL _R logb(_R x) { return ordinary(x) ? ilogb(x) : x == 0 ? -infinite<_R>() : x * x; }
  __VGPU_REAL _R fdim(_R x, _R y) { return x <= y ? 0 : x - y; }
  __VGPU_REAL _R nextafter(_R x, _R y) {
    if (x != x || y != y) return x + y;
    if (x == y) return y;
    if (x == 0) return with_sign(from_bits<_R>(1), y);
    return from_bits<_R>(bits(x) + ((x < y) == (x > 0) ? 1 : -1));
  }

  // Long division. Each step takes a quotient that is small enough for its remainder to be exact.
  __VGPU_REAL _R fmod(_R x, _R y) {
    const int step = Format<_R>::fraction - 2;
    _R r = magnitude(x), d = magnitude(y);
    if (!(r < infinite<_R>() && d > 0)) return invalid<_R>();
    while (r >= d) {
      _R part = d, q = r / d;
      if (__builtin_expect(q > power_of_two<_R>(step + 1), 0)) {
        part = ldexp(d, ilogb(r) - ilogb(d) - step);
        q = r / part;
      }
      r = mad(-whole(q), part, r);
      r = r < 0 ? r + part : r;
    }
    return with_sign(r, x);
  }
  __VGPU_REAL _R remquo(_R x, _R y, int* quotient) {
    _R d = magnitude(y), r = fmod(magnitude(x), 8 * d);
    int q = 0;
    for (int multiple = 4; multiple; multiple /= 2) {
      if (r >= multiple * d) r -= multiple * d, q += multiple;
    }
    if (r > d - r || (r == d - r && q & 1)) r -= d, q++;
    *quotient = (bits(x) ^ bits(y)) < 0 ? -(q & 7) : q & 7;
    return bits(x) < 0 ? -r : r;
  }
  __VGPU_REAL _R remainder(_R x, _R y) {
    int unused;
    return remquo(x, y, &unused);
  }
}
#pragma STDC FP_CONTRACT DEFAULT

#define __VGPU_WITH_INTEGER(name, namef, function, Other)                        \
  __VGPU_DEVICE double name(double x, Other n) { return function(x, n); }        \
  __VGPU_DEVICE float name(float x, Other n) { return function(x, n); }          \
  __VGPU_DEVICE float namef(float x, Other n) { return function(x, n); }         \
  __VGPU_STD(name, namef)

__VGPU_WITH_INTEGER(frexp, frexpf, __vgpu::frexp, int*)
__VGPU_WITH_INTEGER(ldexp, ldexpf, __vgpu::ldexp, int)
__VGPU_WITH_INTEGER(scalbn, scalbnf, __vgpu::ldexp, int)
__VGPU_WITH_INTEGER(scalbln, scalblnf, __vgpu::ldexp, long)
__VGPU_MATH1(logb, logbf, __vgpu::logb)
__VGPU_MATH2(fdim, fdimf, __vgpu::fdim)
__VGPU_MATH2(nextafter, nextafterf, __vgpu::nextafter)
__VGPU_MATH2(fmod, fmodf, __vgpu::fmod)
__VGPU_MATH2(remainder, remainderf, __vgpu::remainder)
__VGPU_DEVICE double modf(double x, double* integer) { return __vgpu::modf(x, integer); }
__VGPU_DEVICE float modf(float x, float* integer) { return __vgpu::modf(x, integer); }
__VGPU_DEVICE float modff(float x, float* integer) { return __vgpu::modf(x, integer); }
__VGPU_STD(modf, modff)
__VGPU_DEVICE int ilogb(double x) { return __vgpu::ilogb(x); }
__VGPU_DEVICE int ilogb(float x) { return __vgpu::ilogb(x); }
__VGPU_DEVICE int ilogbf(float x) { return __vgpu::ilogb(x); }
__VGPU_STD(ilogb, ilogbf)
__VGPU_DEVICE double remquo(double x, double y, int* q) { return __vgpu::remquo(x, y, q); }
__VGPU_DEVICE float remquo(float x, float y, int* q) { return __vgpu::remquo(x, y, q); }
__VGPU_DEVICE float remquof(float x, float y, int* q) { return __vgpu::remquo(x, y, q); }
__VGPU_STD(remquo, remquof)
