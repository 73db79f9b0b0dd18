"""The compact-data examples' work in NumPy, for their tests and the benchmark."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import gallery

Array = NDArray[Any]


def smooth(signal: Array, rows: Array, reach: float = 0.05) -> Array:
    """Some rows of formula.yaml's result, in the signal's precision."""
    count = len(signal)
    rows, columns = rows.astype(signal.dtype), np.arange(count, dtype=signal.dtype)
    along = rows / count
    widths = reach * count * (0.1 + 3.6 * along * (1 - along))
    weights = 1 / (1 + ((columns - rows[:, None]) / widths[:, None]) ** 2)
    smoothed: Array = weights @ signal / weights.sum(axis=1)
    return smoothed


def expand(result: gallery.Result, name: str, side: int = 4) -> Array:
    """The array that one of tensor-train.yaml's trains stands for, with its padding."""
    cores, ranks = result.array(f"{name}-cores.npy"), result.array(f"{name}-ranks.npy")
    full = np.ones((1, 1))
    for left, right in zip(ranks, ranks[1:], strict=False):
        core, cores = np.split(cores, [left * side * right])
        full = full.reshape(-1, left) @ core.reshape(left, side * right)
    assert len(cores) == 0
    return full.ravel()
