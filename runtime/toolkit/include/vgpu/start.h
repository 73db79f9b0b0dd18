// Tells libcudart where this toolkit's driver is, before any constructor of the program's can call
// it. A run path would not do: the loader searches it before the system's folders.
//
// Each CUDA object has this, since another tool may link it.
extern "C" void __vgpuSetFallbackDriver(const char*);

__attribute__((constructor(101))) static void __vgpu_start() {
  __vgpuSetFallbackDriver(__VGPU_DRIVER);
}
