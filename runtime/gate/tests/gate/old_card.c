// A driver with one card of compute capability 6.1, and a function that the gate has never met.
#include <string.h>

enum { MAJOR = 75, NO_BINARY_FOR_GPU = 209 };

int cuInit(void) { return 0; }
int cuDriverGetVersion(int *version) { return *version = 12040, 0; }
int cuDeviceGetCount(int *count) { return *count = 1, 0; }
int cuDeviceGetUuid_v2(char *uuid) { return memset(uuid, 1, 16), 0; }
int cuDeviceTotalMem_v2(size_t *bytes) { return *bytes = 1 << 30, 0; }
int cuDeviceGetAttribute(int *value, int what) { return *value = what == MAJOR ? 6 : 1, 0; }
int cuCtxGetDevice(int *device) { return *device = 0; }
int cuModuleLoadData(void) { return NO_BINARY_FOR_GPU; }
int cuGetExportTable(int a, int b) { return a - b; }
int cuMemcpyAsync_ptsz(int a, int b) { return a * b; }
int cuFromTheFuture(int a, int b) { return a + b; }
