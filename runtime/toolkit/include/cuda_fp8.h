// The 8-bit floats E4M3 and E5M2, and the scale factor E8M0. They only store numbers, and convert in software.
#pragma once
#define __CUDA_FP8_H__

#include "cuda_bf16.h"
#include "driver_types.h"

typedef unsigned char __nv_fp8_storage_t;
typedef unsigned short __nv_fp8x2_storage_t;
typedef unsigned __nv_fp8x4_storage_t;
typedef enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE } __nv_saturation_t;
typedef enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 } __nv_fp8_interpretation_t;

#ifdef __cplusplus
#pragma GCC system_header
#define __CUDA_FP8_TYPES_EXIST__

// E4M3 has no infinity, and one NaN.
__VGPU_BOTH __nv_fp8_storage_t __nv_cvt_float_to_fp8(float x, __nv_saturation_t saturation,
                                                     __nv_fp8_interpretation_t format) {
  if (x != x) return 0x7f;
  const bool e4 = format == __NV_E4M3;
  const unsigned bits = __vgpu::same_bits<unsigned>(x), greatest = e4 ? 0x7e : 0x7b;
  const unsigned size = __vgpu::round_size(bits & 0x7fffffff, e4 ? 3 : 2, e4 ? 7 : 15, true, false);
  return bits >> 31 << 7 | (size <= greatest ? size : greatest + (saturation == __NV_NOSAT));
}
__VGPU_BOTH __half_raw __nv_cvt_fp8_to_halfraw(__nv_fp8_storage_t x, __nv_fp8_interpretation_t format) {
  const unsigned size = x & 0x7f;
  if (size > (format == __NV_E4M3 ? 0x7e : 0x7c)) return CUDART_NAN_FP16;
  if (format == __NV_E5M2) return __ushort_as_half(x << 8);
  return __float2half(256 * __half2float(__ushort_as_half(x >> 7 << 15 | size << 7)));
}
__VGPU_BOTH __half2_raw __nv_cvt_fp8x2_to_halfraw2(__nv_fp8x2_storage_t x, __nv_fp8_interpretation_t format) {
  return {__nv_cvt_fp8_to_halfraw(x, format).x, __nv_cvt_fp8_to_halfraw(x >> 8, format).x};
}

// A power of two from 2^-127 to 2^127, or NaN. The sign is dropped.
__VGPU_BOTH __nv_fp8_storage_t __nv_cvt_float_to_e8m0(float x, __nv_saturation_t saturation, cudaRoundMode mode) {
  const unsigned size = __vgpu::same_bits<unsigned>(x) & 0x7fffffff;
  const unsigned power = mode == cudaRoundPosInf && size > 0x400000 ? (size + 0x7fffff) >> 23 : size >> 23;
  return x != x ? 0xff : power < 0xff ? power : 0xfe + (saturation == __NV_NOSAT);
}
__VGPU_BOTH __nv_bfloat16_raw __nv_cvt_e8m0_to_bf16raw(__nv_fp8_storage_t x) {
  return __ushort_as_bfloat16(x == 0xff ? 0x7fff : x == 0 ? 0x40 : x << 7);
}
__VGPU_BOTH __nv_bfloat162_raw __nv_cvt_e8m0x2_to_bf162raw(__nv_fp8x2_storage_t x) {
  return {__nv_cvt_e8m0_to_bf16raw(x).x, __nv_cvt_e8m0_to_bf16raw(x >> 8).x};
}

namespace __vgpu {
// Each gives a float that rounds to 8 bits as its argument does.
__VGPU_BOTH float for_fp8(float x) { return x; }
__VGPU_BOTH float for_fp8(double x) { return to_odd(x); }
__VGPU_BOTH float for_fp8(__half x) { return __half2float(x); }
__VGPU_BOTH float for_fp8(__nv_bfloat16 x) { return __bfloat162float(x); }
template <class _I> __VGPU_BOTH float for_fp8(_I x) { return integer_to_odd(x); }

template <__nv_fp8_interpretation_t _Format> struct Fp8 {
  __VGPU_BOTH unsigned encode(float x) { return __nv_cvt_float_to_fp8(x, __NV_SATFINITE, _Format); }
  __VGPU_BOTH float decode(unsigned bits) { return __half2float(__nv_cvt_fp8_to_halfraw(bits, _Format)); }
};
struct Scale {
  __VGPU_BOTH unsigned encode(float x) { return __nv_cvt_float_to_e8m0(x, __NV_SATFINITE, cudaRoundPosInf); }
  __VGPU_BOTH float decode(unsigned bits) { return __bfloat162float(__nv_cvt_e8m0_to_bf16raw(bits)); }
};
}

// The other sources of a conversion, which `Mode` steers and `of_float` does.
#define __VGPU_CVT_ONE(name, Raw, T, Mode, of_float)                       \
  __VGPU_BOTH __nv_fp8_storage_t name(Raw x, __nv_saturation_t s, Mode m) { \
    return of_float(__vgpu::for_fp8(T(x)), s, m);                          \
  }
#define __VGPU_CVT_TWO(name, Raw, Pair, Mode, of_float)                                     \
  __VGPU_BOTH __nv_fp8x2_storage_t name(Raw x, __nv_saturation_t s, Mode m) {               \
    return of_float(__vgpu::for_fp8(Pair(x).x), s, m) | of_float(__vgpu::for_fp8(Pair(x).y), s, m) << 8; \
  }
#define __VGPU_CVT(to, brain_pair, Mode)                                                              \
  __VGPU_CVT_ONE(__nv_cvt_double_to_##to, double, double, Mode, __nv_cvt_float_to_##to)               \
  __VGPU_CVT_ONE(__nv_cvt_halfraw_to_##to, __half_raw, __half, Mode, __nv_cvt_float_to_##to)          \
  __VGPU_CVT_ONE(__nv_cvt_bfloat16raw_to_##to, __nv_bfloat16_raw, __nv_bfloat16, Mode, __nv_cvt_float_to_##to) \
  __VGPU_CVT_TWO(__nv_cvt_float2_to_##to##x2, float2, float2, Mode, __nv_cvt_float_to_##to)           \
  __VGPU_CVT_TWO(__nv_cvt_double2_to_##to##x2, double2, double2, Mode, __nv_cvt_float_to_##to)        \
  __VGPU_CVT_TWO(__nv_cvt_halfraw2_to_##to##x2, __half2_raw, __half2, Mode, __nv_cvt_float_to_##to)   \
  __VGPU_CVT_TWO(brain_pair, __nv_bfloat162_raw, __nv_bfloat162, Mode, __nv_cvt_float_to_##to)
__VGPU_CVT(fp8, __nv_cvt_bfloat16raw2_to_fp8x2, __nv_fp8_interpretation_t)
__VGPU_CVT(e8m0, __nv_cvt_bfloat162raw_to_e8m0x2, cudaRoundMode)

// These are for the types below, which name their format `_F`.
#define __VGPU_FP8_AT(value, place) (_F::encode(__vgpu::for_fp8(value)) << 8 * place)
#define __VGPU_FP8_PAIR(v, place) (__VGPU_FP8_AT(v.x, place) | __VGPU_FP8_AT(v.y, (place + 1)))
#define __VGPU_FP8_FROM(Self, T, bits) __VGPU_MEMBER explicit Self(T __v) : __x(bits) {}
#define __VGPU_FP8_TO(T, ...) __VGPU_MEMBER explicit operator T() const { return __VA_ARGS__; }
#define __VGPU_FP8_SCALAR(Self, T, ...) __VGPU_FP8_FROM(Self, T, __VGPU_FP8_AT(__v, 0)) __VGPU_FP8_TO(T, __VA_ARGS__)
#define __VGPU_FP8_WHOLE(T) __vgpu::to_integer<T>(_F::decode(__x), __vgpu::toward_zero)
#define __VGPU_FP8_INTEGERS(Self, T)                     \
  __VGPU_FP8_SCALAR(Self, signed T, __VGPU_FP8_WHOLE(signed T)) \
  __VGPU_FP8_SCALAR(Self, unsigned T, __VGPU_FP8_WHOLE(unsigned T))

#define __VGPU_FP8(One, Two, Four, Format)                                                      \
  struct One {                                                                                  \
    typedef Format _F;                                                                          \
    __nv_fp8_storage_t __x;                                                                     \
    One() = default;                                                                            \
    __VGPU_FP8_SCALAR(One, float, _F::decode(__x))                                              \
    __VGPU_FP8_SCALAR(One, double, _F::decode(__x))                                             \
    __VGPU_FP8_SCALAR(One, __half, __float2half(_F::decode(__x)))                               \
    __VGPU_FP8_SCALAR(One, __nv_bfloat16, __float2bfloat16(_F::decode(__x)))                    \
    __VGPU_FP8_INTEGERS(One, char) __VGPU_FP8_INTEGERS(One, short) __VGPU_FP8_INTEGERS(One, int) \
    __VGPU_FP8_INTEGERS(One, long) __VGPU_FP8_INTEGERS(One, long long)                          \
    __VGPU_FP8_TO(char, __VGPU_FP8_WHOLE(char))                                                 \
    __VGPU_FP8_TO(bool, _F::decode(__x) != 0)                                                   \
  };                                                                                            \
  struct Two {                                                                                  \
    typedef Format _F;                                                                          \
    __nv_fp8x2_storage_t __x;                                                                   \
    Two() = default;                                                                            \
    __VGPU_FP8_FROM(Two, float2, __VGPU_FP8_PAIR(__v, 0))                                       \
    __VGPU_FP8_FROM(Two, double2, __VGPU_FP8_PAIR(__v, 0))                                      \
    __VGPU_FP8_FROM(Two, __half2, __VGPU_FP8_PAIR(__v, 0))                                      \
    __VGPU_FP8_FROM(Two, __nv_bfloat162, __VGPU_FP8_PAIR(__v, 0))                               \
    __VGPU_FP8_TO(float2, {_F::decode(__x), _F::decode(__x >> 8)})                              \
    __VGPU_FP8_TO(__half2, __float22half2_rn(float2(*this)))                                    \
    __VGPU_FP8_TO(__nv_bfloat162, __float22bfloat162_rn(float2(*this)))                         \
  };                                                                                            \
  struct Four {                                                                                 \
    typedef Format _F;                                                                          \
    __nv_fp8x4_storage_t __x;                                                                   \
    Four() = default;                                                                           \
    __VGPU_FP8_FROM(Four, float4, __VGPU_FP8_PAIR(__v, 0) | __VGPU_FP8_AT(__v.z, 2) | __VGPU_FP8_AT(__v.w, 3))  \
    __VGPU_FP8_FROM(Four, double4, __VGPU_FP8_PAIR(__v, 0) | __VGPU_FP8_AT(__v.z, 2) | __VGPU_FP8_AT(__v.w, 3)) \
    __VGPU_MEMBER explicit Four(__half2 low, __half2 high)                                      \
        : __x(__VGPU_FP8_PAIR(low, 0) | __VGPU_FP8_PAIR(high, 2)) {}                            \
    __VGPU_MEMBER explicit Four(__nv_bfloat162 low, __nv_bfloat162 high)                        \
        : __x(__VGPU_FP8_PAIR(low, 0) | __VGPU_FP8_PAIR(high, 2)) {}                            \
    __VGPU_FP8_TO(float4, {_F::decode(__x), _F::decode(__x >> 8), _F::decode(__x >> 16), _F::decode(__x >> 24)}) \
  };

__VGPU_FP8(__nv_fp8_e4m3, __nv_fp8x2_e4m3, __nv_fp8x4_e4m3, __vgpu::Fp8<__NV_E4M3>)
__VGPU_FP8(__nv_fp8_e5m2, __nv_fp8x2_e5m2, __nv_fp8x4_e5m2, __vgpu::Fp8<__NV_E5M2>)
__VGPU_FP8(__nv_fp8_e8m0, __nv_fp8x2_e8m0, __nv_fp8x4_e8m0, __vgpu::Scale)
#endif
