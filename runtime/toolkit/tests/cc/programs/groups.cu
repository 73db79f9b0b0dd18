// Cooperative groups. Each thread checks its own results, and counts itself when it has finished.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include "check.h"

namespace cg = cooperative_groups;

// Threads that finished, and the line of a check that failed.
__device__ unsigned finished, failed_line;
#define HOLDS(test) ((test) ? (void)0 : (void)(failed_line = __LINE__))

struct Span { short first; double last; };

__device__ int through_memory(cg::thread_group group, int* cells, int value) {
  cells[group.thread_rank()] = value;
  group.sync();
  value = cells[group.size() - 1 - group.thread_rank()];
  group.sync();
  return value;
}

template <class Group> __device__ void collectives(const Group& group) {
  int rank = group.thread_rank(), size = group.size();
  HOLDS(cg::reduce(group, rank + 1, cg::plus<int>()) == size * (size + 1) / 2);
  HOLDS(cg::reduce(group, float(rank), cg::greater<float>()) == size - 1);
  HOLDS(cg::exclusive_scan(group, rank + 1) == rank * (rank + 1) / 2);
  // This operator shows the order of its operands.
  auto join = [](Span a, Span b) { return Span{a.first, b.last}; };
  Span span = cg::inclusive_scan(group, Span{short(rank), double(rank)}, join);
  HOLDS(span.first == 0 && span.last == rank);
  HOLDS(group.shfl(rank * 3, size - 1) == (size - 1) * 3);
  HOLDS(group.any(rank == size - 1) && !group.all(rank != size - 1) && group.all(1));
  HOLDS(cg::invoke_one_broadcast(group, [&] { return rank + 7; }) == 7);
}

template <class Group> __device__ void votes(const Group& group) {
  unsigned rank = group.thread_rank(), size = group.size(), everyone = ~0u >> (32 - size);
  int same;
  HOLDS(group.ballot(rank % 2) == (0xaaaaaaaa & everyone));
  HOLDS(group.match_any(rank / 2) == (3u << (rank & ~1) & everyone));
  HOLDS(group.match_all(5ll, same) == everyone && same);
  HOLDS(group.shfl_up(rank, 1) == (rank ? rank - 1 : 0));
  HOLDS(group.shfl_down(rank, 2) == (rank + 2 < size ? rank + 2 : rank));
}

template <unsigned Size, class Parent> __device__ void tile_of(const Parent& parent, int* cells) {
  cg::thread_block_tile<Size> tile = cg::tiled_partition<Size>(parent);
  int rank = cg::this_thread_block().thread_rank();
  HOLDS(tile.meta_group_rank() * Size + tile.thread_rank() == parent.thread_rank());
  HOLDS(tile.meta_group_size() * Size == parent.size());
  HOLDS(through_memory(tile, cells + (rank & -Size), rank) == (rank ^ (Size - 1)));
  collectives(tile);
}

__global__ void narrow_tiles() {
  __shared__ int cells[128];
  cg::thread_block block = cg::this_thread_block();
  int rank = block.thread_rank();
  HOLDS(through_memory(block, cells, rank) == 127 - rank);
  HOLDS(through_memory(cg::tiled_partition(block, 4), cells + (rank & -4), rank) == (rank ^ 3));
  tile_of<32>(block, cells);
  tile_of<8>(cg::tiled_partition<16>(block), cells);
  votes(cg::tiled_partition<8>(block));
  atomicAdd(&finished, 1);
}

__global__ void wide_tiles() {
  __shared__ int cells[256];
  auto half = cg::tiled_partition<128>(cg::this_thread_block());
  // One half works as a whole while the other works in two parts.
  if (half.meta_group_rank()) {
    collectives(half);
  } else {
    tile_of<64>(half, cells);
  }
  atomicAdd(&finished, 1);
}

__global__ void scattered_lanes() {
  auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  unsigned lane = warp.thread_rank();
  cg::coalesced_group third = cg::labeled_partition(warp, 9 - lane % 3);
  HOLDS(third.thread_rank() == lane / 3 && third.size() == (lane % 3 == 2 ? 10 : 11));
  HOLDS(third.meta_group_rank() == lane % 3 && third.meta_group_size() == 3);
  collectives(third);
  votes(third);
  cg::coalesced_group four = cg::tiled_partition(third, 4);
  HOLDS(four.shfl(lane, 0) == lane / 12 * 12 + lane % 3);
  HOLDS(four.size() == (lane < 24 ? 4 : third.size() - 8));
  HOLDS(cg::binary_partition(warp, lane < 5).size() == (lane < 5 ? 5 : 27));
  if (lane % 4 == 1) {
    cg::coalesced_group active = cg::coalesced_threads();
    HOLDS(active.all(lane % 4 == 1) && active.shfl(lane, active.thread_rank()) == lane);
  }
  atomicAdd(&finished, 1);
}

__global__ void copies(const char* text) {
  __shared__ __align__(4) char copy[200];
  cg::thread_block block = cg::this_thread_block();
  cg::memcpy_async(block, copy, text, 100);
  cg::memcpy_async(block, copy + 100, 99, text + 101, 150);
  cg::wait(block);
  for (int i = 0; i < 199; i++) HOLDS(copy[i] == char(i + (i >= 100)));
  atomicAdd(&finished, 1);
}

// Passes values round the whole grid.
__global__ void ring(unsigned* cells) {
  cg::grid_group grid = cg::this_grid();
  unsigned rank = grid.thread_rank(), size = grid.size(), value = rank;
  for (int round = 0; round < 20; round++) {
    cells[rank] = value;
    grid.sync();
    value = cells[(rank + 33) % size];
    grid.barrier_wait(grid.barrier_arrive());
  }
  HOLDS(grid.is_valid() && value == (rank + 20 * 33) % size);
  atomicAdd(&finished, 1);
}

static void expect_threads(unsigned threads) {
  unsigned count = 0, line = 0;
  OK(cudaDeviceSynchronize());
  OK(cudaMemcpyFromSymbol(&count, finished, 4));
  OK(cudaMemcpyFromSymbol(&line, failed_line, 4));
  if (line) printf("line %u failed\n", line);
  EXPECT(count == threads && line == 0);
  count = 0;
  OK(cudaMemcpyToSymbol(finished, &count, 4));
}

int main() {
  narrow_tiles<<<2, dim3(16, 4, 2)>>>();
  expect_threads(256);
  wide_tiles<<<2, 256>>>();
  expect_threads(512);
  scattered_lanes<<<1, 64>>>();
  expect_threads(64);

  std::vector<char> text(251);
  for (size_t i = 0; i < text.size(); i++) text[i] = char(i);
  copies<<<1, 48>>>(Buffer<char>(text));
  expect_threads(48);

  // Two grids at once must not count each other's arrivals.
  int blocks;
  OK(cudaDeviceGetAttribute(&blocks, cudaDevAttrMultiProcessorCount, 0));
  Buffer<unsigned> cells(2 * 64 * blocks);
  for (int i = 0; i < 2; i++) {
    cudaStream_t stream;
    OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    OK(cudaStreamSynchronize(0));
    unsigned* part = cells + i * 64 * blocks;
    void* arguments[] = {&part};
    OK(cudaLaunchCooperativeKernel(ring, blocks, 64, arguments, 0, stream));
  }
  expect_threads(2 * 64 * blocks);
  return finish();
}
