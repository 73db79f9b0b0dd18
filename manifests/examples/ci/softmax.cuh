// The project under test: a softmax of each row, with one warp to a row.
#pragma once

#include <cmath>

__global__ void softmax(const float *scores, float *chances, int columns) {
    scores += (size_t)blockIdx.x * columns;
    chances += (size_t)blockIdx.x * columns;

    float top = -INFINITY, total = 0;
    for (int i = threadIdx.x; i < columns; i += 32) top = fmaxf(top, scores[i]);
    for (int lane = 16; lane; lane /= 2) top = fmaxf(top, __shfl_xor_sync(~0u, top, lane));
    for (int i = threadIdx.x; i < columns; i += 32) total += expf(scores[i] - top);
    for (int lane = 16; lane; lane /= 2) total += __shfl_xor_sync(~0u, total, lane);
    for (int i = threadIdx.x; i < columns; i += 32) chances[i] = expf(scores[i] - top) / total;
}
