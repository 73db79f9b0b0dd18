// Allocation, and every form of copy and fill.
#include <numeric>

#include "check.h"

__constant__ int weights[4] = {1, 2, 3, 4};
__device__ int total = 100;
__device__ int* indirect;

__global__ void weigh() { atomicAdd(&total, weights[threadIdx.x] * indirect[threadIdx.x]); }
template <class T> __global__ void increment(T* x) { x[threadIdx.x] += 1; }

static void symbols() {
  Buffer<int> values({10, 20, 30, 40});
  int *pointer = values, last = 5, result = 0;
  OK(cudaMemcpyToSymbol(indirect, &pointer, sizeof pointer));
  OK(cudaMemcpyToSymbolAsync(weights, &last, sizeof last, 3 * sizeof(int)));
  weigh<<<1, 4>>>();
  OK(cudaMemcpyFromSymbol(&result, total, sizeof result));
  EXPECT(result == 100 + 10 + 40 + 90 + 200);

  size_t size = 0;
  OK(cudaGetSymbolSize(&size, weights));
  EXPECT(size == sizeof weights);
  OK(cudaGetSymbolAddress((void**)&pointer, total));
  increment<<<1, 1>>>(pointer);
  OK(cudaMemcpy(&result, pointer, sizeof result, cudaMemcpyDefault));
  EXPECT(result == 441);
}

static cudaMemoryType type_of(const void* pointer) {
  cudaPointerAttributes attributes;
  OK(cudaPointerGetAttributes(&attributes, pointer));
  return attributes.type;
}

static void kinds() {
  int *managed, *pinned, *mapped, *ordered, plain = 0;
  OK(cudaMallocManaged(&managed, sizeof(int)));
  OK(cudaHostAlloc(&pinned, sizeof(int), cudaHostAllocMapped));
  OK(cudaHostGetDevicePointer(&mapped, pinned, 0));
  OK(cudaMallocAsync(&ordered, sizeof(int), 0));
  EXPECT(type_of(managed) == cudaMemoryTypeManaged && type_of(pinned) == cudaMemoryTypeHost);
  EXPECT(type_of(ordered) == cudaMemoryTypeDevice && type_of(&plain) == cudaMemoryTypeUnregistered);

  *managed = 1;
  increment<<<1, 1>>>(managed);
  OK(cudaMemcpy(ordered, managed, sizeof(int), cudaMemcpyDeviceToDevice));
  increment<<<1, 1>>>(ordered);
  OK(cudaMemcpyAsync(pinned, ordered, sizeof(int), cudaMemcpyDeviceToHost));
  increment<<<1, 1>>>(mapped);
  OK(cudaFreeAsync(ordered, 0));
  OK(cudaDeviceSynchronize());
  OK(cudaMemcpy(&plain, pinned, sizeof(int), cudaMemcpyHostToHost));
  EXPECT(*managed == 2 && plain == 4);
  OK(cudaFree(managed));
  OK(cudaFreeHost(pinned));

  OK(cudaMalloc(&ordered, 0));
  EXPECT(!ordered);
  OK(cudaFree(ordered));
}

static void rows() {
  unsigned char in[3][5], out[3][5], *device;
  std::iota(in[0], in[0] + sizeof in, 0);
  size_t pitch;
  OK(cudaMallocPitch(&device, &pitch, 5, 3));
  OK(cudaMemcpy2D(device, pitch, in, 5, 5, 3, cudaMemcpyHostToDevice));
  OK(cudaMemset2D(device + pitch + 1, pitch, 99, 2, 2));
  increment<<<1, 5>>>(device + 2 * pitch);
  OK(cudaMemcpy2D(out, 5, device, pitch, 5, 3, cudaMemcpyDeviceToHost));
  unsigned char want[3][5] = {{0, 1, 2, 3, 4}, {5, 99, 99, 8, 9}, {11, 100, 100, 14, 15}};
  EXPECT(!memcmp(out, want, sizeof want));
  OK(cudaFree(device));
}

static void volumes() {
  unsigned char in[2][2][2] = {{{1, 2}, {3, 4}}, {{5, 6}, {7, 8}}}, out[3][3][4];
  cudaPitchedPtr device;
  OK(cudaMalloc3D(&device, make_cudaExtent(4, 3, 3)));
  OK(cudaMemset3D(device, 0, make_cudaExtent(4, 3, 3)));
  OK(cudaMemset3D(device, 9, make_cudaExtent(1, 2, 3)));
  cudaMemcpy3DParms up = {}, down = {};
  up.srcPtr = make_cudaPitchedPtr(in, 2, 2, 2), up.extent = make_cudaExtent(2, 2, 2);
  up.dstPtr = device, up.dstPos = make_cudaPos(2, 1, 1), up.kind = cudaMemcpyHostToDevice;
  OK(cudaMemcpy3D(&up));
  down.srcPtr = device, down.dstPtr = make_cudaPitchedPtr(out, 4, 4, 3);
  down.extent = make_cudaExtent(4, 3, 3), down.kind = cudaMemcpyDefault;
  OK(cudaMemcpy3D(&down));
  for (int i = 0; i < 36; i++) {
    int z = i / 12, y = i / 4 % 3, x = i % 4;
    EXPECT(out[z][y][x] == (z && y && x > 1 ? in[z - 1][y - 1][x - 2] : !x && y < 2 ? 9 : 0));
  }
  OK(cudaFree(device.ptr));
}

int main() {
  symbols();
  kinds();
  rows();
  volumes();
  return finish();
}
