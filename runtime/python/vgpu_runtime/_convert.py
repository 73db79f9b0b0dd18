"""The less usual arguments, in the forms that the native module takes."""

import ctypes
import functools
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

# NumPy's codes for the types that the device's arrays have.
TYPE_CODES = "?bBhHiIlLqQfdFD"


def on_host(values: object) -> NDArray[Any]:
    """An aligned array in the machine's byte order, of a type that the device's arrays have."""
    array = np.asarray(values)
    if array.dtype.char not in TYPE_CODES:
        raise TypeError(f"arrays cannot hold {array.dtype}")
    return np.array(array, dtype=np.dtype(array.dtype.char), copy=True)


def kernel_argument(value: object) -> int | float | bytes | None:
    """A number, the bytes of a structure, or None if a kernel cannot take the value."""
    if isinstance(value, np.float16 | np.complexfloating | np.void):
        return value.tobytes()
    if isinstance(value, np.integer | np.bool | np.floating):
        return float(value) if isinstance(value, np.floating) else int(value)
    return bytes(value) if isinstance(value, ctypes.Structure | ctypes.Union) else None


def option(value: object) -> object:
    """Python's own numbers, text and lists."""
    return np.asarray(value).tolist()


def type_name(dtype: DTypeLike | None) -> str:
    return _name(np.dtype(dtype))


# NumPy takes longer to put a name together than an operation takes.
@functools.cache
def _name(dtype: np.dtype[Any]) -> str:
    return str(dtype.name)
