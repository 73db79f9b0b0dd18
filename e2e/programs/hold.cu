// Holds 32 MiB and keeps checking it with a kernel, for as long as nothing goes wrong.
#include <cstdio>
#include <cuda_runtime.h>
#include <unistd.h>

const unsigned pages = 8192, page = 1024;

__global__ void step(unsigned *data, unsigned round, unsigned *wrong) {
  unsigned *word = &data[(blockIdx.x * blockDim.x + threadIdx.x) * page];
  if ((*word)++ != round) atomicAdd(wrong, 1);
}

int main() {
  const size_t bytes = sizeof(unsigned) * pages * page;
  unsigned *data, *wrong, found = 0;
  if (cudaMalloc(&data, bytes) || cudaMemset(data, 0, bytes)) return 1;
  if (cudaMalloc(&wrong, sizeof found) || cudaMemset(wrong, 0, sizeof found)) return 1;
  for (unsigned round = 0;; round++) {
    step<<<pages / 256, 256>>>(data, round, wrong);
    if (cudaMemcpy(&found, wrong, sizeof found, cudaMemcpyDeviceToHost) || found) return 2;
    printf("%u\n", round);
    fflush(stdout);
    usleep(250000);
  }
}
