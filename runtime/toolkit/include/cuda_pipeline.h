// nvcuda::experimental::pipeline, the forerunner of cuda::pipeline.
#pragma once

#include "cuda_awbarrier.h"
#include "cuda_pipeline_primitives.h"

#ifdef __CUDA__
#pragma clang system_header

namespace nvcuda {
namespace experimental {

class pipeline {
  size_t committed = 0;

 public:
  __device__ pipeline() {}
  pipeline(const pipeline&) = delete;
  pipeline& operator=(const pipeline&) = delete;

  // Gives the batch's number.
  __device__ size_t commit() { return __pipeline_commit(), committed++; }
  __device__ void wait(size_t batch) { __pipeline_wait_prior(batch < committed ? committed - 1 - batch : 0); }
  template <unsigned _Pending> __device__ void wait_prior() { __pipeline_wait_prior(_Pending); }
  __device__ void commit_and_wait() { wait(commit()); }
  __device__ void arrive_on(awbarrier& barrier) { __pipeline_arrive_on(&barrier.word); }
};

template <class _T> __VGPU_DEVICE void memcpy_async(_T& to, const _T& from, pipeline&) {
  const size_t piece = alignof(_T) < 16 ? alignof(_T) : 16;
  if (piece < 4 || !__isShared(&to) || !__isGlobal(&from)) {
    __builtin_memcpy(&to, &from, sizeof to);
    return;
  }
  for (size_t at = 0; at < sizeof to; at += piece) {
    __pipeline_memcpy_async((char*)&to + at, (const char*)&from + at, piece);
  }
}

// What the source lacks is filled with zeros.
template <class _T, size_t _To, size_t _From>
__VGPU_DEVICE void memcpy_async(_T (*to)[_To], const _T (*from)[_From], pipeline& pipe) {
  static_assert(_From <= _To, "the source is longer than the destination");
  for (size_t i = 0; i < _From; i++) memcpy_async((*to)[i], (*from)[i], pipe);
  __builtin_memset(*to + _From, 0, sizeof(_T) * (_To - _From));
}

}
}
#endif
