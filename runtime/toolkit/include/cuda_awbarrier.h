// nvcuda::experimental::awbarrier, the forerunner of cuda::barrier.
#pragma once

#include "cuda_awbarrier_primitives.h"

#ifdef __CUDA__
#pragma clang system_header

namespace nvcuda {
namespace experimental {

class awbarrier {
  __mbarrier_t word;

 public:
  class arrival_token {
    friend class awbarrier;
    __mbarrier_token_t state;
    __device__ explicit arrival_token(__mbarrier_token_t state) : state(state) {}

   public:
    arrival_token() = default;
    __device__ unsigned pending_count() const { return __mbarrier_token_pending_count(state); }
  };

  awbarrier() = default;
  awbarrier(const awbarrier&) = delete;
  awbarrier& operator=(const awbarrier&) = delete;

  static __host__ __device__ unsigned max() { return __mbarrier_maximum_count(); }
  __device__ arrival_token arrive() { return arrival_token(__mbarrier_arrive(&word)); }
  __device__ arrival_token arrive_and_drop() { return arrival_token(__mbarrier_arrive_and_drop(&word)); }
  __device__ bool timed_wait(arrival_token token, unsigned nanoseconds) {
    return __mbarrier_try_wait(&word, token.state, nanoseconds);
  }
  __device__ bool timed_wait_parity(bool phase, unsigned nanoseconds) {
    return __mbarrier_try_wait_parity(&word, phase, nanoseconds);
  }
  __device__ void wait(arrival_token token) {
    while (!__mbarrier_test_wait(&word, token.state)) {}
  }
  __device__ void arrive_and_wait() { wait(arrive()); }

  friend class pipeline;
  friend __device__ void init(awbarrier* barrier, unsigned count);
  friend __device__ void inval(awbarrier* barrier);
};

inline __device__ void init(awbarrier* barrier, unsigned count) { __mbarrier_init(&barrier->word, count); }
inline __device__ void inval(awbarrier* barrier) { __mbarrier_inval(&barrier->word); }

}
}
#endif
