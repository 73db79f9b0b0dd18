// Conversions, and moves between a pair and its halves. See define.h.
#pragma GCC system_header

__VGPU_BOTH __VGPU_ONE __VGPU_NAME(__ushort_as_, )(unsigned short bits) { return __VGPU_RAW_ONE{bits}; }
__VGPU_BOTH __VGPU_ONE __VGPU_NAME(__short_as_, )(short bits) { return __VGPU_NAME(__ushort_as_, )(bits); }
__VGPU_BOTH unsigned short __VGPU_NAME(__, _as_ushort)(__VGPU_ONE a) { return __vgpu::same_bits<unsigned short>(a); }
__VGPU_BOTH short __VGPU_NAME(__, _as_short)(__VGPU_ONE a) { return __vgpu::same_bits<short>(a); }

#ifndef __VGPU_WIDE
#define __VGPU_BITS(a) __VGPU_NAME(__, _as_ushort)(a)
#define __VGPU_OF_BITS(...) __VGPU_NAME(__ushort_as_, )(__VA_ARGS__)
#define __VGPU_WIDE(a) __VGPU_FORMAT::widen(__VGPU_BITS(a))
#define __VGPU_NARROW(...) __VGPU_OF_BITS(__VGPU_FORMAT::narrow(__VA_ARGS__))

#define __VGPU_WITH_INTEGER(T, from, to, suffix, mode)                          \
  __VGPU_BOTH __VGPU_ONE __VGPU_NAME(from, suffix)(T value) {                   \
    return __VGPU_OF_BITS(__VGPU_FORMAT::from_integer(value, __vgpu::mode));    \
  }                                                                             \
  __VGPU_BOTH T __VGPU_NAME(__, to##suffix)(__VGPU_ONE a) {                     \
    return __vgpu::to_integer<T>(__VGPU_WIDE(a), __vgpu::mode);                 \
  }
#define __VGPU_WITH_ROUNDING(suffix, mode)                                      \
  __VGPU_BOTH __VGPU_ONE __VGPU_NAME(__float2, suffix)(float value) {           \
    return __VGPU_NARROW(value, __vgpu::mode);                                  \
  }                                                                             \
  __VGPU_WITH_INTEGER(short, __short2, 2short, suffix, mode)                    \
  __VGPU_WITH_INTEGER(unsigned short, __ushort2, 2ushort, suffix, mode)         \
  __VGPU_WITH_INTEGER(int, __int2, 2int, suffix, mode)                          \
  __VGPU_WITH_INTEGER(unsigned, __uint2, 2uint, suffix, mode)                   \
  __VGPU_WITH_INTEGER(long long, __ll2, 2ll, suffix, mode)                      \
  __VGPU_WITH_INTEGER(unsigned long long, __ull2, 2ull, suffix, mode)
#endif

__VGPU_WITH_ROUNDING(_rn, to_nearest)
__VGPU_WITH_ROUNDING(_rz, toward_zero)
__VGPU_WITH_ROUNDING(_rd, downward)
__VGPU_WITH_ROUNDING(_ru, upward)

__VGPU_BOTH __VGPU_ONE __VGPU_NAME(__float2, )(float value) { return __VGPU_NARROW(value); }
__VGPU_BOTH __VGPU_ONE __VGPU_NAME(__double2, )(double value) { return __VGPU_NARROW(__vgpu::to_odd(value)); }
__VGPU_BOTH float __VGPU_NAME(__, 2float)(__VGPU_ONE a) { return __VGPU_WIDE(a); }
__VGPU_BOTH signed char __VGPU_NAME(__, 2char_rz)(__VGPU_ONE a) {
  return __vgpu::to_integer<signed char>(__VGPU_WIDE(a), __vgpu::toward_zero);
}
__VGPU_BOTH unsigned char __VGPU_NAME(__, 2uchar_rz)(__VGPU_ONE a) {
  return __vgpu::to_integer<unsigned char>(__VGPU_WIDE(a), __vgpu::toward_zero);
}

__VGPU_BOTH __VGPU_TWO __VGPU_NAME(make_, 2)(__VGPU_ONE x, __VGPU_ONE y) { return {x, y}; }
__VGPU_BOTH __VGPU_TWO __VGPU_NAME(__halves2, 2)(__VGPU_ONE x, __VGPU_ONE y) { return {x, y}; }
__VGPU_BOTH __VGPU_TWO __VGPU_NAME(__floats2, 2_rn)(float x, float y) { return {__VGPU_NARROW(x), __VGPU_NARROW(y)}; }
__VGPU_BOTH __VGPU_TWO __VGPU_NAME(__float2, 2_rn)(float x) { return __VGPU_NAME(__floats2, 2_rn)(x, x); }
__VGPU_BOTH __VGPU_TWO __VGPU_NAME(__float22, 2_rn)(float2 a) { return __VGPU_NAME(__floats2, 2_rn)(a.x, a.y); }
__VGPU_BOTH float2 __VGPU_NAME(__, 22float2)(__VGPU_TWO a) { return {__VGPU_WIDE(a.x), __VGPU_WIDE(a.y)}; }
__VGPU_BOTH float __low2float(__VGPU_TWO a) { return __VGPU_WIDE(a.x); }
__VGPU_BOTH float __high2float(__VGPU_TWO a) { return __VGPU_WIDE(a.y); }
__VGPU_BOTH __VGPU_ONE __VGPU_NAME(__low2, )(__VGPU_TWO a) { return a.x; }
__VGPU_BOTH __VGPU_ONE __VGPU_NAME(__high2, )(__VGPU_TWO a) { return a.y; }
__VGPU_BOTH __VGPU_TWO __VGPU_NAME(__low2, 2)(__VGPU_TWO a) { return {a.x, a.x}; }
__VGPU_BOTH __VGPU_TWO __VGPU_NAME(__high2, 2)(__VGPU_TWO a) { return {a.y, a.y}; }
__VGPU_BOTH __VGPU_TWO __VGPU_NAME(__lows2, 2)(__VGPU_TWO a, __VGPU_TWO b) { return {a.x, b.x}; }
__VGPU_BOTH __VGPU_TWO __VGPU_NAME(__highs2, 2)(__VGPU_TWO a, __VGPU_TWO b) { return {a.y, b.y}; }
__VGPU_BOTH __VGPU_TWO __lowhigh2highlow(__VGPU_TWO a) { return {a.y, a.x}; }
