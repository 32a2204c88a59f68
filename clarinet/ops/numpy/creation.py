"""New tensors. They take no memory until something needs them stored."""

import math
from typing import Any

import numpy as np

from clarinet import config, graph
from clarinet.core import Tensor, TensorLike, alias, convert, operation
from clarinet.core.tensor import host_array
from clarinet.graph import dtypes
from clarinet.ops.arguments import Sizes, dtype_or_floatx, positions, shape_of, wide_dtype
from clarinet.ops.numpy.shapes import broadcast_to


@operation
def array(x: TensorLike, dtype: Any = None) -> Tensor:
    """`x` as a tensor."""
    return convert(x, dtype)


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
