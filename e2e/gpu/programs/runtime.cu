// Usage: runtime [QUOTA_MIB]. Runs 100 kernels and a graph, and then meets the quota.
#include <cstdio>
#include <cstdlib>

#define CHECK(condition) \
  if (!(condition)) return printf("line %d: %s\n", __LINE__, #condition), 1

__global__ void add(int *a) { a[blockIdx.x * blockDim.x + threadIdx.x] += threadIdx.x; }

int main(int count, char **arguments) {
  int *a, last;
  CHECK(cudaMalloc(&a, 4096) == cudaSuccess);
  cudaMemset(a, 0, 4096);
  for (int i = 0; i < 100; i++) add<<<4, 256>>>(a);
  cudaDeviceSynchronize();

  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  for (int i = 0; i < 10; i++) add<<<4, 256, 0, stream>>>(a);
  CHECK(cudaStreamEndCapture(stream, &graph) == cudaSuccess);
  cudaGraphInstantiateWithFlags(&executable, graph, 0);
  cudaGraphLaunch(executable, stream);
  CHECK(cudaStreamSynchronize(stream) == cudaSuccess);
  cudaMemcpy(&last, a + 1023, sizeof last, cudaMemcpyDeviceToHost);
  CHECK(last == 110 * 255);

  cudaDeviceProp device;
  size_t room, total, again;
  cudaGetDeviceProperties(&device, 0);
  cudaMemGetInfo(&room, &total);
  if (count > 1) {
    CHECK(total >> 20 == strtoul(arguments[1], nullptr, 10) && device.totalGlobalMem == total);
    CHECK(cudaMalloc(&a, room + 1) == cudaErrorMemoryAllocation);
    CHECK(cudaMalloc(&a, room / 2) == cudaSuccess && cudaDeviceReset() == cudaSuccess);
    CHECK(cudaMemGetInfo(&again, &total) == cudaSuccess && again >= room && again - room < 4 << 20);
  }
  printf("right on %s, with %zu of %zu MiB free\n", device.name, room >> 20, total >> 20);
}
