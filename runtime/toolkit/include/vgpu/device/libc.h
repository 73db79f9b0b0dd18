// The parts of the C library that device code may call.
#pragma once

#include "../core.h"

extern "C" {
__device__ int printf(const char*, ...);
__device__ int vprintf(const char*, const char*);
__device__ void* malloc(size_t) __attribute__((nothrow, malloc));
__device__ void free(void*) __attribute__((nothrow));
__device__ void __assertfail(const char*, const char*, unsigned, const char*, size_t);
// What a table of virtual functions holds for one that must never be called.
__device__ inline void __cxa_pure_virtual() { __builtin_trap(); }
__device__ inline void __cxa_deleted_virtual() { __builtin_trap(); }
}

// What glibc's assert expands to.
__VGPU_DEVICE void __assert_fail(const char* test, const char* file, unsigned line, const char* function) {
  __assertfail(test, file, line, function, 1);
}
__VGPU_DEVICE void* memcpy(void* to, const void* from, size_t n) { return __builtin_memcpy(to, from, n); }
__VGPU_DEVICE void* memset(void* to, int byte, size_t n) { return __builtin_memset(to, byte, n); }
