// Prints the milliseconds of one long launch and of many short ones, for runs under different limits.
#include "bench.h"

int main(void) {
  CUcontext context;
  CUmodule module;
  CUfunction compute;
  CUdeviceptr out;
  unsigned steps = 200;
  void *arguments[] = {&out, &steps};
  CHECK(cuInit(0));
  CHECK(cuCtxCreate(&context, 0, 0));
  CHECK(cuModuleLoadData(&module, PTX));
  CHECK(cuModuleGetFunction(&compute, module, "compute"));
  CHECK(cuMemAlloc(&out, 4));
  // Means over several periods of a CPU limit. A best time would fall between its pauses.
  for (unsigned blocks = 1 << 19; blocks >= 64; blocks >>= 13) {
    launch(compute, 1, 256, arguments);
    CHECK(cuCtxSynchronize());
    double start = micros(CLOCK_MONOTONIC);
    for (unsigned done = 0; done < 1 << 19; done += blocks) {
      launch(compute, blocks, 256, arguments);
      CHECK(cuCtxSynchronize());
    }
    printf("%.1f ", (micros(CLOCK_MONOTONIC) - start) / 1e3);
  }
  return 0;
}
