// Intrinsics on the two halves or four bytes of a word.
#pragma once

#include "vector_int.h"
#include "../core.h"

namespace __vgpu {
  // Element i of a word of _T.
  template <class _T> __VGPU_DEVICE int element(unsigned word, int i) {
    return _T(word >> 8 * sizeof(_T) * i);
  }
  template <class _T> __VGPU_DEVICE int saturated(int x) {
    const int size = 1 << 8 * sizeof(_T), low = _T(-1) < 0 ? -size / 2 : 0;
    return x < low ? low : x >= low + size ? low + size - 1 : x;
  }
  // Adds to `total` the products of x's elements with y's bytes from `first` on.
  template <class _T, class _B> __VGPU_DEVICE unsigned dot(unsigned x, unsigned y, int first, unsigned total) {
    for (int i = 0; i < 4 / sizeof(_T); i++) total += element<_T>(x, i) * element<_B>(y, first + i);
    return total;
  }
}

// `value` is an expression of the elements __a and __b, of type _T. With `place` 1 the values go back
// into their places in the word, and with 0 they are summed.
#define __VGPU_ELEMENTS(name, T, place, value)                                      \
  __VGPU_DEVICE unsigned name(unsigned x, unsigned y) {                             \
    typedef T _T;                                                                   \
    const unsigned width = 8 * sizeof(T);                                           \
    unsigned result = 0;                                                            \
    for (int i = 0; i < 32 / width; i++) {                                          \
      int __a = __vgpu::element<T>(x, i), __b = __vgpu::element<T>(y, i);           \
      result += (unsigned(value) & ((1u << width) - 1)) << width * i * place;       \
    }                                                                               \
    return result;                                                                  \
  }
#define __VGPU_SIGNED(two, four, place, value) \
  __VGPU_ELEMENTS(two, short, place, value) __VGPU_ELEMENTS(four, signed char, place, value)
#define __VGPU_UNSIGNED(two, four, place, value)            \
  __VGPU_ELEMENTS(two, unsigned short, place, value)        \
  __VGPU_ELEMENTS(four, unsigned char, place, value)

__VGPU_UNSIGNED(__vadd2, __vadd4, 1, __a + __b)
__VGPU_UNSIGNED(__vsub2, __vsub4, 1, __a - __b)
__VGPU_UNSIGNED(__vhaddu2, __vhaddu4, 1, (__a + __b) >> 1)
__VGPU_UNSIGNED(__vavgu2, __vavgu4, 1, (__a + __b + 1) >> 1)
__VGPU_SIGNED(__vavgs2, __vavgs4, 1, (__a + __b + (__a + __b >= 0)) >> 1)
__VGPU_UNSIGNED(__vcmpeq2, __vcmpeq4, 1, -(__a == __b))
__VGPU_UNSIGNED(__vseteq2, __vseteq4, 1, __a == __b)
__VGPU_UNSIGNED(__vcmpne2, __vcmpne4, 1, -(__a != __b))
__VGPU_UNSIGNED(__vsetne2, __vsetne4, 1, __a != __b)
__VGPU_SIGNED(__vaddss2, __vaddss4, 1, __vgpu::saturated<_T>(__a + __b))
__VGPU_SIGNED(__vsubss2, __vsubss4, 1, __vgpu::saturated<_T>(__a - __b))
__VGPU_SIGNED(__vabsdiffs2, __vabsdiffs4, 1, __a > __b ? __a - __b : __b - __a)
__VGPU_SIGNED(__vsads2, __vsads4, 0, __a > __b ? __a - __b : __b - __a)
__VGPU_SIGNED(__vmins2, __vmins4, 1, __a < __b ? __a : __b)
__VGPU_SIGNED(__vmaxs2, __vmaxs4, 1, __a > __b ? __a : __b)
__VGPU_SIGNED(__vcmplts2, __vcmplts4, 1, -(__a < __b))
__VGPU_SIGNED(__vsetlts2, __vsetlts4, 1, __a < __b)
__VGPU_SIGNED(__vcmples2, __vcmples4, 1, -(__a <= __b))
__VGPU_SIGNED(__vsetles2, __vsetles4, 1, __a <= __b)
__VGPU_SIGNED(__vcmpgts2, __vcmpgts4, 1, -(__a > __b))
__VGPU_SIGNED(__vsetgts2, __vsetgts4, 1, __a > __b)
__VGPU_SIGNED(__vcmpges2, __vcmpges4, 1, -(__a >= __b))
__VGPU_SIGNED(__vsetges2, __vsetges4, 1, __a >= __b)
__VGPU_UNSIGNED(__vaddus2, __vaddus4, 1, __vgpu::saturated<_T>(__a + __b))
__VGPU_UNSIGNED(__vsubus2, __vsubus4, 1, __vgpu::saturated<_T>(__a - __b))
__VGPU_UNSIGNED(__vabsdiffu2, __vabsdiffu4, 1, __a > __b ? __a - __b : __b - __a)
__VGPU_UNSIGNED(__vsadu2, __vsadu4, 0, __a > __b ? __a - __b : __b - __a)
__VGPU_UNSIGNED(__vminu2, __vminu4, 1, __a < __b ? __a : __b)
__VGPU_UNSIGNED(__vmaxu2, __vmaxu4, 1, __a > __b ? __a : __b)
__VGPU_UNSIGNED(__vcmpltu2, __vcmpltu4, 1, -(__a < __b))
__VGPU_UNSIGNED(__vsetltu2, __vsetltu4, 1, __a < __b)
__VGPU_UNSIGNED(__vcmpleu2, __vcmpleu4, 1, -(__a <= __b))
__VGPU_UNSIGNED(__vsetleu2, __vsetleu4, 1, __a <= __b)
__VGPU_UNSIGNED(__vcmpgtu2, __vcmpgtu4, 1, -(__a > __b))
__VGPU_UNSIGNED(__vsetgtu2, __vsetgtu4, 1, __a > __b)
__VGPU_UNSIGNED(__vcmpgeu2, __vcmpgeu4, 1, -(__a >= __b))
__VGPU_UNSIGNED(__vsetgeu2, __vsetgeu4, 1, __a >= __b)

__VGPU_DEVICE unsigned __vabs2(unsigned x) { return __vabsdiffs2(x, 0); }
__VGPU_DEVICE unsigned __vneg2(unsigned x) { return __vsub2(0, x); }
__VGPU_DEVICE unsigned __vnegss2(unsigned x) { return __vsubss2(0, x); }
__VGPU_DEVICE unsigned __vabsss2(unsigned x) { return __vmaxs2(x, __vnegss2(x)); }
__VGPU_DEVICE unsigned __vabs4(unsigned x) { return __vabsdiffs4(x, 0); }
__VGPU_DEVICE unsigned __vneg4(unsigned x) { return __vsub4(0, x); }
__VGPU_DEVICE unsigned __vnegss4(unsigned x) { return __vsubss4(0, x); }
__VGPU_DEVICE unsigned __vabsss4(unsigned x) { return __vmaxs4(x, __vnegss4(x)); }

#define __VGPU_DOT(name, first, Word, Element, Byte, Elements, Bytes)                          \
  __VGPU_DEVICE Word name(Word x, Word y, Word z) { return __vgpu::dot<Element, Byte>(x, y, first, z); } \
  __VGPU_DEVICE Word name(Elements x, Bytes y, Word z) {                                       \
    return name(__builtin_bit_cast(Word, x), __builtin_bit_cast(Word, y), z);                  \
  }
#define __VGPU_DOTS(name, first, Element, count)                                    \
  __VGPU_DOT(name, first, int, signed Element, signed char, Element##count, char4)  \
  __VGPU_DOT(name, first, unsigned, unsigned Element, unsigned char, u##Element##count, uchar4)

__VGPU_DOTS(__dp4a, 0, char, 4)
__VGPU_DOTS(__dp2a_lo, 0, short, 2)
__VGPU_DOTS(__dp2a_hi, 2, short, 2)
