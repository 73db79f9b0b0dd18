// Atomic functions. The _block forms have device scope, which includes what they promise.
#pragma once

#include "../core.h"

// A builtin lets clang infer the address space, but has no reliable system-scope form.
#define __VGPU_ATOMIC(T, reg, type, name, block, system, operation, builtin, Word)              \
  __VGPU_DEVICE T name(T* address, T value) {                                                   \
    Word old = __nvvm_atom_##builtin((Word*)address, __builtin_bit_cast(Word, value));          \
    return __builtin_bit_cast(T, old);                                                          \
  }                                                                                             \
  __VGPU_DEVICE T block(T* address, T value) { return name(address, value); }                   \
  __VGPU_DEVICE T system(T* address, T value) {                                                 \
    asm volatile("atom.sys." operation type " %0, [%1], %0;" : "+" reg(value) : "l"(address) : "memory"); \
    return value;                                                                               \
  }
#define __VGPU_ATOMIC_ORDERED(name, block, system, operation, op)                                   \
  __VGPU_ATOMIC(int, "r", ".s32", name, block, system, operation, op##_gen_i, int)                  \
  __VGPU_ATOMIC(unsigned, "r", ".u32", name, block, system, operation, op##_gen_ui, unsigned)       \
  __VGPU_ATOMIC(long long, "l", ".s64", name, block, system, operation, op##_gen_ll, long long)     \
  __VGPU_ATOMIC(unsigned long long, "l", ".u64", name, block, system, operation, op##_gen_ull,      \
                unsigned long long)
// Operations for which the sign makes no difference.
#define __VGPU_ATOMIC_BITS(name, block, system, operation, op)                                      \
  __VGPU_ATOMIC(int, "r", "32", name, block, system, operation, op##_gen_i, int)                    \
  __VGPU_ATOMIC(unsigned, "r", "32", name, block, system, operation, op##_gen_i, int)               \
  __VGPU_ATOMIC(long long, "l", "64", name, block, system, operation, op##_gen_ll, long long)       \
  __VGPU_ATOMIC(unsigned long long, "l", "64", name, block, system, operation, op##_gen_ll, long long)

__VGPU_ATOMIC_BITS(atomicAdd, atomicAdd_block, atomicAdd_system, "add.u",
    add)
__VGPU_ATOMIC_BITS(atomicExch, atomicExch_block, atomicExch_system, "exch.b",
    xchg)
__VGPU_ATOMIC_BITS(atomicAnd, atomicAnd_block, atomicAnd_system, "and.b", and)
__VGPU_ATOMIC_BITS(atomicOr, atomicOr_block, atomicOr_system, "or.b", or)
__VGPU_ATOMIC_BITS(atomicXor, atomicXor_block, atomicXor_system, "xor.b", xor)
__VGPU_ATOMIC_ORDERED(atomicMin, atomicMin_block, atomicMin_system, "min",
    min)
__VGPU_ATOMIC_ORDERED(atomicMax, atomicMax_block, atomicMax_system, "max",
    max)
__VGPU_ATOMIC(unsigned, "r", ".u32", atomicInc, atomicInc_block, atomicInc_system, "inc", inc_gen_ui, unsigned)
__VGPU_ATOMIC(unsigned, "r", ".u32", atomicDec, atomicDec_block, atomicDec_system, "dec", dec_gen_ui, unsigned)
__VGPU_ATOMIC(float, "f", ".b32", atomicExch, atomicExch_block, atomicExch_system, "exch", xchg_gen_i, int)
__VGPU_ATOMIC(float, "f", ".f32", atomicAdd, atomicAdd_block, atomicAdd_system, "add", add_gen_f, float)
// Programs for older cards define this one themselves.
#if __VGPU_ARCH_BETWEEN(600, 9999)
__VGPU_ATOMIC(double, "d", ".f64", atomicAdd, atomicAdd_block, atomicAdd_system, "add", add_gen_d, double)
#endif

#define __VGPU_ATOMIC_SUB(name, add)                                                    \
  __VGPU_DEVICE int name(int* address, int value) { return add(address, -unsigned(value)); } \
  __VGPU_DEVICE unsigned name(unsigned* address, unsigned value) { return add(address, -value); }

__VGPU_ATOMIC_SUB(atomicSub, atomicAdd)
__VGPU_ATOMIC_SUB(atomicSub_block, atomicAdd_block)
__VGPU_ATOMIC_SUB(atomicSub_system, atomicAdd_system)

// Programs build locks from these with no fence, so the compiler must not move accesses past them.
#define __VGPU_ATOMIC_SWAP(T, name, scope)                                                  \
  __VGPU_DEVICE T name(T* address, T compare, T value) {                                    \
    asm volatile("" : : : "memory");                                                        \
    __scoped_atomic_compare_exchange_n(address, &compare, value, false, __ATOMIC_RELAXED,   \
                                       __ATOMIC_RELAXED, __MEMORY_SCOPE_##scope);           \
    asm volatile("" : : : "memory");                                                        \
    return compare;                                                                         \
  }
#define __VGPU_ATOMIC_SWAPS(...)                                                            \
  __VGPU_ATOMIC_SWAP(int, __VA_ARGS__) __VGPU_ATOMIC_SWAP(unsigned, __VA_ARGS__)            \
  __VGPU_ATOMIC_SWAP(unsigned short, __VA_ARGS__) __VGPU_ATOMIC_SWAP(unsigned long long, __VA_ARGS__)

__VGPU_ATOMIC_SWAPS(atomicCAS,
    DEVICE)
__VGPU_ATOMIC_SWAPS(atomicCAS_block,
    WRKGRP)
__VGPU_ATOMIC_SWAPS(atomicCAS_system,
    SYSTEM)
