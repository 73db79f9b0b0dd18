"""The kernels of snake.cu, on the tensors of any library that speaks DLPack."""

from pathlib import Path

import vgpu_runtime as vgpu

BLOCK = 256
module = vgpu.Device(0).compile(Path(__file__).with_suffix(".cu").read_text())
FORWARD, BACKWARD = module.kernel("forward"), module.kernel("backward")


def run(kernel: vgpu.Kernel, *tensors: object) -> vgpu.Array:
    # A kernel needs contiguous device memory, so the inputs are copied. The result is shared.
    inputs = [vgpu.from_dlpack(tensor, copy=True) for tensor in tensors]
    result = vgpu.empty_like(inputs[0])
    kernel.launch(result.size // BLOCK + 1, BLOCK, [result, *inputs, result.size])
    return result
