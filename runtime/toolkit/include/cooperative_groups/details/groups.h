// The groups that a launch defines, and the type that any group converts to.
#pragma once
#pragma clang system_header

#include "barriers.h"

// libcu++ declares thread_block ahead of this header, in this inner namespace.
namespace cooperative_groups {
  namespace __v1 {}
  using namespace __v1;
}

namespace cooperative_groups { namespace __v1 {
  struct __groups;

  class thread_group {
    friend struct __groups;

   protected:
    enum __Kind { __kLanes, __kWarps, __kBlock, __kGrid };
    __Kind __kind;
    // The members among this thread's warp.
    unsigned __mask;
    unsigned long long __rank, __size;
    unsigned __meta_rank, __meta_size;

    __VGPU_GROUP thread_group(__Kind kind, unsigned mask, unsigned long long rank,
                              unsigned long long size, unsigned meta_rank = 0, unsigned meta_size = 1)
        : __kind(kind), __mask(mask), __rank(rank), __size(size), __meta_rank(meta_rank),
          __meta_size(meta_size) {}

   public:
    __VGPU_GROUP unsigned long long thread_rank() const { return __rank; }
    __VGPU_GROUP unsigned long long num_threads() const { return __size; }
    __VGPU_GROUP unsigned long long size() const { return __size; }
    __VGPU_GROUP void sync() const {
      switch (__kind) {
        case __kLanes: return __syncwarp(__mask);
        case __kWarps: return __vgpu::sync_warps(__size / 32);
        case __kBlock: return __vgpu::sync_block();
        case __kGrid: return __vgpu::GridBarrier::wait(__vgpu::GridBarrier::arrive());
      }
    }
  };

  class thread_block : public thread_group {
    friend struct __groups;
    __VGPU_GROUP thread_block() : thread_group(__kBlock, ~0u, thread_rank(), size()) {}

   public:
    struct arrival_token {};

    static __VGPU_GROUP void sync() { __vgpu::sync_block(); }
    static __VGPU_GROUP arrival_token barrier_arrive() { return {}; }
    static __VGPU_GROUP void barrier_wait(arrival_token&&) { sync(); }
    static __VGPU_GROUP unsigned thread_rank() { return __vgpu::block_rank(); }
    static __VGPU_GROUP unsigned num_threads() { return blockDim.x * blockDim.y * blockDim.z; }
    static __VGPU_GROUP unsigned size() { return num_threads(); }
    static __VGPU_GROUP dim3 group_index() { return blockIdx; }
    static __VGPU_GROUP dim3 thread_index() { return threadIdx; }
    static __VGPU_GROUP dim3 dim_threads() { return blockDim; }
    static __VGPU_GROUP dim3 group_dim() { return blockDim; }
  };

  class grid_group : public thread_group {
    friend struct __groups;
    __VGPU_GROUP grid_group() : thread_group(__kGrid, ~0u, thread_rank(), size()) {}

   public:
    typedef __vgpu::GridBarrier::Word arrival_token;

    __VGPU_GROUP bool is_valid() const { return __vgpu::grid_is_cooperative(); }
    __VGPU_GROUP void sync() const { barrier_wait(barrier_arrive()); }
    __VGPU_GROUP arrival_token barrier_arrive() const { return __vgpu::GridBarrier::arrive(); }
    __VGPU_GROUP void barrier_wait(arrival_token&& token) const { __vgpu::GridBarrier::wait(token); }
    static __VGPU_GROUP unsigned long long block_rank() {
      return ((unsigned long long)blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    }
    static __VGPU_GROUP unsigned long long num_blocks() {
      return (unsigned long long)gridDim.x * gridDim.y * gridDim.z;
    }
    static __VGPU_GROUP unsigned long long thread_rank() {
      return block_rank() * thread_block::size() + thread_block::thread_rank();
    }
    static __VGPU_GROUP unsigned long long num_threads() { return num_blocks() * thread_block::size(); }
    static __VGPU_GROUP unsigned long long size() { return num_threads(); }
    static __VGPU_GROUP dim3 block_index() { return blockIdx; }
    static __VGPU_GROUP dim3 dim_blocks() { return gridDim; }
    static __VGPU_GROUP dim3 group_dim() { return gridDim; }
    static __VGPU_GROUP dim3 thread_index() {
      return dim3(blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y,
                  blockIdx.z * blockDim.z + threadIdx.z);
    }
    static __VGPU_GROUP dim3 dim_threads() {
      return dim3(gridDim.x * blockDim.x, gridDim.y * blockDim.y, gridDim.z * blockDim.z);
    }
  };

  template <class _G> __VGPU_GROUP void sync(const _G& group) { group.sync(); }
  template <class _G> __VGPU_GROUP void synchronize(const _G& group) { group.sync(); }
  template <class _G> __VGPU_GROUP auto thread_rank(const _G& group) -> decltype(group.thread_rank()) {
    return group.thread_rank();
  }
  template <class _G> __VGPU_GROUP auto group_size(const _G& group) -> decltype(group.size()) {
    return group.size();
  }
}}
