"""Integrals and derivatives of sampled functions, as in NumPy and `scipy.integrate`.

The samples `y` are `dx` apart along `axis`, or lie at the one-dimensional coordinates `x`.
"""

from typing import Any, Literal

from numpy.typing import ArrayLike

from ._native import Array, call


def _sampled(name: str, y: ArrayLike, x: ArrayLike | None, **options: Any) -> Array:
    return call(name, y, **options) if x is None else call(name, y, x, **options)


def trapezoid(y: ArrayLike, x: ArrayLike | None = None, dx: float = 1.0, axis: int = -1) -> Array:
    """The integral, by the trapezoidal rule."""
    return _sampled("trapezoid", y, x, dx=dx, axis=axis)


def simpson(y: ArrayLike, x: ArrayLike | None = None, dx: float = 1.0, axis: int = -1) -> Array:
    """The integral, by Simpson's rule."""
    return _sampled("simpson", y, x, dx=dx, axis=axis)


def cumulative_trapezoid(
    y: ArrayLike,
    x: ArrayLike | None = None,
    dx: float = 1.0,
    axis: int = -1,
    initial: Literal[0] | None = None,
) -> Array:
    """The integral up to each sample after the first, or with `initial=0` up to every sample."""
    return _sampled("cumulative_trapezoid", y, x, dx=dx, axis=axis, initial=initial)


def gradient(
    y: ArrayLike,
    x: ArrayLike | None = None,
    dx: float = 1.0,
    axis: int = -1,
    edge_order: Literal[1, 2] = 1,
) -> Array:
    """The derivative along one axis: by central differences, and one-sided ones at the ends."""
    return _sampled("gradient", y, x, dx=dx, axis=axis, edge_order=edge_order)


def diff(y: ArrayLike, /, n: int = 1, axis: int = -1) -> Array:
    """Each sample less the one before it, `n` times over."""
    return call("diff", y, n=n, axis=axis)
