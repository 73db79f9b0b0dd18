// The gate's cases use the driver's harness. They run in front of the CPU driver and of a card.
#include <dlfcn.h>
#include <stdlib.h>
#include <time.h>

#include "harness.h"

static inline double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec / 1e9;
}

static inline size_t room(void) {
  size_t free, total;
  OK(cuMemGetInfo(&free, &total));
  return free;
}

static inline void *look_up(const char *name, cuuint64_t flags) {
  void *function = NULL;
  OK(cuGetProcAddress(name, &function, 12000, flags, NULL));
  TRUE(function);
  return function;
}

static inline CUgraphExec end_capture(CUstream stream) {
  CUgraph graph;
  CUgraphExec executable;
  OK(cuStreamEndCapture(stream, &graph));
  OK(cuGraphInstantiateWithFlags(&executable, graph, 0));
  OK(cuGraphDestroy(graph));
  return executable;
}
