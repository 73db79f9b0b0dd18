/* The built-in vector types, and their make_ functions. */
#pragma once

#include "vgpu/device/vector_float.h"
#include "vgpu/device/vector_int.h"
