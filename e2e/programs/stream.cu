// Sweeps one buffer in place several times, and checks every word.
//
//   stream MIB PASSES STEPS [FOLDER]
//
// STEPS is the arithmetic for each word in a pass. With FOLDER, a pass is timed beside the same
// work on data that stays in RAM, and beside reading and writing as many bytes there directly.
// Those two are also run at once, which shows how well the machine itself can overlap them.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <thread>
#include <unistd.h>
#include <vector>

const size_t MIB = 1 << 20, BLOCK = 256, RESIDENT_MIB = 64, REQUEST = 8 * MIB;
const unsigned FACTOR = 1664525, TERM = 1013904223;

void require(bool condition, const char *what) {
  if (condition) return;
  fprintf(stderr, "%s failed\n", what);
  exit(1);
}

__global__ void number(unsigned *words) {
  size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  words[i] = i;
}

__global__ void advance(unsigned *words, int steps, unsigned factor) {
  size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  unsigned word = words[i];
  for (int step = 0; step < steps; step++) word = word * factor + TERM;
  words[i] = word;
}

__global__ void count_wrong(const unsigned *words, unsigned factor, unsigned term, unsigned *wrong) {
  size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (words[i] != unsigned(i) * factor + term) atomicAdd(wrong, 1);
}

template <class Body> double median_seconds(int times, Body body) {
  std::vector<double> seconds;
  while (times--) {
    auto start = std::chrono::steady_clock::now();
    body();
    seconds.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  std::sort(seconds.begin(), seconds.end());
  return seconds[seconds.size() / 2];
}

// Large requests that bypass the page cache, from huge pages, on a file that is already written.
struct Disk {
  size_t size;
  int file;
  char *bytes = (char *)aligned_alloc(2 * MIB, REQUEST);

  Disk(const char *folder, size_t mib) : size(mib * MIB), file(open(folder, O_TMPFILE | O_RDWR | O_DIRECT, 0600)) {
    require(file >= 0 && !posix_fallocate(file, 0, size), folder);
    madvise(bytes, REQUEST, MADV_HUGEPAGE);
    pass();
  }

  void pass() {
    for (size_t at = 0; at < size; at += REQUEST)
      require(pread(file, bytes, REQUEST, at) > 0 && pwrite(file, bytes, REQUEST, at) > 0, "direct I/O");
  }
};

// Returns the time of a pass, where one is `sweeps` launches, and a pass of the disk if there is one.
double run(size_t mib, int passes, int sweeps, int steps, Disk *disk = nullptr) {
  unsigned *words, *wrong, blocks = mib * MIB / 4 / BLOCK, factor = 1, term = 0, count = 0;
  require(!cudaMalloc(&wrong, 4) && !cudaMemset(wrong, 0, 4), "cudaMalloc");
  require(!cudaMalloc(&words, mib * MIB), "cudaMalloc");
  number<<<blocks, BLOCK>>>(words);
  require(!cudaDeviceSynchronize(), "numbering");
  double seconds = median_seconds(passes, [&] {
    std::thread beside([&] { disk ? disk->pass() : void(); });
    for (int i = 0; i < sweeps; i++) advance<<<blocks, BLOCK>>>(words, steps, FACTOR);
    require(!cudaDeviceSynchronize(), "a pass");
    beside.join();
  });
  for (int i = 0; i < passes * sweeps * steps; i++) factor *= FACTOR, term = term * FACTOR + TERM;
  count_wrong<<<blocks, BLOCK>>>(words, factor, term, wrong);
  require(!cudaMemcpy(&count, wrong, 4, cudaMemcpyDeviceToHost) && count == 0, "the check");
  require(!cudaFree(words) && !cudaFree(wrong), "cudaFree");
  return seconds;
}

int main(int argc, char **argv) {
  require(argc >= 4, "reading the arguments");
  size_t mib = atoi(argv[1]);
  int passes = atoi(argv[2]), steps = atoi(argv[3]);
  double spilled = run(mib, passes, 1, steps);
  printf("%zu MiB are right\n", mib);
  if (argc == 4) return 0;

  Disk disk(argv[4], mib);
  double streaming = median_seconds(passes, [&] { disk.pass(); });
  double compute = run(RESIDENT_MIB, passes, mib / RESIDENT_MIB, steps);
  double both = run(RESIDENT_MIB, passes, mib / RESIDENT_MIB, steps, &disk);
  printf("%4d steps: spilled %.0f ms, compute %.0f, disk %.0f, both at once %.0f: %.2fx the larger\n", steps,
         1e3 * spilled, 1e3 * compute, 1e3 * streaming, 1e3 * both, spilled / std::max(compute, streaming));
}
