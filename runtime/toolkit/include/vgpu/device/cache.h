// Loads and stores with cache hints. Those that bypass a cache are volatile; the rest are plain.
#pragma once

#include "../core.h"

namespace __vgpu {
  // A volatile struct cannot be copied, but a volatile integer of its size can.
  template <int _Size> struct Word { typedef unsigned _BitInt(8 * _Size) type; };
  template <> struct Word<16> { typedef unsigned long long type __attribute__((vector_size(16))); };
  template <class _T> struct Same { typedef _T type; };

  template <class _T> __VGPU_DEVICE _T load_fresh(const _T* p) {
    typedef typename Word<sizeof(_T)>::type Bits;
    Bits bytes = *(const volatile Bits*)p;
    return __builtin_bit_cast(_T, bytes);
  }
  template <class _T> __VGPU_DEVICE void store_through(_T* p, _T value) {
    typedef typename Word<sizeof(_T)>::type Bits;
    *(volatile Bits*)p = __builtin_bit_cast(Bits, value);
  }
}

#define __VGPU_LOAD(name, ...) \
  template <class _T> __VGPU_DEVICE _T name(const _T* __p) { return __VA_ARGS__; }
#define __VGPU_STORE(name, ...) \
  template <class _T> __VGPU_DEVICE void name(_T* __p, typename __vgpu::Same<_T>::type __v) { __VA_ARGS__; }

__VGPU_LOAD(__ldg, *__p)
__VGPU_LOAD(__ldca, *__p)
__VGPU_LOAD(__ldcs, *__p)
__VGPU_LOAD(__ldlu, *__p)
__VGPU_LOAD(__ldcg, __vgpu::load_fresh(__p))
__VGPU_LOAD(__ldcv, __vgpu::load_fresh(__p))
__VGPU_STORE(__stwb, *__p = __v)
__VGPU_STORE(__stcs, *__p = __v)
__VGPU_STORE(__stcg, __vgpu::store_through(__p, __v))
__VGPU_STORE(__stwt, __vgpu::store_through(__p, __v))
