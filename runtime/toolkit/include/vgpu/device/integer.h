// Integer intrinsics.
#pragma once

#include "../core.h"

__VGPU_DEVICE int __popc(unsigned x) { return __builtin_popcount(x); }
__VGPU_DEVICE int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
__VGPU_DEVICE int __clz(int x) { return __builtin_clzg(unsigned(x), 32); }
__VGPU_DEVICE int __clzll(long long x) { return __builtin_clzg((unsigned long long)x, 64); }
__VGPU_DEVICE int __ffs(int x) { return 32 - __clz(x & -unsigned(x)); }
__VGPU_DEVICE int __ffsll(long long x) { return 64 - __clzll(x & -(unsigned long long)x); }
__VGPU_DEVICE unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
__VGPU_DEVICE unsigned long long __brevll(unsigned long long x) { return __builtin_bitreverse64(x); }
__VGPU_DEVICE unsigned __fns(unsigned mask, unsigned base, int offset) {
  return __nvvm_fns(mask, base, offset);
}
__VGPU_DEVICE unsigned __byte_perm(unsigned x, unsigned y, unsigned selector) {
  return __nvvm_prmt(x, y, selector & 0x7777);
}

__VGPU_DEVICE int __mulhi(int x, int y) { return (long long)x * y >> 32; }
__VGPU_DEVICE unsigned __umulhi(unsigned x, unsigned y) { return (unsigned long long)x * y >> 32; }
__VGPU_DEVICE long long __mul64hi(long long x, long long y) { return (__int128)x * y >> 64; }
__VGPU_DEVICE unsigned long long __umul64hi(unsigned long long x, unsigned long long y) {
  return (unsigned __int128)x * y >> 64;
}
// Plain arithmetic, since old code indexes with these and the optimiser must see through them.
__VGPU_DEVICE int __mul24(int x, int y) {
  return unsigned(int(unsigned(x) << 8) >> 8) * unsigned(int(unsigned(y) << 8) >> 8);
}
__VGPU_DEVICE unsigned __umul24(unsigned x, unsigned y) { return (x & 0xffffff) * (y & 0xffffff); }

__VGPU_DEVICE int __hadd(int x, int y) { return (x & y) + ((x ^ y) >> 1); }
__VGPU_DEVICE int __rhadd(int x, int y) { return (x | y) - ((x ^ y) >> 1); }
__VGPU_DEVICE unsigned __uhadd(unsigned x, unsigned y) { return (x & y) + ((x ^ y) >> 1); }
__VGPU_DEVICE unsigned __urhadd(unsigned x, unsigned y) { return (x | y) - ((x ^ y) >> 1); }
__VGPU_DEVICE unsigned __sad(int x, int y, unsigned z) {
  return z + (x > y ? unsigned(x) - y : unsigned(y) - x);
}
__VGPU_DEVICE unsigned __usad(unsigned x, unsigned y, unsigned z) { return z + (x > y ? x - y : y - x); }

#define __VGPU_FUNNEL(name, form)                                                    \
  __VGPU_DEVICE unsigned name(unsigned lo, unsigned hi, unsigned shift) {            \
    asm("shf." form ".b32 %0, %0, %1, %2;" : "+r"(lo) : "r"(hi), "r"(shift));        \
    return lo;                                                                       \
  }

__VGPU_FUNNEL(__funnelshift_l, "l.wrap")
__VGPU_FUNNEL(__funnelshift_lc, "l.clamp")
__VGPU_FUNNEL(__funnelshift_r, "r.wrap")
__VGPU_FUNNEL(__funnelshift_rc, "r.clamp")
