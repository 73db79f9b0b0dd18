// A small program, timed from its start to its end with a warm cache.
__global__ void square(int *a) { a[threadIdx.x] = threadIdx.x * threadIdx.x; }

int main() {
  int *a, last;
  cudaMalloc(&a, 256 * sizeof(int));
  square<<<1, 256>>>(a);
  cudaMemcpy(&last, a + 255, sizeof last, cudaMemcpyDeviceToHost);
  return last != 255 * 255;
}
