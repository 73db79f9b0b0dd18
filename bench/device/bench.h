// A kernel and a clock, for the C benchmarks.
#include <cuda.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define CHECK(call)                                      \
  do {                                                   \
    CUresult status = (call);                            \
    if (status) {                                        \
      fprintf(stderr, "%s gave %d\n", #call, status);    \
      exit(1);                                           \
    }                                                    \
  } while (0)

static const char PTX[] =
    ".version 8.0\n.target sm_75\n.address_size 64\n"
    ".visible .entry empty() { ret; }\n"
    ".visible .entry compute(.param .u64 out, .param .u32 steps) {\n"
    "  .reg .b32 %n, %t; .reg .f32 %x; .reg .b64 %p; .reg .pred %more;\n"
    "  ld.param.u32 %n, [steps]; mov.u32 %t, %tid.x; cvt.rn.f32.u32 %x, %t;\n"
    "again:\n"
    "  fma.rn.f32 %x, %x, 0f3F000000, 0f3F800000;\n"
    "  sub.u32 %n, %n, 1; setp.ne.u32 %more, %n, 0; @%more bra again;\n"
    "  setp.lt.f32 %more, %x, 0f00000000; ld.param.u64 %p, [out]; @%more st.global.f32 [%p], %x;\n"
    "  ret;\n}\n";

static double micros(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec * 1e6 + now.tv_nsec / 1e3;
}

static void launch(CUfunction kernel, unsigned blocks, unsigned threads, void **arguments) {
  CHECK(cuLaunchKernel(kernel, blocks, 1, 1, threads, 1, 1, 0, NULL, arguments, NULL));
}
