// The exponential and the logarithm with bits to spare, for the functions built on them.
#pragma once

#include "../device/exp.h"
#include "../device/log.h"
#include "wide.h"

#pragma STDC FP_CONTRACT OFF
namespace __vgpu {
  // The q for which e^x = (1 + q) 2^exponent. Far past overflow and underflow, x is clamped.
  __VGPU_REAL Wide<_R> exp_excess(Wide<_R> x, int& exponent) {
    const _R limit = __VGPU_PICK(120, 800);
    _R hi = at_least(at_most(x.hi, limit), -limit), lo = hi == x.hi ? x.lo : 0;
    _R n = nearest(hi, __VGPU_LOG2E.hi, exponent);
    Wide<_R> r = sum(mad(n, -__VGPU_LN2.hi, hi), mad(n, -__VGPU_LN2.lo, lo));
    _R tail = mad(r.hi * r.hi, __VGPU_POLY(__VGPU_EXP, r.hi), mad(r.lo, r.hi, r.lo));
    return ordered_sum(r.hi, tail);
  }

  // The m for which e^x = m 2^exponent.
  __VGPU_REAL Wide<_R> exp_factor(Wide<_R> x, int& exponent) {
    Wide<_R> q = exp_excess(x, exponent), m = ordered_sum(_R(1), q.hi);
    return {m.hi, m.lo + q.lo};
  }

  __VGPU_REAL _R exp_of_wide(Wide<_R> x) {
    int exponent;
    _R m = rounded(exp_factor(x, exponent));
    return scale(m, exponent);
  }

  // log(x) = 2 atanh((m - 1) / (m + 1)) + e log(2), for positive finite x.
  __VGPU_REAL Wide<_R> wide_log(_R x) {
    int e;
    _R m = split(x, _R(__VGPU_ROOT_HALF), e);
    Wide<_R> s = wide(m - 1) / ordered_sum(_R(1), m), z = s * s;
    Wide<_R> third = constant<_R>(2.0 / 3, 3.700743415417188e-17);
    Wide<_R> series = ordered_sum(third.hi, mad(z.hi, __VGPU_POLY(__VGPU_ATANH, z.hi), third.lo));
    Wide<_R> tail = s * z * series, octaves = __VGPU_LN2 * _R(e);
    Wide<_R> near = ordered_sum(s.hi + s.hi, tail.hi), all = ordered_sum(octaves.hi, near.hi);
    return ordered_sum(all.hi, all.lo + octaves.lo + (near.lo + mad(_R(2), s.lo, tail.lo)));
  }

  __VGPU_REAL Wide<_R> wide_log(Wide<_R> x) { return wide_log(x.hi) + x.lo / x.hi; }
}
#pragma STDC FP_CONTRACT DEFAULT
