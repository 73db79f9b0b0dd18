// Exponentials.
#pragma once

#include "../math/base.h"

#pragma STDC FP_CONTRACT OFF
namespace __vgpu {
  // e^r 2^n, for |r| <= log(2) / 2.
  __VGPU_REAL _R exp_reduced(_R r, int n) {
    return scale(mad(r, mad(r, __VGPU_POLY(__VGPU_EXP, r), _R(1)), _R(1)), n);
  }

  __VGPU_REAL _R exp(_R x) {
    x = at_least(at_most(x, __VGPU_PICK(89, 710)), __VGPU_PICK(-105, -746));
    int exponent;
    _R n = nearest(x, __VGPU_LOG2E.hi, exponent);
    return exp_reduced(mad(n, -__VGPU_LN2.lo, mad(n, -__VGPU_LN2.hi, x)), exponent);
  }

  __VGPU_REAL _R exp2(_R x) {
    x = at_least(at_most(x, __VGPU_PICK(129, 1025)), __VGPU_PICK(-151, -1076));
    int exponent;
    _R r = x - nearest(x, _R(1), exponent);
    return exp_reduced(mad(r, __VGPU_LN2.hi, r * __VGPU_LN2.lo), exponent);
  }
}
#pragma STDC FP_CONTRACT DEFAULT

__VGPU_MATH1(exp, expf, __vgpu::exp)
__VGPU_MATH1(exp2, exp2f, __vgpu::exp2)
