// cuda_fp16.h, cuda_bf16.h and cuda_fp8.h. The host rounds in software and the device by
// instructions, so each checks the other, and known values check both.
#include <cuda_fp8.h>

#include <random>

#include "check.h"

enum { RESULTS = 24, ROWS = 1 << 14 };

#define SAME_ON_BOTH(T, T2, name)                                                               \
  __host__ __device__ void compute(T a, T b, T c, float wide, int whole, float* out) {          \
    const T2 pair = __hfma2(T2(a, b), T2(b, c), T2(c, a)), order = __hltu2(T2(a, b), T2(b, c)); \
    T stepped = a;                                                                              \
    const float results[RESULTS] = {                                                            \
        a + b, a - b, a * b, a / b, pair.x, pair.y, order.x, order.y, __hmax(a, b), __hmin_nan(a, b), \
        __hadd_sat(a, b), __hfma_relu(a, b, c), -a, ++stepped, T(wide), T(whole), T(wide * (1 + 1e-12)), \
        __float2##name##_rz(wide), __float2##name##_ru(wide), __int2##name##_rd(whole),         \
        float(__##name##2int_rn(a)), float((unsigned char)a), float(__hisinf(a)), float(a >= b)}; \
    for (int i = 0; i < RESULTS; i++) out[i] = results[i];                                      \
  }
SAME_ON_BOTH(half, half2, half)
SAME_ON_BOTH(nv_bfloat16, nv_bfloat162, bfloat16)

template <class T> __host__ __device__ void row(const unsigned* bits, float* out) {
  T in[4];
  float wide;
  memcpy((void*)in, bits, sizeof in);
  memcpy(&wide, bits + 2, sizeof wide);
  compute(in[0], in[1], in[2], wide, int(bits[3]) >> bits[1] % 32, out);
}

template <class T> __global__ void rows(const unsigned* bits, float* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  row<T>(bits + 4 * i, out + RESULTS * i);
}

template <class T, class T2> __global__ void device_only(T* sum, T2* sums, float* out) {
  const T lane = int(threadIdx.x);
  atomicAdd(sum + 1, T(1));
  atomicAdd(sums, T2(T(2), T(-1)));
  out[threadIdx.x] = __shfl_xor_sync(~0u, hsqrt(lane * lane), 1) + h2exp2(T2(lane, __ldg(sum))).y;
}

template <class T, class T2> void check() {
  std::mt19937 random(1);
  std::vector<unsigned> bits(4 * ROWS);
  for (unsigned& word : bits) word = random() & (random() % 4 ? ~0u : 0xffc0fc00);
  Buffer<unsigned> input(bits);
  Buffer<float> output(RESULTS * ROWS);
  rows<T><<<ROWS / 128, 128>>>(input, output);
  const std::vector<float> found = output.read();
  for (int i = 0; i < ROWS && failures < 10; i++) {
    float expected[RESULTS];
    row<T>(&bits[4 * i], expected);
    for (int j = 0; j < RESULTS; j++) {
      const float a = found[RESULTS * i + j], b = expected[j];
      if (memcmp(&a, &b, sizeof a) == 0 || (a != a && b != b)) continue;
      failures++, printf("FAILED result %d of row %d: %a on the device, %a on the host\n", j, i, a, b);
    }
  }

  Buffer<T> sum(std::vector<T>{T(3), T(5)});
  Buffer<T2> sums(1);
  device_only<T, T2><<<1, 32>>>(sum, sums, output);
  EXPECT(sum.read()[1] == T(37) && sums.read()[0] == T2(T(64), T(-32)));
  EXPECT(output.read()[6] == 15);
}

int main() {
  check<half, half2>();
  check<nv_bfloat16, nv_bfloat162>();
  EXPECT(__half_as_ushort(65519.f) == 0x7bff && __half_as_ushort(65520.f) == 0x7c00);
  EXPECT(__half_as_ushort(__float2half_ru(1e-30f)) == 1 && __half2float(CUDART_MIN_DENORM_FP16) == ldexpf(1, -24));
  EXPECT(__half_as_ushort(__float2half_rz(1e9f)) == 0x7bff && __half2int_rd(-0.5f) == -1);
  // Rounding through a float would take these to an even tie.
  EXPECT(__half_as_ushort(1 + ldexp(1, -11) + ldexp(1, -40)) == 0x3c01);
  EXPECT(__bfloat16_as_ushort((1 << 30) + (1 << 22) + 1) == 0x4e81);
  EXPECT(float(half(nv_bfloat16(1.5f))) == 1.5f && float(nv_bfloat16(half(257))) == 256);
  const half2 product = __hcmadd(half2(1, 2), half2(3, 4), half2(10, 20));
  EXPECT(product == half2(5, 30) && __hge2_mask(product, half2(6, 6)) == 0xffff0000);
  EXPECT(__nv_fp8_e4m3(1e9f).__x == 0x7e && float(__nv_fp8_e4m3(-460)) == -448 && int(__nv_fp8_e5m2(11)) == 12);
  EXPECT(__nv_cvt_float_to_fp8(465, __NV_NOSAT, __NV_E4M3) == 0x7f && __nv_cvt_float_to_fp8(-7e4f, __NV_NOSAT, __NV_E5M2) == 0xfc);
  const float4 four(__nv_fp8x4_e4m3(float4{0.001f, 1.0625f, -0.3f, 17}));
  EXPECT(four.x == 1.f / 512 && four.y == 1 && four.z == -0.3125f && four.w == 16);
  EXPECT(float(__nv_fp8_e8m0(-5)) == 8 && __nv_cvt_double_to_e8m0(5, __NV_NOSAT, cudaRoundZero) == 129);
  return finish();
}
