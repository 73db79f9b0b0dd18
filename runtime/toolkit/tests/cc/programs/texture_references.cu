// Texture references, as programs from before CUDA 12 use them.
#include "check.h"

texture<int2> pairs;
static texture<unsigned char, 2, cudaReadModeNormalizedFloat> image;

__device__ int second(texture<int2> from, int index) { return tex1Dfetch(from, index).y; }
__global__ void fetch(float* result) { *result = second(pairs, 1) + tex1Dfetch(pairs, 0).x; }
__global__ void sample(float* result) { *result = tex2D(image, 1.0f, 0.5f); }

int main() {
  Buffer<int> early(std::vector<int>{1, 2, 3, 40}), late(std::vector<int>{5, 6, 7, 80});
  Buffer<float> results(4);
  OK(cudaBindTexture(0, pairs, early));
  fetch<<<1, 1>>>(results);
  OK(cudaBindTexture(0, &pairs, late, &pairs.channelDesc, 16));
  fetch<<<1, 1>>>(results + 1);

  const unsigned char texels[] = {0, 255};
  cudaArray* array;
  OK(cudaMallocArray(&array, &image.channelDesc, 2, 1));
  OK(cudaMemcpy2DToArray(array, 0, 0, texels, 2, 2, 1, cudaMemcpyHostToDevice));
  OK(cudaBindTextureToArray(image, array));
  sample<<<1, 1>>>(results + 2);
  image.filterMode = cudaFilterModeLinear;
  sample<<<1, 1>>>(results + 3);
  OK(cudaUnbindTexture(image));
  EXPECT((results.read() == std::vector<float>{41, 85, 1, 0.5}));
  return finish();
}
