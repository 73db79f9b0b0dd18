// Barriers, fences and other control. clang itself supplies __syncthreads.
#pragma once

#include "../core.h"

__VGPU_DEVICE int __syncthreads_count(int predicate) { return __nvvm_bar0_popc(predicate); }
__VGPU_DEVICE int __syncthreads_and(int predicate) { return __nvvm_bar0_and(predicate); }
__VGPU_DEVICE int __syncthreads_or(int predicate) { return __nvvm_bar0_or(predicate); }
__VGPU_DEVICE void __syncwarp(unsigned mask = ~0u) { __nvvm_bar_warp_sync(mask); }
__VGPU_DEVICE void __threadfence_block() { __nvvm_membar_cta(); }
__VGPU_DEVICE void __threadfence() { __nvvm_membar_gl(); }
__VGPU_DEVICE void __threadfence_system() { __nvvm_membar_sys(); }
__VGPU_DEVICE void __nanosleep(unsigned ns) { asm volatile("nanosleep.u32 %0;" : : "r"(ns) : "memory"); }
__VGPU_DEVICE void __trap() { __builtin_trap(); }
__VGPU_DEVICE void __brkpt() { asm volatile("brkpt;"); }
__VGPU_DEVICE long clock() { return __nvvm_read_ptx_sreg_clock64(); }
__VGPU_DEVICE long long clock64() { return __nvvm_read_ptx_sreg_clock64(); }
