"""Elementwise arithmetic, with NumPy's broadcasting and Keras's promotion."""

import math

from clarinet.core import Tensor, TensorLike, alias, convert, elementwise, operation, promoted
from clarinet.graph import dtypes
from clarinet.ops.arguments import finite_limits, floats, numbers, whole_numbers, widened
from clarinet.ops.numpy.logic import equal, isinf, isnan, signbit, where


@operation
def add(x1: TensorLike, x2: TensorLike) -> Tensor:
    """x1 + x2."""
    return elementwise("add", x1, x2)


@operation
def subtract(x1: TensorLike, x2: TensorLike) -> Tensor:
    """x1 - x2."""
    return elementwise("subtract", *numbers(x1, x2))


@operation
def multiply(x1: TensorLike, x2: TensorLike) -> Tensor:
    """x1 * x2."""
    return elementwise("multiply", x1, x2)


@operation
def divide(x1: TensorLike, x2: TensorLike) -> Tensor:
    """x1 / x2, in floats."""
    return elementwise("divide", x1, x2, floating=True)


@operation
def divide_no_nan(x1: TensorLike, x2: TensorLike) -> Tensor:
    """x1 / x2, except that the result and its gradients are 0 where x2 is 0."""
    x1, x2 = promoted(x1, x2, floating=True)
    zero = equal(x2, 0)
    return where(zero, 0, x1 / where(zero, 1, x2))


@operation
def floor_divide(x1: TensorLike, x2: TensorLike) -> Tensor:
    """x1 / x2, rounded down."""
    return elementwise("floor_divide", *numbers(x1, x2))


@operation
def mod(x1: TensorLike, x2: TensorLike) -> Tensor:
    """The remainder of `floor_divide`, which has the sign of x2."""
    return elementwise("remainder", *numbers(x1, x2))


@operation
def power(x1: TensorLike, x2: TensorLike) -> Tensor:
    """x1 ** x2."""
    return elementwise("power", *numbers(x1, x2))


@operation
def negative(x: TensorLike) -> Tensor:
    """-x."""
    return elementwise("negative", *numbers(x))


@operation
def absolute(x: TensorLike) -> Tensor:
    """|x|."""
    return elementwise("abs", x)


@operation
def sign(x: TensorLike) -> Tensor:
    """-1, 0 or 1; NaN for NaN."""
    return elementwise("sign", *numbers(x))


@operation
def square(x: TensorLike) -> Tensor:
    """x * x."""
    (x,) = numbers(x)
    return Tensor(x.node * x.node)


@operation
def reciprocal(x: TensorLike) -> Tensor:
    """1 / x."""
    return divide(1, x)


@operation
def maximum(x1: TensorLike, x2: TensorLike) -> Tensor:
    """The larger of each pair, or NaN if either is NaN."""
    return elementwise("maximum", x1, x2)


@operation
def minimum(x1: TensorLike, x2: TensorLike) -> Tensor:
    """The smaller of each pair, or NaN if either is NaN."""
    return elementwise("minimum", x1, x2)


@operation
def clip(x: TensorLike, x_min: TensorLike, x_max: TensorLike) -> Tensor:
    """`x` limited to [x_min, x_max]. A limit of None is no limit."""
    (result,) = numbers(x)
    if x_min is not None:
        result = where(result < x_min, x_min, result)
    if x_max is not None:
        result = where(result > x_max, x_max, result)
    return result


@operation
def floor(x: TensorLike) -> Tensor:
    """Rounds down, to a float."""
    return elementwise("floor", floats(x))


@operation
def ceil(x: TensorLike) -> Tensor:
    """Rounds up, to a float."""
    return elementwise("ceil", floats(x))


@operation
def trunc(x: TensorLike) -> Tensor:
    """Rounds towards zero."""
    tensor = convert(x)
    return elementwise("trunc", tensor) if tensor.dtype in dtypes.FLOATS else tensor


@operation
def round(x: TensorLike, decimals: int = 0) -> Tensor:
    """Rounds to `decimals` places. Halves go to the even neighbour."""
    tensor, unit = convert(x), 10 ** max(decimals, -decimals)
    wide = widened(tensor)
    if tensor.dtype in dtypes.FLOATS:
        rounded = elementwise("rint", wide * unit) / unit if decimals >= 0 else elementwise("rint", wide / unit) * unit
    elif decimals >= 0:
        return tensor
    else:
        rounded = (wide + (unit // 2 - 1) + wide // unit % 2) // unit * unit
    return convert(rounded, tensor.dtype)


@operation
def squared_difference(x1: TensorLike, x2: TensorLike) -> Tensor:
    """(x1 - x2)²."""
    return square(subtract(x1, x2))


@operation
def float_power(x1: TensorLike, x2: TensorLike) -> Tensor:
    """x1 ** x2, in floats."""
    return elementwise("power", x1, x2, floating=True)


@operation
def fabs(x: TensorLike) -> Tensor:
    """|x|, as a float."""
    return absolute(floats(x))


@operation
def copysign(x1: TensorLike, x2: TensorLike) -> Tensor:
    """The magnitude of x1 with the sign of x2."""
    x1, x2 = promoted(x1, x2, floating=True)
    return where(signbit(x2), -absolute(x1), absolute(x1))


@operation
def fmod(x1: TensorLike, x2: TensorLike) -> Tensor:
    """The remainder of a division towards zero, which has the sign of x1."""
    a, b = numbers(x1, x2)
    return where(a < 0, -(-a % absolute(b)), a % absolute(b))


@operation
def fmax(x1: TensorLike, x2: TensorLike) -> Tensor:
    """The larger of each pair, ignoring a NaN."""
    return where(isnan(x1), x2, where(isnan(x2), x1, maximum(x1, x2)))


@operation
def fmin(x1: TensorLike, x2: TensorLike) -> Tensor:
    """The smaller of each pair, ignoring a NaN."""
    return where(isnan(x1), x2, where(isnan(x2), x1, minimum(x1, x2)))


@operation
def heaviside(x1: TensorLike, x2: TensorLike) -> Tensor:
    """0 where x1 is negative, 1 where it is positive, and x2 where it is zero."""
    x1, x2 = promoted(x1, x2, floating=True)
    return where(equal(x1, 0), x2, (sign(x1) + 1) / 2)


@operation
def nan_to_num(x: TensorLike, nan: float = 0.0, posinf: float | None = None, neginf: float | None = None) -> Tensor:
    """Replaces NaN and the infinities, which by default become the largest finite numbers."""
    tensor = convert(x)
    if tensor.dtype not in dtypes.FLOATS:
        return tensor
    lowest, highest = finite_limits(tensor.dtype)
    high, low = highest if posinf is None else posinf, lowest if neginf is None else neginf
    return where(isnan(tensor), nan, where(isinf(tensor), where(tensor > 0, convert(high, tensor.dtype), low), tensor))


@operation
def gcd(x1: TensorLike, x2: TensorLike) -> Tensor:
    """The greatest common divisor."""
    a, b = (absolute(whole_numbers("The arguments of `gcd`", x)) for x in promoted(x1, x2))
    # Euclid's algorithm is slowest on Fibonacci numbers, which gain 0.69 bits at each step.
    for _ in range(math.ceil(8 * dtypes.itemsize(a.dtype) / 0.69) + 1):
        done = equal(b, 0)
        a, b = where(done, a, b), a % where(done, 1, b)
    return a


@operation
def lcm(x1: TensorLike, x2: TensorLike) -> Tensor:
    """The least common multiple."""
    return absolute(multiply(floor_divide(x1, maximum(gcd(x1, x2), 1)), x2))


abs = alias("abs", absolute)
true_divide = alias("true_divide", divide)
