/* Fourier transforms with cuFFT's interface. Link with -lcufft. docs/signals.md has the details.
 *
 * Transforms are not normalised. A call that fails prints its cause once, on standard error.
 */
#pragma once

#include <stddef.h>

#include "cuComplex.h"
#include "driver_types.h"
#include "library_types.h"

#define CUFFT_VER_MAJOR 11
#define CUFFT_VER_MINOR 3
#define CUFFT_VER_PATCH 3
#define CUFFT_VERSION (CUFFT_VER_MAJOR * 1000 + CUFFT_VER_MINOR * 100 + CUFFT_VER_PATCH)
#define CUFFTAPI

#define CUFFT_FORWARD -1
#define CUFFT_INVERSE 1

/* Programs test for this macro to learn that the header is present. */
#define _CUFFT_H_

typedef enum cufftResult_t {
  CUFFT_SUCCESS, CUFFT_INVALID_PLAN, CUFFT_ALLOC_FAILED, CUFFT_INVALID_TYPE, CUFFT_INVALID_VALUE,
  CUFFT_INTERNAL_ERROR, CUFFT_EXEC_FAILED, CUFFT_SETUP_FAILED, CUFFT_INVALID_SIZE,
  CUFFT_UNALIGNED_DATA, CUFFT_INCOMPLETE_PARAMETER_LIST, CUFFT_INVALID_DEVICE, CUFFT_PARSE_ERROR,
  CUFFT_NO_WORKSPACE, CUFFT_NOT_IMPLEMENTED, CUFFT_LICENSE_ERROR, CUFFT_NOT_SUPPORTED
} cufftResult;

typedef enum cufftType_t {
  CUFFT_R2C = 0x2a, CUFFT_C2R = 0x2c, CUFFT_C2C = 0x29,
  CUFFT_D2Z = 0x6a, CUFFT_Z2D = 0x6c, CUFFT_Z2Z = 0x69
} cufftType;

typedef int cufftHandle;
typedef float cufftReal;
typedef double cufftDoubleReal;
typedef cuComplex cufftComplex;
typedef cuDoubleComplex cufftDoubleComplex;

#ifdef __cplusplus
extern "C" {
#endif

/* A way to describe a transform has four calls. For 1d they are cufftPlan1d, which gives a new
 * handle; cufftMakePlan1d, for one from cufftCreate; cufftGetSize1d; and cufftEstimate1d. */
#define __VGPU_PLANNERS(way, ...)                                                   \
  cufftResult cufftPlan##way(cufftHandle* plan, __VA_ARGS__);                       \
  cufftResult cufftMakePlan##way(cufftHandle plan, __VA_ARGS__, size_t* workSize);  \
  cufftResult cufftGetSize##way(cufftHandle plan, __VA_ARGS__, size_t* workSize);   \
  cufftResult cufftEstimate##way(__VA_ARGS__, size_t* workSize);
#define __VGPU_MANY(T) \
  int rank, T *n, T *inembed, T istride, T idist, T *onembed, T ostride, T odist, cufftType type, T batch

__VGPU_PLANNERS(1d, int nx, cufftType type, int batch)
__VGPU_PLANNERS(2d, int nx, int ny, cufftType type)
__VGPU_PLANNERS(3d, int nx, int ny, int nz, cufftType type)
__VGPU_PLANNERS(Many, __VGPU_MANY(int))
cufftResult cufftMakePlanMany64(cufftHandle plan, __VGPU_MANY(long long), size_t* workSize);
cufftResult cufftGetSizeMany64(cufftHandle plan, __VGPU_MANY(long long), size_t* workSize);

#undef __VGPU_PLANNERS
#undef __VGPU_MANY

cufftResult cufftCreate(cufftHandle* plan);
cufftResult cufftDestroy(cufftHandle plan);
cufftResult cufftSetStream(cufftHandle plan, cudaStream_t stream);

cufftResult cufftExecC2C(cufftHandle plan, cufftComplex* in, cufftComplex* out, int direction);
cufftResult cufftExecR2C(cufftHandle plan, cufftReal* in, cufftComplex* out);
cufftResult cufftExecC2R(cufftHandle plan, cufftComplex* in, cufftReal* out);
cufftResult cufftExecZ2Z(cufftHandle plan, cufftDoubleComplex* in, cufftDoubleComplex* out, int direction);
cufftResult cufftExecD2Z(cufftHandle plan, cufftDoubleReal* in, cufftDoubleComplex* out);
cufftResult cufftExecZ2D(cufftHandle plan, cufftDoubleComplex* in, cufftDoubleReal* out);

/* The library brings its own working memory, and never touches a work area. */
cufftResult cufftGetSize(cufftHandle plan, size_t* workSize);
cufftResult cufftSetWorkArea(cufftHandle plan, void* workArea);
cufftResult cufftSetAutoAllocation(cufftHandle plan, int autoAllocate);

cufftResult cufftGetVersion(int* version);
cufftResult cufftGetProperty(libraryPropertyType type, int* value);

#ifdef __cplusplus
}
#endif
