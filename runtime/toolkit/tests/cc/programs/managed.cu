// A managed variable is managed memory, and a reset gives it its first value again.
#include "check.h"

__managed__ int total = 7;

__global__ void add(int* through) { atomicAdd(through, total); }

int main() {
  for (int round = 0; round < 2; round++) {
    cudaPointerAttributes about;
    OK(cudaPointerGetAttributes(&about, &total));
    EXPECT(about.type == cudaMemoryTypeManaged && total == 7);
    int value = 20;
    OK(cudaMemcpyToSymbol(total, &value, sizeof value));
    add<<<1, 1>>>(&total);
    OK(cudaDeviceSynchronize());
    EXPECT(total == 40);
    OK(cudaDeviceReset());
  }
  return finish();
}
