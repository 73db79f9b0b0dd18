/* The CUDA runtime: its C API, the C++ forms of it, and in CUDA code the device library. */
#pragma once
#define __CUDA_RUNTIME_H__

#ifdef __CUDA__
#pragma clang system_header
#include "vgpu/device.h"
#endif

#include "channel_descriptor.h"
#include "cuda_runtime_api.h"
#include "driver_functions.h"
#include "library_types.h"

#ifdef __cplusplus
#include "vgpu/graph_overloads.h"
#include "vgpu/runtime_overloads.h"
#endif

#ifdef __CUDACC_RDC__
#include "vgpu/device_runtime.h"
#endif
