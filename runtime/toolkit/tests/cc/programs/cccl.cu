// A Thrust sort and a CUB scan, over enough blocks that they wait for each other's results.
#include <thrust/device_ptr.h>
#include <thrust/sort.h>

#include <algorithm>
#include <cub/device/device_scan.cuh>
#include <numeric>
#include <random>

#include "check.h"

// Names from the releases that come with CUDA 12.
struct Twice : thrust::unary_function<int, int> {};
static_assert(sizeof(Twice::result_type) == 4 && thrust::identity<int>()(3) == 3, "");
static_assert(cub::Sum()(1, 2) == 3 && cub::Max()(1, 2) == 2, "");

int main() {
  std::vector<unsigned> values(100003);
  std::generate(values.begin(), values.end(), std::mt19937(1));
  Buffer<unsigned> keys(values), sums(values.size());
  unsigned *first = keys, *out = sums;

  thrust::sort(thrust::device_pointer_cast(first), thrust::device_pointer_cast(first) + values.size());
  std::sort(values.begin(), values.end());
  EXPECT(keys.read() == values);

  size_t bytes = 0;
  OK(cub::DeviceScan::InclusiveSum(nullptr, bytes, first, out, values.size()));
  Buffer<char> storage(bytes);
  OK(cub::DeviceScan::InclusiveSum(storage, bytes, first, out, values.size()));
  std::partial_sum(values.begin(), values.end(), values.begin());
  EXPECT(sums.read() == values);
  return finish();
}
