// Pools, virtual memory, and memory that processes share.
#include <sys/wait.h>

#include "harness.h"

#define DEVICE {CU_MEM_LOCATION_TYPE_DEVICE, 0}
#define FILES CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR

static const CUmemAllocationProp pages = {CU_MEM_ALLOCATION_TYPE_PINNED, FILES, DEVICE};

static unsigned word_at(CUdeviceptr address) {
  unsigned word;
  OK(cuMemcpyDtoH(&word, address, 4));
  return word;
}

static cuuint64_t figure(CUmemoryPool pool, CUmemPool_attribute attribute) {
  cuuint64_t value;
  OK(cuMemPoolGetAttribute(pool, attribute, &value));
  return value;
}

static CUresult allow(CUdeviceptr address, size_t bytes, CUmemAccess_flags flags) {
  return cuMemSetAccess(address, bytes, &(CUmemAccessDesc){DEVICE, flags}, 1);
}

void pools_count_and_limit_what_they_lend(void) {
  CUmemoryPool pool, usual, found;
  CUdeviceptr first, second;
  OK(cuMemPoolCreate(&pool, &(CUmemPoolProps){CU_MEM_ALLOCATION_TYPE_PINNED, 0, DEVICE, 0, 4 * MIB}));
  OK(cuDeviceSetMemPool(0, pool));
  OK(cuMemAllocAsync(&first, 3 * MIB, NULL));
  EQUAL(cuMemAllocFromPoolAsync(&second, 2 * MIB, pool, NULL), CUDA_ERROR_OUT_OF_MEMORY);
  OK(cuPointerGetAttribute(&found, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, first + 1));
  TRUE(found == pool);
  OK(cuMemFreeAsync(first, NULL));
  OK(cuMemAllocFromPoolAsync(&second, 2 * MIB, pool, NULL));
  EQUAL(figure(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT), 2 * MIB);
  EQUAL(figure(pool, CU_MEMPOOL_ATTR_USED_MEM_HIGH), 3 * MIB);
  OK(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &(cuuint64_t){-1}));
  EQUAL(figure(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD), -1);
  OK(cuMemPoolDestroy(pool));
  launch("store", NULL, second, 8);
  EQUAL(word_at(second), 8);
  OK(cuMemFree(second));
  OK(cuDeviceGetDefaultMemPool(&usual, 0));
  OK(cuDeviceGetMemPool(&found, 0));
  TRUE(found == usual);
  EQUAL(cuMemPoolDestroy(usual), CUDA_ERROR_INVALID_VALUE);
}

void mappings_join_alias_and_count_against_the_quota(void) {
  size_t unit, before, during;
  CUdeviceptr base;
  CUmemGenericAllocationHandle a, b, found;
  OK(cuMemGetAllocationGranularity(&unit, &pages, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  OK(cuMemGetInfo(&before, NULL));
  EQUAL(cuMemCreate(&a, 256 * MIB, &pages, 0), CUDA_ERROR_OUT_OF_MEMORY);
  EQUAL(cuMemCreate(&a, unit + 1, &pages, 0), CUDA_ERROR_INVALID_VALUE);
  OK(cuMemAddressReserve(&base, 4 * unit, 0, 0, 0));
  OK(cuMemCreate(&a, unit, &pages, 0));
  OK(cuMemCreate(&b, unit, &pages, 0));
  CUmemGenericAllocationHandle order[] = {a, b, a};
  for (int i = 0; i < 3; i++) OK(cuMemMap(base + i * unit, unit, 0, order[i], 0));
  EQUAL(cuMemMap(base, unit, 0, b, 0), CUDA_ERROR_INVALID_VALUE);
  EQUAL(cuMemMap(base + 4 * unit, unit, 0, b, 0), CUDA_ERROR_INVALID_VALUE);
  OK(cuMemRelease(a));
  OK(cuMemRelease(b));
  OK(cuMemGetInfo(&during, NULL));
  EQUAL(before - during, 2 * unit);
  EQUAL(cuMemsetD8(base, 0, 1), CUDA_ERROR_INVALID_VALUE);
  EQUAL(allow(base, 4 * unit, CU_MEM_ACCESS_FLAGS_PROT_READWRITE), CUDA_ERROR_INVALID_VALUE);
  OK(allow(base, 3 * unit, CU_MEM_ACCESS_FLAGS_PROT_READWRITE));
  OK(cuMemsetD32(base, 1, unit / 2));
  OK(launch_grid("add", unit / 512, 256, NULL, base, 2));
  TRUE(word_at(base + 2 * unit - 4) == 3 && word_at(base + 2 * unit) == 3);
  OK(cuMemRetainAllocationHandle(&found, (void *)(base + unit + 1)));
  EQUAL(found, b);
  OK(cuMemRelease(b));
  EQUAL(cuMemRelease(b), CUDA_ERROR_INVALID_VALUE);

  OK(allow(base + unit, unit, CU_MEM_ACCESS_FLAGS_PROT_READ));
  EQUAL(cuMemsetD8(base, 0, unit + 1), CUDA_ERROR_INVALID_VALUE);
  EQUAL(word_at(base + unit), 3);
  launch("store", NULL, base + unit, 1);
  EQUAL(cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS);
  OK(cuDevicePrimaryCtxReset(0));
  EQUAL(cuMemAddressFree(base, 4 * unit), CUDA_ERROR_INVALID_VALUE);
  OK(cuMemUnmap(base, 3 * unit));
  OK(cuMemAddressFree(base, 4 * unit));
  load();
  OK(cuMemGetInfo(&during, NULL));
  EQUAL(during, before);
}

// What the exporter writes to the importer's standard input.
struct parcel {
  CUipcMemHandle memory;
  CUipcEventHandle event;
  CUmemPoolPtrExportData pooled;
  int pool, pages;
};

void importer(void) {
  struct parcel parcel;
  CUdeviceptr plain, again, pooled, mapped;
  CUevent event;
  CUmemoryPool pool;
  CUmemGenericAllocationHandle handle;
  EQUAL(read(0, &parcel, sizeof parcel), sizeof parcel);
  EQUAL(cuIpcOpenMemHandle(&plain, (CUipcMemHandle){0}, 1), CUDA_ERROR_INVALID_VALUE);
  OK(cuIpcOpenMemHandle(&plain, parcel.memory, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
  OK(cuIpcOpenMemHandle(&again, parcel.memory, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
  OK(cuIpcCloseMemHandle(again));
  OK(cuIpcOpenEventHandle(&event, parcel.event));
  OK(cuMemPoolImportFromShareableHandle(&pool, (void *)(size_t)parcel.pool, FILES, 0));
  OK(cuMemPoolImportPointer(&pooled, pool, &parcel.pooled));
  OK(cuMemImportFromShareableHandle(&handle, (void *)(size_t)parcel.pages, FILES));
  OK(cuMemAddressReserve(&mapped, 2 * MIB, 0, 0, 0));
  OK(cuMemMap(mapped, 2 * MIB, 0, handle, 0));
  OK(allow(mapped, 2 * MIB, CU_MEM_ACCESS_FLAGS_PROT_READWRITE));
  // The exporter's store waits for this one, and the last one here waits for that.
  EQUAL(cuEventQuery(event), CUDA_ERROR_NOT_READY);
  launch("store", NULL, mapped, 3);
  launch("store", NULL, pooled, 1);
  OK(cuStreamWaitEvent(NULL, event, 0));
  launch("mix", NULL, plain, 2);
  OK(cuMemFreeAsync(pooled, NULL));
  OK(cuIpcCloseMemHandle(plain));
  EQUAL(cuMemsetD8(plain, 0, 1), CUDA_ERROR_INVALID_VALUE);
}

void processes_share_memory_and_events(void) {
  struct parcel parcel;
  CUdeviceptr plain, pooled, mapped;
  CUevent event;
  CUmemoryPool pool;
  CUmemGenericAllocationHandle handle;
  OK(cuMemAlloc(&plain, 1000));
  OK(cuIpcGetMemHandle(&parcel.memory, plain));
  OK(cuEventCreate(&event, CU_EVENT_INTERPROCESS | CU_EVENT_DISABLE_TIMING));
  OK(cuIpcGetEventHandle(&parcel.event, event));
  OK(cuMemPoolCreate(&pool, &(CUmemPoolProps){CU_MEM_ALLOCATION_TYPE_PINNED, FILES, DEVICE}));
  OK(cuMemPoolExportToShareableHandle(&parcel.pool, pool, FILES, 0));
  OK(cuMemAllocFromPoolAsync(&pooled, 4, pool, NULL));
  OK(cuMemPoolExportPointer(&parcel.pooled, pooled));
  OK(cuMemCreate(&handle, 2 * MIB, &pages, 0));
  OK(cuMemExportToShareableHandle(&parcel.pages, handle, FILES, 0));
  OK(cuMemAddressReserve(&mapped, 2 * MIB, 0, 0, 0));
  OK(cuMemMap(mapped, 2 * MIB, 0, handle, 0));
  OK(allow(mapped, 2 * MIB, CU_MEM_ACCESS_FLAGS_PROT_READ));
  OK(cuMemsetD32(pooled, 0, 1));
  OK(cuCtxSynchronize());
  OK(cuStreamWaitValue32(NULL, pooled, 1, CU_STREAM_WAIT_VALUE_AND));
  launch("store", NULL, plain, 5);
  OK(cuEventRecord(event, NULL));

  int ends[2], status;
  // Unlike the originals, duplicates survive an exec.
  parcel.pool = dup(parcel.pool);
  parcel.pages = dup(parcel.pages);
  OK(pipe(ends));
  EQUAL(write(ends[1], &parcel, sizeof parcel), sizeof parcel);
  if (fork() == 0) {
    dup2(ends[0], 0);
    _exit(execl("/proc/self/exe", "importer", "importer", kernels, NULL));
  }
  wait(&status);
  EQUAL(status, 0);
  OK(cuEventSynchronize(event));
  TRUE(word_at(plain) == 5 * 31 + 2 && word_at(mapped) == 3);
}
