// Copies that a group makes together. They finish at once, so waiting only has to synchronise.
#pragma once
#pragma clang system_header

#include "details/partition.h"

namespace cooperative_groups { namespace __v1 {
  template <class _Unit, class _G>
  __VGPU_GROUP void __copy_units(const _G& group, void* to, const void* from, size_t bytes) {
    typedef _Unit __attribute__((may_alias)) Unit;
    for (size_t i = group.thread_rank(); i < bytes / sizeof(Unit); i += group.size()) {
      ((Unit*)to)[i] = ((const Unit*)from)[i];
    }
  }

  template <class _G, class _T, class _Bytes>
  __VGPU_GROUP void memcpy_async(const _G& group, _T* to, const _T* from, const _Bytes& bytes) {
    if (((size_t)to | (size_t)from | size_t(bytes)) % 4 == 0) {
      __copy_units<unsigned>(group, to, from, size_t(bytes));
    } else {
      __copy_units<char>(group, to, from, size_t(bytes));
    }
  }
  // Copies as many elements as both sides have.
  template <class _G, class _T, class _To, class _From>
  __VGPU_GROUP void memcpy_async(const _G& group, _T* to, const _To& room, const _T* from, const _From& count) {
    memcpy_async(group, to, from, __builtin_elementwise_min(size_t(room), size_t(count)) * sizeof(_T));
  }

  template <class _G> __VGPU_GROUP void wait(const _G& group) { group.sync(); }
  template <unsigned _Stages, class _G> __VGPU_GROUP void wait_prior(const _G& group) { group.sync(); }
}}
