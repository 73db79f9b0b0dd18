/* Half precision: __half and __half2, on the host and on the device. */
#pragma once
#define __CUDA_FP16_H__

#include "vector_types.h"

typedef struct __align__(2) { unsigned short x; } __half_raw;
typedef struct __align__(4) { unsigned short x, y; } __half2_raw;
typedef __half_raw __nv_half_raw;
typedef __half2_raw __nv_half2_raw;

#ifdef __cplusplus
#define __CUDA_FP16_TYPES_EXIST__

#define __VGPU_NAME(before, after) before##half##after
#define __VGPU_ONE __half
#define __VGPU_TWO __half2
#define __VGPU_RAW_ONE __half_raw
#define __VGPU_RAW_TWO __half2_raw
#define __VGPU_OTHER __nv_bfloat16
#define __VGPU_FORMAT __vgpu::Half
#ifndef __CUDA_NO_HALF_CONVERSIONS__
#define __VGPU_CONVERSIONS
#endif
#ifndef __CUDA_NO_HALF_OPERATORS__
#define __VGPU_OPERATORS_ONE
#endif
#ifndef __CUDA_NO_HALF2_OPERATORS__
#define __VGPU_OPERATORS_TWO
#endif
#include "vgpu/short/define.h"

__VGPU_BOTH __half2 __half2half2(__half a) { return {a, a}; }

typedef __half __nv_half;
typedef __half2 __nv_half2;
#ifndef CUDA_NO_HALF
typedef __half half, nv_half;
typedef __half2 half2, nv_half2;
#endif

#define CUDART_INF_FP16 __ushort_as_half(0x7c00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7fff)
#define CUDART_MIN_DENORM_FP16 __ushort_as_half(0x0001)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define CUDART_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define CUDART_ZERO_FP16 __ushort_as_half(0x0000)
#define CUDART_ONE_FP16 __ushort_as_half(0x3c00)
#endif
