"""Roots, exponentials, logarithms and trigonometry. Integers are taken as floatx."""

import math
from collections.abc import Callable

from clarinet import graph
from clarinet.core import Tensor, TensorLike, convert, elementwise, operation, promoted
from clarinet.ops.arguments import floats, whole_numbers, widened
from clarinet.ops.differentiation import stop_gradient
from clarinet.ops.numpy.arithmetic import maximum, sign
from clarinet.ops.numpy.logic import isfinite, isinf, where


def primitive(name: str, description: str) -> Callable[[TensorLike], Tensor]:
    """The public op for a primitive function of one float."""

    def body(x: TensorLike) -> Tensor:
        return Tensor(graph.apply(name, floats(x).node))

    body.__name__ = body.__qualname__ = name
    body.__doc__ = description
    return operation(body)


sqrt = primitive("sqrt", "The square root.")
exp = primitive("exp", "e ** x.")
expm1 = primitive("expm1", "exp(x) - 1, accurate near zero.")
log = primitive("log", "The natural logarithm.")
log1p = primitive("log1p", "log(1 + x), accurate near zero.")
sin = primitive("sin", "The sine of radians.")
cos = primitive("cos", "The cosine of radians.")
tan = primitive("tan", "The tangent of radians.")
arcsin = primitive("arcsin", "The inverse sine, in [-π/2, π/2].")
arccos = primitive("arccos", "The inverse cosine, in [0, π].")
arctan = primitive("arctan", "The inverse tangent, in [-π/2, π/2].")
sinh = primitive("sinh", "The hyperbolic sine.")
cosh = primitive("cosh", "The hyperbolic cosine.")
tanh = primitive("tanh", "The hyperbolic tangent.")
arcsinh = primitive("arcsinh", "The inverse hyperbolic sine.")
arccosh = primitive("arccosh", "The inverse hyperbolic cosine.")
arctanh = primitive("arctanh", "The inverse hyperbolic tangent.")


@operation
def arctan2(x1: TensorLike, x2: TensorLike) -> Tensor:
    """The angle of the point (x2, x1), in [-π, π]."""
    return elementwise("arctan2", x1, x2, floating=True)


@operation
def exp2(x: TensorLike) -> Tensor:
    """2 ** x."""
    return 2 ** floats(x)


@operation
def log2(x: TensorLike) -> Tensor:
    """The logarithm to base 2."""
    return log(x) / math.log(2)


@operation
def log10(x: TensorLike) -> Tensor:
    """The logarithm to base 10."""
    return log(x) / math.log(10)


@operation
def logaddexp(x1: TensorLike, x2: TensorLike) -> Tensor:
    """log(exp(x1) + exp(x2)), without overflow."""
    a, b = promoted(x1, x2, floating=True)
    high, low = where(a < b, b, a), where(a < b, a, b)
    return high + log1p(exp(low - where(isinf(high) & (high == low), 0, high)))


@operation
def logaddexp2(x1: TensorLike, x2: TensorLike) -> Tensor:
    """log2(2 ** x1 + 2 ** x2), without overflow."""
    a, b = promoted(x1, x2, floating=True)
    return logaddexp(a * math.log(2), b * math.log(2)) / math.log(2)


@operation
def ldexp(x1: TensorLike, x2: TensorLike) -> Tensor:
    """x1 * 2 ** x2, for integer x2."""
    x, exponent = floats(x1), whole_numbers("The exponents of `ldexp`", x2)
    half = exponent // 2  # The whole power may overflow where the result does not.
    return x * exp2(convert(half, x.dtype)) * exp2(convert(exponent - half, x.dtype))


@operation
def cbrt(x: TensorLike) -> Tensor:
    """The real cube root."""
    x = floats(x)
    return sign(x) * convert(abs(widened(x)) ** (1 / 3), x.dtype)


@operation
def hypot(x1: TensorLike, x2: TensorLike) -> Tensor:
    """sqrt(x1² + x2²), without overflow."""
    a, b = promoted(x1, x2, floating=True)
    longer = stop_gradient(maximum(abs(a), abs(b)))
    unit = where(isfinite(longer) & (longer > 0), longer, 1)
    return where(isinf(a) | isinf(b), math.inf, unit * sqrt((a / unit) ** 2 + (b / unit) ** 2))


@operation
def sinc(x: TensorLike) -> Tensor:
    """sin(πx) / (πx), and 1 at zero."""
    x = floats(x)
    angle = math.pi * where(x == 0, 1, x)
    return where(x == 0, 1, sin(angle) / angle)


@operation
def deg2rad(x: TensorLike) -> Tensor:
    """Degrees as radians."""
    return floats(x) * (math.pi / 180)


@operation
def rad2deg(x: TensorLike) -> Tensor:
    """Radians as degrees."""
    return floats(x) * (180 / math.pi)
