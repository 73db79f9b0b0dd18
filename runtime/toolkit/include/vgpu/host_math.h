// CUDA's additions to the maths library, for host code. glibc has some of them from 2.41 on.
#pragma once

namespace __vgpu {
  inline long double host_erfcx(long double x) {
    if (x < -100) return HUGE_VALL;
    long double head = float(x);  // Its square is exact.
    if (x < 100) return expl(head * head) * expl((x - head) * (x + head)) * erfcl(x);
    long double w = 0.5L / (x * x);
    return (1 - w * (1 - 3 * w * (1 - 5 * w * (1 - 7 * w)))) * M_2_SQRTPIl / (2 * x);
  }
  // The x >= 0 with erf(x) = y and erfc(x) = p, by Newton's method on the smaller of the two.
  inline long double host_invert_erf(long double y, long double p) {
    if (!(p > 0)) return p == 0 ? HUGE_VALL : NAN;
    long double x = y < p ? y : sqrtl(-logl(p));
    for (int i = 0; i < 8; i++) {
      x += (y < p ? (y - erfl(x)) * expl(x * x) : logl(erfcl(x) / p) * host_erfcx(x)) / M_2_SQRTPIl;
    }
    return x;
  }
  inline long double host_erfcinv(long double p) {
    return copysignl(host_invert_erf(fabsl(1 - p), p > 1 ? 2 - p : p), 1 - p);
  }
  inline long double host_sinpi(long double x) {
    long double r = remainderl(x, 2), folded = fabsl(r) > 0.5L ? copysignl(1, r) - r : r;
    return folded == 0 ? 0 * x : sinl(M_PIl * folded);
  }
}

#define __VGPU_HOST_MATH(name, value)                                   \
  inline double name(double __x) { long double x = __x; return value; } \
  inline float name(float x) { return name(double(x)); }                \
  inline float name##f(float x) { return name(double(x)); }

#if __GLIBC__ == 2 && __GLIBC_MINOR__ < 42
__VGPU_HOST_MATH(rsqrt, 1 / sqrtl(x))
#endif
#if __GLIBC__ == 2 && __GLIBC_MINOR__ < 41
__VGPU_HOST_MATH(sinpi, __vgpu::host_sinpi(x))
__VGPU_HOST_MATH(cospi, __vgpu::host_sinpi(0.5L - fabsl(remainderl(x, 2))))
#endif
__VGPU_HOST_MATH(rcbrt, 1 / cbrtl(x))
__VGPU_HOST_MATH(erfcx, __vgpu::host_erfcx(x))
__VGPU_HOST_MATH(erfinv, copysignl(__vgpu::host_invert_erf(fabsl(x), 1 - fabsl(x)), x))
__VGPU_HOST_MATH(erfcinv, __vgpu::host_erfcinv(x))
__VGPU_HOST_MATH(normcdf, erfcl(-x * M_SQRT1_2l) / 2)
__VGPU_HOST_MATH(normcdfinv, 0 - M_SQRT2l * __vgpu::host_erfcinv(2 * x))
inline void sincospi(double x, double* s, double* c) { *s = sinpi(x), *c = cospi(x); }
inline void sincospif(float x, float* s, float* c) { *s = sinpif(x), *c = cospif(x); }
