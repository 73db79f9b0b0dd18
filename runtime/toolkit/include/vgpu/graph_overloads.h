// The C++ forms of the runtime API's graph calls.
#pragma once

#include "../cuda_runtime_api.h"

// The forms of CUDA 11.
static inline cudaError_t cudaGraphInstantiate(cudaGraphExec_t* __exec, cudaGraph_t __graph,
    cudaGraphNode_t* __bad_node, char* __log, size_t __log_bytes) {
  if (__bad_node) *__bad_node = 0;
  if (__log && __log_bytes) *__log = 0;
  return ::cudaGraphInstantiate(__exec, __graph, 0);
}
static inline cudaError_t cudaGraphExecUpdate(cudaGraphExec_t __exec, cudaGraph_t __graph,
    cudaGraphNode_t* __bad_node, cudaGraphExecUpdateResult* __result) {
  cudaGraphExecUpdateResultInfo __info = {cudaGraphExecUpdateError, 0, 0};
  cudaError_t __status = ::cudaGraphExecUpdate(__exec, __graph, &__info);
  if (__bad_node) *__bad_node = __info.errorNode;
  if (__result) *__result = __info.result;
  return __status;
}

template <class _T>
static inline cudaError_t cudaUserObjectCreate(cudaUserObject_t* __result, _T* __object,
    unsigned __count, unsigned __flags) {
  return ::cudaUserObjectCreate(__result, __object, [](void* __data) { delete (_T*)__data; }, __count,
                                __flags);
}

#define __VGPU_LIST(...) __VA_ARGS__
#define __VGPU_SYMBOL_COPIES(name, declared, passed)                                              \
  template <class _T>                                                                             \
  static inline cudaError_t name##ToSymbol(__VGPU_LIST declared, const _T& __symbol,              \
      const void* __from, size_t __bytes, size_t __offset, cudaMemcpyKind __kind) {               \
    return ::name##ToSymbol(__VGPU_LIST passed, (const void*)__builtin_addressof(__symbol),       \
                            __from, __bytes, __offset, __kind);                                   \
  }                                                                                               \
  template <class _T>                                                                             \
  static inline cudaError_t name##FromSymbol(__VGPU_LIST declared, void* __to,                    \
      const _T& __symbol, size_t __bytes, size_t __offset, cudaMemcpyKind __kind) {               \
    return ::name##FromSymbol(__VGPU_LIST passed, __to,                                           \
                              (const void*)__builtin_addressof(__symbol), __bytes, __offset, __kind); \
  }
__VGPU_SYMBOL_COPIES(cudaGraphAddMemcpyNode,
    (cudaGraphNode_t* __node, cudaGraph_t __graph, const cudaGraphNode_t* __after, size_t __count),
    (__node, __graph, __after, __count))
__VGPU_SYMBOL_COPIES(cudaGraphMemcpyNodeSetParams, (cudaGraphNode_t __node), (__node))
__VGPU_SYMBOL_COPIES(cudaGraphExecMemcpyNodeSetParams,
    (cudaGraphExec_t __exec, cudaGraphNode_t __node), (__exec, __node))
#undef __VGPU_SYMBOL_COPIES
#undef __VGPU_LIST

#ifdef __CUDA__
// The driver defines it.
extern "C" __device__ void cudaGraphSetConditional(cudaGraphConditionalHandle, unsigned);
#endif
