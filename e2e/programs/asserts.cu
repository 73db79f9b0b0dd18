// A kernel whose assertion fails in one thread.
#include <assert.h>

__global__ void check(unsigned count) { assert(threadIdx.x < count); }

int main() {
    check<<<1, 32>>>(31);
    return cudaDeviceSynchronize() == cudaSuccess ? 0 : 1;
}
