// Defines one 16-bit float, its pair and their functions. It is included once for each format, with
// these set, and unsets them:
//
//   __VGPU_NAME(before, after)      pastes the format's name between the two
//   __VGPU_ONE, __VGPU_TWO          the types, with __VGPU_RAW_ONE and __VGPU_RAW_TWO for their bits
//   __VGPU_OTHER                    the other format's type
//   __VGPU_FORMAT                   its class in format.h
//   __VGPU_CONVERSIONS, __VGPU_OPERATORS_ONE, __VGPU_OPERATORS_TWO    unless the program opts out

#include "format.h"

#include "types.h"

#include "convert.h"

#include "arithmetic.h"

#ifdef __CUDA__
#include "device.h"
#endif

#undef __VGPU_NAME
#undef __VGPU_ONE
#undef __VGPU_TWO
#undef __VGPU_RAW_ONE
#undef __VGPU_RAW_TWO
#undef __VGPU_OTHER
#undef __VGPU_FORMAT
#undef __VGPU_CONVERSIONS
#undef __VGPU_OPERATORS_ONE
#undef __VGPU_OPERATORS_TWO
