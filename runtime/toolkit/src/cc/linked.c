// The object that a device link makes. A line `UNIT(id)` is added for each object that it serves.

void** __cudaRegisterFatBinary(const void* wrapper);
void __cudaRegisterFatBinaryEnd(void** module);
void __cudaUnregisterFatBinary(void** module);
int atexit(void (*)(void));

alignas(8) static const unsigned char ptx[] = {
#embed "linked.ptx"
    , 0};

// As clang lays it out for a unit that is not relocatable.
static const struct {
  int magic, version;
  const void *image, *unused;
} wrapper = {0x466243b1, 1, ptx};

static void** module;

static void unregister(void) { __cudaUnregisterFatBinary(module); }

static void add(void (*register_names)(void**)) {
  if (!module) {
    module = __cudaRegisterFatBinary(&wrapper);
    atexit(unregister);
  }
  register_names(module);
  __cudaRegisterFatBinaryEnd(module);
}

// Weak, because a program's device link may cover a library that had its own.
#define UNIT(id)                                                                              \
  [[gnu::weak, gnu::visibility("hidden")]] void __vgpu_linked_##id(void (*names)(void**)) { \
    add(names);                                                                               \
  }

