// Kernels that launch kernels.
#include "check.h"

struct Range { short first; double count; };

// Children end before a tail launch starts, however deep they go.
__global__ void total(const int* leaves, int count, int* result) {
  for (int i = 0; i < count; i++) *result += leaves[i];
}
template <int Fan> __global__ void split(Range range, int* leaves, int* result) {
  if (range.count == 1) {
    leaves[range.first] = range.first;
    return;
  }
  if (result && threadIdx.x == 0) total<<<1, 1, 0, cudaStreamTailLaunch>>>(leaves, range.count, result);
  Range part{short(range.first + threadIdx.x * range.count / Fan), range.count / Fan};
  split<Fan><<<1, Fan, 0, cudaStreamFireAndForget>>>(part, leaves, nullptr);
}

static __global__ void append(int* number, int digit) { *number = *number * 10 + digit; }

__global__ void in_order(int* results) {
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  for (int digit = 1; digit <= 3; digit++) append<<<1, 1, 0, stream>>>(results, digit);
  cudaMemcpyAsync(results + 1, results, sizeof(int), cudaMemcpyDeviceToDevice, stream);
  cudaMemsetAsync(results, 1, 2, stream);
  cudaStreamDestroy(stream);
  append<<<0, 1>>>(results, 9);
  results[2] = cudaGetLastError();
  results[3] = cudaGetLastError();
}

__global__ void flood(int* number) { append<<<1, 1>>>(number, 1); }

int main() {
  Buffer<int> leaves(64), result(1), results(4);
  split<4><<<1, 4>>>(Range{0, 64}, leaves, result);
  EXPECT(result.read()[0] == 63 * 64 / 2);

  in_order<<<1, 1>>>(results);
  EXPECT((results.read() == std::vector<int>{0x101, 123, cudaErrorInvalidConfiguration, cudaSuccess}));

  flood<<<200, 200>>>(result);
  EXPECT(cudaGetLastError() == cudaErrorLaunchPendingCountExceeded);
  return finish();
}
