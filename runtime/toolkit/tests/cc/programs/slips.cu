// What nvcc takes and clang alone would refuse.
#include "check.h"

#define READ_LANE(to) asm volatile("{ .reg .u32 %t1; mov.u32 %t1, %laneid; rem.u32 %0, %t1, %1; }" \
                                   : "=r"(to) : "r"(5))

template <class T> struct Box {
  T value;
  __device__ T get() const;
  __host__ __device__ Box(T);
};
template <class T> T Box<T>::get() const { return value; }
template <class T> Box<T>::Box(T value) : value(value) {}

int twice(int);
__host__ __device__ int twice(int x) { return 2 * x; }

__global__ void kernel(int* out);
void kernel(int* out) {
  __device__ __shared__ int lanes[8];
#pragma unroll
  int lane;
  READ_LANE(lane);
  lanes[threadIdx.x] = lane;
  __syncthreads();
  out[threadIdx.x] = twice(Box<int>(lanes[7 - threadIdx.x]).get());
}

main() {
  Buffer<int> out(8);
  kernel << <1, 8 >> > (out);
  EXPECT(out.read() == std::vector<int>({4, 2, 0, 8, 6, 4, 2, 0}) && twice(2) == 4);
  return finish();
}
