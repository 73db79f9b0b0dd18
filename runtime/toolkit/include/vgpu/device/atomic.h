// Atomic functions with device scope.
#pragma once

#include "../core.h"

// Each operation's types. `define` gets a type, its register constraint, its width or type in PTX,
// and the builtin with the type that it takes.
#define __VGPU_ORDERED(define, name, operation, op)                                        \
  define(name, operation, int, "r", ".s32", op##_gen_i, int)                               \
  define(name, operation, unsigned, "r", ".u32", op##_gen_ui, unsigned)                    \
  define(name, operation, long long, "l", ".s64", op##_gen_ll, long long)                  \
  define(name, operation, unsigned long long, "l", ".u64", op##_gen_ull, unsigned long long)
#define __VGPU_SIGNLESS(define, name, operation, op)                                       \
  define(name, operation, int, "r", "32", op##_gen_i, int)                                 \
  define(name, operation, unsigned, "r", "32", op##_gen_i, int)                            \
  define(name, operation, long long, "l", "64", op##_gen_ll, long long)                    \
  define(name, operation, unsigned long long, "l", "64", op##_gen_ll, long long)

// Programs build locks from compare-and-swap with no fence, so the compiler must move no access past.
#define __VGPU_SWAP(T, name, scope)                                                        \
  __VGPU_DEVICE T name(T* address, T compare, T value) {                                   \
    asm volatile("" : : : "memory");                                                       \
    __scoped_atomic_compare_exchange_n(address, &compare, value, false, __ATOMIC_RELAXED,  \
                                       __ATOMIC_RELAXED, scope);                           \
    asm volatile("" : : : "memory");                                                       \
    return compare;                                                                        \
  }

#define __VGPU_ATOMICS(define, scope, Add, Sub, Exch, Min, Max, Inc, Dec, And, Or, Xor, Cas)      \
  __VGPU_SIGNLESS(define, Add, "add.u", add)                                                      \
  define(Add, "add", float, "f", ".f32", add_gen_f, float)                                        \
  /* A template, so that a program's own version for older cards wins. */                         \
  template <class = void> define(Add, "add", double, "d", ".f64", add_gen_d, double)              \
  __VGPU_DEVICE int Sub(int* address, int value) { return Add(address, -unsigned(value)); }       \
  __VGPU_DEVICE unsigned Sub(unsigned* address, unsigned value) { return Add(address, -value); }  \
  __VGPU_SIGNLESS(define, Exch, "exch.b", xchg)                                                   \
  define(Exch, "exch", float, "f", ".b32", xchg_gen_i, int)                                       \
  __VGPU_ORDERED(define, Min, "min", min)                                                         \
  __VGPU_ORDERED(define, Max, "max", max)                                                         \
  define(Inc, "inc", unsigned, "r", ".u32", inc_gen_ui, unsigned)                                 \
  define(Dec, "dec", unsigned, "r", ".u32", dec_gen_ui, unsigned)                                 \
  __VGPU_SIGNLESS(define, And, "and.b", and)                                                      \
  __VGPU_SIGNLESS(define, Or, "or.b", or)                                                         \
  __VGPU_SIGNLESS(define, Xor, "xor.b", xor)                                                      \
  __VGPU_SWAP(int, Cas, scope) __VGPU_SWAP(unsigned, Cas, scope)                                  \
  __VGPU_SWAP(unsigned short, Cas, scope) __VGPU_SWAP(unsigned long long, Cas, scope)

// A builtin lets clang infer the address space.
#define __VGPU_ATOMIC(name, operation, T, reg, type, builtin, Word)                        \
  __VGPU_DEVICE T name(T* address, T value) {                                              \
    Word old = __nvvm_atom_##builtin((Word*)address, __builtin_bit_cast(Word, value));     \
    return __builtin_bit_cast(T, old);                                                     \
  }

__VGPU_ATOMICS(__VGPU_ATOMIC, __MEMORY_SCOPE_DEVICE, atomicAdd, atomicSub, atomicExch, atomicMin,
               atomicMax, atomicInc, atomicDec, atomicAnd, atomicOr, atomicXor, atomicCAS)
