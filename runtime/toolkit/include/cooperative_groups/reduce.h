// Reductions across a tile or a coalesced group.
#pragma once
#pragma clang system_header

#include "details/operators.h"

namespace cooperative_groups { namespace __v1 {
  template <class _T, class _Op> __VGPU_GROUP _T reduce(const coalesced_group& group, _T value, _Op&& op) {
    return group.shfl(__scan_lanes(group, value, op), group.size() - 1);
  }
  template <unsigned _Size, class _T, class _Op>
  __VGPU_GROUP _T reduce(const __tile<_Size, false>& tile, _T value, _Op&& op) {
#pragma unroll
    for (unsigned step = _Size / 2; step; step /= 2) value = op(value, tile.shfl_xor(value, step));
    return value;
  }
  template <unsigned _Size, class _T, class _Op>
  __VGPU_GROUP _T reduce(const __tile<_Size, true>& tile, _T value, _Op&& op) {
    return tile.__fold_warps(reduce(tiled_partition<32>(tile), value, op), op);
  }

  template <class _G, class _Cell, class _T, class _Op>
  __VGPU_GROUP void reduce_update_async(const _G& group, _Cell&& atomic, _T value, _Op op) {
    value = reduce(group, value, op);
    if (group.thread_rank() == 0) __update(atomic, value, op);
  }
  template <class _G, class _Cell, class _T, class _Op, class = char[__is_class(__decay(_Cell)) ? 1 : -1]>
  __VGPU_GROUP void reduce_store_async(const _G& group, _Cell&& atomic, _T value, _Op op) {
    value = reduce(group, value, op);
    if (group.thread_rank() == 0) atomic.store(value, __vgpu::Relaxed());
  }
  template <class _G, class _To, class _T, class _Op>
  __VGPU_GROUP void reduce_store_async(const _G& group, _To* result, _T value, _Op op) {
    value = reduce(group, value, op);
    if (group.thread_rank() == 0) *result = value;
  }
}}
