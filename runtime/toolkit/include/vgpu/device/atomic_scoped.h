// Atomic functions with block and system scope.
#pragma once

#include "atomic.h"

// Device scope includes what block scope promises.
__VGPU_ATOMICS(__VGPU_ATOMIC, __MEMORY_SCOPE_WRKGRP, atomicAdd_block, atomicSub_block,
               atomicExch_block, atomicMin_block, atomicMax_block, atomicInc_block, atomicDec_block,
               atomicAnd_block, atomicOr_block, atomicXor_block, atomicCAS_block)

// Not clang's system-scope builtins, which compare unsigned values as signed.
#define __VGPU_SYSTEM_ATOMIC(name, operation, T, reg, type, builtin, Word)        \
  __VGPU_DEVICE T name(T* address, T value) {                                     \
    asm volatile("atom.sys." operation type " %0, [%1], %0;"                      \
                 : "+" reg(value) : "l"(address) : "memory");                     \
    return value;                                                                 \
  }

__VGPU_ATOMICS(__VGPU_SYSTEM_ATOMIC, __MEMORY_SCOPE_SYSTEM, atomicAdd_system, atomicSub_system,
               atomicExch_system, atomicMin_system, atomicMax_system, atomicInc_system,
               atomicDec_system, atomicAnd_system, atomicOr_system, atomicXor_system,
               atomicCAS_system)
