// Usage: PROGRAM CASE KERNELS.ptx
#include "harness.h"

#include <dlfcn.h>

CUmodule module;
const char *kernels;

void equal(long long actual, long long expected, const char *text, const char *file, int line) {
  if (actual == expected) return;
  fprintf(stderr, "%s:%d: %s gave %lld, not %lld\n", file, line, text, actual, expected);
  _exit(1);
}

void load(void) { OK(cuModuleLoad(&module, kernels)); }

CUfunction kernel(const char *name) {
  CUfunction function;
  OK(cuModuleGetFunction(&function, module, name));
  return function;
}

CUresult launch_grid(const char *name, unsigned blocks, unsigned threads, CUstream stream,
                     CUdeviceptr p, unsigned n) {
  void *arguments[] = {&p, &n};
  return cuLaunchKernel(kernel(name), blocks, 1, 1, threads, 1, 1, 0, stream, arguments, NULL);
}

void launch(const char *name, CUstream stream, CUdeviceptr p, unsigned n) {
  OK(launch_grid(name, 1, 1, stream, p, n));
}

CUstream new_stream(unsigned flags) {
  CUstream stream;
  OK(cuStreamCreate(&stream, flags));
  return stream;
}

volatile unsigned *shared_words(size_t count) {
  void *words;
  OK(cuMemAllocHost(&words, 4 * count));
  return memset(words, 0, 4 * count);
}

CUdeviceptr global(const char *name) {
  CUdeviceptr address;
  OK(cuModuleGetGlobal(&address, NULL, module, name));
  return address;
}

int main(int count, char **arguments) {
  EQUAL(count, 3);
  // A hang fails the case.
  alarm(60);
  void (*run)(void) = dlsym(RTLD_DEFAULT, arguments[1]);
  TRUE(run);
  CUcontext context;
  EQUAL(cuDevicePrimaryCtxRetain(&context, 0), CUDA_ERROR_NOT_INITIALIZED);
  OK(cuInit(0));
  OK(cuDevicePrimaryCtxRetain(&context, 0));
  OK(cuCtxSetCurrent(context));
  kernels = arguments[2];
  load();
  run();
  return 0;
}
