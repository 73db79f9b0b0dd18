// Arrays and their copies, and the objects that kernels see them through.
#include <string.h>

#include <numeric>

#include "check.h"

static std::vector<float> ramp(size_t count) {
  std::vector<float> values(count);
  std::iota(values.begin(), values.end(), 0.f);
  return values;
}

static const cudaChannelFormatDesc floats = cudaCreateChannelDesc<float>();

static cudaResourceDesc resource(cudaArray_t array) {
  cudaResourceDesc result = {cudaResourceTypeArray};
  result.res.array.array = array;
  return result;
}

// Fills an array with 0, 1, 2 and so on.
static cudaArray_t filled(cudaArray_t array) {
  cudaMemcpy3DParms copy = {};
  OK(cudaArrayGetInfo(nullptr, &copy.extent, nullptr, array));
  cudaExtent& e = copy.extent;
  e.height += !e.height;
  e.depth += !e.depth;
  std::vector<float> values = ramp(e.width * e.height * e.depth);
  copy.srcPtr = make_cudaPitchedPtr(values.data(), 4 * e.width, e.width, e.height);
  copy.dstArray = array;
  copy.kind = cudaMemcpyHostToDevice;
  OK(cudaMemcpy3D(&copy));
  return array;
}

static cudaArray_t volume(size_t width, size_t height, size_t depth, unsigned flags = 0) {
  cudaArray_t array;
  OK(cudaMalloc3DArray(&array, &floats, make_cudaExtent(width, height, depth), flags));
  return filled(array);
}

template <class F> __global__ void evaluate(float* result, cudaTextureObject_t texture, F read) {
  *result = read(texture);
}

template <class F>
static float sample(cudaResourceDesc from, cudaTextureDesc how, F read,
                    cudaResourceViewDesc* view = nullptr) {
  Buffer<float> result(1);
  cudaTextureObject_t texture;
  OK(cudaCreateTextureObject(&texture, &from, &how, view));
  evaluate<<<1, 1>>>(result, texture, read);
  OK(cudaDestroyTextureObject(texture));
  return result.read()[0];
}
#define READ(expression) [] __device__(cudaTextureObject_t t) -> float { return expression; }

static void copies() {
  cudaArray_t from = volume(5, 4, 0), to = volume(4, 5, 0);
  float host[20] = {};
  OK(cudaMemcpy2DFromArray(host, 12, from, 4, 2, 8, 2, cudaMemcpyDeviceToHost));
  EXPECT(host[0] == 11 && host[1] == 12 && host[2] == 0 && host[3] == 16 && host[4] == 17);
  // These go on from the end of one row to the next.
  OK(cudaMemcpyArrayToArray(to, 4, 0, from, 12, 0, 4 * 14));
  OK(cudaMemcpyToArray(to, 12, 3, host, 8, cudaMemcpyHostToDevice));
  OK(cudaMemcpyFromArray(host, to, 0, 0, sizeof host, cudaMemcpyDefault));
  for (int i = 0; i < 20; i++) EXPECT(host[i] == (i == 0 || i > 16 ? i : i < 15 ? i + 2 : i - 4));

  cudaMemcpy3DParms box = {volume(4, 3, 3), make_cudaPos(1, 1, 1)};
  box.dstPtr = make_cudaPitchedPtr(host, 8, 2, 2);
  box.extent = make_cudaExtent(2, 2, 2);
  box.kind = cudaMemcpyDeviceToHost;
  OK(cudaMemcpy3D(&box));
  EXPECT(host[0] == 17 && host[1] == 18 && host[2] == 21 && host[7] == 34);

  EXPECT(cudaMemcpy2DToArray(to, 4, 0, host, 16, 16, 1, cudaMemcpyDefault) == cudaErrorInvalidValue);
  EXPECT(cudaMemcpyToArray(to, 0, 5, host, 4, cudaMemcpyDefault) == cudaErrorInvalidValue);
  EXPECT(cudaMemcpyToArray(to, 0, 0, host, 4, cudaMemcpyDeviceToHost) ==
         cudaErrorInvalidMemcpyDirection);
  OK(cudaFreeArray(to));
  EXPECT(cudaFreeArray(to) == cudaErrorInvalidResourceHandle);
  cudaChannelFormatDesc three = cudaCreateChannelDesc<float3>();
  EXPECT(cudaMallocArray(&to, &three, 4) == cudaErrorInvalidChannelDescriptor);
  EXPECT(cudaMalloc3DArray(&to, &floats, make_cudaExtent(4, 4, 5), cudaArrayCubemap) ==
         cudaErrorInvalidValue);
  EXPECT(cudaGetLastError() == cudaErrorInvalidValue);
}

static void textures() {
  cudaTextureDesc point = {}, smooth = {{cudaAddressModeWrap, cudaAddressModeBorder}};
  smooth.filterMode = cudaFilterModeLinear;
  smooth.normalizedCoords = 1;
  smooth.borderColor[0] = -8;
  cudaResourceDesc plane = resource(volume(4, 2, 0));
  EXPECT(sample(plane, smooth, READ(tex2D<float>(t, 1.25f, 0.5f))) == 2.5f);
  EXPECT(sample(plane, smooth, READ(tex2D<float>(t, 0.5f, 3.f))) == -8);
  EXPECT(sample(resource(volume(4, 3, 2)), point, READ(tex3D<float>(t, 1, 2, 1))) == 21);
  cudaResourceDesc layers = resource(volume(4, 0, 3, cudaArrayLayered));
  EXPECT(sample(layers, point, READ(tex1DLayered<float>(t, 1, 2))) == 9);
  cudaResourceViewDesc view = {cudaResViewFormatUnsignedChar4, 4, 0, 2, 0, 0, 1, 2};
  // The top byte of 5.0.
  EXPECT(sample(layers, point, READ(tex1DLayered<uchar4>(t, 1, 0).w), &view) == 0x40);
  cudaResourceDesc cube = resource(volume(1, 1, 6, cudaArrayCubemap));
  EXPECT(sample(cube, point, READ(texCubemap<float>(t, 0, -1, 0))) == 3);

  cudaResourceDesc mipmap = {cudaResourceTypeMipmappedArray};
  cudaArray_t level;
  OK(cudaMallocMipmappedArray(&mipmap.res.mipmap.mipmap, &floats, make_cudaExtent(8, 4, 0), 99));
  OK(cudaGetMipmappedArrayLevel(&level, mipmap.res.mipmap.mipmap, 3));
  OK(cudaGetMipmappedArrayLevel(&level, mipmap.res.mipmap.mipmap, 1));
  filled(level);
  cudaTextureDesc levels = point;
  levels.normalizedCoords = 1;
  levels.maxMipmapLevelClamp = 3;
  EXPECT(sample(mipmap, levels, READ(tex2DLod<float>(t, 0.6f, 0.6f, 1))) == 6);
  OK(cudaFreeMipmappedArray(mipmap.res.mipmap.mipmap));

  Buffer<unsigned char> bytes(std::vector<unsigned char>{0, 255, 3});
  cudaResourceDesc line = {cudaResourceTypeLinear}, found;
  line.res.linear = {bytes, cudaCreateChannelDesc<unsigned char>(), 3};
  cudaTextureDesc scaled = point;
  scaled.readMode = cudaReadModeNormalizedFloat;
  EXPECT(sample(line, point, READ(tex1Dfetch<unsigned char>(t, 2))) == 3);
  EXPECT(sample(line, scaled, READ(tex1Dfetch<float>(t, 1))) == 1);
  Buffer<float> rows(ramp(32));
  cudaResourceDesc pitched = {cudaResourceTypePitch2D};
  pitched.res.pitch2D = {rows, floats, 3, 4, 32};
  EXPECT(sample(pitched, point, READ(tex2D<float>(t, 7, 2))) == 18);

  cudaTextureObject_t texture;
  cudaTextureDesc read;
  OK(cudaCreateTextureObject(&texture, &pitched, &smooth, nullptr));
  OK(cudaGetTextureObjectTextureDesc(&read, texture));
  OK(cudaGetTextureObjectResourceDesc(&found, texture));
  EXPECT(!memcmp(&read, &smooth, sizeof read) && found.res.pitch2D.desc.x == 32);
  pitched.res.pitch2D.height = 5;
  EXPECT(cudaCreateTextureObject(&texture, &pitched, &point, nullptr) == cudaErrorInvalidValue);
  EXPECT(cudaGetLastError() == cudaErrorInvalidValue);
}

__global__ void negate(cudaSurfaceObject_t surface) {
  int x = 4 * threadIdx.x, y = threadIdx.y;
  surf2Dwrite(-surf2Dread<float>(surface, x, y), surface, x, y);
}

static void surfaces() {
  cudaResourceDesc plane = resource(volume(3, 2, 0, cudaArraySurfaceLoadStore));
  cudaSurfaceObject_t surface;
  float host[6];
  OK(cudaCreateSurfaceObject(&surface, &plane));
  negate<<<1, dim3(3, 2)>>>(surface);
  OK(cudaMemcpy2DFromArray(host, 12, plane.res.array.array, 0, 0, 12, 2, cudaMemcpyDeviceToHost));
  for (int i = 0; i < 6; i++) EXPECT(host[i] == -i);
  OK(cudaDestroySurfaceObject(surface));
}

int main() {
  copies();
  textures();
  surfaces();
  return finish();
}
