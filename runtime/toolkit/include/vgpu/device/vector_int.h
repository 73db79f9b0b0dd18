/* Vectors of integers. */
#pragma once

#include "../dim3.h"

__VGPU_VECTORS(signed char, char1, char2, char3, char4)
__VGPU_VECTORS(unsigned char, uchar1, uchar2, uchar3, uchar4)
__VGPU_VECTORS(short, short1, short2, short3, short4)
__VGPU_VECTORS(unsigned short, ushort1, ushort2, ushort3, ushort4)
__VGPU_VECTORS(int, int1, int2, int3, int4)
__VGPU_VECTORS(long, long1, long2, long3, long4)
__VGPU_VECTORS(unsigned long, ulong1, ulong2, ulong3, ulong4)
__VGPU_VECTORS(long long, longlong1, longlong2, longlong3, longlong4)
__VGPU_VECTORS(unsigned long long, ulonglong1, ulonglong2, ulonglong3, ulonglong4)
