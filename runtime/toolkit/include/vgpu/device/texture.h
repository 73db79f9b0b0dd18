// Fetches from texture objects. Each function returns its texel, or stores it through a pointer.
#pragma once

#include "vector_float.h"
#include "../core.h"

namespace __vgpu {
  // The type of a vector's channels, or else the scalar itself.
  template <class _T> __device__ decltype(_T::x) channel_of(int);
  template <class _T> __device__ _T channel_of(long);
  template <class _T> using Channel = decltype(channel_of<_T>(0));

  template <class _T> __VGPU_DEVICE _T texel_of(const unsigned (&words)[4]) {
    typedef Channel<_T> _C;
    static_assert(sizeof(_C) <= 4 && __is_arithmetic(_C), "a channel is a float, or an integer of at most 32 bits");
    _C channels[sizeof(_T) / sizeof(_C)];
    for (int i = 0; i < sizeof(_T) / sizeof(_C); i++) {
      channels[i] = __is_same(_C, float) ? _C(__builtin_bit_cast(float, words[i])) : _C(words[i]);
    }
    return __builtin_bit_cast(_T, channels);
  }
}

#define __VGPU_SPREAD(...) __VA_ARGS__
// In `operands`, the inputs are %5 onward.
#define __VGPU_FETCH_AS(instruction, type, operands, ...)                                       \
  asm(instruction ".v4" type " {%0, %1, %2, %3}, [%4, " operands ";"                            \
      : "=r"(__w[0]), "=r"(__w[1]), "=r"(__w[2]), "=r"(__w[3]) : "l"(__texture), __VA_ARGS__)
#define __VGPU_FETCH(instruction, coordinate, ...)                                              \
  if (__is_same(__vgpu::Channel<_T>, float)) __VGPU_FETCH_AS(instruction, ".f32" coordinate, __VA_ARGS__); \
  else if (__is_signed(__vgpu::Channel<_T>)) __VGPU_FETCH_AS(instruction, ".s32" coordinate, __VA_ARGS__); \
  else __VGPU_FETCH_AS(instruction, ".u32" coordinate, __VA_ARGS__)
#define __VGPU_FETCHING(name, parameters, ...)                                                  \
  template <class _T>                                                                           \
  __VGPU_DEVICE _T name(unsigned long long __texture, __VGPU_SPREAD parameters) {               \
    unsigned __w[4];                                                                            \
    __VA_ARGS__;                                                                                \
    return __vgpu::texel_of<_T>(__w);                                                           \
  }                                                                                             \
  template <class _T, class... _A>                                                              \
  __VGPU_DEVICE auto name(_T* to, unsigned long long texture, _A... rest)                       \
      -> decltype(void(name<_T>(texture, rest...))) {                                           \
    *to = name<_T>(texture, rest...);                                                           \
  }

// The plain, Lod and Grad forms of one geometry, which take `parameters` and then their own. The
// inputs are always four coordinates, %5 to %8, and then a level or two vectors of three.
#define __VGPU_GEOMETRY(plain, lod, grad, geometry, Step, parameters, place, steps, ...)        \
  __VGPU_FETCHING(plain, parameters, __VGPU_FETCH("tex" geometry, ".f32", place "]", __VA_ARGS__)) \
  __VGPU_FETCHING(lod, (__VGPU_SPREAD parameters, float __level),                               \
                  __VGPU_FETCH("tex.level" geometry, ".f32", place "], %9", __VA_ARGS__, "f"(__level))) \
  __VGPU_FETCHING(grad, (__VGPU_SPREAD parameters, Step __dx, Step __dy),                       \
                  float __d[2][4] = {};                                                         \
                  __builtin_memcpy(__d[0], &__dx, sizeof __dx);                                 \
                  __builtin_memcpy(__d[1], &__dy, sizeof __dy);                                 \
                  __VGPU_FETCH("tex.grad" geometry, ".f32", place "], " steps, __VA_ARGS__,     \
                               "f"(__d[0][0]), "f"(__d[0][1]), "f"(__d[0][2]),                  \
                               "f"(__d[1][0]), "f"(__d[1][1]), "f"(__d[1][2])))
#define __VGPU_LINE(plain, lod, grad, geometry, parameters, place) \
  __VGPU_GEOMETRY(plain, lod, grad, geometry, float, parameters, place, "{%9}, {%12}", "f"(__x), "f"(0.f), "f"(0.f), "r"(__VGPU_LAYER))
#define __VGPU_PLANE(plain, lod, grad, geometry, parameters, place) \
  __VGPU_GEOMETRY(plain, lod, grad, geometry, float2, parameters, place, "{%9, %10}, {%12, %13}", "f"(__x), "f"(__y), "f"(0.f), "r"(__VGPU_LAYER))
#define __VGPU_SOLID(plain, lod, grad, geometry, parameters, place) \
  __VGPU_GEOMETRY(plain, lod, grad, geometry, float4, parameters, place, "{%9, %10, %11, %11}, {%12, %13, %14, %14}", "f"(__x), "f"(__y), "f"(__z), "r"(__VGPU_LAYER))

#define __VGPU_LAYER 0
__VGPU_LINE(tex1D, tex1DLod, tex1DGrad, ".1d", (float __x), "{%5}")
__VGPU_PLANE(tex2D, tex2DLod, tex2DGrad, ".2d", (float __x, float __y), "{%5, %6}")
__VGPU_SOLID(tex3D, tex3DLod, tex3DGrad, ".3d", (float __x, float __y, float __z), "{%5, %6, %7, %7}")
__VGPU_SOLID(texCubemap, texCubemapLod, texCubemapGrad, ".cube", (float __x, float __y, float __z), "{%5, %6, %7, %7}")
#undef __VGPU_LAYER
#define __VGPU_LAYER __layer
__VGPU_LINE(tex1DLayered, tex1DLayeredLod, tex1DLayeredGrad, ".a1d", (float __x, int __layer), "{%8, %5}")
__VGPU_PLANE(tex2DLayered, tex2DLayeredLod, tex2DLayeredGrad, ".a2d", (float __x, float __y, int __layer), "{%8, %5, %6, %6}")
__VGPU_SOLID(texCubemapLayered, texCubemapLayeredLod, texCubemapLayeredGrad, ".acube", (float __x, float __y, float __z, int __layer), "{%8, %5, %6, %7}")
#undef __VGPU_LAYER

#define __VGPU_GATHER(number, channel) \
  case number: __VGPU_FETCH("tld4" channel ".2d", ".f32", "{%5, %6}]", "f"(__x), "f"(__y)); break;
#define __VGPU_FETCH_AND_GATHER(fetch, gather)                                                  \
  __VGPU_FETCHING(fetch, (int __x), __VGPU_FETCH("tex.1d", ".s32", "{%5}]", "r"(__x)))          \
  __VGPU_FETCHING(gather, (float __x, float __y, int __channel = 0), switch (__channel) {       \
    default: __VGPU_GATHER(0, ".r") __VGPU_GATHER(1, ".g") __VGPU_GATHER(2, ".b") __VGPU_GATHER(3, ".a") \
  })
__VGPU_FETCH_AND_GATHER(tex1Dfetch, tex2Dgather)
