// A case is a function with no arguments. It starts with the primary context current and
// kernels.ptx loaded, and passes by returning.
#include <cuda.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define EQUAL(actual, expected) equal(actual, expected, #actual, __FILE__, __LINE__)
#define OK(call) EQUAL(call, CUDA_SUCCESS)
#define TRUE(condition) EQUAL(!!(condition), 1)
#define ADDRESS(pointer) ((CUdeviceptr)(pointer))
#define MIB ((size_t)1 << 20)

extern CUmodule module;
// The path of kernels.ptx.
extern const char *kernels;

void equal(long long actual, long long expected, const char *text, const char *file, int line);
void load(void);
CUfunction kernel(const char *name);
CUresult launch_grid(const char *name, unsigned blocks, unsigned threads, CUstream stream,
                     CUdeviceptr p, unsigned n);
// Launches one thread.
void launch(const char *name, CUstream stream, CUdeviceptr p, unsigned n);
CUstream new_stream(unsigned flags);
// Zeroed memory that both the host and kernels reach.
volatile unsigned *shared_words(size_t count);
CUdeviceptr global(const char *name);
