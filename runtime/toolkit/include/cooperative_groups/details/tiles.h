// The groups whose threads exchange values: tiles of a block, and any lanes of a warp.
#pragma once
#pragma clang system_header

#include "groups.h"

namespace __vgpu {
  // Moves a value of any type, a word at a time.
  template <class _T, class _Move> __VGPU_GROUP _T by_words(_T value, _Move move) {
    unsigned words[(sizeof(_T) + 3) / 4] = {};
    __builtin_memcpy(words, &value, sizeof(_T));
#pragma unroll
    for (unsigned& word : words) word = move(word);
    __builtin_memcpy((void*)&value, words, sizeof(_T));
    return value;
  }

  // One value for each warp of the block.
  template <class _T> __VGPU_GROUP _T* warp_slots() {
    __shared__ __align__(alignof(_T)) char bytes[32 * sizeof(_T)];
    return (_T*)bytes;
  }
}

namespace cooperative_groups { namespace __v1 {
  // What the groups inside one warp share.
  class __lanes : public thread_group {
   protected:
    using thread_group::thread_group;

   public:
    __VGPU_GROUP void sync() const { __syncwarp(__mask); }
    __VGPU_GROUP int any(int predicate) const { return __any_sync(__mask, predicate); }
    __VGPU_GROUP int all(int predicate) const { return __all_sync(__mask, predicate); }
    __VGPU_GROUP unsigned meta_group_rank() const { return __meta_rank; }
    __VGPU_GROUP unsigned meta_group_size() const { return __meta_size; }
  };

// The votes whose answer has a bit for each rank, given __ranks(lanes).
#define __VGPU_RANKED_VOTES                                                                   \
  __VGPU_GROUP unsigned ballot(int predicate) const {                                         \
    return __ranks(__ballot_sync(__mask, predicate));                                         \
  }                                                                                           \
  template <class _T> __VGPU_GROUP unsigned match_any(_T value) const {                       \
    return __ranks(__match_any_sync(__mask, value));                                          \
  }                                                                                           \
  template <class _T> __VGPU_GROUP unsigned match_all(_T value, int& same) const {            \
    return __ranks(__match_all_sync(__mask, value, &same));                                   \
  }

  class coalesced_group : public __lanes {
    friend struct __groups;

    __VGPU_GROUP coalesced_group(unsigned mask, unsigned meta_rank = 0, unsigned meta_size = 1)
        : __lanes(__kLanes, mask, __popc(mask & ((1u << __vgpu::lane()) - 1)), __popc(mask),
                  meta_rank, meta_size) {}

    __VGPU_GROUP unsigned __ranks(unsigned lanes) const {
      unsigned ranks = 0, bit = 1;
      for (unsigned rest = __mask; rest; rest &= rest - 1, bit <<= 1) {
        if (lanes & rest & -rest) ranks |= bit;
      }
      return ranks;
    }
    // A rank outside the group gives the thread's own value.
    template <class _T> __VGPU_GROUP _T __from(_T value, unsigned rank) const {
      unsigned mask = __mask, lane = rank < size() ? __fns(mask, 0, rank + 1) : __vgpu::lane();
      return __vgpu::by_words(value, [=](unsigned word) { return __shfl_sync(mask, word, lane); });
    }

   public:
    __VGPU_GROUP unsigned thread_rank() const { return __rank; }
    __VGPU_GROUP unsigned num_threads() const { return __size; }
    __VGPU_GROUP unsigned size() const { return __size; }
    template <class _T> __VGPU_GROUP _T shfl(_T value, unsigned rank) const {
      return __from(value, rank % size());
    }
    template <class _T> __VGPU_GROUP _T shfl_up(_T value, int delta) const {
      return __from(value, thread_rank() - delta);
    }
    template <class _T> __VGPU_GROUP _T shfl_down(_T value, int delta) const {
      return __from(value, thread_rank() + delta);
    }
    __VGPU_RANKED_VOTES
  };

  template <unsigned _Size, bool = (_Size > 32)> class __tile;

  template <unsigned _Size> class __tile<_Size, false> : public __lanes {
    static __VGPU_GROUP unsigned __first() { return _Size == 32 ? 0 : __vgpu::lane() & -_Size; }
    static __VGPU_GROUP unsigned __ranks(unsigned lanes) { return (lanes >> __first()) & ~0u >> (32 - _Size); }

   protected:
    __VGPU_GROUP __tile(unsigned meta_rank, unsigned meta_size)
        : __lanes(__kLanes, ~0u >> (32 - _Size) << __first(), __vgpu::block_rank() % _Size, _Size,
                  meta_rank, meta_size) {}

   public:
#define __VGPU_TILE_SHUFFLE(name)                                                             \
  template <class _T> __VGPU_GROUP _T name(_T value, unsigned by) const {                     \
    unsigned mask = _Size == 32 ? ~0u : __mask;                                               \
    return __vgpu::by_words(value, [=](unsigned word) { return __##name##_sync(mask, word, by, _Size); }); \
  }
    __VGPU_TILE_SHUFFLE(shfl)
    __VGPU_TILE_SHUFFLE(shfl_up)
    __VGPU_TILE_SHUFFLE(shfl_down)
    __VGPU_TILE_SHUFFLE(shfl_xor)
    __VGPU_RANKED_VOTES
  };

  template <unsigned _Size> class __tile<_Size, true> : public thread_group {
   protected:
    __VGPU_GROUP __tile(unsigned meta_rank, unsigned meta_size)
        : thread_group(__kWarps, ~0u, __vgpu::block_rank() % _Size, _Size, meta_rank, meta_size) {}

   public:
    // Each warp offers the value of one lane, and each thread reads what it wants of them.
    template <class _T, class _Read> __VGPU_GROUP _T __gather(_T value, unsigned lane, _Read read) const {
      _T* slots = __vgpu::warp_slots<_T>();
      unsigned warp = __vgpu::block_rank() / 32;
      if (__vgpu::lane() == lane) __builtin_memcpy((void*)(slots + warp), &value, sizeof(_T));
      sync();
      _T result = read(slots + (warp & -(_Size / 32)));
      sync();
      return result;
    }
    template <class _T, class _Op> __VGPU_GROUP _T __fold_warps(_T value, _Op op) const {
      return __gather(value, 0, [&](const _T* warps) -> _T {
        _T total = warps[0];
        for (unsigned warp = 1; warp < _Size / 32; warp++) total = op(total, warps[warp]);
        return total;
      });
    }

    __VGPU_GROUP void sync() const { __vgpu::sync_warps(_Size / 32); }
    // Every thread must name the same rank.
    template <class _T> __VGPU_GROUP _T shfl(_T value, unsigned rank) const {
      return __gather(value, rank % 32, [=](const _T* warps) { return warps[rank % _Size / 32]; });
    }
    __VGPU_GROUP int any(int predicate) const {
      return __fold_warps(__any_sync(~0u, predicate), [](int a, int b) { return a | b; });
    }
    __VGPU_GROUP int all(int predicate) const { return !any(!predicate); }
    __VGPU_GROUP unsigned meta_group_rank() const { return __meta_rank; }
    __VGPU_GROUP unsigned meta_group_size() const { return __meta_size; }
  };

  template <unsigned _Size, class _Parent = void> class thread_block_tile;

  template <unsigned _Size> class thread_block_tile<_Size, void> : public __tile<_Size> {
    static_assert(_Size && _Size <= 1024 && !(_Size & (_Size - 1)),
                  "a tile's size must be a power of two, at most 1024");
    friend struct __groups;

   protected:
    __VGPU_GROUP thread_block_tile(unsigned meta_rank, unsigned meta_size)
        : __tile<_Size>(meta_rank, meta_size) {}

   public:
    static __VGPU_GROUP unsigned thread_rank() { return __vgpu::block_rank() % _Size; }
    static __host__ __device__ constexpr unsigned num_threads() { return _Size; }
    static __host__ __device__ constexpr unsigned size() { return _Size; }
  };

  template <unsigned _Size, class _Parent> class thread_block_tile : public thread_block_tile<_Size> {
    friend struct __groups;
    __VGPU_GROUP thread_block_tile(unsigned meta_rank, unsigned meta_size)
        : thread_block_tile<_Size>(meta_rank, meta_size) {}
  };

  // Wide tiles keep their own shared memory, so a program's is not used.
  template <unsigned _MaxBlockSize = 1024> struct block_tile_memory {};
}}
