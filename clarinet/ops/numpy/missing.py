"""Reductions that skip NaN."""

import math
from collections.abc import Callable
from typing import Any

from clarinet.core import Tensor, TensorLike, convert, operation
from clarinet.graph import dtypes
from clarinet.ops.arguments import Axes, floats, widened
from clarinet.ops.numpy import reductions
from clarinet.ops.numpy.arithmetic import square
from clarinet.ops.numpy.logic import isnan, where
from clarinet.ops.numpy.transcendental import sqrt


def _filled(x: TensorLike, value: float) -> Tensor:
    tensor = convert(x)
    return where(isnan(tensor), value, tensor) if tensor.dtype in dtypes.FLOATS else tensor


@operation
def nansum(x: TensorLike, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """The sum, with NaN as 0."""
    return reductions.sum(_filled(x, 0), axis, keepdims)


@operation
def nanprod(x: TensorLike, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """The product, with NaN as 1."""
    return reductions.prod(_filled(x, 1), axis, keepdims)


@operation
def nancumsum(x: TensorLike, axis: int | None = None, dtype: Any = None) -> Tensor:
    """The running sum, with NaN as 0."""
    return reductions.cumsum(_filled(x, 0), axis, dtype)


@operation
def nancumprod(x: TensorLike, axis: int | None = None, dtype: Any = None) -> Tensor:
    """The running product, with NaN as 1."""
    return reductions.cumprod(_filled(x, 1), axis, dtype)


@operation
def nanmean(x: TensorLike, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """The mean of the elements that are not NaN."""
    x = floats(x)
    return convert(nansum(widened(x), axis, keepdims) / reductions.sum(~isnan(x), axis, keepdims), x.dtype)


@operation
def nanvar(x: TensorLike, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """The variance of the elements that are not NaN."""
    x = floats(x)
    deviations = where(isnan(x), 0, widened(x) - nanmean(widened(x), axis, keepdims=True))
    total = reductions.sum(square(deviations), axis, keepdims)
    return convert(total / reductions.sum(~isnan(x), axis, keepdims), x.dtype)


@operation
def nanstd(x: TensorLike, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """The root of `nanvar`."""
    return sqrt(nanvar(x, axis, keepdims))


def _extreme(reduction: Callable[..., Tensor], x: TensorLike, fill: float, axis: Axes, keepdims: bool) -> Tensor:
    result = reduction(_filled(x, fill), axis, keepdims)
    return (
        where(reductions.all(isnan(x), axis, keepdims), math.nan, result) if result.dtype in dtypes.FLOATS else result
    )


@operation
def nanmax(x: TensorLike, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """The largest element that is not NaN, or NaN if there is none."""
    return _extreme(reductions.max, x, -math.inf, axis, keepdims)


@operation
def nanmin(x: TensorLike, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """The smallest element that is not NaN, or NaN if there is none."""
    return _extreme(reductions.min, x, math.inf, axis, keepdims)


@operation
def nanargmax(x: TensorLike, axis: int | None = None, keepdims: bool = False) -> Tensor:
    """The first position of `nanmax`, or -1 if every element is NaN."""
    found = nanmax(x, axis, keepdims=True) == convert(x)
    return where(reductions.any(found, axis, keepdims), reductions.argmax(found, axis, keepdims), -1)


@operation
def nanargmin(x: TensorLike, axis: int | None = None, keepdims: bool = False) -> Tensor:
    """The first position of `nanmin`, or -1 if every element is NaN."""
    return nanargmax(reductions.order_reversed(x), axis, keepdims)
