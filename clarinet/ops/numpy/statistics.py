"""Weighted means, covariance, counting, differences and areas."""

import numpy as np

from clarinet import graph
from clarinet.core import Tensor, TensorLike, convert, operation, promoted, tracing
from clarinet.core.tensor import holds_tensors
from clarinet.graph import dtypes
from clarinet.ops.arguments import Axes, axes_of, checked, dense_only, floats, whole_numbers, widened
from clarinet.ops.numpy import reductions
from clarinet.ops.numpy.arithmetic import clip
from clarinet.ops.numpy.creation import arange, linspace, ones_like
from clarinet.ops.numpy.logic import where
from clarinet.ops.numpy.matrices import diagonal
from clarinet.ops.numpy.products import outer
from clarinet.ops.numpy.shapes import broadcast_to, expand_dims, moveaxis, ndim, ravel, reshape, squeeze
from clarinet.ops.numpy.sorting import searchsorted
from clarinet.ops.numpy.transcendental import sqrt


@operation
def average(x: TensorLike, axis: Axes = None, weights: TensorLike = None) -> Tensor:
    """The mean, with `weights` for each element or for each position on `axis`."""
    if weights is None:
        return reductions.mean(x, axis)
    x, weights = promoted(x, weights, floating=True)
    if weights.shape != x.shape:
        axes = axes_of(axis, x.ndim)
        if weights.shape != tuple(x.shape[each] for each in axes):
            raise ValueError(f"Weights of shape {weights.shape} do not fit axis {axis} of shape {x.shape}.")
        weights = moveaxis(expand_dims(weights, range(len(axes), x.ndim)), range(len(axes)), axes)
    return convert(reductions.sum(widened(x) * weights, axis) / reductions.sum(widened(weights), axis), x.dtype)


@operation
def cov(x: TensorLike) -> Tensor:
    """The unbiased covariance of each pair of rows."""
    x = floats(x)
    if x.ndim not in (1, 2):
        raise ValueError(f"Covariance takes a vector or a matrix with a row for each variable, but got {x.shape}.")
    centred = widened(x) - reductions.mean(widened(x), -1, keepdims=True)
    return convert(squeeze(centred @ centred.T / (x.shape[-1] - 1)), x.dtype)


@operation
def corrcoef(x: TensorLike) -> Tensor:
    """Pearson's correlation of each pair of rows."""
    covariance = cov(x)
    if not covariance.ndim:
        return covariance / covariance
    spread = sqrt(diagonal(covariance))
    return clip(covariance / outer(spread, spread), -1, 1)


@operation
def bincount(x: TensorLike, weights: TensorLike = None, minlength: int = 0, sparse: bool = False) -> Tensor:
    """How often each of 0, 1, 2, ... occurs in a vector or in each row, or the sum of its weights.

    In a compiled function the length cannot depend on data, so it is `minlength`.
    """
    dense_only(sparse)
    values = whole_numbers("The values of `bincount`", x)
    if values.ndim not in (1, 2):
        raise ValueError(f"`bincount` takes a vector or a matrix, but got shape {values.shape}.")
    length = minlength
    if not (minlength and tracing() and holds_tensors(x)):
        length = max(int(np.max(values.numpy().astype("int64"), initial=-1)) + 1, minlength)
    values = checked(values, lambda n: (n >= 0) & (n < length), f"{{value}} is not one of {length} bins.", IndexError)
    rows = values.shape[0] if values.ndim == 2 else 1
    bins = ravel(convert(values, "int32") + arange(rows)[:, None] * length)
    amounts = ones_like(values, "int32") if weights is None else broadcast_to(weights, values.shape)
    totals = Tensor(graph.scatter(widened(ravel(amounts)).node, bins.node, rows * length))
    return convert(
        reshape(totals, (*values.shape[:-1], length)), amounts.dtype if amounts.dtype in dtypes.FLOATS else None
    )


@operation
def histogram(x: TensorLike, bins: int = 10, range: tuple[float, float] | None = None) -> tuple[Tensor, Tensor]:
    """The count in each of `bins` equal intervals, and their edges. The last interval includes its upper edge."""
    if bins < 1 or (range is not None and not range[0] < range[1]):
        raise ValueError(f"A histogram needs at least one bin and an ascending range, but got {bins} and {range}.")
    values = ravel(floats(x))
    low, high = (convert(end, values.dtype) for end in range or (reductions.min(values), reductions.max(values)))
    margin = where(low == high, convert(0.5, values.dtype), 0)
    edges = linspace(low - margin, high + margin, bins + 1)
    index = where(values == edges[-1], bins, searchsorted(edges, values, "right")) - 1
    return Tensor(graph.scatter(ones_like(index).node, index.node, bins)), edges


@operation
def diff(a: TensorLike, n: int = 1, axis: int = -1) -> Tensor:
    """Each element minus the one before it, `n` times over. For booleans, whether they differ."""
    if n < 0:
        raise ValueError(f"The order of a difference cannot be negative, but got {n}.")
    lines = moveaxis(a, axis, 0)
    for _ in range(n):
        lines = lines[1:] ^ lines[:-1] if lines.dtype == "bool" else lines[1:] - lines[:-1]
    return moveaxis(lines, 0, axis)


@operation
def trapezoid(y: TensorLike, x: TensorLike = None, dx: float = 1.0, axis: int = -1) -> Tensor:
    """The area under the straight lines that join the samples `y`, taken at `x` or `dx` apart."""
    heights = moveaxis(floats(y), axis, -1)
    widths = dx if x is None else diff(x if ndim(x) == 1 else moveaxis(x, axis, -1))
    return reductions.sum((heights[..., 1:] + heights[..., :-1]) * widths, -1) / 2
