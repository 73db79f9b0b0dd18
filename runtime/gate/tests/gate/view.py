"""Usage: view.py VGPU QUOTA KERNELS. Checks that CUDA, nvidia-ml-py and `vgpu info` agree."""

import ctypes
import json
import os
import subprocess
import sys
import time
import uuid
from ctypes import byref, c_int, c_size_t, c_void_p

import pynvml

vgpu, quota, kernels = sys.argv[1], int(sys.argv[2]), sys.argv[3]
cuda = ctypes.CDLL("libcuda.so.1")


def call(name: str, *arguments: object) -> None:
    code = getattr(cuda, name)(*arguments)
    assert code == 0, (name, code)


pynvml.nvmlInit()
assert pynvml.nvmlDeviceGetCount() == 1
device = pynvml.nvmlDeviceGetHandleByIndex(0)
assert pynvml.nvmlDeviceGetMemoryInfo(device).used == 0
assert pynvml.nvmlDeviceGetComputeRunningProcesses(device) == []

context, module, function, address = c_void_p(), c_void_p(), c_void_p(), c_void_p()
call("cuInit", 0)
call("cuDevicePrimaryCtxRetain", byref(context), 0)
call("cuCtxSetCurrent", context)
call("cuModuleLoad", byref(module), kernels.encode())
call("cuModuleGetFunction", byref(function), module, b"linger")
call("cuMemAlloc_v2", byref(address), c_size_t(64 << 20))

text, major, minor = ctypes.create_string_buffer(96), c_int(), c_int()
call("cuDeviceGetUuid_v2", text, 0)
assert pynvml.nvmlDeviceGetUUID(device) == f"GPU-{uuid.UUID(bytes=text.raw[:16])}"
call("cuDeviceGetName", text, 96, 0)
assert text.value.decode().startswith(pynvml.nvmlDeviceGetName(device))
call("cuDeviceComputeCapability", byref(major), byref(minor), 0)
assert pynvml.nvmlDeviceGetCudaComputeCapability(device) == (major.value, minor.value)

free, total = c_size_t(), c_size_t()
call("cuMemGetInfo_v2", byref(free), byref(total))
used = quota - free.value
assert total.value == quota and used >= 64 << 20, (total, used)
for version in None, pynvml.nvmlMemory_v2:
    memory = pynvml.nvmlDeviceGetMemoryInfo(device, version)
    assert (memory.total, memory.free, memory.used) == (quota, free.value, used), str(memory)
processes = pynvml.nvmlDeviceGetComputeRunningProcesses(device)
assert [(p.pid, p.usedGpuMemory) for p in processes] == [(os.getpid(), used)]

microseconds = c_int(20_000)
arguments = (c_void_p * 2)(ctypes.addressof(address), ctypes.addressof(microseconds))
launches, deadline = 0, time.monotonic() + 30
while pynvml.nvmlDeviceGetUtilizationRates(device).gpu < 10:
    assert time.monotonic() < deadline, "NVML shows no use"
    call("cuLaunchKernel", function, 1, 1, 1, 1, 1, 1, 0, None, arguments, None)
    call("cuCtxSynchronize")
    launches += 1

info = json.loads(subprocess.check_output([vgpu, "info", "--json"]))
assert (info["memoryBytes"], info["freeBytes"]) == (quota, free.value), info
assert info["usage"]["processes"] == [{"pid": os.getpid(), "memoryBytes": used}], info
assert info["usage"]["launches"] == launches and info["usage"]["kernelSeconds"] > 0.09, info
print(f"CUDA, NVML and vgpu info all show {used >> 20} of {quota >> 20} MiB in use")
