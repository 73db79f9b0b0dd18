// `vgpu cc` defines __NVCC__, since programs tell CUDA code from host code by it. Thrust, CUB and
// libcu++ would take it as leave to use nvcc's own extensions, so they must not see it here.
#pragma once
#pragma clang system_header

#pragma push_macro("__NVCC__")
#undef __NVCC__
#include_next <cuda/std/__cccl/compiler.h>
#pragma pop_macro("__NVCC__")
