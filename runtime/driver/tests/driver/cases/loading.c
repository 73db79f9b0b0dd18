// Libraries, linking, and the attributes of launches and streams.
#include "harness.h"

#define HEAD ".version 8.0\n.target sm_75\n.address_size 64\n"

void a_library_is_loaded_in_each_context(void) {
  CUlibrary library;
  CUkernel store, all[32];
  CUcontext second;
  CUdeviceptr numbers[2];
  unsigned count, n = 1, shared = 64 << 10, word;
  OK(cuLibraryLoadFromFile(&library, kernels, NULL, NULL, 0, NULL, NULL, 0));
  OK(cuLibraryGetKernel(&store, library, "store"));
  EQUAL(cuLibraryGetKernel(all, library, "absent"), CUDA_ERROR_NOT_FOUND);
  OK(cuLibraryGetKernelCount(&count, library));
  OK(cuLibraryEnumerateKernels(all, 32, library));
  while (count && all[count - 1] != store) count--;
  TRUE(count);
  OK(cuKernelSetAttribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, shared, store, 0));
  for (int i = 0; i < 2; i++, n++) {
    if (i) OK(cuCtxCreate(&second, 0, 0));
    OK(cuLibraryGetGlobal(&numbers[i], NULL, library, "numbers"));
    void *arguments[] = {&numbers[i], &n};
    OK(cuLaunchKernel((CUfunction)store, 1, 1, 1, 1, 1, 1, shared, NULL, arguments, NULL));
    OK(cuCtxSynchronize());
  }
  for (int i = 0; i < 2; i++) {
    OK(cuMemcpyDtoH(&word, numbers[i], 4));
    EQUAL(word, i + 1);
  }
  OK(cuLibraryUnload(library));
  EQUAL(cuMemcpyDtoH(&word, numbers[0], 4), CUDA_ERROR_INVALID_VALUE);
  EQUAL(cuLaunchKernel((CUfunction)store, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0), CUDA_ERROR_INVALID_HANDLE);
}

void a_managed_variable_is_managed_memory_that_cannot_be_freed(void) {
  CUdeviceptr plain = global("numbers");
  OK(cuModuleLoadData(&module, HEAD ".visible .global .attribute(.managed) .align 4 .u32 v = 3;\n"));
  unsigned managed, *v = (unsigned *)global("v");
  OK(cuPointerGetAttribute(&managed, CU_POINTER_ATTRIBUTE_IS_MANAGED, ADDRESS(v)));
  TRUE(managed && *v == 3);
  OK(cuMemsetD32(ADDRESS(v), 4, 1));
  EQUAL(*v, 4);
  OK(cuMemPrefetchAsync(ADDRESS(v), 4, 0, NULL));
  EQUAL(cuMemPrefetchAsync(plain, 4, 0, NULL), CUDA_ERROR_INVALID_VALUE);
  EQUAL(cuMemFree(ADDRESS(v)), CUDA_ERROR_INVALID_VALUE);
  EQUAL(cuMemFreeAsync(ADDRESS(v), NULL), CUDA_ERROR_INVALID_VALUE);
  OK(cuModuleUnload(module));
  EQUAL(cuMemsetD32(ADDRESS(v), 4, 1), CUDA_ERROR_INVALID_VALUE);
}

void linked_modules_call_each_other(void) {
  char caller[] = HEAD
      ".extern .func (.param .b32 r) answer();\n"
      ".visible .entry ask(.param .u64 p, .param .u32 n) {\n"
      "  .reg .b64 %p; .reg .b32 %v; ld.param.u64 %p, [p];\n"
      "  { .param .b32 r; call.uni (r), answer, (); ld.param.b32 %v, [r]; }\n"
      "  st.global.u32 [%p], %v; ret;\n}\n";
  char callee[] = HEAD ".visible .func (.param .b32 r) answer() { st.param.b32 [r], 42; ret; }\n";
  char log[256] = "";
  CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void *values[] = {log, (void *)sizeof log}, *image;
  CUlinkState link;
  OK(cuLinkCreate(2, options, values, &link));
  OK(cuLinkAddData(link, CU_JIT_INPUT_PTX, caller, sizeof caller, "caller", 0, NULL, NULL));
  EQUAL(cuLinkComplete(link, &image, NULL), CUDA_ERROR_INVALID_PTX);
  TRUE(strstr(log, "answer"));
  OK(cuLinkAddData(link, CU_JIT_INPUT_PTX, callee, sizeof callee, NULL, 0, NULL, NULL));
  OK(cuLinkComplete(link, &image, NULL));
  OK(cuModuleLoadData(&module, image));
  OK(cuLinkDestroy(link));
  volatile unsigned *word = shared_words(1);
  launch("ask", NULL, ADDRESS(word), 0);
  OK(cuCtxSynchronize());
  EQUAL(*word, 42);
}

void attributes_are_met_kept_or_refused(void) {
  volatile unsigned *word = shared_words(1);
  unsigned n = 6;
  void *arguments[] = {&word, &n};
  CUstream stream = new_stream(0), other = new_stream(0);
  CUlaunchAttribute attribute = {CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = 1};
  CUlaunchConfig config = {100, 1, 1, 1, 1, 1, 0, stream, &attribute, 1};
  EQUAL(cuLaunchKernelEx(&config, kernel("store"), arguments, NULL),
        CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
  attribute = (CUlaunchAttribute){CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, .value.clusterDim = {2, 1, 1}};
  EQUAL(cuLaunchKernelEx(&config, kernel("store"), arguments, NULL), CUDA_ERROR_NOT_SUPPORTED);
  attribute.id = CU_LAUNCH_ATTRIBUTE_PRIORITY;
  OK(cuLaunchKernelEx(&config, kernel("store"), arguments, NULL));
  OK(cuStreamSynchronize(stream));
  EQUAL(*word, 6);
  CUstreamAttrValue window = {.accessPolicyWindow = {(void *)word, 4, 0.5}}, read;
  OK(cuStreamSetAttribute(stream, CU_STREAM_ATTRIBUTE_ACCESS_POLICY_WINDOW, &window));
  OK(cuStreamCopyAttributes(other, stream));
  OK(cuStreamGetAttribute(other, CU_STREAM_ATTRIBUTE_ACCESS_POLICY_WINDOW, &read));
  TRUE(read.accessPolicyWindow.hitRatio == 0.5);
}

void waits_compare_as_documented(void) {
  struct { unsigned flags, value, holds, passes; } rows[] = {
      {CU_STREAM_WAIT_VALUE_GEQ, -2, -3, 1},  // It wraps.
      {CU_STREAM_WAIT_VALUE_EQ, 5, 6, 5},
      {CU_STREAM_WAIT_VALUE_AND, 6, 9, 4},
      {CU_STREAM_WAIT_VALUE_NOR, ~1u, 1, 2}};
  volatile unsigned *words = shared_words(4);
  for (int i = 0; i < 4; i++) {
    words[0] = rows[i].holds;
    OK(cuStreamWaitValue32(NULL, ADDRESS(words), rows[i].value, rows[i].flags));
    OK(cuStreamWriteValue64(NULL, ADDRESS(words + 2), (i + 1ull) << 32, 0));
    usleep(5000);
    EQUAL(words[3], i);
    words[0] = rows[i].passes;
    OK(cuCtxSynchronize());
    EQUAL(words[3], i + 1);
  }
  EQUAL(cuStreamWriteValue64(NULL, ADDRESS(words + 1), 0, 0), CUDA_ERROR_INVALID_VALUE);
  EQUAL(cuStreamWriteValue32(NULL, ADDRESS(rows), 0, 0), CUDA_ERROR_INVALID_VALUE);
}
