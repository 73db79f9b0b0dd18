// One case for each effect of a profile. Each prints what it saw.
#include <cstdio>
#include <cstring>
#include <unistd.h>

__global__ void scale(float *x, float by) { *x *= by; }
__global__ void number(unsigned *a) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  a[i] = i;
}
__global__ void count_wrong(const unsigned *a, unsigned *wrong) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (a[i] != i) atomicAdd(wrong, 1);
}
__global__ void forever(volatile float *x) {
  while (*x == 0) {}
}

// The device memory that is in RAM.
static long resident_mib() {
  char line[256];
  long kib = -1;
  FILE *status = fopen("/proc/self/status", "r");
  while (fgets(line, sizeof line, status)) sscanf(line, "RssShmem: %ld", &kib);
  fclose(status);
  return kib >> 10;
}

int main(int, char **argv) {
  auto is = [&](const char *name) { return !strcmp(argv[1], name); };
  float *x;
  unsigned *a, *wrong, words = 14 << 20;
  if (cudaMallocHost(&x, 4) || cudaMallocHost(&wrong, 4)) return 3;
  *x = *wrong = 0;
  if (is("subnormal")) {
    *x = 0x1p-120f;
    scale<<<1, 1>>>(x, 0x1p-10f);
    cudaDeviceSynchronize();
    printf("%a\n", *x * 0x1p10f);
  } else if (is("freed")) {
    cudaMalloc(&a, 4 * words);
    cudaMemset(a, 1, 4 * words);
    cudaFree(a);
    usleep(200000);
    printf("%ld\n", resident_mib());
  } else if (is("full")) {
    if (cudaMalloc(&a, 4 * words)) return 4;
    number<<<words / 256, 256>>>(a);
    count_wrong<<<words / 256, 256>>>(a, wrong);
    if (cudaDeviceSynchronize() || *wrong) return 5;
    printf("%ld\n", resident_mib());
  } else if (is("forever")) {
    forever<<<1, 1>>>(x);
    printf("%d\n", cudaDeviceSynchronize());
  } else if (is("idle")) {
    for (int i = 0; i < 8; i++, usleep(120000)) scale<<<1, 1>>>(x, 1), cudaDeviceSynchronize();
  }
}
