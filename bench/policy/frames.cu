// A simulation as people write them. Each frame takes many short steps, and the host reads a residual
// after each. Then it blurs the frame in scratch memory, and appends it to a history that is read once
// at the end.
#include <cstdio>
#include <unistd.h>

constexpr int SIDE = 512, CELLS = SIDE * SIDE, FRAMES = 48, STEPS = 60, LAYERS = 3;

__global__ void step(const float *from, float *to, float heat) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y, i = y * SIDE + x;
  bool edge = x == 0 || y == 0 || x == SIDE - 1 || y == SIDE - 1;
  to[i] = edge ? heat : 0.25f * (from[i - 1] + from[i + 1] + from[i - SIDE] + from[i + SIDE]);
}

__global__ void spread(const float *plate, float *scratch) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  scratch[size_t(blockIdx.y) * CELLS + i] = plate[(i + blockIdx.y) % CELLS];
}

__global__ void gather(const float *scratch, int count, float *frame) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int k = blockIdx.y; k < count; k += LAYERS) sum += scratch[size_t(k) * CELLS + i];
  frame[blockIdx.y * CELLS + i] = sum / count;
}

__global__ void add(const float *frame, float *total) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  total[i] += frame[i];
}

static float *zeros(size_t count) {
  float *memory = nullptr;
  cudaMalloc(&memory, count * sizeof(float));
  cudaMemset(memory, 0, count * sizeof(float));
  return memory;
}

int main() {
  float *plates[] = {zeros(CELLS), zeros(CELLS)}, *history[FRAMES], residual;
  for (int frame = 0; frame < FRAMES; frame++) {
    for (int i = 0; i < STEPS; i++) {
      step<<<dim3(SIDE / 256, SIDE), 256>>>(plates[i % 2], plates[1 - i % 2], 1 + frame);
      cudaMemcpy(&residual, plates[1 - i % 2] + SIDE + 1, 4, cudaMemcpyDeviceToHost);
      // Stands for logging, or for waiting on a peer.
      if (i % 4 == 0) usleep(100);
    }
    int count = 16 + frame * 37 % 80;
    float *scratch;
    cudaMalloc(&scratch, size_t(count) * CELLS * sizeof(float));
    history[frame] = zeros(LAYERS * CELLS);
    spread<<<dim3(CELLS / 256, count), 256>>>(plates[0], scratch);
    gather<<<dim3(CELLS / 256, LAYERS), 256>>>(scratch, count, history[frame]);
    cudaFree(scratch);
  }
  float *total = zeros(LAYERS * CELLS);
  for (float *frame : history) add<<<LAYERS * CELLS / 256, 256>>>(frame, total);
  static float result[LAYERS * CELLS];
  cudaError_t error = cudaMemcpy(result, total, sizeof result, cudaMemcpyDeviceToHost);
  double sum = 0;
  for (float value : result) sum += value;
  printf("%.9g\n", sum);
  return error != cudaSuccess;
}
