// Thrust 3 removed these, and code for CUDA 12 uses them.
#pragma once
#pragma clang system_header

#include_next <thrust/functional.h>

#if THRUST_MAJOR_VERSION >= 3
#include <cuda/std/functional>

THRUST_NAMESPACE_BEGIN
template <class _A, class _R> struct unary_function {
  using argument_type = _A;
  using result_type = _R;
};
template <class _A, class _B, class _R> struct binary_function {
  using first_argument_type = _A;
  using second_argument_type = _B;
  using result_type = _R;
};
template <class _T = void> struct identity : unary_function<_T, _T> {
  _CCCL_HOST_DEVICE constexpr _T operator()(const _T& __x) const { return __x; }
};
template <> struct identity<void> : ::cuda::std::identity {};
THRUST_NAMESPACE_END
#endif
