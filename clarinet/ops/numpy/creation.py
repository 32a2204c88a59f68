"""New tensors. They take no memory until something needs them stored."""

import math
from typing import Any

import numpy as np

from clarinet import config, graph
from clarinet.core import Tensor, TensorLike, alias, convert, operation, promoted
from clarinet.core.tensor import broadcast_together, host_array
from clarinet.graph import dtypes
from clarinet.ops.arguments import Sizes, dtype_or_floatx, one_of, positions, shape_of, wide_dtype, widened
from clarinet.ops.numpy.arithmetic import floor, sign
from clarinet.ops.numpy.logic import where
from clarinet.ops.numpy.shapes import broadcast_to, moveaxis, reshape
from clarinet.ops.numpy.transcendental import exp, log


@operation
def array(x: TensorLike, dtype: Any = None) -> Tensor:
    """`x` as a tensor."""
    return convert(x, dtype)


@operation
def copy(x: TensorLike) -> Tensor:
    """The present value of `x`. Tensors never change, so no memory is copied."""
    return Tensor(convert(x).node)


def full(shape: Sizes, fill_value: TensorLike, dtype: Any = None) -> Tensor:
    """A tensor filled with `fill_value`, in floatx unless `dtype` is given."""
    return broadcast_to(convert(fill_value, dtype_or_floatx(dtype)), shape)


def zeros(shape: Sizes, dtype: Any = None) -> Tensor:
    """A tensor of zeros."""
    return Tensor(graph.constant(0, shape_of(shape), dtype_or_floatx(dtype)))


def ones(shape: Sizes, dtype: Any = None) -> Tensor:
    """A tensor of ones."""
    return Tensor(graph.constant(1, shape_of(shape), dtype_or_floatx(dtype)))


@operation
def full_like(x: TensorLike, fill_value: TensorLike, dtype: Any = None) -> Tensor:
    """`fill_value` in the shape and dtype of `x`."""
    x = convert(x)
    return full(x.shape, fill_value, x.dtype if dtype is None else dtype)


@operation
def zeros_like(x: TensorLike, dtype: Any = None) -> Tensor:
    """Zeros in the shape and dtype of `x`."""
    return full_like(x, 0, dtype)


@operation
def ones_like(x: TensorLike, dtype: Any = None) -> Tensor:
    """Ones in the shape and dtype of `x`."""
    return full_like(x, 1, dtype)


empty = zeros
empty_like = alias("empty_like", zeros_like)


def arange(start: TensorLike, stop: TensorLike = None, step: TensorLike = None, dtype: Any = None) -> Tensor:
    """start, start + step, ... up to but without `stop`. With one argument, it counts from zero."""
    bounds = (0, start) if stop is None else (start, stop)
    start, stop, step = (np.asarray(x).item() for x in (*bounds, 1 if step is None else step))
    if step == 0:
        raise ValueError("`arange` needs a step other than zero.")
    fractional = any(isinstance(x, float) for x in (start, stop, step))
    dtype = dtypes.standardize(dtype or (config.floatx() if fractional else "int32"))
    count = max(math.ceil((stop - start) / step), 0)
    if count:
        host_array([start, start + (count - 1) * step], dtype)  # Raises if the dtype cannot hold either end.
    working = wide_dtype(dtypes.promote(dtype, "float32" if fractional else "int32"))
    values = Tensor(graph.iota(count, working)) * step
    return convert(values + start if start else values, dtype)


@operation
def linspace(
    start: TensorLike,
    stop: TensorLike,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: Any = None,
    axis: int = 0,
) -> Any:
    """`num` evenly spaced values along a new axis. With `retstep`, also their spacing."""
    ends = promoted(convert(start, _if_float(dtype)), stop, floating=True)
    first, last = (widened(Tensor(node)) for node in broadcast_together(*ends))
    intervals = num - 1 if endpoint else num
    index = Tensor(positions(shape_of((num,) + (1,) * first.ndim), 0, first.dtype))
    step = (last - first) / (intervals or 1)
    values = moveaxis(where(index == (intervals or 1), last, first + index * step), 0, axis)
    dtype = dtypes.standardize(dtype or ends[0].dtype)
    values = convert(values if dtype in dtypes.FLOATS else floor(values), dtype)
    return (values, step if intervals > 0 else step * math.nan) if retstep else values


@operation
def logspace(
    start: TensorLike,
    stop: TensorLike,
    num: int = 50,
    endpoint: bool = True,
    base: float = 10,
    dtype: Any = None,
    axis: int = 0,
) -> Tensor:
    """`base` to the powers `linspace(start, stop, num)`."""
    return convert(base ** linspace(start, stop, num, endpoint, dtype=_if_float(dtype), axis=axis), dtype)


@operation
def geomspace(
    start: TensorLike, stop: TensorLike, num: int = 50, endpoint: bool = True, dtype: Any = None, axis: int = 0
) -> Tensor:
    """`num` values from `start` to `stop`, each the same multiple of the one before."""
    first, last = promoted(convert(start, _if_float(dtype)), stop, floating=True)
    side = sign(first)
    return convert(moveaxis(side * exp(linspace(log(side * first), log(side * last), num, endpoint)), 0, axis), dtype)


def _if_float(dtype: Any) -> Any:
    return dtype if dtype is not None and dtypes.standardize(dtype) in dtypes.FLOATS else None


@operation
def meshgrid(*x: TensorLike, indexing: str = "xy") -> list[Tensor]:
    """Each vector repeated over the grid that they span. With "xy", the first runs along the second axis."""
    one_of("indexing", indexing, ("xy", "ij"))
    axes = [1, 0, *range(2, len(x))] if indexing == "xy" and len(x) > 1 else range(len(x))
    lines = [reshape(vector, (-1,) + (1,) * (len(x) - 1 - axis)) for vector, axis in zip(x, axes, strict=True)]
    return [Tensor(node) for node in broadcast_together(*lines)]


def _diagonal_numbers(rows: int, columns: int | None) -> Tensor:
    """Which diagonal each cell of a matrix lies on: 0 is the main one, and those above it are positive."""
    shape = shape_of((rows, rows if columns is None else columns))
    return Tensor(positions(shape, 1) - positions(shape, 0))


def eye(N: int, M: int | None = None, k: int = 0, dtype: Any = None) -> Tensor:
    """An (N, M) matrix with ones on diagonal `k`."""
    return convert(_diagonal_numbers(N, M) == k, dtype_or_floatx(dtype))


def identity(n: int, dtype: Any = None) -> Tensor:
    """The (n, n) identity matrix."""
    return eye(n, dtype=dtype)


def tri(N: int, M: int | None = None, k: int = 0, dtype: Any = None) -> Tensor:
    """An (N, M) matrix with ones on and below diagonal `k`."""
    return convert(_diagonal_numbers(N, M) <= k, dtype_or_floatx(dtype))


def bartlett(x: int) -> Tensor:
    """The triangular window of `x` points."""
    return convert(np.bartlett(int(x)), config.floatx())


def blackman(x: int) -> Tensor:
    """The Blackman window of `x` points."""
    return convert(np.blackman(int(x)), config.floatx())


def hamming(x: int) -> Tensor:
    """The Hamming window of `x` points."""
    return convert(np.hamming(int(x)), config.floatx())


def hanning(x: int) -> Tensor:
    """The Hann window of `x` points."""
    return convert(np.hanning(int(x)), config.floatx())


def kaiser(x: int, beta: float) -> Tensor:
    """The Kaiser window of `x` points, which a larger `beta` narrows."""
    return convert(np.kaiser(int(x), beta), config.floatx())
