// The operators of reductions and scans, and how each updates a cuda::atomic.
#pragma once
#pragma clang system_header

#include "partition.h"

namespace __vgpu {
  // Converts to the memory order of libcu++, which need not be included yet.
  struct Relaxed {
    template <class _Order, class = char[__is_enum(_Order) ? 1 : -1]> __VGPU_GROUP operator _Order() const {
      return _Order(__ATOMIC_RELAXED);
    }
  };
}

namespace cooperative_groups { namespace __v1 {
  template <class _Cell, class _T, class _Op> __VGPU_GROUP _T __update(_Cell& atomic, _T value, _Op op) {
    _T old = atomic.load(__vgpu::Relaxed());
    while (!atomic.compare_exchange_weak(old, op(old, value), __vgpu::Relaxed())) {}
    return old;
  }

#define __VGPU_OPERATOR(name, result, fetch)                                          \
  template <class _T> struct name {                                                   \
    __VGPU_GROUP _T operator()(_T a, _T b) const { return result; }                   \
  };                                                                                  \
  template <class _Cell, class _T>                                                  \
  __VGPU_GROUP _T __update(_Cell& atomic, _T value, name<_T>) {                     \
    return atomic.fetch(value, __vgpu::Relaxed());                                    \
  }

  __VGPU_OPERATOR(plus, a + b, fetch_add)
  __VGPU_OPERATOR(less, b < a ? b : a, fetch_min)
  __VGPU_OPERATOR(greater, a < b ? b : a, fetch_max)
  __VGPU_OPERATOR(bit_and, a & b, fetch_and)
  __VGPU_OPERATOR(bit_or, a | b, fetch_or)
  __VGPU_OPERATOR(bit_xor, a ^ b, fetch_xor)

  // An inclusive scan inside one warp.
  template <class _G, class _T, class _Op> __VGPU_GROUP _T __scan_lanes(const _G& group, _T value, _Op& op) {
    for (unsigned step = 1; step < group.size(); step *= 2) {
      _T earlier = group.shfl_up(value, step);
      if (group.thread_rank() >= step) value = op(earlier, value);
    }
    return value;
  }
}}
