// Arithmetic with twice the precision, on unevaluated sums. Operands must be finite.
#pragma once

#include "base.h"

#pragma STDC FP_CONTRACT OFF
namespace __vgpu {
  __VGPU_REAL Wide<_R> wide(_R x) { return {x, 0}; }
  // Exact if |a| >= |b|.
  __VGPU_REAL Wide<_R> ordered_sum(_R a, _R b) {
    _R hi = a + b;
    return {hi, b - (hi - a)};
  }
  __VGPU_REAL Wide<_R> sum(_R a, _R b) {
    _R hi = a + b, part = hi - a;
    return {hi, (a - (hi - part)) + (b - part)};
  }
  __VGPU_REAL Wide<_R> product(_R a, _R b) {
    _R hi = a * b;
    return {hi, mad(a, b, -hi)};
  }
  __VGPU_REAL _R rounded(Wide<_R> a) { return a.hi + a.lo; }
  // `factor` must be a power of two, or the negative of one.
  __VGPU_REAL Wide<_R> scaled(Wide<_R> a, _R factor) { return {a.hi * factor, a.lo * factor}; }
  __VGPU_REAL Wide<_R> choose(bool first, Wide<_R> a, Wide<_R> b) {
    return {first ? a.hi : b.hi, first ? a.lo : b.lo};
  }

  __VGPU_REAL Wide<_R> operator-(Wide<_R> a) { return {-a.hi, -a.lo}; }
  __VGPU_REAL Wide<_R> operator+(Wide<_R> a, Wide<_R> b) {
    Wide<_R> s = sum(a.hi, b.hi);
    return ordered_sum(s.hi, s.lo + (a.lo + b.lo));
  }
  __VGPU_REAL Wide<_R> operator+(Wide<_R> a, _R b) {
    Wide<_R> s = sum(a.hi, b);
    return ordered_sum(s.hi, s.lo + a.lo);
  }
  __VGPU_REAL Wide<_R> operator-(Wide<_R> a, Wide<_R> b) { return a + -b; }
  __VGPU_REAL Wide<_R> operator*(Wide<_R> a, Wide<_R> b) {
    Wide<_R> p = product(a.hi, b.hi);
    return {p.hi, mad(a.hi, b.lo, mad(a.lo, b.hi, p.lo))};
  }
  __VGPU_REAL Wide<_R> operator*(Wide<_R> a, _R b) {
    Wide<_R> p = product(a.hi, b);
    return {p.hi, mad(a.lo, b, p.lo)};
  }
  __VGPU_REAL Wide<_R> operator/(Wide<_R> a, Wide<_R> b) {
    _R inverse = 1 / b.hi, q = a.hi * inverse;
    return {q, mad(-q, b.lo, mad(-q, b.hi, a.hi) + a.lo) * inverse};
  }
  __VGPU_REAL Wide<_R> wide_root(Wide<_R> a) {
    _R r = root(a.hi);
    return {r, r == 0 ? 0 : (mad(-r, r, a.hi) + a.lo) / (r + r)};
  }
}
#pragma STDC FP_CONTRACT DEFAULT
