// A simulation with the three things that profiles act on. Each frame takes many short steps, with a
// pause on the host after each. It is then smoothed in scratch memory of a varying size, and added to
// a history that is read once, at the end.
#include <cstdio>
#include <unistd.h>

constexpr int PENDULUMS = 1 << 14, PIXELS = 1 << 20, FRAMES = 32, STEPS = 80;

__global__ void swing(float *angle, float *speed, float time) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float a = angle[i], v = speed[i], drive = 1 + float(i) / PENDULUMS;
  for (int k = 0; k < 8; k++) {
    v += 0.01f * (drive * __cosf(time + 0.01f * k) - __sinf(a) - 0.5f * v);
    a += 0.01f * v;
  }
  angle[i] = a, speed[i] = v;
}

__global__ void draw(const float *angle, float *layers) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  layers[size_t(blockIdx.y) * PIXELS + i] = angle[(i + blockIdx.y) % PENDULUMS];
}

__global__ void average(const float *layers, int count, float *out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int k = 0; k < count; k++) sum += layers[size_t(k) * PIXELS + i];
  out[i] = sum / count;
}

__global__ void add(const float *frame, float *total) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  total[i] += frame[i];
}

static float *floats(size_t count) {
  float *memory = nullptr;
  cudaMalloc(&memory, count * sizeof(float));
  return memory;
}

static float *zeros(size_t count) {
  float *memory = floats(count);
  cudaMemset(memory, 0, count * sizeof(float));
  return memory;
}

int main() {
  float *angle = zeros(PENDULUMS), *speed = zeros(PENDULUMS), *total = zeros(PIXELS);
  float *history = floats(size_t(FRAMES) * PIXELS);
  for (int frame = 0; frame < FRAMES; frame++) {
    for (int i = 0; i < STEPS; i++) {
      swing<<<PENDULUMS / 256, 256>>>(angle, speed, 0.08f * (frame * STEPS + i));
      cudaDeviceSynchronize();
      // Stands for logging, or for waiting on a peer.
      usleep(100);
    }
    int count = 2 + frame * 11 % 23;
    float *layers = floats(size_t(count) * PIXELS);
    draw<<<dim3(PIXELS / 256, count), 256>>>(angle, layers);
    average<<<PIXELS / 256, 256>>>(layers, count, history + size_t(frame) * PIXELS);
    cudaFree(layers);
  }
  for (int frame = 0; frame < FRAMES; frame++) {
    add<<<PIXELS / 256, 256>>>(history + size_t(frame) * PIXELS, total);
  }
  static float result[PIXELS];
  cudaError_t error = cudaMemcpy(result, total, sizeof result, cudaMemcpyDeviceToHost);
  double sum = 0;
  for (float value : result) sum += value;
  printf("%.9g\n", sum);
  return error != cudaSuccess;
}
