/* The pattern of the vector types, and the ones that describe a launch. */
#pragma once

#include "../host_defines.h"

#define __VGPU_VECTOR(name, alignment, fields, parameters, ...)       \
  typedef struct __align__(alignment) name { fields; } name;          \
  __VGPU_BOTH name make_##name parameters {                           \
    name vector = {__VA_ARGS__};                                      \
    return vector;                                                    \
  }
#define __VGPU_VECTORS(T, one, two, three, four)                                   \
  __VGPU_VECTOR(one, sizeof(T), T x, (T x), x)                                     \
  __VGPU_VECTOR(two, 2 * sizeof(T), T x; T y, (T x, T y), x, y)                    \
  __VGPU_VECTOR(three, sizeof(T), T x; T y; T z, (T x, T y, T z), x, y, z)         \
  __VGPU_VECTOR(four, sizeof(T) < 4 ? 4 * sizeof(T) : 16, T x; T y; T z; T w,      \
                (T x, T y, T z, T w), x, y, z, w)

__VGPU_VECTORS(unsigned, uint1, uint2, uint3, uint4)

typedef struct dim3 {
  unsigned x, y, z;
#ifdef __cplusplus
  __host__ __device__ constexpr dim3(unsigned vx = 1, unsigned vy = 1, unsigned vz = 1)
      : x(vx), y(vy), z(vz) {}
  __host__ __device__ constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
  __host__ __device__ constexpr operator uint3() const { return uint3{x, y, z}; }
#endif
} dim3;
