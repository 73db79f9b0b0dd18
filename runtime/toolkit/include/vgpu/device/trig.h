// Sine, cosine and tangent.
#pragma once

#include "../math/wide.h"

#pragma STDC FP_CONTRACT OFF
namespace __vgpu {
  // Payne and Hanek's reduction: multiply by just those bits of 2/pi that matter modulo 4.
  __VGPU_DEVICE Wide<double> reduce_huge(double a, int& quadrant) {
    typedef unsigned long long Word;
    typedef double _R;
    static const Word table[] = {__VGPU_TWO_OVER_PI_BITS};
    Word m = (bits(a) & 0xfffffffffffffull) | 1ull << 52;
    int start = int(bits(a) >> 52) - 1075 + 62, shift = start & 63;
    const Word* from = table + (start >> 6);
    Word w[3];
#pragma unroll
    for (int i = 0; i < 3; i++) w[i] = from[i] << shift | from[i + 1] >> 1 >> (63 - shift);
    unsigned __int128 turns = (unsigned __int128)m * w[1] + Word((unsigned __int128)m * w[2] >> 64);
    Word high = Word(turns >> 64) + m * w[0], low = Word(turns);
    quadrant = int((high + (1ull << 61)) >> 62);
    // The signed 126-bit fraction, in three pieces that each fit a double.
    double first = double((long long)(high << 2) >> 11) * 0x1p-53;
    double second = double((long long)((high & 511) << 44 | low >> 20)) * 0x1p-106;
    return (sum(first, second) + double(int(low & 0xfffff)) * 0x1p-126) * __VGPU_HALF_PI;
  }

  // a - quadrant pi/2, for a >= 0. Only a `precise` result has a low part.
  __VGPU_REAL Wide<_R> reduce(_R a, int& quadrant, bool precise) {
    const _R middle = __VGPU_HALF_PI.lo;
    const _R last = __VGPU_PICK(-1.7151245100058819e-15, -1.4973849048591698e-33);
    _R n = nearest(a, _R(0.6366197723675814), quadrant), r = mad(n, -__VGPU_HALF_PI.hi, a);
    Wide<_R> angle = wide(mad(n, -last, mad(n, -middle, r)));
    if (precise) angle = product(n, -middle) + r + n * -last;
    if (__builtin_expect((a > __VGPU_PICK(0x1p16, 0x1p30)) & (a < infinite<_R>()), 0)) {
      Wide<double> exact = reduce_huge(a, quadrant);
      exact = ordered_sum(exact.hi, exact.lo);
      angle = constant<_R>(exact.hi, exact.lo);
    }
    return angle;
  }

  // sin(r + quadrant pi/2), for |r| <= pi/4.
  __VGPU_REAL _R sine(_R r, int quadrant) {
    _R z = r * r, s = mad(r * z, __VGPU_POLY(__VGPU_SIN, z), r);
    _R c = mad(z, mad(z, __VGPU_POLY(__VGPU_COS, z), _R(-0.5)), _R(1));
    _R size = quadrant & 1 ? c : s;
    return quadrant & 2 ? -size : size;
  }
  __VGPU_REAL Wide<_R> wide_sine(Wide<_R> r, int quadrant) {
    Wide<_R> square = r * r;
    _R z = square.hi;
    _R odd = mad(r.hi * z, __VGPU_POLY(__VGPU_SIN, z), mad(z, r.lo * _R(-0.5), r.lo));
    Wide<_R> even = ordered_sum(_R(1), z * _R(-0.5));
    even.lo += mad(z * z, __VGPU_POLY(__VGPU_COS, z), square.lo * _R(-0.5));
    Wide<_R> size = choose(quadrant & 1, even, Wide<_R>{r.hi, odd});
    return scaled(ordered_sum(size.hi, size.lo), _R(quadrant & 2 ? -1 : 1));
  }
  // An odd function of x, given its value at |x|.
  __VGPU_REAL _R odd(_R value, _R x) { return bits(x) < 0 ? -value : value; }

  __VGPU_REAL void sincos(_R x, _R* s, _R* c) {
    int quadrant;
    _R r = reduce(magnitude(x), quadrant, false).hi;
    *s = odd(sine(r, quadrant), x);
    *c = sine(r, (quadrant & 3) + 1);
  }
  __VGPU_REAL void sincospi(_R x, _R* s, _R* c) {
    _R a = magnitude(x), turn = mad(_R(-2), whole(a * _R(0.5)), a);
    int quadrant;
    Wide<_R> r = __VGPU_PI * mad(nearest(turn, _R(2), quadrant), _R(-0.5), turn);
    // Adding 0 makes an exact zero positive.
    *s = odd(wide_sine(r, quadrant).hi + 0, x);
    *c = wide_sine(r, (quadrant & 3) + 1).hi + 0;
  }
  __VGPU_REAL _R sin(_R x) { _R s, c; sincos(x, &s, &c); return s; }
  __VGPU_REAL _R cos(_R x) { _R s, c; sincos(x, &s, &c); return c; }
  __VGPU_REAL _R sinpi(_R x) { _R s, c; sincospi(x, &s, &c); return s; }
  __VGPU_REAL _R cospi(_R x) { _R s, c; sincospi(x, &s, &c); return c; }

  __VGPU_DEVICE float tan(float x) { float s, c; sincos(x, &s, &c); return s / c; }
  __VGPU_DEVICE double tan(double x) {
    int quadrant;
    Wide<double> r = reduce(magnitude(x), quadrant, true);
    return odd(rounded(wide_sine(r, quadrant) / wide_sine(r, (quadrant & 3) + 1)), x);
  }
}
#pragma STDC FP_CONTRACT DEFAULT

#define __VGPU_PAIR(name, namef)                                                         \
  __VGPU_DEVICE void name(double x, double* s, double* c) { __vgpu::name(x, s, c); }     \
  __VGPU_DEVICE void name(float x, float* s, float* c) { __vgpu::name(x, s, c); }        \
  __VGPU_DEVICE void namef(float x, float* s, float* c) { __vgpu::name(x, s, c); }

__VGPU_MATH1(sin, sinf, __vgpu::sin)
__VGPU_MATH1(cos, cosf, __vgpu::cos)
__VGPU_MATH1(tan, tanf, __vgpu::tan)
__VGPU_MATH1(sinpi, sinpif, __vgpu::sinpi)
__VGPU_MATH1(cospi, cospif, __vgpu::cospi)
__VGPU_PAIR(sincos, sincosf)
__VGPU_PAIR(sincospi, sincospif)
