// mma.h, and the headers for asynchronous copies and barriers.
#include <cuda_pipeline.h>
#include <mma.h>

#include "check.h"

using namespace nvcuda;
using wmma::col_major;
using wmma::row_major;

enum { STRIDE = 32 };

// Computes 2 * (A * B + C), after starting from a fill.
template <int M, int N, int K, class T, class A, class B, class Memory, class Sum>
__global__ void product(const Memory* a, const Memory* b, const Sum* c, Sum* d) {
  wmma::fragment<wmma::matrix_a, M, N, K, T, A> left;
  wmma::fragment<wmma::matrix_b, M, N, K, T, B> right;
  wmma::fragment<wmma::accumulator, M, N, K, Sum> sums, addend;
  wmma::fill_fragment(sums, Sum(0));
  wmma::load_matrix_sync(left, a, STRIDE);
  wmma::load_matrix_sync(right, b, STRIDE);
  wmma::load_matrix_sync(addend, c, STRIDE, wmma::mem_col_major);
  wmma::mma_sync(sums, left, right, sums);
  for (int i = 0; i < sums.num_elements; i++) sums.x[i] = Sum(2) * (sums.x[i] + addend.x[i]);
  wmma::store_matrix_sync(d, sums, STRIDE, wmma::mem_row_major);
}

template <int M, int N, int K, class T, class Sum, class A, class B, class Memory = T> void check() {
  const auto number = [](int at, int seed) { return (at * at + seed * at) % 13 % 7; };
  std::vector<Memory> a, b;
  std::vector<Sum> c;
  for (int at = 0; at < STRIDE * STRIDE; at++) {
    a.push_back(number(at, 1)), b.push_back(number(at, 2)), c.push_back(number(at, 3));
  }
  Buffer<Memory> left(a), right(b);
  Buffer<Sum> addend(c), output(c.size());
  product<M, N, K, T, A, B, Memory, Sum><<<1, 32>>>(left, right, addend, output);
  const std::vector<Sum> found = output.read();
  int wrong = 0;
  for (int at = 0; at < M * N; at++) {
    int row = at / N, column = at % N, sum = number(column * STRIDE + row, 3);
    for (int k = 0; k < K; k++) {
      sum += number(__is_same(A, row_major) ? row * STRIDE + k : k * STRIDE + row, 1) *
             number(__is_same(B, row_major) ? k * STRIDE + column : column * STRIDE + k, 2);
    }
    wrong += int(found[row * STRIDE + column]) != 2 * sum;
  }
  EXPECT(wrong == 0);
}

// Each thread reads what another copied in.
__global__ void staged(const int2* in, int* out) {
  __shared__ int2 first[64], second[64];
  __shared__ experimental::awbarrier barrier;
  const int t = threadIdx.x;
  if (t == 0) init(&barrier, 64);
  __syncthreads();
  experimental::pipeline pipe;
  memcpy_async(first[t], in[t], pipe);
  __pipeline_memcpy_async(&second[t], &in[t], sizeof(int2), sizeof(int));
  pipe.commit_and_wait();
  barrier.arrive_and_wait();
  out[t] = first[63 - t].y + second[63 - t].x + second[63 - t].y;
}

int main() {
  check<16, 16, 16, half, float, row_major, col_major>();
  check<32, 8, 16, half, half, col_major, row_major>();
  check<8, 32, 16, nv_bfloat16, float, row_major, row_major>();
  check<16, 16, 16, unsigned char, int, col_major, col_major>();
  check<16, 16, 8, wmma::precision::tf32, float, row_major, col_major, float>();
  check<8, 8, 4, double, double, row_major, col_major>();

  std::vector<int2> pairs;
  for (int t = 0; t < 64; t++) pairs.push_back({t, 100 * t});
  Buffer<int2> in(pairs);
  Buffer<int> out(64);
  staged<<<1, 64>>>(in, out);
  EXPECT(out.read()[0] == 6363 && out.read()[60] == 303);
  return finish();
}
