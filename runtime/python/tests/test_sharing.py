"""DLPack and Arrow, with NumPy and nanoarrow on the other side."""

import gc
import weakref

import nanoarrow as na
import numpy as np
import pytest
import vgpu_runtime as vgpu


def test_dlpack_out_shares_and_waits(kernels):
    x = vgpu.ones((2, 4), dtype=vgpu.float32)
    kernels.kernel("scale").launch(1, 8, [x, 3, 8])
    shared = np.from_dlpack(x[::-1, 1::2])
    shared[0] += 1
    np.from_dlpack(x, copy=True).fill(0)
    assert np.asarray(x).tolist() == [[3, 3, 3, 3], [3, 4, 3, 4]]
    assert np.shares_memory(shared, np.asarray(x, copy=False))
    del x
    reused = vgpu.zeros((2, 4), dtype=vgpu.float32)
    assert shared.tolist() == [[4, 4], [3, 3]] and not np.asarray(reused).any()


@pytest.mark.parametrize("share", [vgpu.from_dlpack, lambda x: vgpu.asarray(x, copy=False)])
def test_memory_that_comes_in_is_shared_and_kept(share):
    host = np.arange(6.0)
    x, alive = share(host[::-2]), weakref.ref(host)
    host[1] = 10
    x *= 2
    assert host.tolist() == [0, 20, 2, 6, 4, 10]
    del host
    assert float(vgpu.sum(x)) == 36 and alive() is not None
    del x
    vgpu.synchronize()
    gc.collect()
    assert alive() is None


def test_read_only_memory_stays_so():
    host = np.ones(4)
    host.flags.writeable = False
    view = vgpu.reshape(vgpu.from_dlpack(host), (2, 2))[0]
    with pytest.raises(ValueError, match="read-only"):
        view += 1
    assert not np.from_dlpack(view).flags.writeable
    with pytest.raises(ValueError, match="copy"):
        vgpu.asarray(host, dtype=vgpu.float32, copy=False)


def test_a_kernel_takes_shared_memory(kernels):
    add, host = kernels.kernel("add"), np.arange(4, dtype="f4")
    x = vgpu.from_dlpack(host)
    add.launch(1, 2, [x[:2], x[2:]])
    add.launch(1, 4, [x, x])
    assert host.tolist() == [4, 8, 4, 6]
    with pytest.raises(ValueError, match="overlap"):
        add.launch(1, 2, [x[:2], x[1:3]])
    # The device's own memory comes back as that, so it may overlap.
    back = vgpu.from_dlpack(np.from_dlpack(own := vgpu.asarray(host)))
    add.launch(1, 1, [back[:2], back[1:]])
    assert float(own[0]) == 12


@pytest.mark.parametrize("dtype", "i1 i2 i4 i8 u1 u2 u4 u8 f4 f8".split())
def test_arrow_both_ways(dtype):
    x = vgpu.arange(12, dtype=dtype)
    column, memory = na.c_array(x), np.asarray(x, copy=False)
    assert column.buffers[1] == memory.ctypes.data
    assert np.shares_memory(np.asarray(vgpu.from_arrow(column), copy=False), memory)
    nested = na.c_array(vgpu.reshape(x, (3, 2, 2)).mT)
    expected = memory.reshape(3, 2, 2).mT.copy()
    del x, memory
    assert na.Array(nested).to_pylist() == expected.tolist()
    np.testing.assert_array_equal(vgpu.from_arrow(nested[1:]), expected[1:], strict=True)


def test_arrow_that_is_no_array_is_refused():
    column = na.c_array([None, 1.5, 2.5], na.float64())
    x = vgpu.from_arrow(column[1:])
    assert np.asarray(x).tolist() == [1.5, 2.5]
    with pytest.raises(ValueError, match="read-only"):
        x[0] = 1
    with pytest.raises(ValueError, match="nulls"):
        vgpu.from_arrow(column)
    with pytest.raises(TypeError, match='format "u"'):
        vgpu.from_arrow(na.c_array(["a"], na.string()))
    with pytest.raises(TypeError, match="bool"):
        (x > 0).__arrow_c_array__()


def test_a_card_copies_what_it_cannot_share(python, dist):
    """Behind the gate, the CPU driver passes for a card's."""
    script = """
import nanoarrow as na, pytest, types
host = np.arange(4, dtype="f4")
x = vgpu.from_dlpack(host)
host[0] = 9
assert (device.backend, x.__dlpack_device__()) == ("gpu", (2, 0))
with pytest.raises(ValueError, match="allow a copy"):
    vgpu.from_dlpack(host, copy=False)
with pytest.raises(ValueError, match="allow a copy"):
    np.asarray(x, copy=False)
part = x[::-2]
other = types.SimpleNamespace(__dlpack__=part.__dlpack__, __dlpack_device__=x.__dlpack_device__)
vgpu.from_dlpack(other)[...] = [7, 5]
x.__dlpack__()
kernels.kernel("scale").launch(1, 4, [x, 2, 4])
print(np.from_dlpack(vgpu.from_arrow(na.c_array(x + 1)), device="cpu"))
"""
    gate = [dist / "bin/vgpu", "exec", "--driver", dist / "lib/libcuda.so.1", "--"]
    assert python(script, *gate).communicate() == ("[ 1. 11.  5. 15.]\n", "")
