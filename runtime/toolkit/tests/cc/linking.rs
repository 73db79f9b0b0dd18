//! Relocatable device code, `__managed__` variables, and the build systems that drive `nvcc`.

use std::fs;

use crate::workshop::{Workshop, dist, succeeded};

const HEADER: &str = r#"
struct Shape { __device__ virtual int area() const = 0; };
__device__ Shape* make_square(void* place, int side);
extern __constant__ int offset;
template <class T> __global__ void twice(T* x) { *x *= 2; }
int from_library(int* x);"#;

const LIBRARY: &str = r#"
#include "shape.h"
__constant__ int offset = 1;
static __device__ int own = 100;
static __global__ void step(int* x) { *x += own; }
struct Square : Shape { int side; __device__ int area() const override { return side * side; } };
__device__ Shape* make_square(void* place, int side) { auto s = new (place) Square; s->side = side; return s; }
int from_library(int* x) {
  step<<<1, 1>>>(x);
  twice<<<1, 1>>>(x);
  int value;
  cudaMemcpyFromSymbol(&value, own, sizeof value);
  return value;
}"#;

const PROGRAM: &str = r#"
#include "shape.h"
static __device__ int own = 3;
static __global__ void step(int* x) { long place[2]; *x = make_square(place, own)->area() + offset; }
int main() {
  int *x, side = 4, five = 5;
  cudaMallocManaged(&x, sizeof *x);
  cudaMemcpyToSymbol(own, &side, sizeof side);
  cudaMemcpyToSymbol(offset, &five, sizeof five);
  step<<<1, 1>>>(x);
  twice<<<1, 1>>>(x);
  int theirs = from_library(x);
  printf("%d %d %s\n", *x, theirs, cudaGetErrorName(cudaGetLastError()));
}"#;

/// ((4 * 4 + 5) * 2 + 100) * 2
const ANSWER: &str = "284 100 cudaSuccess\n";

fn project(more: &[(&str, &str)]) -> Workshop {
    let sources = [("shape.h", HEADER), ("shape.cu", LIBRARY), ("main.cu", PROGRAM)];
    Workshop::with(&[&sources, more].concat())
}

#[test]
fn a_makefile_links_device_code_in_each_way() {
    let makefile = "NVCC := $(CUDA_PATH)/bin/nvcc -ccbin g++ -m64 -gencode arch=compute_60,code=sm_60\n\
        all: by-host by-nvcc\n\
        %.o: %.cu ; $(NVCC) -dc $< -o $@\n\
        libshape.a: shape.o ; $(NVCC) -lib $^ -o $@\n\
        link.o: main.o libshape.a ; $(NVCC) -dlink main.o -L. -lshape -o $@\n\
        by-host: link.o ; g++ main.o link.o libshape.a -L$(CUDA_PATH)/lib64 -lcudadevrt -lcudart_static -o $@\n\
        by-nvcc: link.o ; $(NVCC) -lshape -L. main.o link.o -o $@\n";
    let shop = project(&[("Makefile", makefile)]);
    succeeded(shop.tool("make").env("CUDA_PATH", dist()).output().unwrap());
    assert_eq!([shop.run("by-host"), shop.run("by-nvcc")], [ANSWER; 2]);

    let missing = "vgpu cc: main.cu: device code uses `";
    assert!(shop.refused("main.o").starts_with(missing));
    assert!(shop.refused("-c main.cu -o whole.o").ends_with("compile both with -rdc=true\n"));
}

#[test]
fn cmake_takes_it_for_its_cuda_compiler() {
    let lists = "cmake_minimum_required(VERSION 3.20)\n\
        project(shapes LANGUAGES CXX CUDA)\n\
        find_package(CUDAToolkit 12 REQUIRED)\n\
        set(CMAKE_CUDA_SEPARABLE_COMPILATION ON)\n\
        add_library(shape STATIC shape.cu)\n\
        add_executable(main main.cu)\n\
        target_link_libraries(main shape)\n\
        add_executable(count count.cpp)\n\
        target_link_libraries(count CUDA::cudart CUDA::cuda_driver CUDA::nvrtc)\n";
    let count = "#include <cuda_runtime.h>\n\
        int main() { int n = 0; cudaGetDeviceCount(&n); return n != 1; }";
    let shop = project(&[("CMakeLists.txt", lists), ("count.cpp", count)]);
    let setting = format!("-DCMAKE_CUDA_COMPILER={}/bin/nvcc", dist().display());
    succeeded(shop.tool("cmake").args(["-B", "build", &setting]).output().unwrap());
    succeeded(shop.tool("cmake").args(["--build", "build"]).output().unwrap());
    assert_eq!(shop.run("build/main"), ANSWER);
    succeeded(shop.on_slice("build/count").output().unwrap());
    let dependencies = fs::read_to_string(shop.path("build/CMakeFiles/main.dir/main.cu.o.d"));
    assert!(dependencies.unwrap().contains("shape.h"));
}

#[test]
fn host_and_device_share_managed_variables() {
    let program = r#"
        __device__ __managed__ int total = 7;
        namespace n { static __managed__ struct { float a; int b[4]; } pair = {0.5f, {1, 2, 3, 4}}; }
        __global__ void add(int* through) { atomicAdd(&total, n::pair.b[threadIdx.x]); *through = 9; }
        int peek();
        int main() {
          int first = total, copy = 0;
          n::pair.b[2] = 30;
          add<<<1, 3>>>(&n::pair.b[3]);
          cudaMemcpyFromSymbol(&copy, total, sizeof copy);
          printf("%d %d %d %.1f %d\n", first, PEEK, copy, n::pair.a, n::pair.b[3]);
        }"#;
    let other = "extern __managed__ int total;\nint peek() { return total; }";
    let shop = Workshop::with(&[("a.cu", program), ("b.cu", other)]);
    assert_eq!(shop.cc("a.cu -DPEEK=total -g -run"), "7 40 40 0.5 9\n");
    assert_eq!(shop.cc("a.cu b.cu -DPEEK=peek() -rdc=true -O2 -run"), "7 40 40 0.5 9\n");
}

#[test]
fn a_kernel_launches_one_of_another_file() {
    let parent = "__global__ void child();
        __global__ void parent() { child<<<1, 2>>>(); }
        int main() { parent<<<1, 1>>>(); return cudaDeviceSynchronize(); }";
    let child = r#"__global__ void child() { printf("x"); }"#;
    let shop = Workshop::with(&[("a.cu", parent), ("b.cu", child)]);
    assert_eq!(shop.cc("-rdc=true a.cu b.cu -run"), "xx");
}
