// A simulation that checkpoints, and takes 20 steps a second until the file `hurry` is in its working
// directory. It adds each step to `journal` there, and at the end prints a checksum that is the same on
// every device. Build it with -lvgpu.
#include <stdio.h>
#include <unistd.h>
#include <vgpu.h>

constexpr int STEPS = 20000, CELLS = 256;

__global__ void stir(unsigned *cells, unsigned step) {
    unsigned neighbour = cells[(threadIdx.x + 1) % CELLS];
    __syncthreads();
    cells[threadIdx.x] = cells[threadIdx.x] * 69069 + (neighbour >> 7) + threadIdx.x + step;
}

int main() {
    unsigned *cells, host[CELLS], checksum = 0;
    int step = 0;
    vgpuCheckpoint_t checkpoint;
    FILE *journal = fopen("journal", "a");
    if (!journal || cudaMalloc(&cells, sizeof host) || cudaMemset(cells, 0, sizeof host) ||
        vgpuCheckpointCreate(&checkpoint, "marathon 1") ||
        vgpuCheckpointAddBuffer(checkpoint, "cells", &cells, vgpuUint32, CELLS) ||
        vgpuCheckpointAddState(checkpoint, &step, sizeof step) || vgpuCheckpointRestore(checkpoint, NULL))
        return 1;
    fprintf(journal, "from %d\n", step);
    while (step < STEPS) {
        stir<<<1, CELLS>>>(cells, step++);
        if (access("hurry", F_OK)) {
            if (cudaDeviceSynchronize()) return 2;
            fprintf(journal, "did %d\n", step);
            fflush(journal);
            if (step % 10 == 0) fprintf(stderr, "vgpu: progress %d/%d\n", step, STEPS);
            usleep(50000);
        }
        if (vgpuCheckpointSafePoint(checkpoint)) return 3;
    }
    if (vgpuCheckpointDestroy(checkpoint) || cudaMemcpy(host, cells, sizeof host, cudaMemcpyDeviceToHost))
        return 4;
    for (unsigned cell : host) checksum = checksum * 31 + cell;
    printf("checksum %08x\n", checksum);
}
