/* The CUDA runtime: its C API, the C++ forms of it, and in CUDA code the device library. */
#pragma once

#ifdef __CUDA__
#include "vgpu/device.h"
#endif

#include "vector_types.h"
