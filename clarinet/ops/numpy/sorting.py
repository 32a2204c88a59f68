"""Sorting, searching and quantiles. NaN sorts last."""

import math

from clarinet import graph
from clarinet.core import Tensor, TensorLike, convert, operation, promoted
from clarinet.ops.arguments import Axes, axes_of, checked, floats, one_of, widened
from clarinet.ops.numpy import reductions
from clarinet.ops.numpy.arithmetic import ceil, floor, maximum, round
from clarinet.ops.numpy.creation import zeros
from clarinet.ops.numpy.indexing import pick
from clarinet.ops.numpy.logic import isnan, where
from clarinet.ops.numpy.shapes import moveaxis, reshape, with_axis


@operation
def argsort(x: TensorLike, axis: int | None = -1) -> Tensor:
    """The indices that sort `axis` in ascending order. Equal elements keep their order."""
    x, axis = with_axis(x, axis)
    return moveaxis(Tensor(graph.argsort(moveaxis(x, axis, -1).node)), -1, axis)


@operation
def sort(x: TensorLike, axis: int | None = -1) -> Tensor:
    """The elements along `axis` in ascending order."""
    x, axis = with_axis(x, axis)
    return pick(x, argsort(x, axis), axis)


@operation
def argpartition(x: TensorLike, kth: int, axis: int | None = -1) -> Tensor:
    """Indices that put element `kth` in its sorted place, with no larger one before it. They sort the whole axis."""
    x, axis = with_axis(x, axis)
    if not -x.shape[axis] <= kth < x.shape[axis]:
        raise ValueError(f"`kth` is {kth}, which is out of range for axis {axis} of shape {x.shape}.")
    return argsort(x, axis)


@operation
def searchsorted(sorted_sequence: TensorLike, values: TensorLike, side: str = "left") -> Tensor:
    """Where each value would be inserted into an ascending vector: to the left of its equals, or to their right."""
    one_of("side", side, ("left", "right"))
    vector, wanted = promoted(sorted_sequence, values)
    if vector.ndim != 1:
        raise ValueError(f"The sorted sequence must be a vector, but got shape {vector.shape}.")
    passed = zeros(wanted.shape, "int32")
    for bit in reversed(range(vector.size.bit_length())):
        further = passed + 2**bit
        probe = Tensor(graph.take(vector.node, (further - 1).node))
        before = (probe <= wanted) | isnan(wanted) if side == "right" else ~((probe >= wanted) | isnan(probe))
        passed = where(before & (further <= vector.size), further, passed)
    return passed


@operation
def digitize(x: TensorLike, bins: TensorLike) -> Tensor:
    """How many of the ascending `bins` are at most each element."""
    return searchsorted(bins, x, "right")


@operation
def isin(x1: TensorLike, x2: TensorLike, assume_unique: bool = False, invert: bool = False) -> Tensor:
    """Whether each element of x1 occurs in x2. The result does not depend on `assume_unique`."""
    a, b = promoted(x1, x2)
    found = reductions.any(a[..., None] == reshape(b, b.size), -1)
    return ~found if invert else found


def _quantile(x: TensorLike, q: TensorLike, axis: Axes, method: str, keepdims: bool, skip_nan: bool) -> Tensor:
    one_of("method", method, ("linear", "lower", "higher", "midpoint", "nearest"))
    x = floats(x)
    axes = axes_of(axis, x.ndim)
    kept = [1 if each in axes else size for each, size in enumerate(x.shape) if keepdims or each not in axes]
    length = math.prod(x.shape[each] for each in axes)
    if not length:
        raise ValueError(f"An empty axis has no quantiles, but got shape {x.shape}.")
    lines = sort(reshape(moveaxis(widened(x), axes, range(-len(axes), 0)), (math.prod(kept), length)))
    count = reductions.sum(~isnan(lines), -1, keepdims=True)
    shares = checked(q, lambda q: (q >= 0) & (q <= 1), "A quantile must be in [0, 1], but got {value}.")
    rank = convert(reshape(shares, -1), lines.dtype) * maximum(count - 1, 0)
    below, above, weight = floor(rank), ceil(rank), rank - floor(rank)
    if method in ("lower", "higher", "nearest"):
        below = above = {"lower": below, "higher": above, "nearest": round(rank)}[method]
    low, high = (pick(lines, convert(index, "int32"), 1) for index in (below, above))
    result = where(below == above, low, low + (high - low) * (weight if method == "linear" else 0.5))
    if not skip_nan:
        result = where(count < length, math.nan, result)
    return convert(reshape(result.T, (*shares.shape, *kept)), x.dtype)


@operation
def quantile(x: TensorLike, q: TensorLike, axis: Axes = None, method: str = "linear", keepdims: bool = False) -> Tensor:
    """The value that a share `q` of the elements lie below. The axes of `q` come first."""
    return _quantile(x, q, axis, method, keepdims, skip_nan=False)


@operation
def nanquantile(
    x: TensorLike, q: TensorLike, axis: Axes = None, method: str = "linear", keepdims: bool = False
) -> Tensor:
    """`quantile` of the elements that are not NaN."""
    return _quantile(x, q, axis, method, keepdims, skip_nan=True)


@operation
def percentile(
    x: TensorLike, q: TensorLike, axis: Axes = None, method: str = "linear", keepdims: bool = False
) -> Tensor:
    """`quantile`, with `q` in percent."""
    return quantile(x, floats(q) / 100, axis, method, keepdims)


@operation
def nanpercentile(
    x: TensorLike, q: TensorLike, axis: Axes = None, method: str = "linear", keepdims: bool = False
) -> Tensor:
    """`percentile` of the elements that are not NaN."""
    return nanquantile(x, floats(q) / 100, axis, method, keepdims)


@operation
def median(x: TensorLike, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """The middle element, or the mean of the middle two."""
    return quantile(x, 0.5, axis, keepdims=keepdims)


@operation
def nanmedian(x: TensorLike, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """`median` of the elements that are not NaN."""
    return nanquantile(x, 0.5, axis, keepdims=keepdims)
