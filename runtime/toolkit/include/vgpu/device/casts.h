// Reinterpretations of bits, and of addresses.
#pragma once

#include "../core.h"

#define __VGPU_CAST(To, name, From) \
  __VGPU_DEVICE To name(From x) { return __builtin_bit_cast(To, x); }

__VGPU_CAST(int, __float_as_int, float)
__VGPU_CAST(unsigned, __float_as_uint, float)
__VGPU_CAST(float, __int_as_float, int)
__VGPU_CAST(float, __uint_as_float, unsigned)
__VGPU_CAST(long long, __double_as_longlong, double)
__VGPU_CAST(double, __longlong_as_double, long long)
__VGPU_DEVICE int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
__VGPU_DEVICE int __double2loint(double x) { return __double_as_longlong(x); }
__VGPU_DEVICE double __hiloint2double(int hi, int lo) {
  return __longlong_as_double((unsigned long long)hi << 32 | unsigned(lo));
}

#define __VGPU_SPACE(number, is, test, to, from)                                                 \
  __VGPU_DEVICE unsigned is(const void* p) { return test(p); }                                   \
  __VGPU_DEVICE size_t to(const void* p) {                                                       \
    return (size_t)(const void __attribute__((address_space(number)))*)p;                        \
  }                                                                                              \
  __VGPU_DEVICE void* from(size_t p) { return (void*)(void __attribute__((address_space(number)))*)p; }

__VGPU_SPACE(1, __isGlobal, __nvvm_isspacep_global, __cvta_generic_to_global, __cvta_global_to_generic)
__VGPU_SPACE(3, __isShared, __nvvm_isspacep_shared, __cvta_generic_to_shared, __cvta_shared_to_generic)
__VGPU_SPACE(4, __isConstant, __nvvm_isspacep_const, __cvta_generic_to_constant, __cvta_constant_to_generic)
__VGPU_SPACE(5, __isLocal, __nvvm_isspacep_local, __cvta_generic_to_local, __cvta_local_to_generic)
