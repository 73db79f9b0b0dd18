/* Annotations for NVIDIA's profilers. With no profiler attached they do nothing, as they do here. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define NVTX_VERSION 3
#define NVTX_NO_PUSH_POP_TRACKING (-2)
#define NVTX_EVENT_ATTRIB_STRUCT_SIZE ((uint16_t)sizeof(nvtxEventAttributes_t))

typedef uint64_t nvtxRangeId_t;
typedef struct nvtxDomainRegistration_st* nvtxDomainHandle_t;
typedef struct nvtxStringRegistration_st* nvtxStringHandle_t;
typedef enum { NVTX_COLOR_UNKNOWN, NVTX_COLOR_ARGB } nvtxColorType_t;
typedef enum {
  NVTX_MESSAGE_UNKNOWN, NVTX_MESSAGE_TYPE_ASCII, NVTX_MESSAGE_TYPE_UNICODE, NVTX_MESSAGE_TYPE_REGISTERED
} nvtxMessageType_t;
typedef enum {
  NVTX_PAYLOAD_UNKNOWN, NVTX_PAYLOAD_TYPE_UNSIGNED_INT64, NVTX_PAYLOAD_TYPE_INT64,
  NVTX_PAYLOAD_TYPE_DOUBLE, NVTX_PAYLOAD_TYPE_UNSIGNED_INT32, NVTX_PAYLOAD_TYPE_INT32,
  NVTX_PAYLOAD_TYPE_FLOAT
} nvtxPayloadType_t;
typedef union { const char* ascii; const wchar_t* unicode; nvtxStringHandle_t registered; } nvtxMessageValue_t;

typedef struct {
  uint16_t version, size;
  uint32_t category;
  int32_t colorType;
  uint32_t color;
  int32_t payloadType, reserved0;
  union { uint64_t ullValue; int64_t llValue; double dValue; uint32_t uiValue; int32_t iValue; float fValue; } payload;
  int32_t messageType;
  nvtxMessageValue_t message;
} nvtxEventAttributes_t;

#define __VGPU_UNUSED __attribute__((unused))
#define __VGPU_NVTX_EVENTS(suffix, Message)                                                         \
  static inline void nvtxMark##suffix(Message m __VGPU_UNUSED) {}                                   \
  static inline int nvtxRangePush##suffix(Message m __VGPU_UNUSED) { return NVTX_NO_PUSH_POP_TRACKING; } \
  static inline nvtxRangeId_t nvtxRangeStart##suffix(Message m __VGPU_UNUSED) { return 0; }
#define __VGPU_NVTX_NAME(name, Thing)                                                               \
  static inline void name##A(Thing t __VGPU_UNUSED, const char* text __VGPU_UNUSED) {}              \
  static inline void name##W(Thing t __VGPU_UNUSED, const wchar_t* text __VGPU_UNUSED) {}
#define __VGPU_NVTX_DOMAIN nvtxDomainHandle_t domain __VGPU_UNUSED
#define __VGPU_NVTX_EVENT const nvtxEventAttributes_t* event __VGPU_UNUSED

__VGPU_NVTX_EVENTS(A, const char*)
__VGPU_NVTX_EVENTS(W, const wchar_t*)
__VGPU_NVTX_EVENTS(Ex, const nvtxEventAttributes_t*)
static inline int nvtxRangePop(void) { return NVTX_NO_PUSH_POP_TRACKING; }
static inline void nvtxRangeEnd(nvtxRangeId_t range __VGPU_UNUSED) {}
static inline void nvtxInitialize(const void* reserved __VGPU_UNUSED) {}

__VGPU_NVTX_NAME(nvtxNameOsThread, uint32_t)
__VGPU_NVTX_NAME(nvtxNameCategory, uint32_t)
__VGPU_NVTX_NAME(nvtxNameCudaDevice, int)
__VGPU_NVTX_NAME(nvtxNameCudaStream, const void*)
__VGPU_NVTX_NAME(nvtxNameCudaEvent, const void*)
__VGPU_NVTX_NAME(nvtxNameCuDevice, int)
__VGPU_NVTX_NAME(nvtxNameCuContext, const void*)
__VGPU_NVTX_NAME(nvtxNameCuStream, const void*)
__VGPU_NVTX_NAME(nvtxNameCuEvent, const void*)

static inline nvtxDomainHandle_t nvtxDomainCreateA(const char* name __VGPU_UNUSED) { return 0; }
static inline void nvtxDomainDestroy(__VGPU_NVTX_DOMAIN) {}
static inline nvtxStringHandle_t nvtxDomainRegisterStringA(__VGPU_NVTX_DOMAIN, const char* text __VGPU_UNUSED) { return 0; }
static inline void nvtxDomainMarkEx(__VGPU_NVTX_DOMAIN, __VGPU_NVTX_EVENT) {}
static inline int nvtxDomainRangePushEx(__VGPU_NVTX_DOMAIN, __VGPU_NVTX_EVENT) { return NVTX_NO_PUSH_POP_TRACKING; }
static inline int nvtxDomainRangePop(__VGPU_NVTX_DOMAIN) { return NVTX_NO_PUSH_POP_TRACKING; }
static inline nvtxRangeId_t nvtxDomainRangeStartEx(__VGPU_NVTX_DOMAIN, __VGPU_NVTX_EVENT) { return 0; }
static inline void nvtxDomainRangeEnd(__VGPU_NVTX_DOMAIN, nvtxRangeId_t range __VGPU_UNUSED) {}

#define nvtxMark nvtxMarkA
#define nvtxRangePush nvtxRangePushA
#define nvtxRangeStart nvtxRangeStartA
#define nvtxNameOsThread nvtxNameOsThreadA
#define nvtxNameCategory nvtxNameCategoryA
#define nvtxNameCudaStream nvtxNameCudaStreamA
