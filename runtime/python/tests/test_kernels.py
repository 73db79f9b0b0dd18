"""Memory, kernels, and the checks before a launch."""

import ctypes

import numpy as np
import pytest
import vgpu_runtime as vgpu

SOURCE = """
__global__ void twice(float *image) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    image[y * 512 + x] *= 2;
}
"""


def test_the_first_program():
    host_array = np.arange(512 * 512, dtype=np.float32).reshape(512, 512)
    nbytes, source = host_array.nbytes, SOURCE

    device = vgpu.Device(0)
    buffer = device.malloc(nbytes)
    device.memcpy(buffer, host_array)
    kernel = device.compile_kernel(source)
    kernel.launch(grid=(32, 32), block=(16, 16), args=[buffer])
    device.synchronize()

    result = np.empty_like(host_array)
    device.memcpy(result, buffer)
    np.testing.assert_array_equal(result, 2 * host_array)
    assert kernel.signature == "twice(f32*)"


def test_the_device(device):
    assert device == vgpu.Device() and device.backend == "cpu"
    assert 0 < device.free_memory <= device.total_memory
    with pytest.raises(vgpu.Error, match="no device 1"):
        vgpu.Device(vgpu.Device.count())


def test_a_wrong_source_or_name(device, kernels):
    with pytest.raises(vgpu.CompileError, match=r"kernel.cu:2:\d+: error: .*'missing'"):
        device.compile_kernel("\n__global__ void f() { missing(); }")
    with pytest.raises(vgpu.CompileError, match="not PTX"):
        device.load_ptx("x")
    with pytest.raises(ValueError, match="name one of the kernels: .*scale"):
        kernels.kernel()


def test_a_wrong_launch_runs_nothing(kernels):
    x, scale = vgpu.ones(4, dtype=vgpu.float32), kernels.kernel("scale")
    for error, message, grid, args in [
        (TypeError, r"scale\(f32\*, f32, u32\) takes 3 arguments, not 2", 1, [x, 2]),
        (TypeError, "takes 3 arguments, not 0", 1, None),
        (TypeError, "argument 1 .* not a buffer of f64", 1, [vgpu.ones(4), 2, 4]),
        (TypeError, "argument 1 .* not a buffer of u8", 1, [x > 0, 2, 4]),
        (TypeError, "argument 1 .* not numpy.ndarray; vgpu.asarray", 1, [np.asarray(x), 2, 4]),
        (TypeError, "argument 1 .* a buffer of f32, not 8", 1, [8, 2, 4]),
        (TypeError, "argument 2 .* not str", 1, [x, "2", 4]),
        (TypeError, "argument 2 .* fits f32", 1, [x, 10**50, 4]),
        (TypeError, "argument 3 .* fits u32, not 4.0", 1, [x, 2, 4.0]),
        (TypeError, "argument 3 .* fits u32, not -1", 1, [x, 2, -1]),
        (TypeError, "args must be a list", 1, x),
        (ValueError, "argument 1 .* not contiguous", 1, [x[::2], 2, 2]),
        (ValueError, "grid y is 0", (1, 0), [x, 2, 4]),
        (ValueError, "1 to 3 positive", (1, 1, 1, 1), [x, 2, 4]),
        (ValueError, "1 to 3 positive", -1, [x, 2, 4]),
        (ValueError, "1 to 3 positive", (), [x, 2, 4]),
    ]:
        with pytest.raises(error, match=message):
            scale.launch(grid, 4, args)
    scale.launch([np.int64(1)], 4, (x[1:], np.float32(3), np.uint8(2)))
    assert np.asarray(x).tolist() == [1, 3, 3, 1]


def test_structures_and_shared_memory(kernels):
    class Line(ctypes.Structure):
        _fields_ = [("slope", ctypes.c_float), ("offset", ctypes.c_int)]

    x, apply = vgpu.ones(1, dtype=vgpu.float32), kernels.kernel("apply")
    for line in (Line(2, 1), np.array((2, 1), "f4,i4")[()], bytes(Line(2, 1))):
        apply.launch(1, 1, [x, line])
    assert float(x[0]) == 15
    with pytest.raises(TypeError, match="8 bytes, not a structure of 3"):
        apply.launch(1, 1, [x, b"abc"])

    counts = vgpu.arange(64, dtype=vgpu.int32)
    kernels.kernel("reverse").launch(1, 64, [counts], shared_bytes=256)
    np.testing.assert_array_equal(counts, np.arange(64)[::-1])


def test_copies(device):
    small, large = device.malloc(8), device.malloc(16)
    device.memcpy(small, b"abcdefgh")
    device.memcpy(large, small)
    device.memcpy(seen := bytearray(10), large)
    assert seen == b"abcdefgh\0\0"

    # In row-major order, whatever the strides and the type.
    records = np.array([(1, 2), (3, 4), (5, 6)], "i2,>f4")
    for host in (np.arange(4, dtype="f4").reshape(2, 2).T, records[::2], np.ones(3, "f2")):
        device.memcpy(large, host)
        device.memcpy(back := np.zeros_like(host), large)
        assert (
            back.tobytes() == host.tobytes() == np.asarray(large.view("u1", host.nbytes)).tobytes()
        )

    x = vgpu.zeros((2, 2), dtype=vgpu.int32)
    device.memcpy(x.T, np.arange(4, dtype="i4"))
    device.memcpy(large, x)
    assert np.asarray(large.view(vgpu.int32)).tolist() == [0, 2, 1, 3]

    for error, message, destination, source in [
        (ValueError, "16 bytes do not fit in 8", small, large),
        (ValueError, "24 bytes do not fit in 8", small, np.ones(3)),
        (ValueError, "24 bytes do not fit in 8", np.ones(3), small),
        (ValueError, "cannot copy 4 of int64 to 4 of int32", x, np.arange(4)),
        (ValueError, "not writable", b"12345678", small),
        (TypeError, "not 'list'", small, [1.0]),
        (TypeError, "objects", np.array([None]), small),
        (TypeError, "one side", np.ones(1), np.ones(1)),
    ]:
        with pytest.raises(error, match=message):
            device.memcpy(destination, source)


def test_a_fault_is_raised_by_each_later_call(python):
    script = """
x = vgpu.zeros(1, dtype=vgpu.int32)
kernels.kernel("fault").launch(1, 1, [x])
for call in (device.synchronize, lambda: np.asarray(x), lambda: x + 1):
    try:
        call()
    except vgpu.Error as error:
        print(error)
"""
    assert python(script).communicate()[0].count("CUDA_ERROR_ILLEGAL_ADDRESS") == 3


def test_dropped_memory_serves_again_while_the_device_is_busy(python):
    script = """
scale, host = kernels.kernel("scale"), np.ones(5 << 20, "f4")
for make in (lambda: device.malloc(host.nbytes), lambda: vgpu.asarray(host)):
    for _ in range(6):
        scale.launch(host.size // 256, 256, [make(), 2, host.size])
print("done")
"""
    assert python(script, VGPU_MEMORY="48Mi").communicate() == ("done\n", "")
