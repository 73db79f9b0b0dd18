// The barriers that PTX has no instruction for: across some warps of a block, and across a grid.
#pragma once
#pragma clang system_header

#include <vgpu/device/atomic.h>
#include <vgpu/device/integer.h>
#include <vgpu/device/libc.h>
#include <vgpu/device/sync.h>
#include <vgpu/device/warp.h>

#define __VGPU_GROUP __device__ __forceinline__ __attribute__((nodebug))

namespace __vgpu {
  __VGPU_GROUP unsigned block_rank() {
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  }
  __VGPU_GROUP unsigned lane() { return block_rank() % 32; }
  // Unlike __syncthreads, threads may reach this from different places.
  __VGPU_GROUP void sync_block() { __nvvm_barrier_sync(0); }

  // Arrivals at each tile of several warps. A tile is known by the warp that starts its second half.
  __VGPU_GROUP unsigned* tile_arrivals() {
    __shared__ unsigned arrivals[32];
    return arrivals;
  }
  __VGPU_GROUP void prepare_wide_tiles() {
    sync_block();
    if (block_rank() < 32) tile_arrivals()[block_rank()] = 0;
    sync_block();
  }
  __VGPU_GROUP void sync_warps(unsigned warps) {
    unsigned* arrivals = tile_arrivals() + (block_rank() / 32 & -warps) + warps / 2;
    __syncwarp();
    if (lane() == 0) {
      __threadfence_block();
      unsigned round = atomicAdd(arrivals, 1u) & -warps;
      while (*(volatile unsigned*)arrivals - round < warps) {}
      __threadfence_block();
    }
    __syncwarp();
  }

  __VGPU_GROUP unsigned long long grid_id() {
    unsigned long long id;
    asm("mov.u64 %0, %%gridid;" : "=l"(id));
    return id;
  }
  // A CPU slice sets the top bit for an ordinary launch. A GPU's number never gets that far.
  __VGPU_GROUP bool grid_is_cooperative() { return grid_id() >> 63 == 0; }

  // A launch brings no memory for a grid's barrier, so the module has a few words that grids take
  // turns at. A word holds a round, the grid that has it, and how many of its blocks have arrived.
  // It is free while that count is 0.
  struct GridBarrier {
    typedef unsigned long long Word;
    static constexpr Word kCount = (1 << 20) - 1, kRound = 1ull << 48, kOwner = kRound - 1 - kCount;

    static __VGPU_GROUP Word* word() {
      static Word words[16];
      return words + grid_id() % 16;
    }
    static __VGPU_GROUP Word read() { return *(volatile Word*)word(); }

    static __VGPU_GROUP Word arrive() {
      sync_block();
      if (block_rank() != 0) return 0;
      if (!grid_is_cooperative()) {
        __assertfail("the grid was launched with cudaLaunchCooperativeKernel", "cooperative_groups.h",
                     0, "grid_group::sync", 1);
      }
      __threadfence();
      Word owner = grid_id() / 16 * (kCount + 1) & kOwner, arrived;
      for (;;) {
        Word seen = read();
        if ((seen & kCount) == 0) {
          arrived = (seen & -kRound) | owner | 1;
          if (atomicCAS(word(), seen, arrived) == seen) break;
        } else if ((seen & kOwner) == owner) {
          arrived = atomicAdd(word(), 1ull) + 1;
          break;
        }
      }
      if ((arrived & kCount) == gridDim.x * gridDim.y * gridDim.z) {
        __threadfence();
        atomicExch(word(), (arrived & -kRound) + kRound);
      }
      return arrived;
    }
    static __VGPU_GROUP void wait(Word arrived) {
      if (block_rank() == 0) {
        while ((read() ^ arrived) <= kCount) {}
        __threadfence();
      }
      sync_block();
    }
  };
}
