/* Each call of vgpu.h but those for checkpoints. Its argument is the PTX of kernels.cu. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vgpu.h>

#define CHECK(holds)                                                                        \
    if (!(holds))                                                                           \
    fprintf(stderr, "line %d: %s\n%s\n", __LINE__, #holds, vgpuGetLastErrorMessage()), exit(1)
#define OK(call) CHECK((call) == vgpuSuccess)
#define FAILS(call, status, words) CHECK((call) == status && strstr(vgpuGetLastErrorMessage(), words))

/* Programs that are already built depend on these. */
_Static_assert(sizeof(vgpuDeviceProperties_t) == 512 && sizeof(vgpuDim3_t) == 12, "ABI");
_Static_assert(offsetof(vgpuDeviceProperties_t, maxSharedMemoryPerBlock) == 320, "ABI");
_Static_assert(vgpuErrorCompile == 10 && vgpuMemcpyDeviceToDevice == 3, "ABI");

static const vgpuDim3_t one = {1, 1, 1}, four = {4, 1, 1};

static void device(void) {
    int version;
    size_t spare, total;
    vgpuDeviceProperties_t found;
    OK(vgpuGetApiVersion(&version));
    OK(vgpuGetDeviceProperties(&found, 0));
    OK(vgpuInit());
    OK(vgpuMemGetInfo(&spare, &total));
    CHECK(version == VGPU_API_VERSION && spare <= total && total == found.totalMemory);
    CHECK(strstr(found.name, "vGPU") && found.major == 8 && found.maxThreadsPerBlock == 1024);
    CHECK(found.maxBlock.z == 64 && found.maxGrid.y == 65535 && found.reserved[46] == 0);
    FAILS(vgpuGetDeviceProperties(&found, 1), vgpuErrorDevice, "no device 1");
    FAILS(vgpuGetDeviceProperties(NULL, 0), vgpuErrorInvalidValue, "null");
}

static void memory(void) {
    char host[8] = "abc", *data;
    FAILS(vgpuMalloc((void **)&data, (size_t)1 << 50), vgpuErrorOutOfMemory, "bytes wanted");
    OK(vgpuMalloc((void **)&data, 8));
    OK(vgpuMemcpy(data, host, 3, vgpuMemcpyHostToDevice));
    OK(vgpuMemcpy(data + 3, data, 3, vgpuMemcpyDeviceToDevice));
    OK(vgpuMemcpy(host, data, 6, vgpuMemcpyDeviceToHost));
    CHECK(!memcmp(host, "abcabc\0", 8));
    FAILS(vgpuMemcpy(data + 1, data, 3, vgpuMemcpyDeviceToDevice), vgpuErrorInvalidValue, "overlap");
    FAILS(vgpuMemcpy(data + 1, host, 8, vgpuMemcpyHostToDevice), vgpuErrorInvalidValue, "inside");
    FAILS(vgpuMemcpy(host, data, 8, vgpuMemcpyHostToDevice), vgpuErrorInvalidValue, "inside");
    FAILS(vgpuMemcpy(host, data, 8, (vgpuMemcpyKind_t)0), vgpuErrorInvalidValue, "Kind");
    FAILS(vgpuMemcpy(NULL, data, 8, vgpuMemcpyDeviceToHost), vgpuErrorInvalidValue, "null");
    OK(vgpuFree(data));
    OK(vgpuFree(NULL));
    FAILS(vgpuFree(data), vgpuErrorInvalidValue, "freed already");
}

static void kernels(const char *ptx) {
    vgpuKernel_t count, reverse, fault;
    FAILS(vgpuCompileKernel(&count, "int f() { x; }", NULL), vgpuErrorCompile, "kernel.cu:1:11");
    FAILS(vgpuLoadKernel(&count, ptx, NULL), vgpuErrorInvalidValue, "name one of the kernels");
    OK(vgpuCompileKernel(&count, "__global__ void f(int *a, int n) { a[threadIdx.x] = n + threadIdx.x; }", NULL));
    OK(vgpuLoadKernel(&reverse, ptx, "reverse"));
    OK(vgpuLoadKernel(&fault, ptx, "fault"));

    int host[4], first = 10;
    void *data, *args[] = {&data, &first};
    vgpuStream_t stream;
    OK(vgpuMalloc(&data, sizeof host));
    OK(vgpuStreamCreate(&stream));
    FAILS(vgpuLaunchKernel(count, one, four, NULL), vgpuErrorInvalidValue, "f(i32*, i32)");
    FAILS(vgpuLaunchKernel(count, (vgpuDim3_t){1, 1, 0}, four, args), vgpuErrorInvalidValue, "grid z");
    OK(vgpuLaunchKernel(count, one, four, args));
    OK(vgpuLaunchKernelOn(reverse, one, four, args, sizeof host, stream));
    OK(vgpuStreamSynchronize(stream));
    OK(vgpuStreamDestroy(stream));
    OK(vgpuMemcpy(host, data, sizeof host, vgpuMemcpyDeviceToHost));
    CHECK(host[0] == 13 && host[3] == 10);
    OK(vgpuKernelDestroy(count));

    OK(vgpuLaunchKernel(fault, one, one, args));
    FAILS(vgpuDeviceSynchronize(), vgpuErrorDevice, "ILLEGAL_ADDRESS");
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    device();
    memory();
    kernels(argv[1]);
    puts("all kept");
    return 0;
}
