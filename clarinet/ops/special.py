"""Special functions."""

from clarinet.core import Tensor, TensorLike, convert, operation
from clarinet.ops import numpy
from clarinet.ops.arguments import Axes, axes_of, floats, widened
from clarinet.ops.differentiation import stop_gradient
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
