// Vector types, and the integer, rounding, warp and atomic intrinsics.
#include <cuComplex.h>

#include "check.h"

static_assert(alignof(char3) == 1 && alignof(uchar4) == 4 && alignof(short4) == 8, "");
static_assert(alignof(float2) == 8 && sizeof(float3) == 12 && alignof(float4) == 16, "");
static_assert(alignof(double2) == 16 && alignof(longlong4) == 16 && sizeof(double4) == 32, "");

// Each check counts itself, so a kernel that does not run fails too.
__device__ int checks, wrong_line;
#define IS(test) (threadIdx.x == 0 ? atomicAdd(&checks, 1) : 0, (test) ? 0 : atomicExch(&wrong_line, __LINE__))

// `z` is zero, and keeps the compiler from working the answers out.
__global__ void integers(unsigned z) {
  IS(__popc(z + 0xf0f0) == 8 && __popcll(~0ull + z) == 64);
  IS(__clz(z) == 32 && __clz(z + 1) == 31 && __clzll(z) == 64);
  IS(__ffs(z) == 0 && __ffs(z + 8) == 4 && __ffsll(1ll << (63 + z)) == 64);
  IS(__brev(z + 1) == 0x80000000 && __byte_perm(z + 0x33221100, 0x77665544, 0x8157) == 0x00115577);
  IS(__mulhi(z - 2, 1 << 30) == -1 && __umulhi(~z, ~z) == ~1u && __umul64hi(~0ull - z, 4) == 3);
  IS(__mul24(z + 0x1ffffff, 3) == -3 && __umul24(z + 0x1000002, 3) == 6);
  IS(__hadd(INT_MAX - z, INT_MAX) == INT_MAX && __rhadd(z + 1, 2) == 2 && __sad(z - 1, 4, 1) == 6);
  IS(__funnelshift_l(z + 0x80000000, 1, 33) == 3 && __funnelshift_rc(z, 5, 40) == 5);
  IS(__vadd4(z + 0xff010203, 0x01010101) == 0x00020304 && __vaddus4(z + 0xff01, 0x0101) == 0xff02);
  IS(__vsubss2(z + 0x8000, 1) == 0x8000 && __vcmpgts4(z + 0x80017f00, 0) == 0x00ffff00);
  IS(__vsadu4(z + 0xff00ff00, 0x00ff00ff) == 1020 && __vabsss4(z + 0x80ff) == 0x7f01);
  IS(__dp4a(int(z + 0xff020304), 0x01010101, 10) == 18 && __dp2a_hi(z + 0x20003, 0x5040000u, 0u) == 22);
  IS(__vimax3_s16x2(z + 0xffff0001, 0xfffe0005, 0x80000003) == 0xffff0005 && __vimin_s32_relu(z - 4, 2) == 0);
  IS(__viaddmin_u16x2(z + 0x0001ffff, 0x00010003, 0x00090009) == 0x00020002 && __viaddmax_s32(z - 4, 2, -3) == -2);
  bool high, low;
  IS(__vibmax_u16x2(z + 0x00050001, 0x00050002, &high, &low) == 0x00050002 && high && !low);
  IS(min(z - 1, 1) == 1 && max(int(z) - 1, -2) == -1 && abs(int(z) - 3) == 3);
}

__global__ void reals(float z) {
  IS(__fadd_ru(z + 1, 1e-20f) > 1 && __fadd_rz(z + 1, -1e-20f) < 1 && __dmul_rd(z + 0.1, 10) == 1);
  IS(__float2int_rn(z + 2.5f) == 2 && __float2int_rd(z - 0.5f) == -1 && __float2uint_rz(z - 1) == 0);
  IS(__int2float_ru(int(z) + 0x1000001) == 0x1000002 && __double2float_rz(z + 0.1) < 0.1);
  IS(__float_as_uint(z + 1) == 0x3f800000 && __hiloint2double(__double2hiint(z + 2), 0) == 2);
  IS(__saturatef(z + 3) == 1 && fabsf(__expf(z + 1) - 2.7182818f) < 1e-6f);
  IS(fabsf(__sinf(z + 0.5f) - 0.47942554f) < 1e-6f && fabsf(__powf(z + 2, 3) - 8) < 1e-5f);
  IS(powf(z + 10, z + 2) == 100 && pow(z + 3.0, z + 5.0) == 243 && pow(z - 2, 3) == -8);
  cuComplex quotient = cuCdivf(make_cuComplex(z - 5e30f, 10e30f), make_cuComplex(3e30f, 4e30f));
  IS(cuCabsf(cuCsubf(quotient, make_cuComplex(1, 2))) < 1e-6f);
  IS(std::isnan(z / z) && isinf(1 / z) && signbit(-z) && lroundf(z + 2.5f) == 3);
}

__global__ void warps(const float2* pairs) {
  const unsigned all = ~0u, lane = threadIdx.x % warpSize;
  IS(__shfl_sync(all, lane, 3, 8) == lane / 8 * 8 + 3);
  IS(__shfl_up_sync(all, lane * 1.5, 2) == (lane < 2 ? lane : lane - 2) * 1.5);
  IS(__shfl_down_sync(all, 1ll << (lane + 20), 1) == 1ll << (min(lane + 1, 31u) + 20));
  IS(__shfl_xor_sync(all, float(lane), 5) == (lane ^ 5));
  IS(__ballot_sync(all, lane % 2) == 0xaaaaaaaa && __any_sync(all, lane == 9) && !__all_sync(all, lane));
  IS(__match_any_sync(all, lane / 4) == 15u << lane / 4 * 4);
  IS(__syncthreads_count(lane < 5) == 10 && __syncthreads_or(!lane) && !__syncthreads_and(lane));
  __shared__ int tickets;
  int ticket;
  tickets = 0;
  __syncthreads();
  if (lane == 0) ticket = atomicAdd(&tickets, 1);
  IS(__shfl_sync(all, ticket, 0) < 2);
  __syncthreads();
  IS(tickets == 2);
  IS(__ldg(pairs).y == 2 && __ldcg(pairs).x == 1);
}

struct Cell { int value = 5; };
struct Shape { __device__ virtual int sides() = 0; };
struct Square : Shape { __device__ int sides() override { return 4; } };

// nvcc takes shared objects that have constructors, and does not call those.
template <int Count> __global__ void objects() {
  static __shared__ Cell first,
      rest[Count];
  [=] { (threadIdx.x ? rest[threadIdx.x - 1] : first).value = threadIdx.x + 10; }();
  __syncthreads();
  IS(first.value == 10 && rest[Count - 1].value == Count + 10);
  Shape* volatile shape = new Square;
  IS(shape->sides() == 4);
}

struct Tally {
  int sum, least, lock, ordered, swapped;
  unsigned bits, ring, down;
  unsigned long long wide;
  float single;
  double twice;
};

__global__ void atomics(Tally* t) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  atomicAdd(&t->sum, 3), atomicSub_system(&t->sum, 1), atomicMin(&t->least, -i);
  atomicOr(&t->bits, 1u << i % 20), atomicInc(&t->ring, 6), atomicDec(&t->down, 6);
  atomicMax_system(&t->wide, (unsigned long long)i << 56);
  atomicAdd(&t->single, 0.5f), atomicAdd(&t->twice, 0.25);
  for (int seen = 0, old; (old = atomicCAS(&t->lock, seen, seen + 1)) != seen;) seen = old;
  __nv_atomic_fetch_add(&t->ordered, 2, __NV_ATOMIC_ACQ_REL, __NV_THREAD_SCOPE_DEVICE);
  int seen = __nv_atomic_load_n(&t->swapped, __NV_ATOMIC_ACQUIRE);
  while (!__nv_atomic_compare_exchange_n(&t->swapped, &seen, seen + 1, true, __NV_ATOMIC_SEQ_CST, 0)) {}
}

int main() {
  Buffer<float2> pairs(std::vector<float2>{make_float2(1, 2)});
  Buffer<Tally> tally(1);
  integers<<<1, 1>>>(0);
  reals<<<1, 1>>>(0);
  warps<<<1, 64>>>(pairs);
  objects<40><<<1, 41>>>();
  atomics<<<4, 50>>>(tally);
  int ran = 0, line = 0;
  OK(cudaMemcpyFromSymbol(&ran, checks, sizeof ran));
  OK(cudaMemcpyFromSymbol(&line, wrong_line, sizeof line));
  if (line) printf("FAILED on the device, at line %d\n", line);
  EXPECT(ran == 37 && !line);
  Tally t = tally.read()[0];
  EXPECT(t.sum == 400 && t.least == -199 && t.lock == 200 && t.bits == 0xfffff);
  EXPECT(t.ring == 200 % 7 && t.down == 7 - 200 % 7 && t.wide == 199ull << 56);
  EXPECT(t.single == 100 && t.twice == 50 && t.ordered == 400 && t.swapped == 200);
  return finish();
}
