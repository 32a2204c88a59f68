"""Special functions."""

import math

from clarinet.core import Tensor, TensorLike, convert, operation
from clarinet.ops import numpy
from clarinet.ops.arguments import Axes, axes_of, floats, widened
from clarinet.ops.differentiation import stop_gradient, with_slope
from clarinet.ops.numpy.transcendental import primitive

rsqrt = primitive("rsqrt", "1 / sqrt(x).")
erf = primitive("erf", "The error function.")


@operation
def logsumexp(x: TensorLike, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """log(sum(exp(x))), without overflow."""
    x = floats(x)
    wide = widened(x)
    peak = stop_gradient(numpy.max(wide, axis, keepdims=True))
    peak = numpy.where(numpy.isfinite(peak), peak, 0)
    result = numpy.log(numpy.sum(numpy.exp(wide - peak), axis, keepdims=True)) + peak
    return convert(result if keepdims else numpy.squeeze(result, axes_of(axis, x.ndim)), x.dtype)


def _erf_slope(x: Tensor) -> Tensor:
    return numpy.exp(-x * x) * (2 / math.sqrt(math.pi))


@operation
def erfc(x: TensorLike) -> Tensor:
    """1 - erf(x), accurate where that is tiny."""
    x = floats(x)
    wide = fraction = widened(x)
    for term in range(80 if x.dtype == "float64" else 16, 0, -1):  # Laplace's continued fraction, for x > 1.5.
        fraction = wide + term / 2 / fraction
    value = numpy.where(wide > 1.5, _erf_slope(wide) / (2 * fraction), 1 - erf(wide))
    return convert(with_slope(value, wide, lambda _: -_erf_slope(wide)), x.dtype)


@operation
def erfinv(x: TensorLike) -> Tensor:
    """The inverse of `erf`."""
    x = floats(x)
    wide = widened(x)
    size = abs(wide)
    # Winitzki's approximation has three digits, and each of Halley's steps triples them.
    logarithm = numpy.log1p(size) + numpy.log1p(-size)
    logarithm = numpy.where(size < 0.5, numpy.log1p(-size * size), logarithm)
    middle, depth = 2 / (math.pi * 0.147) + logarithm / 2, -logarithm / 0.147
    root = numpy.sqrt(depth / (numpy.sqrt(middle * middle + depth) + middle))
    for _ in range(3 if x.dtype == "float64" else 2):
        step = numpy.where(size < 0.5, erf(root) - size, 1 - size - erfc(root)) / _erf_slope(root)
        root = root - step / (1 + root * step)
    value = numpy.sign(wide) * numpy.where(size == 1, math.inf, root)
    return convert(with_slope(value, wide, lambda y: 1 / _erf_slope(y)), x.dtype)
