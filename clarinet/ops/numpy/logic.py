"""Comparisons, logic, bits and selection."""

import math

from clarinet import graph
from clarinet.core import Tensor, TensorLike, alias, convert, elementwise, operation, promoted
from clarinet.core.tensor import broadcast_together
from clarinet.graph import dtypes
from clarinet.ops.arguments import floats, numbers
from clarinet.ops.conversion import cast


@operation
def equal(x1: TensorLike, x2: TensorLike) -> Tensor:
    """x1 == x2."""
    return elementwise("equal", x1, x2)


@operation
def not_equal(x1: TensorLike, x2: TensorLike) -> Tensor:
    """x1 != x2."""
    return elementwise("not_equal", x1, x2)


@operation
def less(x1: TensorLike, x2: TensorLike) -> Tensor:
    """x1 < x2."""
    return elementwise("less", x1, x2)


@operation
def less_equal(x1: TensorLike, x2: TensorLike) -> Tensor:
    """x1 <= x2."""
    return elementwise("less_equal", x1, x2)


@operation
def greater(x1: TensorLike, x2: TensorLike) -> Tensor:
    """x1 > x2."""
    return elementwise("less", x2, x1)


@operation
def greater_equal(x1: TensorLike, x2: TensorLike) -> Tensor:
    """x1 >= x2."""
    return elementwise("less_equal", x2, x1)


@operation
def logical_and(x1: TensorLike, x2: TensorLike) -> Tensor:
    """Whether both are non-zero."""
    return cast(x1, "bool") & cast(x2, "bool")


@operation
def logical_or(x1: TensorLike, x2: TensorLike) -> Tensor:
    """Whether either is non-zero."""
    return cast(x1, "bool") | cast(x2, "bool")


@operation
def logical_xor(x1: TensorLike, x2: TensorLike) -> Tensor:
    """Whether exactly one is non-zero."""
    return cast(x1, "bool") ^ cast(x2, "bool")


@operation
def logical_not(x: TensorLike) -> Tensor:
    """Whether `x` is zero."""
    return ~cast(x, "bool")


def _bitwise(op: str, *values: TensorLike) -> Tensor:
    result = elementwise(op, *values)
    if result.dtype in dtypes.FLOATS:
        raise TypeError(f"Bitwise ops take integers or booleans, but got dtype {result.dtype}.")
    return result


@operation
def bitwise_and(x: TensorLike, y: TensorLike) -> Tensor:
    """x & y."""
    return _bitwise("bitwise_and", x, y)


@operation
def bitwise_or(x: TensorLike, y: TensorLike) -> Tensor:
    """x | y."""
    return _bitwise("bitwise_or", x, y)


@operation
def bitwise_xor(x: TensorLike, y: TensorLike) -> Tensor:
    """x ^ y."""
    return _bitwise("bitwise_xor", x, y)


@operation
def bitwise_invert(x: TensorLike) -> Tensor:
    """~x."""
    return _bitwise("invert", x)


@operation
def left_shift(x: TensorLike, y: TensorLike) -> Tensor:
    """x << y."""
    return _bitwise("left_shift", *numbers(x, y))


@operation
def right_shift(x: TensorLike, y: TensorLike) -> Tensor:
    """x >> y, which keeps the sign."""
    return _bitwise("right_shift", *numbers(x, y))


bitwise_not = alias("bitwise_not", bitwise_invert)
bitwise_left_shift = alias("bitwise_left_shift", left_shift)
bitwise_right_shift = alias("bitwise_right_shift", right_shift)


@operation
def isnan(x: TensorLike) -> Tensor:
    """Whether each element is NaN."""
    x = convert(x)
    return not_equal(x, x)


@operation
def isinf(x: TensorLike) -> Tensor:
    """Whether each element is an infinity of either sign."""
    return isposinf(abs(floats(x)))


@operation
def isposinf(x: TensorLike) -> Tensor:
    """Whether each element is +infinity."""
    return equal(x, math.inf)


@operation
def isneginf(x: TensorLike) -> Tensor:
    """Whether each element is -infinity."""
    return equal(x, -math.inf)


@operation
def isfinite(x: TensorLike) -> Tensor:
    """Whether each element is neither infinite nor NaN."""
    return abs(floats(x)) < math.inf


@operation
def signbit(x: TensorLike) -> Tensor:
    """Whether each element is negative, as -0.0 is."""
    x = floats(x)
    return less(x, 0) | (equal(x, 0) & less(1 / x, 0))


@operation
def isclose(x1: TensorLike, x2: TensorLike, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> Tensor:
    """Whether |x1 - x2| <= atol + rtol * |x2|. An infinity is close only to itself."""
    x1, x2 = promoted(x1, x2, floating=True)
    close = equal(x1, x2) | (isfinite(x2) & less_equal(abs(x1 - x2), atol + rtol * abs(x2)))
    return close | (isnan(x1) & isnan(x2)) if equal_nan else close


@operation
def where(condition: TensorLike, x1: TensorLike = None, x2: TensorLike = None) -> Tensor:
    """`x1` where `condition` holds and `x2` elsewhere. With neither, it is `nonzero(condition)`."""
    if x1 is None and x2 is None:
        return nonzero(condition)
    if x1 is None or x2 is None:
        raise ValueError("`where` takes both `x1` and `x2`, or neither.")
    return Tensor(graph.where(*broadcast_together(cast(condition, "bool"), *promoted(x1, x2))))


def nonzero(x: TensorLike) -> Tensor:
    """The indices of the non-zero elements, in shape (ndim, count). The count is data, so this cannot be compiled."""
    return convert([indices.tolist() for indices in convert(x).numpy().nonzero()], "int32")


@operation
def select(condlist: list[TensorLike], choicelist: list[TensorLike], default: TensorLike = 0) -> Tensor:
    """The choice whose condition is the first to hold, or `default` where none does."""
    if len(condlist) != len(choicelist) or not condlist:
        raise ValueError(f"`select` needs a choice for each condition, but got {len(choicelist)} for {len(condlist)}.")
    result, *choices = promoted(default, *choicelist)
    for condition, choice in zip(condlist[::-1], choices[::-1], strict=True):
        result = where(condition, choice, result)
    return result
