// resume STEPS [STOP]: a simulation that checkpoints, and prints a checksum that is the same on every
// device. If it passes step STOP, it sends itself SIGTERM there. Build it with -lvgpu.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <vector>
#include <vgpu.h>

__global__ void mix(const unsigned *cells, unsigned *next, int count, unsigned step) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned sum = cells[i] * 2654435761u + cells[(i + 1) % count] + i + step;
    next[i] = sum ^ (sum >> 15);
}

static void check(vgpuStatus_t status) {
    if (status == vgpuSuccess) return;
    fprintf(stderr, "status %d: %s\n", status, vgpuGetLastErrorMessage());
    exit(1);
}

int main(int argc, char **argv) {
    const int count = 1 << 17, steps = atoi(argv[1]), stop = argc > 2 ? atoi(argv[2]) : -1;
    unsigned *cells, *next;
    cudaMalloc(&cells, count * sizeof *cells);
    cudaMalloc(&next, count * sizeof *next);
    cudaMemset(cells, 0, count * sizeof *cells);

    int step = 0;
    vgpuCheckpoint_t checkpoint;
    check(vgpuCheckpointCreate(&checkpoint, "resume 1"));
    check(vgpuCheckpointAddBuffer(checkpoint, "cells", &cells, vgpuUint32, count));
    check(vgpuCheckpointAddState(checkpoint, &step, sizeof step));
    check(vgpuCheckpointRestore(checkpoint, NULL));
    const int first = step;
    while (step < steps) {
        mix<<<count / 256, 256>>>(cells, next, count, step++);
        std::swap(cells, next);
        if (step == stop) raise(SIGTERM);
        check(vgpuCheckpointSafePoint(checkpoint));
    }
    check(vgpuCheckpointDestroy(checkpoint));

    std::vector<unsigned> host(count);
    if (cudaMemcpy(host.data(), cells, count * sizeof *cells, cudaMemcpyDeviceToHost)) return 1;
    unsigned long long checksum = 0;
    for (unsigned cell : host) checksum = checksum * 1099511628211ull + cell;
    printf("from step %d: %016llx\n", first, checksum);
}
