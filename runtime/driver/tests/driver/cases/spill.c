// Device memory beyond the quota. There are 64 MiB of memory and 256 MiB of spill.
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "harness.h"

// The harness's alarm ends a wait that is in vain.
#define EVENTUALLY(condition) \
  while (!(condition)) usleep(2000)

// `bump` adds 1 to one word for each thread, `stride` bytes apart, from the address `~hidden` plus
// `open`. Only an address in `open` can be seen among the arguments.
static const char PTX[] =
    ".version 8.0\n.target sm_75\n.address_size 64\n"
    ".visible .entry bump(.param .u64 open, .param .u64 hidden, .param .u32 stride) {\n"
    "  .reg .b32 %i, %t, %v; .reg .b64 %p, %q;\n"
    "  mov.u32 %i, %ctaid.x; mov.u32 %t, %tid.x; mad.lo.u32 %i, %i, 256, %t;\n"
    "  ld.param.u64 %p, [open]; ld.param.u64 %q, [hidden]; not.b64 %q, %q; add.u64 %p, %p, %q;\n"
    "  ld.param.u32 %t, [stride]; mad.wide.u32 %p, %i, %t, %p;\n"
    "  ld.global.u32 %v, [%p]; add.u32 %v, %v, 1; st.global.u32 [%p], %v;\n"
    "  ret;\n}\n"
    ".visible .entry stride(.param .u64 words, .param .u32 count) {\n"
    "  .reg .b32 %i, %t, %v; .reg .b64 %p; .reg .pred %more;\n"
    "  mov.u32 %i, %ctaid.x; mov.u32 %t, %tid.x; mad.lo.u32 %i, %i, 256, %t;\n"
    "again:\n"
    "  ld.param.u64 %p, [words]; mad.wide.u32 %p, %i, 4, %p;\n"
    "  ld.global.u32 %v, [%p]; add.u32 %v, %v, 1; st.global.u32 [%p], %v;\n"
    "  mov.u32 %t, %nctaid.x; mad.lo.u32 %i, %t, 256, %i;\n"
    "  ld.param.u32 %t, [count]; setp.lt.u32 %more, %i, %t; @%more bra again;\n"
    "  ret;\n}\n";

static void bump(CUdeviceptr open, CUdeviceptr secret, size_t bytes, unsigned stride) {
  static CUfunction function;
  if (!function) {
    OK(cuModuleLoadData(&module, PTX));
    function = kernel("bump");
  }
  CUdeviceptr hidden = ~secret;
  void *arguments[] = {&open, &hidden, &stride};
  OK(cuLaunchKernel(function, bytes / stride / 256, 1, 1, 256, 1, 1, 0, NULL, arguments, NULL));
}

static void use(CUdeviceptr buffer, size_t mib) {
  bump(buffer, 0, mib * MIB, 4);
  OK(cuCtxSynchronize());
}

// Sets each word to its index.
static CUdeviceptr number(CUdeviceptr buffer, size_t mib) {
  static unsigned piece[MIB / 4];
  for (size_t at = 0; at < mib * MIB; at += MIB) {
    for (size_t i = 0; i < MIB / 4; i++) piece[i] = at / 4 + i;
    OK(cuMemcpyHtoD(buffer + at, piece, MIB));
  }
  return buffer;
}

static CUdeviceptr numbered(size_t mib) {
  CUdeviceptr buffer;
  OK(cuMemAlloc(&buffer, mib * MIB));
  return number(buffer, mib);
}

static CUdeviceptr managed(size_t mib) {
  CUdeviceptr buffer;
  OK(cuMemAllocManaged(&buffer, mib * MIB, CU_MEM_ATTACH_GLOBAL));
  return number(buffer, mib);
}

// Checks a numbered buffer, of which one word in `stride` bytes has been bumped.
static void verify(CUdeviceptr buffer, size_t mib, unsigned bumps, unsigned stride) {
  static unsigned piece[MIB / 4];
  for (size_t at = 0; at < mib * MIB; at += MIB) {
    OK(cuMemcpyDtoH(piece, buffer + at, MIB));
    for (size_t i = 0; i < MIB / 4; i++) {
      unsigned expected = at / 4 + i + ((4 * i & (stride - 1)) ? 0 : bumps);
      if (piece[i] != expected) EQUAL(piece[i], expected);
    }
  }
}

// How many of a buffer's MiB are in RAM, on either tier.
static size_t resident(CUdeviceptr buffer, size_t mib) {
  static unsigned char pages[320 * MIB / 4096];
  size_t count = 0;
  EQUAL(mincore((void *)(buffer & ~4095ull), mib * MIB, pages), 0);
  for (size_t i = 0; i < mib * MIB / 4096; i++) count += pages[i] & 1;
  return count * 4096 / MIB;
}

static int is_in_video_memory(CUdeviceptr address) {
  char line[512];
  unsigned long long start, end;
  int found = 0;
  FILE *maps = fopen("/proc/self/maps", "r");
  while (fgets(line, sizeof line, maps))
    if (sscanf(line, "%llx-%llx", &start, &end) == 2 && start <= address && address < end)
      found = !!strstr(line, "memfd:");
  fclose(maps);
  return found;
}

static void *pinned(size_t mib) {
  void *memory;
  OK(cuMemAllocHost(&memory, mib * MIB));
  return memory;
}

void one_buffer_may_be_larger_than_the_quota(void) {
  size_t free, total;
  CUdeviceptr buffer = numbered(256), more;
  OK(cuMemGetInfo(&free, &total));
  EQUAL(total, 320 * MIB);
  EQUAL(free / MIB, 63);
  EQUAL(cuMemAlloc(&more, 64 * MIB), CUDA_ERROR_OUT_OF_MEMORY);
  bump(buffer, 0, 256 * MIB, 4);
  bump(0, buffer, 256 * MIB, 4);
  verify(buffer, 256, 2, 4);
  EVENTUALLY(resident(buffer, 256) <= 64);
  OK(cuMemFree(buffer));
  verify(numbered(312), 312, 0, 4);
}

void the_least_recently_used_goes_first_and_comes_back(void) {
  CUdeviceptr first = numbered(10), second = numbered(10), third = numbered(10);
  use(second, 10);
  use(third, 10);
  use(first, 10);
  // The others and the window for spilled data fit beside this, and `second` does not.
  void *crowd = pinned(32);
  EVENTUALLY(!is_in_video_memory(second + 5 * MIB));
  TRUE(is_in_video_memory(first + 5 * MIB));
  OK(cuMemFreeHost(crowd));
  unsigned uses = 1;
  for (; !is_in_video_memory(second + 5 * MIB); uses++, usleep(20000)) use(second, 10);
  verify(first, 10, 1, 4);
  verify(second, 10, uses, 4);
  verify(third, 10, 1, 4);
}

static volatile int stop;
static CUcontext context;

static void block_signals(void) {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, NULL);
}

static void *crowd_video_memory(void *unused) {
  OK(cuCtxSetCurrent(context));
  OK(cuMemFreeHost(pinned(60)));
  stop = 1;
  return unused;
}

static void *copy_until_stopped(void *buffer) {
  static unsigned out[64], in[64];
  OK(cuCtxSetCurrent(context));
  CUstream stream = new_stream(CU_STREAM_NON_BLOCKING);
  for (unsigned turn = 1; !stop; turn++) {
    for (int i = 0; i < 64; i++) out[i] = turn;
    CUDA_MEMCPY2D to = {.srcMemoryType = CU_MEMORYTYPE_HOST, .srcHost = out, .srcPitch = 4,
                        .dstMemoryType = CU_MEMORYTYPE_DEVICE, .dstDevice = ADDRESS(buffer),
                        .dstPitch = MIB / 8, .WidthInBytes = 4, .Height = 64};
    CUDA_MEMCPY2D from = {.srcMemoryType = CU_MEMORYTYPE_DEVICE, .srcDevice = ADDRESS(buffer),
                          .srcPitch = MIB / 8, .dstMemoryType = CU_MEMORYTYPE_HOST, .dstHost = in,
                          .dstPitch = 4, .WidthInBytes = 4, .Height = 64};
    OK(cuMemcpy2DAsync(&to, stream));
    OK(cuMemcpy2DAsync(&from, stream));
    OK(cuStreamSynchronize(stream));
    TRUE(!memcmp(in, out, sizeof in));
    if (turn == 1) block_signals();
  }
  return buffer;
}

void kernels_and_copies_lose_no_write_while_data_moves(void) {
  OK(cuCtxGetCurrent(&context));
  CUdeviceptr counted = numbered(24), copied = numbered(8);
  unsigned stride = 16384, bumps = 0;
  pthread_t threads[2];
  for (; !stop; bumps += 16) {
    for (int i = 0; i < 16; i++) bump(0, counted, 24 * MIB, stride);
    OK(cuStreamSynchronize(NULL));
    if (bumps) continue;
    pthread_create(&threads[0], NULL, copy_until_stopped, (void *)copied);
    pthread_create(&threads[1], NULL, crowd_video_memory, NULL);
  }
  for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
  TRUE(!is_in_video_memory(counted + 8 * MIB));
  verify(counted, 24, bumps, stride);
}

// With every signal blocked, and through a system call too.
static void *write_until_stopped(void *buffer) {
  block_signals();
  int ends[2];
  EQUAL(pipe(ends), 0);
  size_t turns = 0;
  for (; !stop; turns += 2)
    for (size_t at = 0; at < 32 * MIB; at += MIB) {
      volatile unsigned *word = (unsigned *)((char *)buffer + at);
      unsigned next = ++*word + 1;
      EQUAL(write(ends[1], &next, 4), 4);
      EQUAL(read(ends[0], (void *)word, 4), 4);
    }
  return (void *)turns;
}

void the_host_loses_no_write_to_managed_memory(void) {
  CUdeviceptr shared = managed(32), other = numbered(128);
  pthread_t writer;
  void *turns;
  pthread_create(&writer, NULL, write_until_stopped, (void *)shared);
  for (int i = 0; i < 3; i++) use(other, 128);
  stop = 1;
  pthread_join(writer, &turns);
  verify(shared, 32, (size_t)turns, MIB);
  verify(other, 128, 3, 4);
}

void hints_steer_what_stays_in_ram(void) {
  CUdeviceptr kept = managed(12), fetched = managed(12), large = managed(128);
  OK(cuMemAdvise(kept, 12 * MIB, CU_MEM_ADVISE_SET_PREFERRED_LOCATION, 0));
  OK(cuMemPrefetchAsync(kept, 12 * MIB, 0, NULL));
  EVENTUALLY(resident(kept, 12) == 12);
  use(large, 128);
  EVENTUALLY(resident(fetched + 2 * MIB, 8) == 0);
  EQUAL(resident(kept, 12), 12);

  OK(cuMemPrefetchAsync(fetched, 12 * MIB, 0, NULL));
  EVENTUALLY(resident(fetched, 12) == 12);
  OK(cuMemAdvise(kept, 12 * MIB, CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION, 0));
  use(kept, 12);
  OK(cuMemPrefetchAsync(kept, 12 * MIB, CU_DEVICE_CPU, NULL));
  OK(cuMemPrefetchAsync(large, 24 * MIB, 0, NULL));
  EVENTUALLY(resident(kept + 2 * MIB, 8) == 0);
  EQUAL(resident(fetched + 2 * MIB, 8), 8);
  verify(kept, 12, 1, 4);
  verify(fetched, 12, 0, 4);
}

void a_sweep_is_read_ahead(void) {
  CUdeviceptr buffer = managed(192);
  EVENTUALLY(resident(buffer, 64) == 0);
  for (size_t at = 0; at < 6 * MIB; at += MIB, usleep(50000)) EQUAL(*(unsigned *)(buffer + at), at / 4);
  EVENTUALLY(resident(buffer + 8 * MIB, 2) == 2);
}

void memory_for_another_process_stays_in_video_memory(void) {
  CUdeviceptr shared = numbered(8), large = numbered(80);
  CUipcMemHandle handle;
  EVENTUALLY(!is_in_video_memory(shared + 4 * MIB));
  EQUAL(cuIpcGetMemHandle(&handle, large), CUDA_ERROR_OUT_OF_MEMORY);
  OK(cuIpcGetMemHandle(&handle, shared));
  use(large, 80);
  pinned(48);
  for (size_t at = 0; at < 8 * MIB; at += MIB) TRUE(is_in_video_memory(shared + at));
  verify(shared, 8, 0, 4);
  verify(large, 80, 1, 4);
}

// Each block of a grid-stride loop touches a little of every chunk.
void scattered_work_reads_pages_and_not_chunks(void) {
  CUdeviceptr buffer = numbered(128);
  struct rusage before, after;
  getrusage(RUSAGE_SELF, &before);
  OK(cuModuleLoadData(&module, PTX));
  unsigned words = 128 * MIB / 4;
  OK(launch_grid("stride", 1024, 256, NULL, buffer, words));
  OK(cuCtxSynchronize());
  getrusage(RUSAGE_SELF, &after);
  // Reading whole chunks would come to a few hundred times the buffer.
  TRUE(512 * (after.ru_inblock - before.ru_inblock) < 16 * 128 * MIB);
  verify(buffer, 128, 1, 4);
}

// Its cgroup's limit is 160 MiB.
void a_growing_program_pushes_device_memory_out(void) {
  CUdeviceptr buffer = numbered(56);
  TRUE(is_in_video_memory(buffer + 28 * MIB));
  for (int mib = 0; mib < 116; mib += 4) {
    EVENTUALLY(resident(buffer, 56) + mib <= 136);
    memset(mmap(NULL, 4 * MIB, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1, 4 * MIB);
  }
  use(buffer, 56);
  verify(buffer, 56, 1, 4);
}

// The spill folder has room for about 40 MiB.
void a_full_disk_is_an_error_code(void) {
  CUdeviceptr buffers[20], next;
  int count = 0;
  EQUAL(cuMemAlloc(&next, 200 * MIB), CUDA_ERROR_OUT_OF_MEMORY);
  CUresult status;
  while (!(status = cuMemAlloc(&next, 16 * MIB))) buffers[count++] = number(next, 16);
  EQUAL(status, CUDA_ERROR_OUT_OF_MEMORY);
  TRUE(count >= 5 && count < 8);
  for (int i = 0; i < count; i++) use(buffers[i], 16);
  for (int i = 0; i < count; i++) verify(buffers[i], 16, 1, 4);
  OK(cuMemFree(buffers[0]));
  OK(cuMemFree(buffers[1]));
  verify(numbered(16), 16, 0, 4);
}

void a_file_size_limit_is_an_error_code(void) {
  struct rlimit limit = {100 * MIB, 100 * MIB};
  CUdeviceptr buffer;
  EQUAL(setrlimit(RLIMIT_FSIZE, &limit), 0);
  EQUAL(cuMemAlloc(&buffer, 200 * MIB), CUDA_ERROR_OUT_OF_MEMORY);
  verify(numbered(90), 90, 0, 4);
}
