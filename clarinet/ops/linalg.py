"""Norms, distances and matrix powers."""

import math

from clarinet.core import Tensor, TensorLike, convert, operation, promoted
from clarinet.ops import numpy
from clarinet.ops.arguments import Axes, axes_of, floats, one_of, widened


def _vector_norm(x: Tensor, order: float, axes: Axes) -> Tensor:
    if order == 2:
        return numpy.sqrt(numpy.sum(numpy.square(x), axes, keepdims=True))
    if order == 0:
        return numpy.sum(convert(x != 0, x.dtype), axes, keepdims=True)
    if math.isinf(order):
        return (numpy.max if order > 0 else numpy.min)(abs(x), axes, keepdims=True)
    return numpy.sum(abs(x) ** order, axes, keepdims=True) ** (1 / order)


@operation
def norm(x: TensorLike, ord: float | str | None = None, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """The norm of the vectors along one axis, or of the matrices in two. By default, the root of the sum of squares."""
    x = floats(x)
    wide, axes = widened(x), axes_of(axis, x.ndim)
    if ord is None or (ord == "fro" and len(axes) == 2):
        result = _vector_norm(wide, 2, axes)
    elif isinstance(ord, str) or len(axes) not in (1, 2):
        raise ValueError(f"There is no norm of order {ord!r} over {len(axes)} axes.")
    elif len(axes) == 1:
        result = _vector_norm(wide, ord, axes)
    else:
        one_of("ord", ord, ("fro", 1, -1, math.inf, -math.inf))
        summed, compared = axes if abs(ord) == 1 else axes[::-1]
        result = _vector_norm(_vector_norm(wide, 1, summed), ord * math.inf, compared)
    return convert(result if keepdims else numpy.squeeze(result, axes), x.dtype)


@operation
def cdist(x: TensorLike, y: TensorLike) -> Tensor:
    """The Euclidean distance from each row of `x`, (..., m, d), to each row of `y`, (..., n, d)."""
    x, y = promoted(x, y, floating=True)
    if min(x.ndim, y.ndim) < 2 or x.shape[-1] != y.shape[-1]:
        raise ValueError(f"`cdist` takes matrices with rows of one length, but got shapes {x.shape} and {y.shape}.")
    squares = numpy.sum(numpy.square(widened(x)[..., None, :] - y[..., None, :, :]), -1)
    same = squares == 0  # The root's slope is infinite there.
    return convert(numpy.where(same, 0, numpy.sqrt(numpy.where(same, 1, squares))), x.dtype)


@operation
def matrix_power(x: TensorLike, n: int) -> Tensor:
    """Square matrices to a power that is not negative, by repeated squaring."""
    base = convert(x)
    if base.ndim < 2 or base.shape[-1] != base.shape[-2] or n < 0:
        raise ValueError(f"`matrix_power` takes square matrices and n >= 0, but got shape {base.shape} and n = {n}.")
    if n < 2:
        return base if n else numpy.broadcast_to(numpy.identity(base.shape[-1], base.dtype), base.shape)
    even = matrix_power(base @ base, n // 2)
    return even @ base if n % 2 else even
