// Scans across a tile or a coalesced group.
#pragma once
#pragma clang system_header

#include "details/operators.h"

namespace cooperative_groups { namespace __v1 {
  // A thread's two results. The first thread's exclusive one is a zero.
  template <class _T> struct __Scanned { _T exclusive, inclusive; };

  template <class _G, class _T, class _Op>
  __VGPU_GROUP auto __scan(const _G& group, _T value, _Op& op)
      -> decltype(group.shfl_up(value, 1), __Scanned<_T>()) {
    _T inclusive = __scan_lanes(group, value, op), before = group.shfl_up(inclusive, 1);
    return {group.thread_rank() ? before : _T(), inclusive};
  }
  template <unsigned _Size, class _T, class _Op>
  __VGPU_GROUP __Scanned<_T> __scan(const __tile<_Size, true>& tile, _T value, _Op& op) {
    __Scanned<_T> own = __scan(tiled_partition<32>(tile), value, op);
    unsigned earlier = tile.thread_rank() / 32;
    _T before = tile.__gather(own.inclusive, 31, [&](const _T* warps) -> _T {
      _T total = warps[0];
      for (unsigned warp = 1; warp < earlier; warp++) total = op(total, warps[warp]);
      return total;
    });
    if (!earlier) return own;
    return {__vgpu::lane() ? op(before, own.exclusive) : before, op(before, own.inclusive)};
  }
  // Continues from an atomic, which takes the group's total.
  template <class _G, class _Cell, class _T, class _Op>
  __VGPU_GROUP __Scanned<_T> __scan_from(const _G& group, _Cell& atomic, _T value, _Op& op) {
    __Scanned<_T> own = __scan(group, value, op);
    unsigned last = group.size() - 1;
    _T before = group.shfl(group.thread_rank() == last ? __update(atomic, own.inclusive, op) : value, last);
    return {group.thread_rank() ? op(before, own.exclusive) : before, op(before, own.inclusive)};
  }

#define __VGPU_SCAN(kind)                                                                       \
  template <class _G, class _T, class _Op = plus<_T>>                                           \
  __VGPU_GROUP _T kind##_scan(const _G& group, _T value, _Op op = _Op()) {                      \
    return __scan(group, value, op).kind;                                                       \
  }                                                                                             \
  template <class _G, class _Cell, class _T, class _Op = plus<_T>>                            \
  __VGPU_GROUP _T kind##_scan_update(const _G& group, _Cell&& atomic, _T value, _Op op = _Op()) { \
    return __scan_from(group, atomic, value, op).kind;                                          \
  }

  __VGPU_SCAN(inclusive)
  __VGPU_SCAN(exclusive)
}}
