"""Roots, exponentials, logarithms and trigonometry. Integers are taken as floatx."""

import math
from collections.abc import Callable

from clarinet import graph
from clarinet.core import Tensor, TensorLike, elementwise, operation
from clarinet.ops.arguments import floats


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
