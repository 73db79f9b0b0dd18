// Each case prints what it found, then the last error. None fails by its exit code.
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#define INDEX int(blockIdx.x * blockDim.x + threadIdx.x)

__global__ void fault_past(char *a) { a[INDEX] = 1; } // past
__global__ void fault_before(int *a, int *b) { b[INDEX] = a[INDEX - 1]; } // before
__global__ void fault_freed(int *a) { a[INDEX] += 1; } // freed
__global__ void fault_atomic(int *a) { atomicAdd(a + INDEX, 1); } // atomic

__global__ void fault_shared(int *a) {
    __shared__ int tile[64];
    tile[threadIdx.x] = a[INDEX];
    __syncthreads();
    a[INDEX] = tile[threadIdx.x + 1]; // shared
}

__global__ void fault_local(int *a) {
    int own[8];
    for (int i = 0; i < 8; i++) own[i] = a[i];
    a[INDEX] = own[threadIdx.x]; // local
}

__device__ int table[4] = {1, 1, 1, 1};
__constant__ int one[2] = {1, 1};

__device__ __noinline__ int through(const int *anywhere, int at) { return anywhere[at]; }

__global__ void sound(int *sum, const int *zeros) {
    extern __shared__ int tile[];
    int own[64], *heap = (int *)malloc(3 * sizeof(int)), t = threadIdx.x;
    for (int i = 0; i < 64; i++) own[i] = i;
    tile[t] = heap[2] = t;
    __syncthreads();
    const int *places[] = {tile, own};
    int value = through(places[t & 1], 63 - t) + heap[2] + own[t] * table[t & 3] * one[t & 1];
    atomicAdd(sum, 2 * value + zeros[t]);
    free(heap);
}

__global__ void endless(unsigned *a) {
    for (unsigned x = a[0]; x != a[2] + 1; x = x * x * 2) a[1 + x % 8 * 2] = x;
}

__global__ void spin(volatile int *a) {
    while (!*a) {}
}

__global__ void sum(float *total) {
    __shared__ float part;
    if (threadIdx.x == 0) part = 0;
    __syncthreads();
    for (int i = 0; i < 3; i++) {
        float value = (INDEX * 2654435761u >> 8 + 7 * i) * 1.1f;
        atomicAdd(total + 1 + (INDEX & 7), value);
        atomicAdd(&part, value);
    }
    __syncthreads();
    if (threadIdx.x == 0) atomicAdd(total, part);
}

__global__ void increment(int *a) { a[INDEX] += 1; }
__global__ void lookup(int *to, const int *from, const int *at) { to[INDEX] = from[at[INDEX]]; }

__global__ void lonely(float *a) {
    float x = a[INDEX];
    for (int i = 0; i < (INDEX % 32 ? 1 : 5000); i++) x = x * x + 0.1f;
    a[INDEX] = x;
}

template <class T> T *zeros(int count) {
    T *a;
    cudaMalloc(&a, count * sizeof(T));
    cudaMemset(a, 0, count * sizeof(T));
    return a;
}

template <class T> std::vector<T> fetch(const T *a, int count) {
    std::vector<T> host(count);
    cudaMemcpy(host.data(), a, count * sizeof(T), cudaMemcpyDeviceToHost);
    return host;
}

// Launches until `enough`, and says whether each block ran once each time.
template <class F> bool count_launches(F enough) {
    const int n = 1 << 22;
    int *a = zeros<int>(n), launches = 0;
    while (!enough(launches)) {
        for (int i = 0; i < 10; i++, launches++) increment<<<n / 256, 256>>>(a);
        cudaDeviceSynchronize();
        system("sleep 0.05");
    }
    for (int count : fetch(a, n))
        if (count != launches) return false;
    return true;
}

int main(int, char **argv) {
    std::string name = argv[1];
    if (name == "past") fault_past<<<2, 64>>>(zeros<char>(100));
    if (name == "before") fault_before<<<1, 64>>>(zeros<int>(100), zeros<int>(100));
    if (name == "atomic") fault_atomic<<<2, 64>>>(zeros<int>(100));
    if (name == "shared") fault_shared<<<1, 64>>>(zeros<int>(100));
    if (name == "local") fault_local<<<1, 9>>>(zeros<int>(100));
    if (name == "freed") {
        int *a = zeros<int>(100);
        cudaFree(a);
        zeros<int>(100);
        fault_freed<<<1, 64>>>(a);
    }
    if (name == "sound") {
        int *total = zeros<int>(1), *pinned;
        cudaMallocHost(&pinned, 64 * sizeof(int));
        std::fill(pinned, pinned + 64, 0);
        sound<<<1, 64, 256>>>(total, pinned);
        printf("%d\n", fetch(total, 1)[0]);
    }
    if (name == "endless" || name == "spin") {
        if (name == "spin") spin<<<4, 64>>>(zeros<int>(2));
        else endless<<<4, 64>>>(zeros<unsigned>(64) + 2);
        printf("%d\n", cudaDeviceSynchronize());
        cudaDeviceReset();
        increment<<<1, 32>>>(zeros<int>(32));
    }
    if (name == "sum") {
        float *total = zeros<float>(9);
        sum<<<300, 200>>>(total);
        for (float value : fetch(total, 9)) printf("%a\n", value);
    }
    if (name == "mixed") {
        const int n = 1 << 16;
        for (int i = 0; i < 3; i++) increment<<<n / 256, 256>>>(zeros<int>(n));
        lookup<<<n / 256, 256>>>(zeros<int>(n), zeros<int>(n), zeros<int>(n));
        lonely<<<4, 256>>>(zeros<float>(n));
    }
    // A verdict is by far the smallest file in the cache.
    const char *verdict = "find \"$CUDA_CACHE_PATH\" -type f -size -40c -size +0 2>/dev/null | grep -q .";
    if (name == "tune" && count_launches([&](int n) { return system(verdict) == 0 || n > 20000; }))
        puts(system(verdict) == 0 ? "tuned" : "no verdict");
    if (name == "tuned") {
        system("rm -rf stamp; touch stamp");
        bool right = count_launches([](int n) { return n >= 50; });
        if (right && system("find \"$CUDA_CACHE_PATH\" -type f -newer stamp | grep -q .") != 0) puts("no tuner");
    }
    printf("%d\n", cudaDeviceSynchronize());
}
