// In this file alone, the null stream is the calling thread's own.
#define CUDA_API_PER_THREAD_DEFAULT_STREAM
#include "harness.h"

void a_source_may_choose_the_threads_stream(void) {
  volatile unsigned *word = shared_words(1);
  unsigned long long null, own;
  CUgraph graph;
  OK(cuStreamGetId(NULL, &null));
  OK(cuStreamGetId(CU_STREAM_PER_THREAD, &own));
  EQUAL(null, own);
  OK(cuMemsetD32(ADDRESS(word), 7, 1));
  EQUAL(*word, 7);
  // The legacy stream could not be captured, and would give another error.
  OK(cuStreamBeginCapture(NULL, CU_STREAM_CAPTURE_MODE_GLOBAL));
  EQUAL(cuMemsetD32(ADDRESS(word), 8, 1), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  EQUAL(cuStreamEndCapture(NULL, &graph), CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
}
