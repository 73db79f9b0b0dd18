// Arithmetic and comparison. A float has over twice the digits of either format, so a sum, product
// or quotient that is rounded to a float first still comes out right. See define.h.
#pragma GCC system_header

#ifndef __VGPU_ARITHMETIC
#ifdef __clang__
#define __VGPU_UNFUSED _Pragma("clang fp contract(off)")
#else
#define __VGPU_UNFUSED
#endif

#define __VGPU_PAIRED(one, two) \
  __VGPU_BOTH __VGPU_TWO two(__VGPU_TWO a, __VGPU_TWO b) { return {one(a.x, b.x), one(a.y, b.y)}; }
// `value` is an expression of the floats __a and __b.
#define __VGPU_OF_TWO(one, two, prologue, value)                \
  __VGPU_BOTH __VGPU_ONE one(__VGPU_ONE a, __VGPU_ONE b) {      \
    prologue const float __a = __VGPU_WIDE(a), __b = __VGPU_WIDE(b); \
    return __VGPU_NARROW(value);                                \
  }                                                             \
  __VGPU_PAIRED(one, two)
#define __VGPU_ARITHMETIC(name, op)                                    \
  __VGPU_OF_TWO(name, name##2, , __a op __b)                           \
  __VGPU_OF_TWO(name##_rn, name##2_rn, __VGPU_UNFUSED, __a op __b)     \
  __VGPU_OF_TWO(name##_sat, name##2_sat, , __vgpu::clamp_to_unit(__a op __b))
#define __VGPU_FUSED(one, two, finish)                                                          \
  __VGPU_BOTH __VGPU_ONE one(__VGPU_ONE a, __VGPU_ONE b, __VGPU_ONE c) {                        \
    const __VGPU_ONE __r =                                                                      \
        __VGPU_OF_BITS(__VGPU_FORMAT::fused(__VGPU_BITS(a), __VGPU_BITS(b), __VGPU_BITS(c)));   \
    return finish;                                                                              \
  }                                                                                             \
  __VGPU_BOTH __VGPU_TWO two(__VGPU_TWO a, __VGPU_TWO b, __VGPU_TWO c) {                        \
    return {one(a.x, b.x, c.x), one(a.y, b.y, c.y)};                                            \
  }
#define __VGPU_COMPARISON(name, holds)                                                          \
  __VGPU_BOTH bool __h##name(__VGPU_ONE a, __VGPU_ONE b) {                                      \
    const float __a = __VGPU_WIDE(a), __b = __VGPU_WIDE(b);                                     \
    return holds;                                                                               \
  }                                                                                             \
  __VGPU_BOTH __VGPU_TWO __h##name##2(__VGPU_TWO a, __VGPU_TWO b) {                             \
    return __VGPU_NAME(__floats2, 2_rn)(__h##name(a.x, b.x), __h##name(a.y, b.y));              \
  }                                                                                             \
  __VGPU_BOTH unsigned __h##name##2_mask(__VGPU_TWO a, __VGPU_TWO b) {                          \
    return __h##name(a.x, b.x) * 0xffffu | __h##name(a.y, b.y) * 0xffff0000u;                   \
  }                                                                                             \
  __VGPU_BOTH bool __hb##name##2(__VGPU_TWO a, __VGPU_TWO b) {                                  \
    return __h##name(a.x, b.x) && __h##name(a.y, b.y);                                          \
  }

#define __VGPU_OPERATOR(Result, T, op, function) \
  __VGPU_MEMBER Result operator op(const T& a, const T& b) { return function(a, b); }
#define __VGPU_ASSIGNING(T, op, function) \
  __VGPU_OPERATOR(T, T, op, function)     \
  __VGPU_MEMBER T& operator op##=(T& a, const T& b) { return a = function(a, b); }
#define __VGPU_STEPPING(T, op, step, one)                    \
  __VGPU_MEMBER T& operator op(T& a) { return a step one; }  \
  __VGPU_MEMBER T operator op(T& a, int) {                   \
    const T before = a;                                      \
    return op a, before;                                     \
  }
// For a pair, `two` is 2 and `both` is b.
#define __VGPU_OPERATORS(T, two, both, divide, one)                                       \
  __VGPU_ASSIGNING(T, +, __hadd##two) __VGPU_ASSIGNING(T, -, __hsub##two)                 \
  __VGPU_ASSIGNING(T, *, __hmul##two) __VGPU_ASSIGNING(T, /, divide)                      \
  __VGPU_STEPPING(T, ++, +=, one) __VGPU_STEPPING(T, --, -=, one)                         \
  __VGPU_MEMBER T operator+(const T& a) { return a; }                                     \
  __VGPU_MEMBER T operator-(const T& a) { return __hneg##two(a); }                        \
  __VGPU_OPERATOR(bool, T, ==, __h##both##eq##two) __VGPU_OPERATOR(bool, T, !=, __h##both##neu##two) \
  __VGPU_OPERATOR(bool, T, <, __h##both##lt##two) __VGPU_OPERATOR(bool, T, <=, __h##both##le##two)   \
  __VGPU_OPERATOR(bool, T, >, __h##both##gt##two) __VGPU_OPERATOR(bool, T, >=, __h##both##ge##two)
#endif

__VGPU_ARITHMETIC(__hadd, +)
__VGPU_ARITHMETIC(__hsub, -)
__VGPU_ARITHMETIC(__hmul, *)
__VGPU_OF_TWO(__hdiv, __h2div, , __a / __b)
__VGPU_OF_TWO(__hmax, __hmax2, , __vgpu::greater_of(__a, __b))
__VGPU_OF_TWO(__hmin, __hmin2, , -__vgpu::greater_of(-__a, -__b))
__VGPU_OF_TWO(__hmax_nan, __hmax2_nan, , __builtin_isunordered(__a, __b) ? __a + __b : __vgpu::greater_of(__a, __b))
__VGPU_OF_TWO(__hmin_nan, __hmin2_nan, , __builtin_isunordered(__a, __b) ? __a + __b : -__vgpu::greater_of(-__a, -__b))
__VGPU_FUSED(__hfma, __hfma2, __r)
__VGPU_FUSED(__hfma_sat, __hfma2_sat, __VGPU_NARROW(__vgpu::clamp_to_unit(__VGPU_WIDE(__r))))
__VGPU_FUSED(__hfma_relu, __hfma2_relu, __VGPU_NARROW(__vgpu::rectify(__VGPU_WIDE(__r))))

__VGPU_BOTH __VGPU_ONE __hneg(__VGPU_ONE a) { return __VGPU_OF_BITS(__VGPU_BITS(a) ^ 0x8000); }
__VGPU_BOTH __VGPU_ONE __habs(__VGPU_ONE a) { return __VGPU_OF_BITS(__VGPU_BITS(a) & 0x7fff); }
__VGPU_BOTH __VGPU_TWO __hneg2(__VGPU_TWO a) { return {__hneg(a.x), __hneg(a.y)}; }
__VGPU_BOTH __VGPU_TWO __habs2(__VGPU_TWO a) { return {__habs(a.x), __habs(a.y)}; }
// The pairs are complex numbers.
__VGPU_BOTH __VGPU_TWO __hcmadd(__VGPU_TWO a, __VGPU_TWO b, __VGPU_TWO c) {
  return __hfma2({__hneg(a.y), a.y}, {b.y, b.x}, __hfma2({a.x, a.x}, b, c));
}

__VGPU_COMPARISON(eq, __a == __b)
__VGPU_COMPARISON(ne, __builtin_islessgreater(__a, __b))
__VGPU_COMPARISON(lt, __a < __b)
__VGPU_COMPARISON(le, __a <= __b)
__VGPU_COMPARISON(gt, __a > __b)
__VGPU_COMPARISON(ge, __a >= __b)
__VGPU_COMPARISON(equ, !__builtin_islessgreater(__a, __b))
__VGPU_COMPARISON(neu, __a != __b)
__VGPU_COMPARISON(ltu, !(__a >= __b))
__VGPU_COMPARISON(leu, !(__a > __b))
__VGPU_COMPARISON(gtu, !(__a <= __b))
__VGPU_COMPARISON(geu, !(__a < __b))
__VGPU_BOTH bool __hisnan(__VGPU_ONE a) { return __hneu(a, a); }
__VGPU_BOTH __VGPU_TWO __hisnan2(__VGPU_TWO a) { return __hneu2(a, a); }
__VGPU_BOTH int __hisinf(__VGPU_ONE a) {
  return (__VGPU_BITS(a) & 0x7fff) != __VGPU_FORMAT::infinity ? 0 : __VGPU_BITS(a) >> 15 ? -1 : 1;
}

#ifdef __VGPU_OPERATORS_ONE
__VGPU_OPERATORS(__VGPU_ONE, , , __hdiv, __VGPU_NARROW(1))
#endif
#ifdef __VGPU_OPERATORS_TWO
__VGPU_OPERATORS(__VGPU_TWO, 2, b, __h2div, __VGPU_NAME(__float2, 2_rn)(1))
#endif
