struct Line { float slope; int offset; };

__global__ void scale(float *data, float by, unsigned count) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) data[i] *= by;
}

__global__ void add(float *to, const float *from) { to[threadIdx.x] += from[threadIdx.x]; }

__global__ void apply(float *data, Line line) {
    data[threadIdx.x] = data[threadIdx.x] * line.slope + line.offset;
}

__global__ void reverse(int *data) {
    extern __shared__ int staged[];
    staged[threadIdx.x] = data[threadIdx.x];
    __syncthreads();
    data[threadIdx.x] = staged[blockDim.x - 1 - threadIdx.x];
}

// Keeps its stream busy until the host sets the flag.
__global__ void hold(volatile int *flag) { while (*flag == 0) {} }

__global__ void fault(int *data) { data[1ll << 38] = 1; }
