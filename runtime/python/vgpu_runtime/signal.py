"""Convolution and correlation in any dimension, as in `scipy.signal`."""

from typing import Literal

from numpy.typing import ArrayLike

from ._native import Array, call

Mode = Literal["full", "same", "valid"]
Method = Literal["auto", "direct", "fft"]


def convolve(a: ArrayLike, b: ArrayLike, /, mode: Mode = "full", method: Method = "auto") -> Array:
    """Convolves two arrays of one rank, by default with the method that suits their sizes.

    "same" gives the middle of the result in the shape of `a`, and "valid" the part where one array
    lies wholly inside the other.
    """
    return call("convolve", a, b, mode=mode, method=method)


def correlate(a: ArrayLike, b: ArrayLike, /, mode: Mode = "full", method: Method = "auto") -> Array:
    """As `convolve`, with `b` reversed and conjugated."""
    return call("correlate", a, b, mode=mode, method=method)
