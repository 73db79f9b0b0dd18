// nvcuda::wmma: matrices that a warp loads, multiplies and stores together.
#pragma once
#define __CUDA_MMA_H__

#ifdef __CUDA__
#pragma clang system_header

#include "cuda_bf16.h"

namespace nvcuda {
namespace wmma {

struct row_major;
struct col_major;
struct matrix_a;
struct matrix_b;
struct accumulator;
enum layout_t { mem_row_major, mem_col_major };

namespace precision {
struct tf32;
}
namespace experimental {
namespace precision {
struct u4;
struct s4;
struct b1;
}
enum bmmaBitOp { bmmaBitOpXOR = 1, bmmaBitOpAND = 2 };
enum bmmaAccumulateOp { bmmaAccumulateOpPOPC = 1 };
}

__VGPU_DEVICE float __float_to_tf32(float x) {
  unsigned bits;
  asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(x));
  return __builtin_bit_cast(float, bits);
}

namespace __detail {
// One `Stored` holds `packed` numbers.
template <class _Stored, int _Packed = 1> struct Storage {
  typedef _Stored Stored;
  static constexpr int packed = _Packed;
};
template <class _T> struct Number : Storage<_T> {};
template <> struct Number<precision::tf32> : Storage<float> {};
template <> struct Number<experimental::precision::u4> : Storage<unsigned, 8> {};
template <> struct Number<experimental::precision::s4> : Storage<int, 8> {};
template <> struct Number<experimental::precision::b1> : Storage<unsigned, 32> {};

// To clang a product is one instruction, so `#pragma unroll` would make thousands of them, which
// take minutes to compile for a CPU. It prices this comment at one for each semicolon, and so stops
// unrolling at about 64 products.
#define __VGPU_FOUR(text) text text text text
__VGPU_DEVICE void weigh() {
  asm volatile("/*" __VGPU_FOUR(__VGPU_FOUR(__VGPU_FOUR(__VGPU_FOUR(";x")))) "*/");
}

template <class _Layout> __host__ __device__ constexpr int by_columns() { return __is_same(_Layout, col_major); }
}

template <class _Use, int _M, int _N, int _K, class _T, class _Layout = void> struct fragment {
  typedef _T element_type;
  typedef typename __detail::Number<_T>::Stored storage_element_type;
  // A factor in half precision fills eight registers in every shape, with repeats.
  enum : int {
    num_elements = __is_same(_Use, accumulator) ? _M * _N / 32
                   : __is_same(_T, __half)      ? 16
                                                : (__is_same(_Use, matrix_a) ? _M : _N) * _K / 32,
    num_storage_elements = num_elements / __detail::Number<_T>::packed
  };
  alignas(sizeof(storage_element_type) > 4 ? 8 : 4) storage_element_type x[num_storage_elements];
};

template <class _Use, int _M, int _N, int _K, class _T, class _Layout>
__VGPU_DEVICE void fill_fragment(fragment<_Use, _M, _N, _K, _T, _Layout>& f,
                                 const typename __detail::Number<_T>::Stored& value) {
  const int packed = __detail::Number<_T>::packed;
  for (auto& stored : f.x) {
    if constexpr (packed == 1) stored = value;
    else stored = packed == 8 ? (value & 15) * 0x11111111u : -(value & 1);
  }
}

// clang's builtins take registers and memory as arrays of `Word`.
#define __VGPU_WMMA_LOAD(use, m, n, k, T, Memory, Word, load)                                   \
  template <class _Layout>                                                                      \
  __VGPU_DEVICE void load_matrix_sync(fragment<use, m, n, k, T, _Layout>& f, const Memory* p,   \
                                      unsigned stride) {                                        \
    Word words[sizeof f / sizeof(Word)];                                                        \
    load(words, (const Word*)p, stride, __detail::by_columns<_Layout>());                       \
    __builtin_memcpy(&f, words, sizeof f);                                                      \
  }
#define __VGPU_WMMA_FACTORS(m, n, k, T, Memory, Word, prefix, suffix)            \
  __VGPU_WMMA_LOAD(matrix_a, m, n, k, T, Memory, Word, prefix##_ld_a##suffix)    \
  __VGPU_WMMA_LOAD(matrix_b, m, n, k, T, Memory, Word, prefix##_ld_b##suffix)

#define __VGPU_WMMA_WORDS(Word, words, f) \
  Word words[sizeof f / sizeof(Word)];    \
  __builtin_memcpy(words, &f, sizeof f)
#define __VGPU_WMMA_SUMS(m, n, k, T, Word, load, store)                                         \
  __VGPU_DEVICE void load_matrix_sync(fragment<accumulator, m, n, k, T>& f, const T* p,         \
                                      unsigned stride, layout_t layout) {                       \
    Word words[sizeof f / sizeof(Word)];                                                        \
    if (layout == mem_row_major) load(words, (const Word*)p, stride, 0);                        \
    else load(words, (const Word*)p, stride, 1);                                                \
    __builtin_memcpy(&f, words, sizeof f);                                                      \
  }                                                                                             \
  __VGPU_DEVICE void store_matrix_sync(T* p, const fragment<accumulator, m, n, k, T>& f,        \
                                       unsigned stride, layout_t layout) {                      \
    __VGPU_WMMA_WORDS(Word, words, f);                                                          \
    if (layout == mem_row_major) store((Word*)p, words, stride, 0);                             \
    else store((Word*)p, words, stride, 1);                                                     \
  }

// `call` is a statement about the arrays __d, __a, __b and __c, and the constant __layouts.
#define __VGPU_WMMA_PRODUCT(name, m, n, k, T, Word, D, DWord, C, CWord, call, ...)              \
  template <class _A, class _B>                                                                 \
  __VGPU_DEVICE void name(fragment<accumulator, m, n, k, D>& d,                                 \
                          const fragment<matrix_a, m, n, k, T, _A>& a,                          \
                          const fragment<matrix_b, m, n, k, T, _B>& b,                          \
                          const fragment<accumulator, m, n, k, C>& c, __VA_ARGS__) {            \
    constexpr int __layouts = 2 * __detail::by_columns<_A>() + __detail::by_columns<_B>();      \
    __VGPU_WMMA_WORDS(Word, __a, a); __VGPU_WMMA_WORDS(Word, __b, b);                           \
    __VGPU_WMMA_WORDS(CWord, __c, c);                                                           \
    DWord __d[sizeof d / sizeof(DWord)];                                                        \
    call;                                                                                       \
    __detail::weigh();                                                                          \
    __builtin_memcpy(&d, __d, sizeof d);                                                        \
    __detail::saturate(d, __finite);                                                            \
  }

namespace __detail {
// PTX no longer does this for floats. Integers saturate in the instruction.
template <int _M, int _N, int _K, class _T>
__VGPU_DEVICE void saturate(fragment<accumulator, _M, _N, _K, _T>& d, bool on) {
  const double greatest = sizeof(_T) == 2 ? 65504 : sizeof(_T) == 4 ? __FLT_MAX__ : __DBL_MAX__;
  if (!on || __is_same(_T, int)) return;
  for (_T& x : d.x) {
    if constexpr (sizeof(_T) == 2) x = __hisnan(x) ? _T() : __hmax(__hmin(x, __double2half(greatest)), __double2half(-greatest));
    else x = x != x ? 0 : x > greatest ? greatest : x < -greatest ? -greatest : x;
  }
}
}

#define __VGPU_WMMA_FLOATS(m, n, k, T, Word, D, DWord, C, CWord, builtin)                       \
  __VGPU_WMMA_PRODUCT(mma_sync, m, n, k, T, Word, D, DWord, C, CWord,                           \
                      builtin(__d, __a, __b, __c, __layouts, 0), bool __finite = false)
#define __VGPU_WMMA_INTEGERS(m, n, k, T, Memory, prefix, suffix)                                \
  __VGPU_WMMA_FACTORS(m, n, k, T, Memory, int, prefix, suffix)                                  \
  __VGPU_WMMA_PRODUCT(mma_sync, m, n, k, T, int, int, int, int, int,                            \
                      if (__finite) prefix##_mma##suffix(__d, __a, __b, __c, __layouts, 1);     \
                      else prefix##_mma##suffix(__d, __a, __b, __c, __layouts, 0),              \
                      bool __finite = false)

#define __VGPU_WMMA_SHAPE(m, n, hmma, imma, bf16)                                               \
  __VGPU_WMMA_SUMS(m, n, 16, __half, int, hmma##_ld_c_f16, hmma##_st_c_f16)                     \
  __VGPU_WMMA_SUMS(m, n, 16, float, float, hmma##_ld_c_f32, hmma##_st_c_f32)                    \
  __VGPU_WMMA_SUMS(m, n, 16, int, int, imma##_ld_c, imma##_st_c_i32)                            \
  __VGPU_WMMA_FACTORS(m, n, 16, __half, __half, int, hmma, )                                    \
  __VGPU_WMMA_FLOATS(m, n, 16, __half, int, __half, int, __half, int, hmma##_mma_f16f16)        \
  __VGPU_WMMA_FLOATS(m, n, 16, __half, int, __half, int, float, float, hmma##_mma_f16f32)       \
  __VGPU_WMMA_FLOATS(m, n, 16, __half, int, float, float, __half, int, hmma##_mma_f32f16)       \
  __VGPU_WMMA_FLOATS(m, n, 16, __half, int, float, float, float, float, hmma##_mma_f32f32)      \
  __VGPU_WMMA_INTEGERS(m, n, 16, signed char, signed char, imma, _s8)                           \
  __VGPU_WMMA_INTEGERS(m, n, 16, unsigned char, unsigned char, imma, _u8)                       \
  __VGPU_WMMA_FACTORS(m, n, 16, __nv_bfloat16, __nv_bfloat16, int, bf16, )                      \
  __VGPU_WMMA_FLOATS(m, n, 16, __nv_bfloat16, int, float, float, float, float, bf16##_mma_f32)

__VGPU_WMMA_SHAPE(16, 16, __hmma_m16n16k16, __imma_m16n16k16, __mma_bf16_m16n16k16)
__VGPU_WMMA_SHAPE(32, 8, __hmma_m32n8k16, __imma_m32n8k16, __mma_bf16_m32n8k16)
__VGPU_WMMA_SHAPE(8, 32, __hmma_m8n32k16, __imma_m8n32k16, __mma_bf16_m8n32k16)

__VGPU_WMMA_SUMS(16, 16, 8, float, float, __mma_tf32_m16n16k8_ld_c, __mma_m16n16k8_st_c_f32)
__VGPU_WMMA_FACTORS(16, 16, 8, precision::tf32, float, int, __mma_tf32_m16n16k8, )
__VGPU_WMMA_FLOATS(16, 16, 8, precision::tf32, int, float, float, float, float, __mma_tf32_m16n16k8_mma_f32)

__VGPU_WMMA_SUMS(8, 8, 4, double, double, __dmma_m8n8k4_ld_c, __dmma_m8n8k4_st_c_f64)
__VGPU_WMMA_FACTORS(8, 8, 4, double, double, double, __dmma_m8n8k4, )
__VGPU_WMMA_FLOATS(8, 8, 4, double, double, double, double, double, double, __dmma_m8n8k4_mma_f64)

__VGPU_WMMA_SUMS(8, 8, 32, int, int, __imma_m8n8k32_ld_c, __imma_m8n8k32_st_c_i32)
__VGPU_WMMA_INTEGERS(8, 8, 32, experimental::precision::s4, void, __imma_m8n8k32, _s4)
__VGPU_WMMA_INTEGERS(8, 8, 32, experimental::precision::u4, void, __imma_m8n8k32, _u4)

__VGPU_WMMA_SUMS(8, 8, 128, int, int, __bmma_m8n8k128_ld_c, __bmma_m8n8k128_st_c_i32)
__VGPU_WMMA_FACTORS(8, 8, 128, experimental::precision::b1, void, int, __bmma_m8n8k128, _b1)
#if __VGPU_ARCH_BETWEEN(800, 9999)
#define __VGPU_WMMA_AND __bmma_m8n8k128_mma_and_popc_b1(__d, __a, __b, __c, __layouts)
#else
#define __VGPU_WMMA_AND __builtin_trap()
#endif
__VGPU_WMMA_PRODUCT(bmma_sync, 8, 8, 128, experimental::precision::b1, int, int, int, int, int,
                    const bool __finite = false;
                    if (op == experimental::bmmaBitOpAND) __VGPU_WMMA_AND;
                    else __bmma_m8n8k128_mma_xor_popc_b1(__d, __a, __b, __c, __layouts),
                    experimental::bmmaBitOp op = experimental::bmmaBitOpXOR,
                    experimental::bmmaAccumulateOp = experimental::bmmaAccumulateOpPOPC)

}
}
#endif
