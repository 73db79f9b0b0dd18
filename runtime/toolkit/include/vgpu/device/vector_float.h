/* Vectors of floating-point numbers. */
#pragma once

#include "../dim3.h"

__VGPU_VECTORS(float, float1, float2, float3, float4)
__VGPU_VECTORS(double, double1, double2, double3, double4)
