// Which error each mistake gives, and how long it lasts.
#include <thread>

#include "check.h"

__device__ int counter = 7;
__global__ void count_below(int limit) {
  assert(counter < limit);
  counter++;
}

// The call fails, and its error is the last one exactly once.
#define FAILS(call, error) \
  EXPECT(((call), cudaPeekAtLastError() == error) && cudaGetLastError() == error && !cudaGetLastError())

static int read_counter() {
  int value = 0;
  OK(cudaMemcpyFromSymbol(&value, counter, sizeof value));
  return value;
}

int main() {
  int host[4] = {};
  void* pointer = host;
  FAILS(cudaMalloc(&pointer, size_t(1) << 50), cudaErrorMemoryAllocation);
  EXPECT(!pointer);
  FAILS(cudaMalloc(nullptr, 4), cudaErrorInvalidValue);
  FAILS(cudaFree(host), cudaErrorInvalidValue);
  FAILS(cudaSetDevice(99), cudaErrorInvalidDevice);
  FAILS(cudaMemcpy(host, host + 1, 4, cudaMemcpyKind(7)), cudaErrorInvalidMemcpyDirection);
  FAILS(cudaMemcpy2D(host, 2, host + 2, 4, 4, 2, cudaMemcpyHostToHost), cudaErrorInvalidPitchValue);
  FAILS(cudaMemcpyToSymbol(host, host, 4), cudaErrorInvalidSymbol);
  FAILS(cudaMemcpyToSymbol(counter, host, 4, 1), cudaErrorInvalidValue);
  FAILS(cudaLaunchKernel(read_counter, 1, 1, nullptr), cudaErrorInvalidDeviceFunction);
  FAILS((count_below<<<0, 1>>>(9)), cudaErrorInvalidConfiguration);
  FAILS((count_below<<<1, dim3(32, 33)>>>(9)), cudaErrorInvalidConfiguration);
  FAILS((count_below<<<1, 1, 1 << 20>>>(9)), cudaErrorInvalidValue);
  EXPECT(!strcmp(cudaGetErrorName(cudaErrorAssert), "cudaErrorAssert"));
  EXPECT(!strcmp(cudaGetErrorString(cudaErrorMemoryAllocation), "out of memory"));

  std::thread([] { EXPECT(cudaSetDevice(99) == cudaErrorInvalidDevice); }).join();
  OK(cudaGetLastError());

  count_below<<<1, 1>>>(8);
  EXPECT(read_counter() == 8);
  count_below<<<1, 1>>>(8);
  EXPECT(cudaDeviceSynchronize() == cudaErrorAssert);
  EXPECT(cudaGetLastError() == cudaErrorAssert && cudaGetLastError() == cudaErrorAssert);
  EXPECT(cudaMalloc(&pointer, 4) == cudaErrorAssert);

  // A reset ends the error, and loads the module afresh.
  OK(cudaDeviceReset());
  OK(cudaGetLastError());
  EXPECT(read_counter() == 7);
  count_below<<<1, 1>>>(8);
  EXPECT(read_counter() == 8);
  return finish();
}
