// Prints the microseconds of one round of launches: queued in batches, and each waited for.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <vgpu.h>

#define CHECK(call) if (call) fprintf(stderr, "%s\n", vgpuGetLastErrorMessage()), exit(1)

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e6 + time.tv_nsec / 1e3;
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    vgpuKernel_t kernel;
    void *data;
    float by = 1;
    int count = 32, launches = atoi(argv[2]), batch;
    void *args[] = {&data, &by, &count};
    vgpuDim3_t grid = {1, 1, 1}, block = {32, 1, 1};
    CHECK(vgpuCompileKernel(&kernel, argv[1], NULL));
    CHECK(vgpuMalloc(&data, count * sizeof(float)));
    CHECK(vgpuMemcpy(data, (float[32]){0}, count * sizeof(float), vgpuMemcpyHostToDevice));
    while (scanf("%d", &batch) == 1) {
        double start = now();
        for (int done = 0; done < launches; done += batch) {
            for (int i = 0; i < batch; i++) CHECK(vgpuLaunchKernel(kernel, grid, block, args));
            CHECK(vgpuDeviceSynchronize());
        }
        printf("%f\n", (now() - start) / launches);
        fflush(stdout);
    }
}
