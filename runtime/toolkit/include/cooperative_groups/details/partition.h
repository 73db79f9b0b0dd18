// The functions that make groups.
#pragma once
#pragma clang system_header

#include "tiles.h"

namespace cooperative_groups { namespace __v1 {
  // The one place that may construct a group or look inside it.
  struct __groups {
    template <class _G, class... _A> static __VGPU_GROUP _G make(_A... arguments) {
      return _G(arguments...);
    }
    static __VGPU_GROUP unsigned mask(const thread_group& group) { return group.__mask; }
    static __VGPU_GROUP unsigned tiles(const thread_group& parent, unsigned size) {
      return (unsigned(parent.size()) + size - 1) / size;
    }
    static __VGPU_GROUP coalesced_group split(const thread_group& parent, unsigned size) {
      if (size == 0 || size > 32 || size & (size - 1) || parent.__kind == thread_group::__kGrid) {
        __assertfail("a tile is 1, 2, 4, 8, 16 or 32 threads of a block", "cooperative_groups.h", 0,
                     "tiled_partition", 1);
      }
      unsigned rank = parent.thread_rank(), first = rank & -size, lanes;
      if (parent.__kind == thread_group::__kLanes) {
        unsigned last = __builtin_elementwise_min(first + size, unsigned(parent.size()));
        lanes = parent.__mask & ~0u << __fns(parent.__mask, 0, first + 1) &
                ~0u >> (31 - __fns(parent.__mask, 0, last));
      } else {
        unsigned count = __builtin_elementwise_min(size, unsigned(parent.size()) - first);
        lanes = ~0u >> (32 - count) << first % 32;
      }
      return coalesced_group(lanes, rank / size, tiles(parent, size));
    }
  };

  __VGPU_GROUP thread_block this_thread_block() { return __groups::make<thread_block>(); }
  template <unsigned _Most> __VGPU_GROUP thread_block this_thread_block(block_tile_memory<_Most>&) {
    return this_thread_block();
  }
  __VGPU_GROUP grid_group this_grid() { return __groups::make<grid_group>(); }
  __VGPU_GROUP coalesced_group coalesced_threads() {
    return __groups::make<coalesced_group>(__activemask());
  }
  __VGPU_GROUP thread_block_tile<1> this_thread() {
    return __groups::make<thread_block_tile<1>>(0u, 1u);
  }

  template <unsigned _Size, class _Parent>
  __VGPU_GROUP thread_block_tile<_Size, _Parent> tiled_partition(const _Parent& parent) {
    constexpr bool of_block = __is_same(_Parent, thread_block);
    static_assert(!__is_same(_Parent, coalesced_group) && !__is_same(_Parent, grid_group),
                  "the parent of a thread_block_tile must be a block or a tile");
    if (_Size > 32 && of_block) __vgpu::prepare_wide_tiles();
    return __groups::make<thread_block_tile<_Size, _Parent>>(unsigned(parent.thread_rank()) / _Size,
                                                             __groups::tiles(parent, _Size));
  }
  __VGPU_GROUP thread_group tiled_partition(const thread_group& parent, unsigned size) {
    return __groups::split(parent, size);
  }
  __VGPU_GROUP coalesced_group tiled_partition(const coalesced_group& parent, unsigned size) {
    return __groups::split(parent, size);
  }

#if __VGPU_ARCH_BETWEEN(700, 9999)
  template <class _Label> __VGPU_GROUP coalesced_group labeled_partition(const __lanes& parent, _Label label) {
    unsigned mask = __groups::mask(parent), lanes = __match_any_sync(mask, (unsigned long long)label);
    // Parts are numbered in the order of their first threads.
    unsigned first = lanes & -lanes, firsts = __ballot_sync(mask, first >> __vgpu::lane() == 1);
    return __groups::make<coalesced_group>(lanes, __popc(firsts & (first - 1)), __popc(firsts));
  }
#endif
  __VGPU_GROUP coalesced_group binary_partition(const __lanes& parent, bool predicate) {
    unsigned mask = __groups::mask(parent), set = __ballot_sync(mask, predicate) & mask;
    bool both = set != 0 && set != mask;
    return __groups::make<coalesced_group>(predicate ? set : mask ^ set, both && predicate, 1 + both);
  }

  template <class _G, class _F, class... _A>
  __VGPU_GROUP void invoke_one(const _G& group, _F&& function, _A&&... arguments) {
    if (group.thread_rank() == 0) function(static_cast<_A&&>(arguments)...);
  }
  template <class _G, class _F, class... _A>
  __VGPU_GROUP auto invoke_one_broadcast(const _G& group, _F&& function, _A&&... arguments)
      -> __decay(decltype(function(static_cast<_A&&>(arguments)...))) {
    typedef __decay(decltype(function(static_cast<_A&&>(arguments)...))) Result;
    // The result's type need not have a default constructor.
    struct alignas(Result) Bytes { char bytes[sizeof(Result)]; } result = {};
    if (group.thread_rank() == 0) {
      result = __builtin_bit_cast(Bytes, function(static_cast<_A&&>(arguments)...));
    }
    return __builtin_bit_cast(Result, group.shfl(result, 0));
  }
}}
