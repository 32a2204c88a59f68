"""Ops that combine the elements along axes. Sums are taken in at least 32 bits."""

import math
from collections.abc import Callable
from typing import Any

from clarinet import graph
from clarinet.core import Tensor, TensorLike, alias, convert, operation
from clarinet.graph import Node, dtypes
from clarinet.graph.views import pad_axis
from clarinet.ops.arguments import Axes, axes_of, floats, wide_dtype, widened
from clarinet.ops.conversion import cast
from clarinet.ops.numpy.arithmetic import maximum, minimum
from clarinet.ops.numpy.logic import isclose
from clarinet.ops.numpy.shapes import ndim, reshape, squeeze, with_axis
from clarinet.ops.numpy.transcendental import sqrt


def _reduced(x: Tensor, axis: Axes, keepdims: bool, rule: Callable[[Node, tuple[int, ...]], Node]) -> Tensor:
    axes = axes_of(axis, x.ndim)
    result = rule(x.node, axes)
    return Tensor(result if keepdims else graph.reshape(result, [n for a, n in enumerate(x.shape) if a not in axes]))


def _folded(x: Tensor, axis: Axes, keepdims: bool, combine: str) -> Tensor:
    return _reduced(x, axis, keepdims, lambda node, axes: graph.reduce(node, combine, axes))


def _total_dtype(dtype: str) -> str:
    return dtype if dtype in dtypes.FLOATS else wide_dtype(dtype)


@operation
def sum(x: TensorLike, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """The sum. Booleans and small integers give 32-bit integers."""
    x = convert(x)
    return convert(_folded(widened(x), axis, keepdims, "add"), _total_dtype(x.dtype))


@operation
def prod(x: TensorLike, axis: Axes = None, keepdims: bool = False, dtype: Any = None) -> Tensor:
    """The product. Booleans and small integers give 32-bit integers."""
    x = convert(x, dtype)
    return convert(_folded(widened(x), axis, keepdims, "multiply"), dtype or _total_dtype(x.dtype))


def _mean(x: Node, axes: tuple[int, ...]) -> Node:
    count = math.prod(x.shape[axis] for axis in axes)
    return graph.reduce(x, "add", axes) * (1 / count if count else math.nan)


@operation
def mean(x: TensorLike, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """The arithmetic mean."""
    x = floats(x)
    return convert(_reduced(widened(x), axis, keepdims, _mean), x.dtype)


@operation
def var(x: TensorLike, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """The mean squared distance from the mean."""
    x = floats(x)
    return convert(_reduced(widened(x), axis, keepdims, graph.variance), x.dtype)


@operation
def std(x: TensorLike, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """The root of `var`."""
    x = floats(x)
    return convert(sqrt(var(widened(x), axis, keepdims)), x.dtype)


def _not_empty(x: TensorLike, axis: Axes) -> Tensor:
    tensor = convert(x)
    if 0 in [tensor.shape[each] for each in axes_of(axis, tensor.ndim)]:
        raise ValueError(f"An empty axis has no largest or smallest element, but got shape {tensor.shape}.")
    return tensor


@operation
def max(x: TensorLike, axis: Axes = None, keepdims: bool = False, initial: float | None = None) -> Tensor:
    """The largest element, or NaN if there is one. `initial` counts as one more element."""
    if initial is None:
        return _folded(_not_empty(x, axis), axis, keepdims, "maximum")
    return maximum(_folded(convert(x), axis, keepdims, "maximum"), initial)


@operation
def min(x: TensorLike, axis: Axes = None, keepdims: bool = False, initial: float | None = None) -> Tensor:
    """The smallest element, or NaN if there is one. `initial` counts as one more element."""
    if initial is None:
        return _folded(_not_empty(x, axis), axis, keepdims, "minimum")
    return minimum(_folded(convert(x), axis, keepdims, "minimum"), initial)


amax = alias("amax", max)
amin = alias("amin", min)


@operation
def any(x: TensorLike, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """Whether some element is non-zero."""
    return _folded(cast(x, "bool"), axis, keepdims, "maximum")


@operation
def all(x: TensorLike, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """Whether every element is non-zero."""
    return _folded(cast(x, "bool"), axis, keepdims, "minimum")


@operation
def argmax(x: TensorLike, axis: int | None = None, keepdims: bool = False) -> Tensor:
    """The first position of the largest element, or of a NaN."""
    lines, along = with_axis(_not_empty(x, axis), axis)
    found = Tensor(graph.argmax(lines.node, along))
    if not keepdims:
        return squeeze(found, along)
    return reshape(found, (1,) * ndim(x)) if axis is None else found


def order_reversed(x: TensorLike) -> Tensor:
    """Values that compare the other way round. Unlike negation, this cannot overflow an integer."""
    tensor = convert(x)
    return -tensor if tensor.dtype in dtypes.FLOATS else ~tensor


@operation
def argmin(x: TensorLike, axis: int | None = None, keepdims: bool = False) -> Tensor:
    """The first position of the smallest element, or of a NaN."""
    return argmax(order_reversed(x), axis, keepdims)


@operation
def cumsum(x: TensorLike, axis: int | None = None, dtype: Any = None) -> Tensor:
    """The running sum."""
    x, axis = with_axis(convert(x, dtype), axis)
    return convert(Tensor(graph.cumsum(widened(x).node, axis)), "int32" if x.dtype == "bool" else x.dtype)


@operation
def cumprod(x: TensorLike, axis: int | None = None, dtype: Any = None) -> Tensor:
    """The running product."""
    x, axis = with_axis(convert(x, dtype), axis)
    node, reach = widened(x).node, 1
    while reach < x.shape[axis]:  # Each element holds the product of the `reach` elements that end at it.
        node, reach = node * pad_axis(node, axis, reach, -reach, 1), 2 * reach
    return convert(Tensor(node), "int32" if x.dtype == "bool" else x.dtype)


@operation
def ptp(x: TensorLike, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """The maximum minus the minimum."""
    return max(x, axis, keepdims) - min(x, axis, keepdims)


@operation
def count_nonzero(x: TensorLike, axis: Axes = None) -> Tensor:
    """How many elements are not zero."""
    return sum(cast(x, "bool"), axis)


@operation
def allclose(x1: TensorLike, x2: TensorLike, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> Tensor:
    """Whether `isclose` holds everywhere."""
    return all(isclose(x1, x2, rtol, atol, equal_nan))
