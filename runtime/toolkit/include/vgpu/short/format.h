// Rounding to and from the 16-bit floats, for any C++11 compiler. On the device, clang's own types
// do the common cases, so that it folds constants and picks the 16-bit instructions.
#pragma once
#pragma GCC system_header

#include "../../host_defines.h"

#define __VGPU_MEMBER __host__ __device__ __forceinline__

namespace __vgpu {
enum Rounding { to_nearest, toward_zero, downward, upward };

template <class _To, class _From> __VGPU_BOTH _To same_bits(_From from) {
  _To to;
  __builtin_memcpy(static_cast<void*>(&to), &from, sizeof to);
  return to;
}

// A float whose last bit is set if it is inexact, so that rounding it again is no second error.
__VGPU_BOTH float to_odd(double x) {
  const float nearest = float(x);
  if (!__builtin_islessgreater(double(nearest), x)) return nearest;
  const bool grew = __builtin_fabs(nearest) > __builtin_fabs(x);
  return same_bits<float>((same_bits<unsigned>(nearest) - grew) | 1);
}
template <class _I> __VGPU_BOTH float integer_to_odd(_I x) {
  const unsigned long long size = x < 0 ? 0ull - x : x;
  const int zeros = __builtin_clzll(size | 1);
  const unsigned long long lost = (1ull << (zeros < 40 ? 40 - zeros : 0)) - 1;
  const float odd = float((size | ((size & lost) + lost)) & ~lost);
  return x < 0 ? -odd : odd;
}

// Saturates. NaN gives zero, or the top bit alone where there are 64, as a GPU does.
template <class _I> __VGPU_BOTH _I to_integer(float x, Rounding mode) {
  const bool is_signed = _I(-1) < 0;
  const _I top = _I(1ull << (8 * sizeof(_I) - 1)), least = is_signed ? top : 0, greatest = ~least;
  if (x != x) return sizeof(_I) == 8 ? top : 0;
  x = mode == to_nearest ? __builtin_rintf(x)
      : mode == downward ? __builtin_floorf(x)
      : mode == upward   ? __builtin_ceilf(x)
                         : x;
  return x <= float(least) ? least : x >= float(greatest) ? greatest : _I(x);
}

__VGPU_BOTH float clamp_to_unit(float x) { return x > 0 ? (x < 1 ? x : 1) : 0; }
__VGPU_BOTH float rectify(float x) { return x <= 0 ? 0 : x; }
// A NaN gives the other, and -0 is below +0.
__VGPU_BOTH float greater_of(float a, float b) {
#ifdef __CUDA_ARCH__
  return __builtin_fmaxf(a, b);
#else
  return b != b || a > b || (a == b && !__builtin_signbit(a)) ? a : b;
#endif
}

// Rounds the bits of a float with no sign to a narrower format's, whose exponent may overflow.
__VGPU_BOTH unsigned round_size(unsigned size, int stored, int bias, bool nearest, bool away) {
  const int exponent = size >> 23 ? size >> 23 : 1, own = exponent - 127 + bias;
  const unsigned significand = size - ((exponent - 1) << 23);
  const int wanted = 23 - stored + (own < 1 ? 1 - own : 0), shift = wanted < 25 ? wanted : 25;
  const unsigned rest = significand & ((1u << shift) - 1);
  const unsigned kept = (significand >> shift) + ((own < 1 ? 0 : own - 1) << stored);
  return kept + (nearest ? rest + (kept & 1) > 1u << (shift - 1) : away && rest);
}

// A format that stores this many bits of its significand.
template <int _Stored> struct ShortFormat {
  static constexpr int bias = (1 << (14 - _Stored)) - 1;
  static constexpr unsigned infinity = (2 * bias + 1) << _Stored;
#ifdef __CUDA__
  typedef __typeof__(__builtin_choose_expr(_Stored == 10, _Float16(), __bf16())) Native;
#endif

  __VGPU_BOTH float widen(unsigned short bits) {
#ifdef __CUDA_ARCH__
    return __builtin_bit_cast(Native, bits);
#else
    const unsigned size = bits & 0x7fff, placed = size << (23 - _Stored);
    const float magnitude = bias == 127           ? same_bits<float>(placed)
                            : size >= infinity    ? same_bits<float>(placed | 0x7f800000)
                            : size >> _Stored > 0 ? same_bits<float>(placed + ((127 - bias) << 23))
                                                  : size / float(1 << 24);
    return bits >> 15 ? -magnitude : magnitude;
#endif
  }

  __VGPU_BOTH unsigned short narrow(float x, Rounding mode = to_nearest) {
#ifdef __CUDA_ARCH__
    if (mode == to_nearest) return __builtin_bit_cast(unsigned short, Native(x));
#endif
    const unsigned sign = same_bits<unsigned>(x) >> 31, size = same_bits<unsigned>(x) & 0x7fffffff;
    if (size >= 0x7f800000) return size > 0x7f800000 ? 0x7fff : sign << 15 | infinity;
    const bool away = mode == (sign ? downward : upward);
    const unsigned kept = round_size(size, _Stored, bias, mode == to_nearest, away);
    return sign << 15 | (kept < infinity ? kept : infinity - !(mode == to_nearest || away));
  }

  // An integer that a float cannot hold is far outside the range of a half.
  template <class _I> __VGPU_BOTH unsigned short from_integer(_I x, Rounding mode = to_nearest) {
    return narrow(_Stored == 10 || sizeof x <= 2 ? float(x) : integer_to_odd(x), mode);
  }

  __VGPU_BOTH unsigned short fused(unsigned short a, unsigned short b, unsigned short c) {
#if __CUDA_ARCH__ >= 530
    if (_Stored == 10) return asm_fused(a, b, c);
#endif
#if __CUDA_ARCH__ >= 800
    return asm_fused(a, b, c);
#endif
    // The product is exact, so the error of the sum is all that was lost.
    const double product = double(widen(a)) * widen(b), addend = widen(c), sum = product + addend;
    const double taken = sum - product, error = (product - (sum - taken)) + (addend - taken);
    const long long bits = same_bits<long long>(sum), odd = (bits - ((sum < 0) != (error < 0))) | 1;
    return narrow(to_odd(__builtin_islessgreater(error, 0.0) ? same_bits<double>(odd) : sum));
  }

#ifdef __CUDA_ARCH__
  __VGPU_DEVICE unsigned short asm_fused(unsigned short a, unsigned short b, unsigned short c) {
    if (_Stored == 10) asm("fma.rn.f16 %0, %0, %1, %2;" : "+h"(a) : "h"(b), "h"(c));
    else asm("fma.rn.bf16 %0, %0, %1, %2;" : "+h"(a) : "h"(b), "h"(c));
    return a;
  }
#endif
};

typedef ShortFormat<10> Half;
typedef ShortFormat<7> Brain;
}
