// What each call of vgpu.h returns, on right and wrong input.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vgpu.h>

#define EXPECT(condition)                                                                   \
    if (!(condition)) {                                                                     \
        fprintf(stderr, "line %d: %s (%s)\n", __LINE__, #condition, vgpuGetLastErrorMessage()); \
        exit(1);                                                                            \
    }

static double *values;
static long long state;

static vgpuCheckpoint_t declare(const char *program, const char *key, size_t count, size_t bytes) {
    vgpuCheckpoint_t made;
    EXPECT(vgpuCheckpointCreate(&made, program) == vgpuSuccess);
    EXPECT(vgpuCheckpointSetDirectory(made, "saved") == vgpuSuccess);
    EXPECT(!key || vgpuCheckpointSetKeyFile(made, key) == vgpuSuccess);
    EXPECT(vgpuCheckpointAddBuffer(made, "../managed", &values, vgpuFloat64, count) == vgpuSuccess);
    EXPECT(vgpuCheckpointAddState(made, &state, bytes) == vgpuSuccess);
    return made;
}

static vgpuStatus_t try_restore(vgpuCheckpoint_t checkpoint) {
    vgpuStatus_t status = vgpuCheckpointRestore(checkpoint, NULL);
    EXPECT(vgpuCheckpointDestroy(checkpoint) == vgpuSuccess);
    return status;
}

int main() {
    int version = 0, resumed = -1;
    EXPECT(vgpuGetApiVersion(&version) == vgpuSuccess && version == VGPU_API_VERSION);
    EXPECT(cudaMallocManaged(&values, 2 * sizeof *values) == cudaSuccess);

    const vgpuStatus_t invalid = vgpuErrorInvalidValue;
    vgpuCheckpoint_t first = declare("one", "key", 2, 8);
    EXPECT(vgpuCheckpointCreate(&first, NULL) == invalid && vgpuCheckpointSave(NULL) == invalid);
    EXPECT(vgpuCheckpointSafePoint(first) == invalid);
    EXPECT(vgpuCheckpointSetInterval(first, -1) == invalid && vgpuCheckpointSetKeep(first, 0) == invalid);
    EXPECT(vgpuCheckpointSetKeyFile(first, NULL) == invalid);
    EXPECT(vgpuCheckpointAddBuffer(first, "../managed", &values, vgpuUint8, 1) == invalid);
    EXPECT(vgpuCheckpointAddBuffer(first, "b", &values, (vgpuDataType_t)10, 1) == invalid);
    EXPECT(vgpuCheckpointAddBuffer(first, "b", &values, vgpuInt32, SIZE_MAX) == invalid);
    EXPECT(vgpuCheckpointAddState(first, &state, 16 << 20) == invalid);
    EXPECT(vgpuCheckpointRestore(first, &resumed) == vgpuSuccess && resumed == 0);
    EXPECT(vgpuCheckpointAddState(first, &state, 1) == invalid);
    values[0] = 1.5, values[1] = -2, state = 42;
    EXPECT(vgpuCheckpointSave(first) == vgpuSuccess);

    values[0] = state = 0;
    EXPECT(try_restore(declare("two", "key", 2, 8)) == vgpuErrorDifferentProgram);
    EXPECT(try_restore(declare("one", "key", 1, 8)) == vgpuErrorDifferentProgram);
    EXPECT(try_restore(declare("one", "key", 2, 4)) == vgpuErrorDifferentProgram);
    EXPECT(try_restore(declare("one", NULL, 2, 8)) == vgpuErrorKey);
    EXPECT(try_restore(declare("one", "missing", 2, 8)) == vgpuErrorStorage);
    EXPECT(try_restore(declare("one", "key", 1 << 20, 8)) == invalid);
    EXPECT(strstr(vgpuGetLastErrorMessage(), "not inside one allocation") && values[0] == 0 && state == 0);

    vgpuCheckpoint_t second = declare("one", "key", 2, 8);
    EXPECT(vgpuCheckpointRestore(second, &resumed) == vgpuSuccess && resumed == 1);
    EXPECT(values[0] == 1.5 && state == 42);
    EXPECT(vgpuCheckpointSave(first) == vgpuErrorReplaced);
    EXPECT(vgpuCheckpointWait(second) == vgpuSuccess && vgpuCheckpointDestroy(second) == vgpuSuccess);
    EXPECT(vgpuCheckpointDestroy(first) == vgpuSuccess && vgpuCheckpointDestroy(NULL) == vgpuSuccess);
}
