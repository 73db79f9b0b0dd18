// Reads and writes of surface objects. The first coordinate counts bytes.
#pragma once

#include "../../surface_types.h"
#include "../core.h"

// A value moves in pieces of at most a word, so only its size matters. The coordinates are %5 to %7.
#define __VGPU_SURFACE_SIZES(move, ...)                                                         \
  if (sizeof(_T) == 1) move(".b8", "{%0}", __VA_ARGS__);                                        \
  else if (sizeof(_T) == 2) move(".b16", "{%0}", __VA_ARGS__);                                  \
  else if (sizeof(_T) == 4) move(".b32", "{%0}", __VA_ARGS__);                                  \
  else if (sizeof(_T) == 8) move(".v2.b32", "{%0, %1}", __VA_ARGS__);                           \
  else move(".v4.b32", "{%0, %1, %2, %3}", __VA_ARGS__)
#define __VGPU_SURFACE_MOVE(...)                                                                \
  static_assert(sizeof(_T) <= 16 && !(sizeof(_T) & (sizeof(_T) - 1)), "a surface moves 1, 2, 4, 8 or 16 bytes"); \
  if (__mode == cudaBoundaryModeZero) { __VGPU_SURFACE_SIZES(__VA_ARGS__, ".zero "); }          \
  else if (__mode == cudaBoundaryModeClamp) { __VGPU_SURFACE_SIZES(__VA_ARGS__, ".clamp "); }   \
  else { __VGPU_SURFACE_SIZES(__VA_ARGS__, ".trap "); }
#define __VGPU_SURFACE_PLACE "l"(__surface), "r"(__at[0]), "r"(__at[1]), "r"(__at[2]) : "memory"
#define __VGPU_SURFACE_READ(type, values, geometry, place, mode)                                \
  asm volatile("suld.b" geometry type mode values ", [%4, " place "];"                          \
               : "=r"(__w[0]), "=r"(__w[1]), "=r"(__w[2]), "=r"(__w[3]) : __VGPU_SURFACE_PLACE)
#define __VGPU_SURFACE_WRITE(type, values, geometry, place, mode)                               \
  asm volatile("sust.b" geometry type mode "[%4, " place "], " values ";"                       \
               : : "r"(__w[0]), "r"(__w[1]), "r"(__w[2]), "r"(__w[3]), __VGPU_SURFACE_PLACE)

// `at` lists the coordinates, and the rest declares them.
#define __VGPU_SURFACE_AT(...) const int __at[3] = {__VA_ARGS__}
#define __VGPU_SURFACE(read, write, geometry, place, at, ...)                                   \
  template <class _T>                                                                           \
  __VGPU_DEVICE void read(_T* __to, unsigned long long __surface, __VA_ARGS__,                  \
                          cudaSurfaceBoundaryMode __mode = cudaBoundaryModeTrap) {              \
    __VGPU_SURFACE_AT at;                                                                       \
    unsigned __w[4];                                                                            \
    __VGPU_SURFACE_MOVE(__VGPU_SURFACE_READ, geometry, place)                                   \
    __builtin_memcpy(__to, __w, sizeof(_T));                                                    \
  }                                                                                             \
  template <class _T, class... _A>                                                              \
  __VGPU_DEVICE _T read(unsigned long long surface, int x, _A... rest) {                        \
    _T value;                                                                                   \
    read(&value, surface, x, rest...);                                                          \
    return value;                                                                               \
  }                                                                                             \
  template <class _T>                                                                           \
  __VGPU_DEVICE void write(_T __value, unsigned long long __surface, __VA_ARGS__,               \
                           cudaSurfaceBoundaryMode __mode = cudaBoundaryModeTrap) {             \
    __VGPU_SURFACE_AT at;                                                                       \
    unsigned __w[4] = {};                                                                       \
    __builtin_memcpy(__w, &__value, sizeof(_T));                                                \
    __VGPU_SURFACE_MOVE(__VGPU_SURFACE_WRITE, geometry, place)                                  \
  }

__VGPU_SURFACE(surf1Dread, surf1Dwrite, ".1d", "{%5}", (__x), int __x)
__VGPU_SURFACE(surf2Dread, surf2Dwrite, ".2d", "{%5, %6}", (__x, __y), int __x, int __y)
__VGPU_SURFACE(surf3Dread, surf3Dwrite, ".3d", "{%5, %6, %7, %7}", (__x, __y, __z), int __x, int __y, int __z)
__VGPU_SURFACE(surf1DLayeredread, surf1DLayeredwrite, ".a1d", "{%6, %5}", (__x, __z), int __x, int __z)
__VGPU_SURFACE(surf2DLayeredread, surf2DLayeredwrite, ".a2d", "{%7, %5, %6, %6}", (__x, __y, __z), int __x, int __y, int __z)
__VGPU_SURFACE(surfCubemapread, surfCubemapwrite, ".a2d", "{%7, %5, %6, %6}", (__x, __y, __z), int __x, int __y, int __z)
__VGPU_SURFACE(surfCubemapLayeredread, surfCubemapLayeredwrite, ".a2d", "{%7, %5, %6, %6}", (__x, __y, __z), int __x, int __y, int __z)
