// CUB 3 left these iterators to Thrust, and code for CUDA 12 uses them.
#pragma once
#pragma clang system_header

#include_next <cub/cub.cuh>

#if CUB_MAJOR_VERSION >= 3
#include <thrust/iterator/constant_iterator.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/discard_iterator.h>
#include <thrust/iterator/transform_iterator.h>

CUB_NAMESPACE_BEGIN
template <class _T, class = void> using ConstantInputIterator = THRUST_NS_QUALIFIER::constant_iterator<_T>;
template <class _T, class = void> using CountingInputIterator = THRUST_NS_QUALIFIER::counting_iterator<_T>;
template <class = void> using DiscardOutputIterator = THRUST_NS_QUALIFIER::discard_iterator<>;
template <class _T, class _Op, class _From, class = void>
using TransformInputIterator = THRUST_NS_QUALIFIER::transform_iterator<_Op, _From, _T, _T>;
CUB_NAMESPACE_END
#endif
