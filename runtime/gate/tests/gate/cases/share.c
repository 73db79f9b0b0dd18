#include <pthread.h>

#include "gate.h"

typedef __typeof__(cuLaunchKernel) *Launch;

static double setting(const char *name, double otherwise) {
  return getenv(name) ? atof(getenv(name)) : otherwise;
}

static CUstream lone_stream(void) { return new_stream(CU_STREAM_NON_BLOCKING); }

// Keeps the device busy with KERNEL(STEPS) for DURATION seconds, starting at the time START, and
// prints the kernels that ended each second. WAY says how they are launched. It waits after each
// WAIT of them.
// With CPU_TIME it prints the part of the time in which it had a CPU.
void tenant(void) {
  const char *way = getenv("WAY");
  unsigned steps = setting("STEPS", 1000), blocks = setting("BLOCKS", 1);
  unsigned wait = setting("WAIT", 1e9), threads = blocks > 1 ? 256 : 1, each = 1;
  CUfunction function = kernel(getenv("KERNEL"));
  CUdeviceptr word;
  OK(cuMemAlloc(&word, 4));
  void *arguments[] = {&word, &steps};
  int per_thread = !strcmp(way, "per-thread"), fresh = !strcmp(way, "fresh-streams");
  cuuint64_t flags = per_thread ? CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM : 0;
  Launch start = look_up("cuLaunchKernel", flags);
  CUstream stream = per_thread || !strcmp(way, "legacy") ? NULL : lone_stream();
  CUlaunchConfig config = {blocks, 1, 1, threads, 1, 1, .hStream = stream};
#define START(stream) OK(start(function, blocks, 1, 1, threads, 1, 1, 0, stream, arguments, NULL))
  START(stream);
  OK(cuCtxSynchronize());

  CUgraphExec graph = NULL;
  if (!strcmp(way, "graph")) {
    OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    for (each = 0; each < 8; each++) START(stream);
    graph = end_capture(stream);
  }
  CUstream recording = !strcmp(way, "beside-capture") ? lone_stream() : NULL;
  if (recording) OK(cuStreamBeginCapture(recording, CU_STREAM_CAPTURE_MODE_GLOBAL));

  while (now() < setting("START", 0)) usleep(1000);
  double began = now(), end = began + setting("DURATION", 1);
  clock_t used = clock();
  long launches = 0;
  while (now() < end) {
    if (graph) {
      OK(cuGraphLaunch(graph, stream));
    } else if (!strcmp(way, "extended")) {
      OK(cuLaunchKernelEx(&config, function, arguments, NULL));
    } else if (fresh) {
      CUstream once = new_stream(0);
      START(once);
      OK(cuStreamDestroy(once));
    } else {
      START(stream);
    }
    if (++launches % wait == 0 && !recording) OK(cuCtxSynchronize());
  }
  if (recording) end_capture(recording);
  OK(cuCtxSynchronize());
  double done = getenv("CPU_TIME") ? (double)(clock() - used) / CLOCKS_PER_SEC : launches * each;
  printf("%f\n", done / (now() - began));
}

static volatile int captured;

static void *keep_launching(void *context) {
  OK(cuCtxSetCurrent(context));
  CUstream stream = lone_stream();
  while (!captured) {
    launch("linger", stream, 0, 100);
    usleep(200);
  }
  return NULL;
}

// The meter has reason to ask about both streams all through the capture.
void the_meter_spoils_no_capture(void) {
  volatile unsigned *word = shared_words(1);
  CUstream first = new_stream(0), joined = new_stream(0);
  CUcontext context;
  CUevent event;
  pthread_t other;
  OK(cuCtxGetCurrent(&context));
  OK(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
  launch("count", first, ADDRESS(word), 0);
  launch("linger", NULL, 0, 1000);
  launch("linger", first, 0, 10000);
  launch("linger", joined, 0, 10000);
  pthread_create(&other, NULL, keep_launching, context);

  OK(cuStreamBeginCapture(first, CU_STREAM_CAPTURE_MODE_GLOBAL));
  OK(cuEventRecord(event, first));
  OK(cuStreamWaitEvent(joined, event, 0));
  for (int i = 0; i < 50; i++) {
    launch("count", i % 2 ? first : joined, ADDRESS(word), 0);
    usleep(1000);
  }
  OK(cuEventRecord(event, joined));
  OK(cuStreamWaitEvent(first, event, 0));
  CUgraphExec graph = end_capture(first);
  captured = 1;
  pthread_join(other, NULL);
  OK(cuGraphLaunch(graph, first));
  OK(cuCtxSynchronize());
  EQUAL(*word, 51);
}

void a_kernel_may_wait_for_a_launch_that_is_held_back(void) {
  volatile unsigned *words = shared_words(2);
  CUstream waiter = lone_stream(), other = lone_stream();
  launch("count", other, ADDRESS(words + 1), 0);
  OK(cuCtxSynchronize());
  launch("await", waiter, ADDRESS(words), 0);
  usleep(200000);
  launch("count", other, ADDRESS(words), 0);
  OK(cuCtxSynchronize());
}

void fault(void) {
  launch("count", NULL, 8, 0);
  EQUAL(cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS);
}

static int ascending(const void *a, const void *b) {
  return (*(double *)a > *(double *)b) - (*(double *)a < *(double *)b);
}

// Takes turns between the real driver and the gate, each with LAUNCHES of KERNEL(STEPS). Prints the
// median nanoseconds of a launch on the driver, and the median of what the gate adds in a round.
// With FINISH, the time runs until the kernels end.
void cost(void) {
  void *real = dlopen("libcuda-real.so.1", RTLD_NOW | RTLD_NOLOAD);
  TRUE(real);
  Launch ways[] = {dlsym(real, "cuLaunchKernel"), cuLaunchKernel};
  CUfunction function = kernel(getenv("KERNEL"));
  CUstream stream = strcmp(getenv("WAY"), "legacy") ? new_stream(0) : NULL;
  unsigned rounds = setting("ROUNDS", 1), launches = setting("LAUNCHES", 1);
  unsigned steps = setting("STEPS", 1), blocks = setting("BLOCKS", 1);
  unsigned threads = blocks > 1 ? 256 : 1, finish = setting("FINISH", 0);
  CUdeviceptr word;
  OK(cuMemAlloc(&word, 4));
  void *arguments[] = {&word, &steps};
  double nanoseconds[2][rounds];
  for (unsigned turn = 0; turn < 2 * rounds; turn++) {
    // Each goes first in every other round.
    int way = (turn ^ turn >> 1) & 1;
    double began = now();
    for (unsigned i = 0; i < launches; i++) {
      OK(ways[way](function, blocks, 1, 1, threads, 1, 1, 0, stream, arguments, NULL));
    }
    if (finish) OK(cuStreamSynchronize(stream));
    nanoseconds[way][turn / 2] = (now() - began) * 1e9 / launches;
    OK(cuStreamSynchronize(stream));
    usleep(setting("REST", 0));
  }
  for (unsigned round = 0; round < rounds; round++) nanoseconds[1][round] -= nanoseconds[0][round];
  for (int way = 0; way < 2; way++) {
    qsort(nanoseconds[way], rounds, sizeof(double), ascending);
    printf("%f ", nanoseconds[way][rounds / 2]);
  }
  puts("");
}
