/* The format of a texel, from its C++ type. */
#pragma once

#include "cuda_runtime_api.h"

#ifdef __cplusplus
template <class _T> inline cudaChannelFormatDesc cudaCreateChannelDesc() {
  return cudaCreateChannelDesc(0, 0, 0, 0, cudaChannelFormatKindNone);
}

#define __VGPU_TEXEL(Type, Channel, count, Kind)                                            \
  template <> inline cudaChannelFormatDesc cudaCreateChannelDesc<Type>() {                  \
    const int __bits = 8 * sizeof(Channel);                                                 \
    return cudaCreateChannelDesc(__bits, count > 1 ? __bits : 0, count > 2 ? __bits : 0,    \
                                 count > 2 ? __bits : 0, cudaChannelFormatKind##Kind);      \
  }
#define __VGPU_TEXELS(Channel, vector, Kind)  \
  __VGPU_TEXEL(Channel, Channel, 1, Kind)     \
  __VGPU_TEXEL(vector##1, Channel, 1, Kind)   \
  __VGPU_TEXEL(vector##2, Channel, 2, Kind)   \
  __VGPU_TEXEL(vector##4, Channel, 4, Kind)
__VGPU_TEXEL(char, char, 1, Signed)
__VGPU_TEXELS(signed char, char, Signed)
__VGPU_TEXELS(unsigned char, uchar, Unsigned)
__VGPU_TEXELS(short, short, Signed)
__VGPU_TEXELS(unsigned short, ushort, Unsigned)
__VGPU_TEXELS(int, int, Signed)
__VGPU_TEXELS(unsigned int, uint, Unsigned)
__VGPU_TEXELS(float, float, Float)
#undef __VGPU_TEXELS
#undef __VGPU_TEXEL

inline cudaChannelFormatDesc cudaCreateChannelDescHalf() {
  return cudaCreateChannelDesc(16, 0, 0, 0, cudaChannelFormatKindFloat);
}
inline cudaChannelFormatDesc cudaCreateChannelDescHalf1() { return cudaCreateChannelDescHalf(); }
inline cudaChannelFormatDesc cudaCreateChannelDescHalf2() {
  return cudaCreateChannelDesc(16, 16, 0, 0, cudaChannelFormatKindFloat);
}
inline cudaChannelFormatDesc cudaCreateChannelDescHalf4() {
  return cudaCreateChannelDesc(16, 16, 16, 16, cudaChannelFormatKindFloat);
}
#endif
