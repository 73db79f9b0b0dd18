// Votes, shuffles, matches and reductions across a warp.
#pragma once

#include "../core.h"

__VGPU_DEVICE unsigned __activemask() {
  unsigned mask;
  asm volatile("activemask.b32 %0;" : "=r"(mask));
  return mask;
}
__VGPU_DEVICE int __all_sync(unsigned mask, int p) { return __nvvm_vote_all_sync(mask, p); }
__VGPU_DEVICE int __any_sync(unsigned mask, int p) { return __nvvm_vote_any_sync(mask, p); }
__VGPU_DEVICE int __uni_sync(unsigned mask, int p) { return __nvvm_vote_uni_sync(mask, p); }
__VGPU_DEVICE unsigned __ballot_sync(unsigned mask, int p) { return __nvvm_vote_ballot_sync(mask, p); }

// Overloads and not templates, so that narrow integers widen as they do in CUDA.
#define __VGPU_WARP_TYPES(narrow, wide, ...)                                             \
  narrow(int, __VA_ARGS__) narrow(unsigned, __VA_ARGS__) narrow(float, __VA_ARGS__)      \
  wide(long, __VA_ARGS__) wide(unsigned long, __VA_ARGS__) wide(double, __VA_ARGS__)     \
  wide(long long, __VA_ARGS__) wide(unsigned long long, __VA_ARGS__)

#define __VGPU_SHUFFLE32(T, name, Lane, builtin, clamp)                                      \
  __VGPU_DEVICE T name(unsigned mask, T value, Lane lane, int width = 32) {                  \
    int word = __builtin_bit_cast(int, value);                                               \
    return __builtin_bit_cast(T, builtin(mask, word, lane, (32 - width) << 8 | clamp));      \
  }
#define __VGPU_SHUFFLE64(T, name, Lane, builtin, clamp)                                      \
  __VGPU_DEVICE T name(unsigned mask, T value, Lane lane, int width = 32) {                  \
    unsigned long long both = __builtin_bit_cast(unsigned long long, value);                 \
    unsigned long long lo = name(mask, unsigned(both), lane, width);                         \
    unsigned long long hi = name(mask, unsigned(both >> 32), lane, width);                   \
    return __builtin_bit_cast(T, hi << 32 | lo);                                             \
  }
#define __VGPU_SHUFFLE(...) __VGPU_WARP_TYPES(__VGPU_SHUFFLE32, __VGPU_SHUFFLE64, __VA_ARGS__)

__VGPU_SHUFFLE(__shfl_sync, int, __nvvm_shfl_sync_idx_i32, 31)
__VGPU_SHUFFLE(__shfl_up_sync, unsigned, __nvvm_shfl_sync_up_i32, 0)
__VGPU_SHUFFLE(__shfl_down_sync, unsigned, __nvvm_shfl_sync_down_i32, 31)
__VGPU_SHUFFLE(__shfl_xor_sync, int, __nvvm_shfl_sync_bfly_i32, 31)

#define __VGPU_MATCH(T, Word, bits, any, all)                                        \
  __VGPU_DEVICE unsigned any(unsigned mask, T value) {                               \
    return __nvvm_match_any_sync_i##bits(mask, __builtin_bit_cast(Word, value));     \
  }                                                                                  \
  __VGPU_DEVICE unsigned all(unsigned mask, T value, int* same) {                    \
    return __nvvm_match_all_sync_i##bits##p(mask, __builtin_bit_cast(Word, value), same); \
  }
#define __VGPU_MATCH32(T, ...) __VGPU_MATCH(T, int, 32, __VA_ARGS__)
#define __VGPU_MATCH64(T, ...) __VGPU_MATCH(T, long, 64, __VA_ARGS__)

#if __VGPU_ARCH_BETWEEN(700, 9999)
__VGPU_WARP_TYPES(__VGPU_MATCH32, __VGPU_MATCH64, __match_any_sync, __match_all_sync)
#endif

#define __VGPU_REDUCE(T, name, operation) \
  __VGPU_DEVICE T name(unsigned mask, T value) { return operation(value, mask); }

#if __VGPU_ARCH_BETWEEN(800, 9999)
__VGPU_REDUCE(int, __reduce_add_sync, __nvvm_redux_sync_add)
__VGPU_REDUCE(int, __reduce_min_sync, __nvvm_redux_sync_min)
__VGPU_REDUCE(int, __reduce_max_sync, __nvvm_redux_sync_max)
__VGPU_REDUCE(unsigned, __reduce_add_sync, __nvvm_redux_sync_add)
__VGPU_REDUCE(unsigned, __reduce_min_sync, __nvvm_redux_sync_umin)
__VGPU_REDUCE(unsigned, __reduce_max_sync, __nvvm_redux_sync_umax)
__VGPU_REDUCE(unsigned, __reduce_and_sync, __nvvm_redux_sync_and)
__VGPU_REDUCE(unsigned, __reduce_or_sync, __nvvm_redux_sync_or)
__VGPU_REDUCE(unsigned, __reduce_xor_sync, __nvvm_redux_sync_xor)
#endif

// The forms from before independent thread scheduling act on whichever lanes are active. They are
// templates so that a program's own overloads win.
#define __VGPU_UNMASKED(name)                                                                  \
  template <class... _A> __VGPU_DEVICE auto name(_A... a) -> decltype(name##_sync(0u, a...)) { \
    return name##_sync(__activemask(), a...);                                                  \
  }

__VGPU_UNMASKED(__all)
__VGPU_UNMASKED(__any)
__VGPU_UNMASKED(__ballot)
__VGPU_UNMASKED(__shfl)
__VGPU_UNMASKED(__shfl_up)
__VGPU_UNMASKED(__shfl_down)
__VGPU_UNMASKED(__shfl_xor)
