// The snake activation, x + sin²x, and its gradient.

__global__ void forward(float *y, const float *x, size_t count) {
    size_t i = blockIdx.x * size_t(blockDim.x) + threadIdx.x;
    if (i < count) y[i] = x[i] + sinf(x[i]) * sinf(x[i]);
}

__global__ void backward(float *dx, const float *x, const float *dy, size_t count) {
    size_t i = blockIdx.x * size_t(blockDim.x) + threadIdx.x;
    if (i < count) dx[i] = dy[i] * (1 + sinf(2 * x[i]));
}
