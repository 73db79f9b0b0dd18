// What the test programs share. One that ends with `return finish()` prints PASSED or fails.
#pragma once

#include <cuda_runtime.h>
#include <stdio.h>

#include <vector>

static int failures;

#define EXPECT(test) \
  ((test) ? (void)0 : (void)(failures++, printf("FAILED %s:%d: %s\n", __FILE__, __LINE__, #test)))
#define OK(call) EXPECT((call) == cudaSuccess)

template <class T> class Buffer {
  T* data;
  size_t size;

 public:
  explicit Buffer(size_t size) : Buffer(std::vector<T>(size)) {}
  explicit Buffer(const std::vector<T>& values) : size(values.size()) {
    OK(cudaMalloc(&data, size * sizeof(T)));
    OK(cudaMemcpy(data, values.data(), size * sizeof(T), cudaMemcpyHostToDevice));
  }
  Buffer(const Buffer&) = delete;
  ~Buffer() { OK(cudaFree(data)); }
  operator T*() const { return data; }
  std::vector<T> read() const {
    std::vector<T> values(size);
    OK(cudaMemcpy(values.data(), data, size * sizeof(T), cudaMemcpyDeviceToHost));
    return values;
  }
};

static int finish() {
  OK(cudaDeviceSynchronize());
  OK(cudaGetLastError());
  if (!failures) puts("PASSED");
  return failures != 0;
}
