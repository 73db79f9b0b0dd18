// Fills device memory until it is refused, then shows that the device still works.
#include <cstdio>
#include <cuda_runtime.h>

int main() {
  const size_t chunk = 16 << 20;
  size_t held = 0;
  void *last = nullptr, *next;
  cudaError_t error;
  while ((error = cudaMalloc(&next, chunk)) == cudaSuccess) {
    // Touching the pages charges them to the pod.
    if (cudaMemset(next, 1, chunk) || cudaDeviceSynchronize()) return 1;
    last = next;
    held += chunk;
  }
  if (cudaFree(last) || cudaMalloc(&next, chunk)) return 1;
  printf("%s after %zu MiB\n", cudaGetErrorName(error), held >> 20);
}
