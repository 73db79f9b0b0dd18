// Compares the kernel with a plain loop. Nothing here is particular to vGPU.
#include <cstdio>

#include "softmax.cuh"

bool passes(int rows, int columns) {
    float *scores, *chances;
    if (cudaMallocManaged(&scores, rows * columns * sizeof(float)) ||
        cudaMallocManaged(&chances, rows * columns * sizeof(float)))
        return false;
    // These overflow a float's exp, unless the kernel takes the largest away first.
    for (int i = 0; i < rows * columns; i++) scores[i] = 100 + 5 * sin(i);

    softmax<<<rows, 32>>>(scores, chances, columns);
    if (cudaDeviceSynchronize() || cudaPeekAtLastError()) return false;

    bool close = true;
    for (int first = 0; first < rows * columns; first += columns) {
        double total = 0;
        for (int i = first; i < first + columns; i++) total += exp((double)scores[i]);
        for (int i = first; i < first + columns; i++)
            close &= fabs(chances[i] * total / exp((double)scores[i]) - 1) < 1e-5;
    }
    return !cudaFree(scores) && !cudaFree(chances) && close;
}

int main() {
    const int sizes[] = {1, 31, 32, 1000};
    for (int columns : sizes) {
        if (!passes(3, columns)) {
            printf("FAILED with %d columns: %s\n", columns, cudaGetErrorString(cudaGetLastError()));
            return 1;
        }
        printf("ok with %d columns\n", columns);
    }
}
