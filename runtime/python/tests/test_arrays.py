"""Arrays, against NumPy."""

import operator

import numpy as np
import pytest
import vgpu_runtime as vgpu
from vgpu_runtime import _math, _native

TYPES = "? i1 i2 i4 i8 u1 u2 u4 u8 f4 f8 c8 c16".split()
CUBE = np.arange(24.0).reshape(2, 3, 4)


def same(ours, expected):
    assert isinstance(ours, vgpu.Array)
    np.testing.assert_array_equal(np.asarray(ours), expected, strict=True)


@pytest.mark.parametrize("dtype", TYPES)
def test_each_type_and_layout_comes_back(dtype):
    cube = CUBE.astype(dtype)
    unaligned = np.frombuffer(b"x" + cube.tobytes(), dtype, offset=1)
    for host in (cube, cube.T, cube[::-1, 1:, ::2], cube[:0], cube[1, 1, 1], unaligned):
        x = vgpu.asarray(host)
        same(x, host)
        assert (x.shape, x.dtype, x.size, x.nbytes) == (host.shape, dtype, host.size, host.nbytes)
    same(vgpu.asarray(cube.astype(cube.dtype.newbyteorder())), cube)


def test_both_directions_copy():
    host = np.ones(3)
    x = vgpu.asarray(host)
    host[0] = np.asarray(x)[1] = 5
    same(x, np.ones(3))
    assert vgpu.asarray(x) is x and vgpu.asarray(x, copy=True) is not x


@pytest.mark.parametrize("values", [["a"], [None], np.ones(2, np.float16)])
def test_other_types_are_refused(values):
    with pytest.raises(TypeError, match="cannot hold"):
        vgpu.asarray(values)


@pytest.mark.parametrize(
    "make",
    [
        lambda xp: xp.asarray([[1, 2]], dtype=xp.float32),
        lambda xp: xp.asarray(2.5),
        lambda xp: xp.zeros((2, 0)),
        lambda xp: xp.ones(3, dtype=xp.int8),
        lambda xp: xp.full((2, 2), 7),
        lambda xp: xp.full_like(xp.eye(2, 3, k=1), 2j, dtype=xp.complex64),
        lambda xp: xp.ones_like(xp.arange(2, 9, 3)),
        lambda xp: xp.zeros_like(xp.arange(3), dtype=xp.bool),
        lambda xp: xp.ones_like(xp.eye(2), dtype=np.dtype("f4")),
        lambda xp: xp.eye(2, 3, k=1),
        lambda xp: xp.linspace(0, 1, 5, endpoint=False),
    ],
)
def test_creation(make):
    same(make(vgpu), make(np))


@pytest.mark.parametrize(
    "change",
    [
        lambda xp, x: x.T,
        lambda xp, x: x.mT,
        lambda xp, x: x[1],
        lambda xp, x: x[-1, ::-2, None, ..., 1:9],
        lambda xp, x: x[..., np.int8(2)],
        lambda xp, x: x[5:1][::-1],
        lambda xp, x: xp.reshape(x.T, (-1, 6)),
        lambda xp, x: xp.permute_dims(x, (1, 2, 0)),
        lambda xp, x: xp.moveaxis(x, (0, 1), (-1, 0)),
        lambda xp, x: xp.broadcast_to(x[:, :1], (2, 2, 5, 4)),
        lambda xp, x: xp.expand_dims(x, axis=-1),
        lambda xp, x: xp.squeeze(x[:, :1], 1),
        lambda xp, x: xp.flip(x, axis=(0, 2)),
        lambda xp, x: xp.concat([x, x[:1]]),
        lambda xp, x: xp.concat([x, x.T], axis=None),
        lambda xp, x: xp.stack([x, -x], axis=2),
        lambda xp, x: xp.astype(x, xp.uint8),
        lambda xp, x: xp.where(x > 5, xp.astype(x, xp.float32), 0.5),
        lambda xp, x: xp.sum(x, axis=(0, 2), dtype=xp.int32, keepdims=True),
        lambda xp, x: xp.argmax(x, axis=1),
    ],
)
def test_rearranging(change):
    same(change(vgpu, vgpu.asarray(CUBE)), change(np, CUBE))


@pytest.mark.parametrize(
    "change",
    [
        lambda xp, x: xp.where(x, x, 2),
        lambda xp, x: xp.zeros_like(x),
        lambda xp, x: xp.ones_like(x),
        lambda xp, x: xp.empty_like(x)[:0],
        lambda xp, x: xp.matrix_transpose(x),
        lambda xp, x: xp.moveaxis(x, 0, 1),
        lambda xp, x: xp.broadcast_to(x, (3, 2)),
        lambda xp, x: xp.stack([x, x]),
        lambda xp, x: xp.squeeze(x, 0),
        lambda xp, x: xp.flip(x),
    ],
)
def test_the_hosts_values_do_for_an_array(change):
    for values in ([[0, 1]], np.array([[0, 1]])):
        same(change(vgpu, values), change(np, values))


@pytest.mark.parametrize("key", [2, (0, 0, 0, 0), (..., ...), 1.0, True, [0, 1]])
def test_a_wrong_index_is_refused(key):
    with pytest.raises(IndexError):
        vgpu.asarray(CUBE)[key]


@pytest.mark.parametrize(
    "name", "add sub mul truediv floordiv mod pow and_ or_ xor eq ne lt le gt ge".split()
)
def test_operators_take_arrays_and_numbers_on_either_side(name):
    apply, host = getattr(operator, name), np.array([1, 2, 4], np.int16)
    x = vgpu.asarray(host)
    same(apply(x, x[::-1]), apply(host, host[::-1]))
    for other in (2, np.int64(2), host[::-1]):
        same(apply(x, other), apply(host, other))
        same(apply(other, x), apply(other, host))


def test_pythons_numbers_do_not_widen():
    x = vgpu.ones(2, dtype=vgpu.float32)
    same(x * 0.5 + 1j, np.full(2, 0.5 + 1j, np.complex64))
    assert x != None  # noqa: E711


def test_writes_go_to_the_same_memory():
    x, expected = vgpu.asarray(CUBE), CUBE.copy()
    for whole in (x, expected):
        view = whole[1]
        view += 2
        whole[0, :, ::2] = [7, 8]
        whole[..., 1:] = whole[..., :-1]
        whole[0, 0] = np.arange(4.0)
    same(x, expected)
    counts = vgpu.arange(3)
    with pytest.raises(TypeError, match="float64"):
        counts /= 2


def test_conversions():
    x = vgpu.asarray([1.5, 0.0])
    assert (float(x[0]), int(x[0]), bool(x[1]), len(x)) == (1.5, 1, False, 2)
    assert [complex(each) for each in x] == [1.5, 0]
    assert repr(x) == "Array([1.5, 0. ], dtype=float64)"
    assert x.__array_namespace__() is vgpu
    with pytest.raises(ValueError, match="ambiguous"):
        bool(x)


def test_each_function_is_the_operation_of_its_name():
    names = {name for name, value in vars(_math).items() if getattr(value, "args", 0) == (name,)}
    assert len(names) > 60 and names <= set(_native.operations()) & set(vars(vgpu))


def test_errors_have_numpys_kinds():
    x = vgpu.ones(3)
    with pytest.raises(ValueError, match="broadcast"):
        x + vgpu.ones(2)
    with pytest.raises(TypeError, match="no option"):
        vgpu.max(x, axes=0)
    with pytest.raises(ValueError, match="negative"):
        vgpu.zeros(-1)
    with pytest.raises(MemoryError):
        vgpu.empty(1 << 50)
