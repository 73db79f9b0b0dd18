"""Making arrays, and sharing their memory with other libraries."""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _native
from ._convert import type_name
from ._native import Array, Device, call

Shape = int | Sequence[int]

# DLPack's numbers for kinds of device.
DL_CPU, DL_CUDA = 1, 2


def asarray(
    obj: ArrayLike,
    /,
    *,
    dtype: DTypeLike | None = None,
    device: Device | None = None,
    copy: bool | None = None,
) -> Array:
    """The values as an array on the device.

    The host's data is copied, unless `copy` is False: a CPU slice then shares it, and a card
    refuses. With `copy=True` the result is new and contiguous.
    """
    if isinstance(obj, Array) and (device is None or device == obj.device):
        array = obj
    elif copy is False:
        array = _native.share(np.asarray(obj, copy=False), device)
    else:
        return _native.upload(obj if dtype is None else np.asarray(obj, dtype), device)
    if not copy and (dtype is None or array.dtype == dtype):
        return array
    if copy is False:
        raise ValueError(f"{array.dtype} cannot become {np.dtype(dtype)} without a copy")
    return call("astype", array, dtype=None if dtype is None else type_name(dtype))


def lengths(shape: Shape) -> Sequence[int]:
    axes = shape if isinstance(shape, Sequence) else (shape,)
    if axes and min(axes) < 0:
        raise ValueError(f"shape {shape} has a negative length")
    return axes


def empty(shape: Shape, *, dtype: DTypeLike | None = None, device: Device | None = None) -> Array:
    return _native.empty(lengths(shape), type_name(dtype), device, False)


def zeros(shape: Shape, *, dtype: DTypeLike | None = None, device: Device | None = None) -> Array:
    return _native.empty(lengths(shape), type_name(dtype), device, True)


def full(
    shape: Shape,
    fill_value: complex,
    *,
    dtype: DTypeLike | None = None,
    device: Device | None = None,
) -> Array:
    value = asarray(fill_value, dtype=dtype, device=device)
    return call("astype", value._broadcast(lengths(shape)))


def ones(shape: Shape, *, dtype: DTypeLike | None = None, device: Device | None = None) -> Array:
    return full(shape, 1.0, dtype=dtype, device=device)


def empty_like(
    x: ArrayLike, /, *, dtype: DTypeLike | None = None, device: Device | None = None
) -> Array:
    x = asarray(x)
    return empty(x.shape, dtype=dtype or x.dtype, device=device or x.device)


def zeros_like(
    x: ArrayLike, /, *, dtype: DTypeLike | None = None, device: Device | None = None
) -> Array:
    x = asarray(x)
    return zeros(x.shape, dtype=dtype or x.dtype, device=device or x.device)


def ones_like(
    x: ArrayLike, /, *, dtype: DTypeLike | None = None, device: Device | None = None
) -> Array:
    return full_like(x, 1, dtype=dtype, device=device)


def full_like(
    x: ArrayLike,
    /,
    fill_value: complex,
    *,
    dtype: DTypeLike | None = None,
    device: Device | None = None,
) -> Array:
    x = asarray(x)
    return full(x.shape, fill_value, dtype=dtype or x.dtype, device=device or x.device)


def arange(
    start: float,
    /,
    stop: float | None = None,
    step: float = 1,
    *,
    dtype: DTypeLike | None = None,
    device: Device | None = None,
) -> Array:
    start, stop = (0, start) if stop is None else (start, stop)
    return asarray(np.arange(start, stop, step, dtype=dtype), device=device)


def linspace(
    start: complex,
    stop: complex,
    /,
    num: int,
    *,
    dtype: DTypeLike | None = None,
    device: Device | None = None,
    endpoint: bool = True,
) -> Array:
    return asarray(np.linspace(start, stop, num, endpoint, dtype=dtype), device=device)


def eye(
    n_rows: int,
    n_cols: int | None = None,
    /,
    *,
    k: int = 0,
    dtype: DTypeLike | None = None,
    device: Device | None = None,
) -> Array:
    return asarray(np.eye(n_rows, n_cols, k, dtype=np.dtype(dtype)), device=device)


def from_dlpack(x: Any, /, *, device: Device | None = None, copy: bool | None = None) -> Array:
    """An array over the memory of a tensor of PyTorch, JAX, NumPy or another library.

    It is a copy only if `copy` is True, or if the tensor is on the host and the device is a card.
    """
    if isinstance(x, Array):
        return asarray(x, device=device, copy=copy)
    if x.__dlpack_device__()[0] == DL_CUDA:
        # 1 is the default stream, which all others wait for.
        return asarray(_native.import_dlpack(x.__dlpack__(stream=1)), device=device, copy=copy)
    return asarray(np.from_dlpack(x), device=device, copy=_shared_if_possible(device, copy))


def from_arrow(x: Any, /, *, device: Device | None = None) -> Array:
    """The values of an Arrow array with no nulls. Each fixed-size list adds an axis.

    On a CPU slice the result shares the memory, and is read-only. On a card it is a copy.
    """
    if not hasattr(x, "__arrow_c_array__"):
        kind = type(x).__name__
        raise TypeError(f"{kind} is not an Arrow array; give one chunk of one column at a time")
    schema, column = x.__arrow_c_array__()
    return _native.import_arrow(schema, column, device)


def _shared_if_possible(device: Device | None, copy: bool | None) -> bool:
    return (device or Device()).backend != "cpu" if copy is None else copy


def host_view(x: Array) -> NDArray[Any]:
    """NumPy's view of the memory of an array on a CPU slice, once its queued work is done."""
    if x.device.backend != "cpu":
        raise ValueError("a card's memory cannot be shared with the host: allow a copy")
    x.device.synchronize()
    address, strides, read_only = x._memory()
    interface = {
        "version": 3,
        "data": (address, read_only),
        "typestr": x.dtype.str,
        "shape": x.shape,
        "strides": tuple(strides),
    }
    return np.asarray(SimpleNamespace(__array_interface__=interface, owner=x))
