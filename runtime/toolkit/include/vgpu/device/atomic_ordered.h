// The atomic functions that take a memory order and a scope. Every scope is widened to the system.
#pragma once

#include "cache.h"

enum {
  __NV_ATOMIC_RELAXED, __NV_ATOMIC_CONSUME, __NV_ATOMIC_ACQUIRE, __NV_ATOMIC_RELEASE,
  __NV_ATOMIC_ACQ_REL, __NV_ATOMIC_SEQ_CST
};
enum {
  __NV_THREAD_SCOPE_THREAD, __NV_THREAD_SCOPE_BLOCK, __NV_THREAD_SCOPE_CLUSTER,
  __NV_THREAD_SCOPE_DEVICE, __NV_THREAD_SCOPE_SYSTEM
};

__VGPU_DEVICE void __nv_atomic_thread_fence(int order, int = 0) {
  if (order != __NV_ATOMIC_RELAXED) __nvvm_membar_sys();
}

namespace __vgpu {
  // Puts fences round a relaxed operation.
  struct Ordered {
    int order;
    __device__ Ordered(int order) : order(order) { __nv_atomic_thread_fence(order); }
    __device__ ~Ordered() { __nv_atomic_thread_fence(order); }
  };
}

#define __VGPU_ORDERED_ATOMIC(name, Result, builtin, arguments, ...)             \
  template <class _T> __VGPU_DEVICE Result name(__VA_ARGS__, int order, int = 0) { \
    __vgpu::Ordered fences(order);                                               \
    return builtin(__VGPU_SPREAD arguments, __ATOMIC_RELAXED);                   \
  }
#define __VGPU_SPREAD(...) __VA_ARGS__
#define __VGPU_SAME typename __vgpu::Same<_T>::type
#define __VGPU_ORDERED_UPDATE(fetching, plain, builtin)                                         \
  __VGPU_ORDERED_ATOMIC(fetching, _T, builtin, (at, value), _T* at, __VGPU_SAME value)      \
  __VGPU_ORDERED_ATOMIC(plain, void, (void)builtin, (at, value), _T* at, __VGPU_SAME value)

__VGPU_ORDERED_UPDATE(__nv_atomic_fetch_add, __nv_atomic_add, __atomic_fetch_add)
__VGPU_ORDERED_UPDATE(__nv_atomic_fetch_sub, __nv_atomic_sub, __atomic_fetch_sub)
__VGPU_ORDERED_UPDATE(__nv_atomic_fetch_and, __nv_atomic_and, __atomic_fetch_and)
__VGPU_ORDERED_UPDATE(__nv_atomic_fetch_or, __nv_atomic_or, __atomic_fetch_or)
__VGPU_ORDERED_UPDATE(__nv_atomic_fetch_xor, __nv_atomic_xor, __atomic_fetch_xor)
__VGPU_ORDERED_UPDATE(__nv_atomic_fetch_min, __nv_atomic_min, __atomic_fetch_min)
__VGPU_ORDERED_UPDATE(__nv_atomic_fetch_max, __nv_atomic_max, __atomic_fetch_max)
__VGPU_ORDERED_ATOMIC(__nv_atomic_load_n, _T, __atomic_load_n, (_P), _T* _P)
__VGPU_ORDERED_ATOMIC(__nv_atomic_load, void, __atomic_load, (_P, _R), _T* _P, __VGPU_SAME* _R)
__VGPU_ORDERED_ATOMIC(__nv_atomic_store_n, void, __atomic_store_n, (_P, _V), _T* _P, __VGPU_SAME _V)
__VGPU_ORDERED_ATOMIC(__nv_atomic_store, void, __atomic_store, (_P, _V), _T* _P, _T* _V)
__VGPU_ORDERED_ATOMIC(__nv_atomic_exchange_n, _T, __atomic_exchange_n, (_P, _V), _T* _P, __VGPU_SAME _V)
__VGPU_ORDERED_ATOMIC(__nv_atomic_exchange, void, __atomic_exchange, (_P, _V, _R), _T* _P, _T* _V, _T* _R)

template <class _T>
__VGPU_DEVICE bool __nv_atomic_compare_exchange(_T* at, _T* expected, _T* value, bool, int success, int failure, int = 0) {
  __vgpu::Ordered fences(success | failure);
  return __atomic_compare_exchange(at, expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}
template <class _T>
__VGPU_DEVICE bool __nv_atomic_compare_exchange_n(_T* at, _T* expected, __VGPU_SAME value, bool weak, int success, int failure, int = 0) {
  return __nv_atomic_compare_exchange(at, expected, &value, weak, success, failure);
}
