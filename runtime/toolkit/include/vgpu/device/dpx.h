// The dynamic-programming intrinsics: minima and maxima of words, or of their two halves.
#pragma once

#include "../core.h"

namespace __vgpu {
  typedef int s32 __attribute__((vector_size(4)));
  typedef unsigned u32 __attribute__((vector_size(4)));
  typedef short s16x2 __attribute__((vector_size(4)));
  typedef unsigned short u16x2 __attribute__((vector_size(4)));
}

// `Wrapping` is the unsigned vector of the same shape, for sums.
#define __VGPU_DPX(T, V, Wrapping, pick, three, added)                                        \
  __VGPU_BOTH T three(T a, T b, T c) {                                                     \
    return (T)pick(pick((__vgpu::V)a, (__vgpu::V)b), (__vgpu::V)c);                  \
  }                                                                                        \
  __VGPU_BOTH T added(T a, T b, T c) { return three((T)((__vgpu::Wrapping)a + (__vgpu::Wrapping)b), c, c); }
#define __VGPU_DPX_RELU(T, most, three, added, two_relu, three_relu, added_relu)           \
  __VGPU_BOTH T three_relu(T a, T b, T c) { return most(three(a, b, c), 0, 0); }           \
  __VGPU_BOTH T added_relu(T a, T b, T c) { return most(added(a, b, c), 0, 0); }           \
  __VGPU_BOTH T two_relu(T a, T b) { return three_relu(a, b, b); }
// These also say whether the first operand was chosen.
#define __VGPU_DPX_WORD(T, name, three)                                                    \
  __VGPU_BOTH T name(T a, T b, bool* first) { return *first = three(a, b, b) == a, three(a, b, b); }
#define __VGPU_DPX_HALVES(name, three)                                                     \
  __VGPU_BOTH unsigned name(unsigned a, unsigned b, bool* high, bool* low) {               \
    unsigned chosen = three(a, b, b);                                                      \
    *high = (chosen ^ a) >> 16 == 0, *low = (chosen ^ a) << 16 == 0;                       \
    return chosen;                                                                         \
  }

__VGPU_DPX(int, s32, u32, __builtin_elementwise_max, __vimax3_s32, __viaddmax_s32)
__VGPU_DPX(int, s32, u32, __builtin_elementwise_min, __vimin3_s32, __viaddmin_s32)
__VGPU_DPX(unsigned, u32, u32, __builtin_elementwise_max, __vimax3_u32, __viaddmax_u32)
__VGPU_DPX(unsigned, u32, u32, __builtin_elementwise_min, __vimin3_u32, __viaddmin_u32)
__VGPU_DPX(unsigned, s16x2, u16x2, __builtin_elementwise_max, __vimax3_s16x2, __viaddmax_s16x2)
__VGPU_DPX(unsigned, s16x2, u16x2, __builtin_elementwise_min, __vimin3_s16x2, __viaddmin_s16x2)
__VGPU_DPX(unsigned, u16x2, u16x2, __builtin_elementwise_max, __vimax3_u16x2, __viaddmax_u16x2)
__VGPU_DPX(unsigned, u16x2, u16x2, __builtin_elementwise_min, __vimin3_u16x2, __viaddmin_u16x2)
__VGPU_DPX_RELU(int, __vimax3_s32, __vimax3_s32, __viaddmax_s32,
                __vimax_s32_relu, __vimax3_s32_relu, __viaddmax_s32_relu)
__VGPU_DPX_RELU(int, __vimax3_s32, __vimin3_s32, __viaddmin_s32,
                __vimin_s32_relu, __vimin3_s32_relu, __viaddmin_s32_relu)
__VGPU_DPX_RELU(unsigned, __vimax3_s16x2, __vimax3_s16x2, __viaddmax_s16x2,
                __vimax_s16x2_relu, __vimax3_s16x2_relu, __viaddmax_s16x2_relu)
__VGPU_DPX_RELU(unsigned, __vimax3_s16x2, __vimin3_s16x2, __viaddmin_s16x2,
                __vimin_s16x2_relu, __vimin3_s16x2_relu, __viaddmin_s16x2_relu)
__VGPU_DPX_WORD(int, __vibmax_s32, __vimax3_s32)
__VGPU_DPX_WORD(int, __vibmin_s32, __vimin3_s32)
__VGPU_DPX_WORD(unsigned, __vibmax_u32, __vimax3_u32)
__VGPU_DPX_WORD(unsigned, __vibmin_u32, __vimin3_u32)
__VGPU_DPX_HALVES(__vibmax_s16x2, __vimax3_s16x2)
__VGPU_DPX_HALVES(__vibmin_s16x2, __vimin3_s16x2)
__VGPU_DPX_HALVES(__vibmax_u16x2, __vimax3_u16x2)
__VGPU_DPX_HALVES(__vibmin_u16x2, __vimin3_u16x2)
