// Random allocation, with the process's real memory beside the bytes that are live.
// Usage: churn SECONDS [OPERATIONS_PER_SECOND]
#include <cuda.h>
#include <dirent.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define MIB 1048576.0
#define MAX_LIVE 100000

static struct {
  CUdeviceptr address;
  size_t bytes;
} live[MAX_LIVE];
static size_t count, live_bytes;

static void check(CUresult status) {
  if (!status) return;
  fprintf(stderr, "error %d with %zu bytes live\n", status, live_bytes);
  exit(1);
}

static double seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec + now.tv_nsec / 1e9;
}

// The blocks of every nameless file that is open, and all private memory and page tables.
static double held_bytes(void) {
  double bytes = 0, kib;
  DIR *descriptors = opendir("/proc/self/fd");
  struct stat file;
  for (struct dirent *entry; (entry = readdir(descriptors));)
    if (!fstat(atoi(entry->d_name), &file) && S_ISREG(file.st_mode) && !file.st_nlink)
      bytes += 512.0 * file.st_blocks;
  closedir(descriptors);
  char line[256];
  FILE *status = fopen("/proc/self/status", "r");
  while (fgets(line, sizeof line, status))
    if (sscanf(line, "RssAnon: %lf", &kib) == 1 || sscanf(line, "VmPTE: %lf", &kib) == 1)
      bytes += 1024 * kib;
  fclose(status);
  return bytes;
}

// Sizes from 256 bytes to 16 MiB, with each doubling as likely as the next.
static void allocate(void) {
  size_t bytes = exp2(8 + 16 * drand48());
  CUdeviceptr address;
  check(cuMemAlloc(&address, bytes));
  check(cuMemcpyHtoD(address, &address, 8));
  check(cuMemcpyHtoD(address + bytes - 8, &bytes, 8));
  live[count].address = address;
  live[count++].bytes = bytes;
  live_bytes += bytes;
}

// Mostly young ones die, so old ones stay scattered through the heap.
static void release(void) {
  size_t i = count - 1 - (size_t)(count * pow(drand48(), 3)), head, tail;
  check(cuMemcpyDtoH(&head, live[i].address, 8));
  check(cuMemcpyDtoH(&tail, live[i].address + live[i].bytes - 8, 8));
  check(head != live[i].address || tail != live[i].bytes ? CUDA_ERROR_UNKNOWN : CUDA_SUCCESS);
  check(cuMemFree(live[i].address));
  live_bytes -= live[i].bytes;
  memmove(&live[i], &live[i + 1], (--count - i) * sizeof *live);
}

int main(int argc, char **argv) {
  double duration = argc > 1 ? atof(argv[1]) : 20, rate = argc > 2 ? atof(argv[2]) : 200;
  CUcontext context;
  check(cuInit(0));
  check(cuCtxCreate(&context, 0, 0));
  srand48(1);
  while (live_bytes < 640 * MIB) allocate();
  double start = seconds(), sum = 0, worst = 0, next_line = duration / 6;
  long samples = 0, operations = 0;
  for (double time = 0; time < duration; time = seconds() - start) {
    // The live bytes drift between 384 and 896 MiB, and back every 24,000 operations.
    for (int i = 0; i < 10; i++, operations++) {
      double target = (640 + 256 * sin(operations * M_PI / 12000)) * MIB;
      if (drand48() < (live_bytes < target ? 0.7 : 0.3) && count < MAX_LIVE) allocate();
      else release();
    }
    double overhead = 100 * (held_bytes() / live_bytes - 1);
    sum += overhead, samples++, worst = fmax(worst, overhead);
    if (time >= next_line) {
      printf("%6.0f s: %4.0f MiB live in %zu allocations, overhead %.1f%%\n", time, live_bytes / MIB, count, overhead);
      fflush(stdout);
      next_line += duration / 6;
    }
    usleep(fmax(0, operations / rate - (seconds() - start)) * 1e6);
  }
  printf("%ld operations in %.0f s: overhead %.1f%% on average, %.1f%% at worst\n", operations, duration,
         sum / samples, worst);
  return 0;
}
