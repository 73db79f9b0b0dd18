// An ordinary CUDA program: sums 1 to 2^20 with shared memory, barriers and an atomic.
#include <cstdio>
#include <cuda_runtime.h>

__global__ void sum(unsigned long long *total) {
  __shared__ unsigned long long part[256];
  part[threadIdx.x] = blockIdx.x * blockDim.x + threadIdx.x + 1;
  for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) part[threadIdx.x] += part[threadIdx.x + half];
  }
  if (threadIdx.x == 0) atomicAdd(total, part[0]);
}

int main() {
  int devices = 0;
  if (cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0) {
    puts("no device");
    return 0;
  }
  cudaDeviceProp device;
  unsigned long long *total, result = 0;
  cudaGetDeviceProperties(&device, 0);
  cudaMalloc(&total, sizeof result);
  cudaMemset(total, 0, sizeof result);
  sum<<<4096, 256>>>(total);
  cudaMemcpy(&result, total, sizeof result, cudaMemcpyDeviceToHost);
  if (cudaError_t error = cudaGetLastError()) {
    puts(cudaGetErrorString(error));
    return 1;
  }
  printf("%d device of %zu MiB, sum %llu\n", devices, device.totalGlobalMem >> 20, result);
}
