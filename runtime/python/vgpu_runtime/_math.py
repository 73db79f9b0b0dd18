"""The array API's elementwise functions and reductions."""

from functools import partial
from typing import Protocol

from numpy.typing import ArrayLike, DTypeLike

from ._creation import Shape, asarray
from ._native import Array, call


class Unary(Protocol):
    def __call__(self, x: ArrayLike, /) -> Array: ...


class Binary(Protocol):
    def __call__(self, x1: ArrayLike, x2: ArrayLike, /) -> Array: ...


class Reduction(Protocol):
    def __call__(
        self, x: ArrayLike, /, *, axis: Shape | None = None, keepdims: bool = False
    ) -> Array: ...


class Spread(Protocol):
    def __call__(
        self,
        x: ArrayLike,
        /,
        *,
        axis: Shape | None = None,
        correction: float = 0.0,
        keepdims: bool = False,
    ) -> Array: ...


abs: Unary = partial(call, "abs")
acos: Unary = partial(call, "acos")
asin: Unary = partial(call, "asin")
atan: Unary = partial(call, "atan")
bitwise_invert: Unary = partial(call, "bitwise_invert")
ceil: Unary = partial(call, "ceil")
conj: Unary = partial(call, "conj")
cos: Unary = partial(call, "cos")
cosh: Unary = partial(call, "cosh")
exp: Unary = partial(call, "exp")
expm1: Unary = partial(call, "expm1")
floor: Unary = partial(call, "floor")
imag: Unary = partial(call, "imag")
isfinite: Unary = partial(call, "isfinite")
isinf: Unary = partial(call, "isinf")
isnan: Unary = partial(call, "isnan")
log: Unary = partial(call, "log")
log10: Unary = partial(call, "log10")
log1p: Unary = partial(call, "log1p")
log2: Unary = partial(call, "log2")
logical_not: Unary = partial(call, "logical_not")
negative: Unary = partial(call, "negative")
positive: Unary = partial(call, "positive")
real: Unary = partial(call, "real")
round: Unary = partial(call, "round")
sign: Unary = partial(call, "sign")
sin: Unary = partial(call, "sin")
sinh: Unary = partial(call, "sinh")
sqrt: Unary = partial(call, "sqrt")
square: Unary = partial(call, "square")
tan: Unary = partial(call, "tan")
tanh: Unary = partial(call, "tanh")
trunc: Unary = partial(call, "trunc")

add: Binary = partial(call, "add")
atan2: Binary = partial(call, "atan2")
bitwise_and: Binary = partial(call, "bitwise_and")
bitwise_or: Binary = partial(call, "bitwise_or")
bitwise_xor: Binary = partial(call, "bitwise_xor")
divide: Binary = partial(call, "divide")
equal: Binary = partial(call, "equal")
floor_divide: Binary = partial(call, "floor_divide")
greater: Binary = partial(call, "greater")
greater_equal: Binary = partial(call, "greater_equal")
hypot: Binary = partial(call, "hypot")
less: Binary = partial(call, "less")
less_equal: Binary = partial(call, "less_equal")
logical_and: Binary = partial(call, "logical_and")
logical_or: Binary = partial(call, "logical_or")
logical_xor: Binary = partial(call, "logical_xor")
maximum: Binary = partial(call, "maximum")
minimum: Binary = partial(call, "minimum")
multiply: Binary = partial(call, "multiply")
not_equal: Binary = partial(call, "not_equal")
pow: Binary = partial(call, "pow")
remainder: Binary = partial(call, "remainder")
subtract: Binary = partial(call, "subtract")

all: Reduction = partial(call, "all")
any: Reduction = partial(call, "any")
argmax: Reduction = partial(call, "argmax")
argmin: Reduction = partial(call, "argmin")
max: Reduction = partial(call, "max")
mean: Reduction = partial(call, "mean")
min: Reduction = partial(call, "min")

std: Spread = partial(call, "std")
var: Spread = partial(call, "var")


def sum(
    x: ArrayLike,
    /,
    *,
    axis: Shape | None = None,
    dtype: DTypeLike | None = None,
    keepdims: bool = False,
) -> Array:
    return _total("sum", x, axis, dtype, keepdims)


def prod(
    x: ArrayLike,
    /,
    *,
    axis: Shape | None = None,
    dtype: DTypeLike | None = None,
    keepdims: bool = False,
) -> Array:
    return _total("prod", x, axis, dtype, keepdims)


def _total(
    name: str, x: ArrayLike, axis: Shape | None, dtype: DTypeLike | None, keepdims: bool
) -> Array:
    return asarray(call(name, asarray(x, dtype=dtype), axis=axis, keepdims=keepdims), dtype=dtype)
