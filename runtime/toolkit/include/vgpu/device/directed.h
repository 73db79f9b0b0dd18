// Arithmetic and conversions with a stated rounding: nearest, zero, up, down. None is ever fused.
#pragma once

#include "../core.h"

#define __VGPU_MODES(define, rn, rz, ru, rd, ...)                        \
  define(rn, ".rn", __VA_ARGS__) define(rz, ".rz", __VA_ARGS__)          \
  define(ru, ".rp", __VA_ARGS__) define(rd, ".rm", __VA_ARGS__)
// `op` and `types` go either side of the mode in the instruction; `out` and `in` are constraints.
#define __VGPU_UNARY(name, mode, op, types, Result, out, T, in)          \
  __VGPU_DEVICE Result name(T x) {                                       \
    Result r;                                                            \
    asm(op mode types " %0, %1;" : "=" out(r) : in(x));                  \
    return r;                                                            \
  }
#define __VGPU_BINARY(name, mode, op, types, T, in)                      \
  __VGPU_DEVICE T name(T x, T y) {                                       \
    asm(op mode types " %0, %0, %1;" : "+" in(x) : in(y));               \
    return x;                                                            \
  }
#define __VGPU_TERNARY(name, mode, op, types, T, in)                     \
  __VGPU_DEVICE T name(T x, T y, T z) {                                  \
    asm(op mode types " %0, %0, %1, %2;" : "+" in(x) : in(y), in(z));    \
    return x;                                                            \
  }

__VGPU_MODES(__VGPU_BINARY, __fadd_rn, __fadd_rz, __fadd_ru, __fadd_rd, "add", ".f32", float, "f")
__VGPU_MODES(__VGPU_BINARY, __fsub_rn, __fsub_rz, __fsub_ru, __fsub_rd, "sub", ".f32", float, "f")
__VGPU_MODES(__VGPU_BINARY, __fmul_rn, __fmul_rz, __fmul_ru, __fmul_rd, "mul", ".f32", float, "f")
__VGPU_MODES(__VGPU_BINARY, __fdiv_rn, __fdiv_rz, __fdiv_ru, __fdiv_rd, "div", ".f32", float, "f")
__VGPU_MODES(__VGPU_UNARY, __frcp_rn, __frcp_rz, __frcp_ru, __frcp_rd,
             "rcp", ".f32", float, "f", float, "f")
__VGPU_MODES(__VGPU_UNARY, __fsqrt_rn, __fsqrt_rz, __fsqrt_ru, __fsqrt_rd,
             "sqrt", ".f32", float, "f", float, "f")
__VGPU_MODES(__VGPU_TERNARY, __fmaf_ieee_rn, __fmaf_ieee_rz, __fmaf_ieee_ru, __fmaf_ieee_rd, "fma", ".f32", float, "f")
__VGPU_MODES(__VGPU_TERNARY, __fmaf_rn, __fmaf_rz, __fmaf_ru, __fmaf_rd, "fma", ".f32", float, "f")
__VGPU_MODES(__VGPU_BINARY, __dadd_rn, __dadd_rz, __dadd_ru, __dadd_rd, "add", ".f64", double, "d")
__VGPU_MODES(__VGPU_BINARY, __dsub_rn, __dsub_rz, __dsub_ru, __dsub_rd, "sub", ".f64", double, "d")
__VGPU_MODES(__VGPU_BINARY, __dmul_rn, __dmul_rz, __dmul_ru, __dmul_rd, "mul", ".f64", double, "d")
__VGPU_MODES(__VGPU_BINARY, __ddiv_rn, __ddiv_rz, __ddiv_ru, __ddiv_rd, "div", ".f64", double, "d")
__VGPU_MODES(__VGPU_UNARY, __drcp_rn, __drcp_rz, __drcp_ru, __drcp_rd,
             "rcp", ".f64", double, "d", double, "d")
__VGPU_MODES(__VGPU_UNARY, __dsqrt_rn, __dsqrt_rz, __dsqrt_ru, __dsqrt_rd,
             "sqrt", ".f64", double, "d", double, "d")
__VGPU_MODES(__VGPU_TERNARY, __fma_rn, __fma_rz, __fma_ru, __fma_rd, "fma", ".f64", double, "d")
__VGPU_DEVICE float __frsqrt_rn(float x) { return 1 / __builtin_sqrt(x); }

__VGPU_MODES(__VGPU_UNARY, __float2int_rn, __float2int_rz, __float2int_ru, __float2int_rd,
             "cvt", "i.s32.f32", int, "r", float, "f")
__VGPU_MODES(__VGPU_UNARY, __int2float_rn, __int2float_rz, __int2float_ru, __int2float_rd,
             "cvt", ".f32.s32", float, "f", int, "r")
__VGPU_MODES(__VGPU_UNARY, __float2uint_rn, __float2uint_rz, __float2uint_ru, __float2uint_rd,
             "cvt", "i.u32.f32", unsigned, "r", float, "f")
__VGPU_MODES(__VGPU_UNARY, __uint2float_rn, __uint2float_rz, __uint2float_ru, __uint2float_rd,
             "cvt", ".f32.u32", float, "f", unsigned, "r")
__VGPU_MODES(__VGPU_UNARY, __float2ll_rn, __float2ll_rz, __float2ll_ru, __float2ll_rd,
             "cvt", "i.s64.f32", long long, "l", float, "f")
__VGPU_MODES(__VGPU_UNARY, __ll2float_rn, __ll2float_rz, __ll2float_ru, __ll2float_rd,
             "cvt", ".f32.s64", float, "f", long long, "l")
__VGPU_MODES(__VGPU_UNARY, __float2ull_rn, __float2ull_rz, __float2ull_ru, __float2ull_rd,
             "cvt", "i.u64.f32", unsigned long long, "l", float, "f")
__VGPU_MODES(__VGPU_UNARY, __ull2float_rn, __ull2float_rz, __ull2float_ru, __ull2float_rd,
             "cvt", ".f32.u64", float, "f", unsigned long long, "l")
__VGPU_MODES(__VGPU_UNARY, __double2int_rn, __double2int_rz, __double2int_ru, __double2int_rd,
             "cvt", "i.s32.f64", int, "r", double, "d")
__VGPU_MODES(__VGPU_UNARY, __double2uint_rn, __double2uint_rz, __double2uint_ru, __double2uint_rd,
             "cvt", "i.u32.f64", unsigned, "r", double, "d")
__VGPU_MODES(__VGPU_UNARY, __double2ll_rn, __double2ll_rz, __double2ll_ru, __double2ll_rd,
             "cvt", "i.s64.f64", long long, "l", double, "d")
__VGPU_MODES(__VGPU_UNARY, __ll2double_rn, __ll2double_rz, __ll2double_ru, __ll2double_rd,
             "cvt", ".f64.s64", double, "d", long long, "l")
__VGPU_MODES(__VGPU_UNARY, __double2ull_rn, __double2ull_rz, __double2ull_ru, __double2ull_rd,
             "cvt", "i.u64.f64", unsigned long long, "l", double, "d")
__VGPU_MODES(__VGPU_UNARY, __ull2double_rn, __ull2double_rz, __ull2double_ru, __ull2double_rd,
             "cvt", ".f64.u64", double, "d", unsigned long long, "l")
__VGPU_MODES(__VGPU_UNARY, __double2float_rn, __double2float_rz, __double2float_ru, __double2float_rd,
             "cvt", ".f32.f64", float, "f", double, "d")
__VGPU_DEVICE double __int2double_rn(int x) { return x; }
__VGPU_DEVICE double __uint2double_rn(unsigned x) { return x; }
