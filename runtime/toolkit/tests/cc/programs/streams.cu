// Devices, streams, events, and the ways to launch.
#include <thread>

#include "check.h"

__global__ void append(int* number, int digit) { *number = *number * 10 + digit; }

__global__ void __launch_bounds__(128) reverse(int* x) {
  extern __shared__ int staged[];
  staged[threadIdx.x] = x[threadIdx.x];
  __syncthreads();
  x[threadIdx.x] = staged[blockDim.x - 1 - threadIdx.x];
}

template <class F> __global__ void call(F f) { f(); }

static void device() {
  int count = 0, warp = 0, chosen = -1;
  cudaDeviceProp p;
  OK(cudaGetDeviceCount(&count));
  OK(cudaSetDeviceFlags(cudaDeviceMapHost | cudaDeviceScheduleYield));
  OK(cudaSetDevice(0));
  OK(cudaGetDeviceProperties(&p, 0));
  OK(cudaDeviceGetAttribute(&warp, cudaDevAttrWarpSize, 0));
  OK(cudaChooseDevice(&chosen, &p));
  EXPECT(count >= 1 && chosen == 0 && warp == 32 && p.warpSize == 32 && p.name[0]);
  EXPECT(p.major >= 7 && p.maxThreadsDim[2] == 64 && p.sharedMemPerBlock == 48 << 10);
}

static void order() {
  int* number;
  cudaStream_t first, second;
  cudaEvent_t start, done;
  OK(cudaMallocManaged(&number, sizeof(int)));
  OK(cudaStreamCreate(&first));
  OK(cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking));
  OK(cudaEventCreate(&start));
  OK(cudaEventCreate(&done, cudaEventBlockingSync));
  OK(cudaMemsetAsync(number, 0, sizeof(int), first));
  OK(cudaEventRecord(start, first));
  append<<<1, 1, 0, first>>>(number, 1);
  OK(cudaLaunchHostFunc(first, [](void* n) { *(int*)n = *(int*)n * 10 + 2; }, number));
  OK(cudaEventRecord(done, first));
  OK(cudaStreamWaitEvent(second, done));
  int digit = 3;
  void* args[] = {&number, &digit};
  OK(cudaLaunchKernel(append, 1, 1, args, 0, second));
  call<<<1, 1, 0, second>>>([=] __device__ { *number = *number * 10 + 4; });
  OK(cudaStreamSynchronize(second));
  EXPECT(*number == 1234);
  float elapsed = -1;
  OK(cudaEventElapsedTime(&elapsed, start, done));
  EXPECT(elapsed > 0);

  // A launch among another's arguments goes first, with its own shape.
  *number = 0;
  append<<<1, 1>>>(number, (reverse<<<1, 1, sizeof(int)>>>(number), append<<<1, 1>>>(number, 5), 6));
  OK(cudaStreamSynchronize(0));
  EXPECT(*number == 56);
  OK(cudaStreamDestroy(first));
  OK(cudaStreamDestroy(second));
  OK(cudaEventDestroy(start));
  OK(cudaEventDestroy(done));
  OK(cudaFree(number));
}

// This program is built with --default-stream per-thread.
static void threads() {
  unsigned long long ids[2], own;
  auto work = [&](int index) {
    OK(cudaStreamGetId(0, &ids[index]));
    Buffer<int> x({1, 2, 3});
    reverse<<<1, 3, 3 * sizeof(int)>>>(x);
    EXPECT(x.read() == std::vector<int>({3, 2, 1}));
  };
  std::thread other(work, 1);
  work(0);
  other.join();
  OK(cudaStreamGetId(cudaStreamPerThread, &own));
  EXPECT(ids[0] == own && ids[1] != own);
}

static void occupancy() {
  cudaFuncAttributes attributes;
  int grid = 0, block = 0, resident = 0;
  OK(cudaFuncGetAttributes(&attributes, reverse));
  OK(cudaOccupancyMaxPotentialBlockSizeVariableSMem(&grid, &block, reverse, [](int n) { return 4 * n; }));
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, reverse, block, 4 * block));
  EXPECT(attributes.maxThreadsPerBlock == 128 && block >= 32 && block <= 128);
  EXPECT(resident >= 1 && grid >= resident);
}

int main() {
  device();
  order();
  threads();
  occupancy();
  return finish();
}
