// CUB 3 removed these, and code for CUDA 12 uses them.
#pragma once
#pragma clang system_header

#include_next <cub/thread/thread_operators.cuh>

#if CUB_MAJOR_VERSION >= 3
CUB_NAMESPACE_BEGIN
using Sum = ::cuda::std::plus<>;
using Difference = ::cuda::std::minus<>;
using Division = ::cuda::std::divides<>;
using Equality = ::cuda::std::equal_to<>;
using Inequality = ::cuda::std::not_equal_to<>;
using Min = ::cuda::minimum<>;
using Max = ::cuda::maximum<>;
CUB_NAMESPACE_END
#endif
