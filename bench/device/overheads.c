// What the driver costs a C program: launches, allocations, copies and idling.
#include "bench.h"

// Sets `best` to the least time of one repetition over several rounds, in microseconds.
#define TIME(best, repetitions, body, finish)                     \
  do {                                                            \
    best = 1e30;                                                  \
    for (int round = 0; round < 7; round++) {                     \
      double start = micros(CLOCK_MONOTONIC);                     \
      for (int i = 0; i < (repetitions); i++) { body; }           \
      finish;                                                     \
      double each = (micros(CLOCK_MONOTONIC) - start) / (repetitions); \
      if (each < best) best = each;                               \
    }                                                             \
  } while (0)

static void launches(CUmodule module, CUfunction empty) {
  double time;
  TIME(time, 20000, launch(empty, 1, 32, NULL); CHECK(cuCtxSynchronize()), );
  printf("empty launch and synchronise   %10.2f us\n", time);
  TIME(time, 20000, launch(empty, 1, 32, NULL), CHECK(cuCtxSynchronize()));
  printf("queued empty launch            %10.2f us\n", time);

  CUfunction compute;
  CUdeviceptr out;
  unsigned steps = 200;
  void *arguments[] = {&out, &steps};
  CHECK(cuModuleGetFunction(&compute, module, "compute"));
  CHECK(cuMemAlloc(&out, 4));
  for (unsigned blocks = 16; blocks <= 16384; blocks *= blocks < 1024 ? 4 : 16) {
    double queued;
    int count = 16384 / blocks;
    TIME(time, count, launch(compute, blocks, 256, arguments); CHECK(cuCtxSynchronize()), );
    TIME(queued, count, launch(compute, blocks, 256, arguments), CHECK(cuCtxSynchronize()));
    printf("compute, %5u blocks          %10.2f us, queued %.2f\n", blocks, time, queued);
  }
}

static void memory(size_t bytes) {
  // Through volatile pointers, so that the peers are really called.
  void *(*volatile copy)(void *, const void *, size_t) = memcpy;
  void *(*volatile fill)(void *, int, size_t) = memset;
  char *a = fill(malloc(bytes), 1, bytes), *b = fill(malloc(bytes), 2, bytes);
  int count = 1 + (32 << 20) / bytes;
  double pool, peer, in, out, peer_fill, ours_fill;
  CUdeviceptr device;
  TIME(pool, 1000, CHECK(cuMemAlloc(&device, bytes)); CHECK(cuMemFree(device)), );
  CHECK(cuMemAlloc(&device, bytes));
  TIME(peer, count, copy(a, b, bytes), );
  TIME(in, count, CHECK(cuMemcpyHtoD(device, b, bytes)), );
  TIME(out, count, CHECK(cuMemcpyDtoH(a, device, bytes)), );
  TIME(peer_fill, count, fill(a, 3, bytes), );
  TIME(ours_fill, count, CHECK(cuMemsetD8(device, 3, bytes)); CHECK(cuCtxSynchronize()), );
  printf("%7zu KiB: allocate and free %10.2f us; to device %.2fx memcpy, from %.2fx; fill %.2fx memset\n",
         bytes >> 10, pool, peer / in, peer / out, peer_fill / ours_fill);
  CHECK(cuMemFree(device));
  free(a);
  free(b);
}

int main(void) {
  double start = micros(CLOCK_MONOTONIC);
  CUcontext context;
  CUmodule module;
  CUfunction empty;
  CUdeviceptr word;
  char name[64];
  CHECK(cuInit(0));
  CHECK(cuCtxCreate(&context, 0, 0));
  CHECK(cuModuleLoadData(&module, PTX));
  CHECK(cuModuleGetFunction(&empty, module, "empty"));
  CHECK(cuMemAlloc(&word, 4));
  launch(empty, 1, 32, NULL);
  CHECK(cuMemcpyDtoH(name, word, 4));
  double first = micros(CLOCK_MONOTONIC) - start;
  CHECK(cuDeviceGetName(name, sizeof name, 0));
  printf("%s\ncuInit to first result         %10.2f us\n", name, first);

  launches(module, empty);
  for (size_t bytes = 256 << 10; bytes <= 256 << 20; bytes *= 4) memory(bytes);

  // By now the pool has given its pages back.
  sleep(2);
  start = micros(CLOCK_PROCESS_CPUTIME_ID);
  usleep(500000);
  printf("CPU used in half a second idle %10.2f us\n", micros(CLOCK_PROCESS_CPUTIME_ID) - start);
  return 0;
}
