// Texture references, which CUDA 12 removed. `vgpu cc` includes this only in a source that uses one,
// since newer programs have their own things named `texture`.
//
// On the device a reference is a variable that holds a texture object. Binding makes the object.
#pragma once
#pragma clang system_header

struct textureReference {
  // A setting that takes effect even when it is changed after binding.
  template <class _T> struct __Setting {
    _T __value;
    textureReference* __owner;
    operator _T() const { return __value; }
    __Setting& operator=(_T value) { return __value = value, __owner->__remake(), *this; }
  };

  __Setting<int> normalized, sRGB;
  __Setting<cudaTextureFilterMode> filterMode;
  __Setting<cudaTextureAddressMode> addressMode[3];
  cudaChannelFormatDesc channelDesc;

  cudaTextureReadMode __read;
  mutable cudaResourceDesc __resource;
  mutable cudaTextureObject_t __object;

  cudaError_t __bind(const cudaResourceDesc* resource) const {
    cudaTextureObject_t fresh = 0;
    if (resource) {
      cudaTextureDesc how = {};
      for (int i = 0; i < 3; i++) how.addressMode[i] = addressMode[i];
      how.filterMode = resource->resType == cudaResourceTypeLinear ? cudaFilterModePoint : filterMode;
      how.readMode = __read, how.sRGB = sRGB, how.normalizedCoords = normalized;
      if (cudaError_t error = cudaCreateTextureObject(&fresh, resource, &how, 0)) return error;
      __resource = *resource;
    }
    // Kernels that were launched earlier keep the old binding.
    cudaError_t error = cudaDeviceSynchronize();
    if (__object) cudaDestroyTextureObject(__object);
    __object = fresh;
    return error ? error : cudaMemcpyToSymbol((const void*)this, &fresh, sizeof fresh, 0, cudaMemcpyHostToDevice);
  }
  void __remake() const {
    if (__object) __bind(&__resource);
  }
};

template <class _T, int _Shape = cudaTextureType1D, cudaTextureReadMode _Read = cudaReadModeElementType>
struct __attribute__((device_builtin_texture_type)) texture : textureReference {
  texture(int scaled = 0, cudaTextureFilterMode filter = cudaFilterModePoint,
          cudaTextureAddressMode edge = cudaAddressModeClamp,
          cudaChannelFormatDesc format = cudaCreateChannelDesc<_T>())
      : textureReference{{scaled, this}, {0, this}, {filter, this},
                         {{edge, this}, {edge, this}, {edge, this}}, format, _Read, {}, 0} {}
};

namespace __vgpu {
  // Each binding function takes references or pointers.
  template <class _T> struct Either {
    const _T* pointer;
    Either(const _T* pointer) : pointer(pointer) {}
    Either(const _T& reference) : pointer(&reference) {}
    const _T* operator->() const { return pointer; }
  };
  typedef Either<textureReference> Reference;
  typedef Either<cudaChannelFormatDesc> Channels;

  // What a fetch gives: the texel, or as many floats.
  template <class _T, cudaTextureReadMode> struct Fetched { typedef _T type; };
  template <class _T> struct Fetched<_T, cudaReadModeNormalizedFloat> {
    static float of(char), of(signed char), of(unsigned char), of(short), of(unsigned short);
    static float1 of(char1), of(uchar1), of(short1), of(ushort1);
    static float2 of(char2), of(uchar2), of(short2), of(ushort2);
    static float4 of(char4), of(uchar4), of(short4), of(ushort4);
    typedef decltype(of(_T())) type;
  };

  template <class _Reference> __VGPU_DEVICE cudaTextureObject_t bound_object(_Reference reference) {
    cudaTextureObject_t object;
    asm("ld.global.u64 %0, [%1];" : "=l"(object) : "l"(reference));
    return object;
  }
}

inline cudaError_t cudaBindTexture(size_t* offset, __vgpu::Reference texture, const void* data,
                                   __vgpu::Channels format, size_t bytes = UINT_MAX) {
  const size_t most = (size_t(format->x + format->y + format->z + format->w) / 8) << 27;
  cudaResourceDesc resource = {cudaResourceTypeLinear};
  resource.res.linear.devPtr = (void*)data;
  resource.res.linear.desc = *format.pointer;
  resource.res.linear.sizeInBytes = bytes < most ? bytes : most;
  if (offset) *offset = 0;
  return texture->__bind(&resource);
}
inline cudaError_t cudaBindTexture(size_t* offset, __vgpu::Reference texture, const void* data,
                                   size_t bytes = UINT_MAX) {
  return cudaBindTexture(offset, texture, data, texture->channelDesc, bytes);
}
inline cudaError_t cudaBindTexture2D(size_t* offset, __vgpu::Reference texture, const void* data,
                                     __vgpu::Channels format, size_t width, size_t height, size_t pitch) {
  cudaResourceDesc resource = {cudaResourceTypePitch2D};
  resource.res.pitch2D = {(void*)data, *format.pointer, width, height, pitch};
  if (offset) *offset = 0;
  return texture->__bind(&resource);
}
inline cudaError_t cudaBindTexture2D(size_t* offset, __vgpu::Reference texture, const void* data,
                                     size_t width, size_t height, size_t pitch) {
  return cudaBindTexture2D(offset, texture, data, texture->channelDesc, width, height, pitch);
}
inline cudaError_t cudaBindTextureToArray(__vgpu::Reference texture, const cudaArray* array) {
  cudaResourceDesc resource = {cudaResourceTypeArray};
  resource.res.array.array = (cudaArray*)array;
  return texture->__bind(&resource);
}
// An array knows its own format.
inline cudaError_t cudaBindTextureToArray(__vgpu::Reference texture, const cudaArray* array, __vgpu::Channels) {
  return cudaBindTextureToArray(texture, array);
}
inline cudaError_t cudaUnbindTexture(__vgpu::Reference texture) { return texture->__bind(0); }

#define __VGPU_FETCH_BY_REFERENCE(name)                                                         \
  template <class _T, int _Shape, cudaTextureReadMode _Read, class... _A,                       \
            class _R = typename __vgpu::Fetched<_T, _Read>::type>                               \
  __VGPU_DEVICE _R name(texture<_T, _Shape, _Read> reference, _A... where) {                    \
    return name<_R>(__vgpu::bound_object(reference), where...);                                 \
  }

__VGPU_FETCH_BY_REFERENCE(tex1Dfetch)
__VGPU_FETCH_BY_REFERENCE(tex1D)
__VGPU_FETCH_BY_REFERENCE(tex2D)
__VGPU_FETCH_BY_REFERENCE(tex3D)
__VGPU_FETCH_BY_REFERENCE(tex1DLayered)
__VGPU_FETCH_BY_REFERENCE(tex2DLayered)
__VGPU_FETCH_BY_REFERENCE(texCubemap)
__VGPU_FETCH_BY_REFERENCE(texCubemapLayered)
