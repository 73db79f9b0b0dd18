// Inverse sine, cosine and tangent.
#pragma once

#include "../math/base.h"

#pragma STDC FP_CONTRACT OFF
namespace __vgpu {
  // quarters pi/2 + factor (r + tail), adding the small terms first.
  __VGPU_REAL _R offset_angle(_R quarters, _R factor, _R r, _R tail) {
    _R base = quarters * __VGPU_HALF_PI.hi, hi = mad(factor, r, base);
    _R lost = mad(factor, r, base - hi);
    return hi + mad(factor, tail, mad(quarters, __VGPU_HALF_PI.lo, lost));
  }

  __VGPU_REAL _R atan2(_R y, _R x) {
    _R across = magnitude(x), up = magnitude(y);
    bool steep = up > across, left = bits(x) < 0;
    _R t = (steep ? across : up) / (steep ? up : across);
    t = up == across ? _R(up != 0) : t;
    _R z = t * t, quarters = left ? 2 : 0, tail = t * z * __VGPU_POLY(__VGPU_ATAN, z);
    return with_sign(offset_angle(steep ? 1 : quarters, _R(steep != left ? -1 : 1), t, tail), y);
  }
  __VGPU_REAL _R atan(_R x) { return atan2(x, _R(1)); }

  // The r and tail whose sum is asin(a) up to a = 1/2, and asin(sqrt((1 - a) / 2)) beyond.
  __VGPU_REAL _R arcsine_parts(_R a, _R& tail) {
    _R folded = mad(a, _R(-0.5), _R(0.5)), folded_root = root(folded);
    _R z = a > _R(0.5) ? folded : a * a, r = a > _R(0.5) ? folded_root : a;
    tail = r * z * __VGPU_POLY(__VGPU_ASIN, z);
    return r;
  }
  __VGPU_REAL _R asin(_R x) {
    _R tail, r = arcsine_parts(magnitude(x), tail);
    bool far = magnitude(x) > _R(0.5);
    return with_sign(offset_angle(_R(far), _R(far ? -2 : 1), r, tail), x);
  }
  __VGPU_REAL _R acos(_R x) {
    _R tail, r = arcsine_parts(magnitude(x), tail), sign = with_sign(_R(1), x);
    bool far = magnitude(x) > _R(0.5);
    return offset_angle(far ? 1 - sign : 1, far ? 2 * sign : -sign, r, tail);
  }
}
#pragma STDC FP_CONTRACT DEFAULT

__VGPU_MATH1(asin, asinf, __vgpu::asin)
__VGPU_MATH1(acos, acosf, __vgpu::acos)
__VGPU_MATH1(atan, atanf, __vgpu::atan)
__VGPU_MATH2(atan2, atan2f, __vgpu::atan2)
