"""The field of many bodies, in time that is linear in their number."""

from typing import NamedTuple

from numpy.typing import ArrayLike

from ._native import Array, call_many


class Field(NamedTuple):
    """The sum of `charge / distance` at each target, and its gradient."""

    potential: Array
    gradient: Array


def multipole(
    positions: ArrayLike,
    charges: ArrayLike,
    /,
    targets: ArrayLike | None = None,
    *,
    tolerance: float | None = None,
) -> Field:
    """The field of `charges` at `targets`, or else at their own `positions`, of shape (n, 3).

    A body adds nothing at its own position. With masses for charges, the gradient times G is the
    acceleration. `tolerance` is the relative error to aim for: by default 5e-7 in float32 and
    1e-12 in float64. A looser one is much faster.
    """
    arrays = (positions, charges) if targets is None else (positions, charges, targets)
    return Field(*call_many("multipole", *arrays, tolerance=tolerance))
