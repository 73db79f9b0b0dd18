/* Brain floats: __nv_bfloat16 and __nv_bfloat162, on the host and on the device. */
#pragma once
#define __CUDA_BF16_H__

#include "cuda_fp16.h"

typedef struct __align__(2) { unsigned short x; } __nv_bfloat16_raw;
typedef struct __align__(4) { unsigned short x, y; } __nv_bfloat162_raw;

#ifdef __cplusplus
#define __CUDA_BF16_TYPES_EXIST__

#define __VGPU_NAME(before, after) before##bfloat16##after
#define __VGPU_ONE __nv_bfloat16
#define __VGPU_TWO __nv_bfloat162
#define __VGPU_RAW_ONE __nv_bfloat16_raw
#define __VGPU_RAW_TWO __nv_bfloat162_raw
#define __VGPU_OTHER __half
#define __VGPU_FORMAT __vgpu::Brain
#ifndef __CUDA_NO_BFLOAT16_CONVERSIONS__
#define __VGPU_CONVERSIONS
#endif
#ifndef __CUDA_NO_BFLOAT16_OPERATORS__
#define __VGPU_OPERATORS_ONE
#endif
#ifndef __CUDA_NO_BFLOAT162_OPERATORS__
#define __VGPU_OPERATORS_TWO
#endif
#include "vgpu/short/define.h"

__VGPU_BOTH __nv_bfloat162 __bfloat162bfloat162(__nv_bfloat16 a) { return {a, a}; }

__VGPU_MEMBER __half::__half(const __nv_bfloat16& other)
    : __half(__float2half(__bfloat162float(other))) {}
__VGPU_MEMBER __nv_bfloat16::__nv_bfloat16(const __half& other)
    : __nv_bfloat16(__float2bfloat16(__half2float(other))) {}

typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;

#define CUDART_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define CUDART_NAN_BF16 __ushort_as_bfloat16(0x7fff)
#define CUDART_MIN_DENORM_BF16 __ushort_as_bfloat16(0x0001)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define CUDART_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define CUDART_ZERO_BF16 __ushort_as_bfloat16(0x0000)
#define CUDART_ONE_BF16 __ushort_as_bfloat16(0x3f80)
#endif
