"""Draws from distributions. Their parameters may be tensors, which are broadcast to the shape."""

from collections.abc import Sequence
from typing import Any

from clarinet import ops
from clarinet.core import Tensor, TensorLike, convert
from clarinet.ops.arguments import Sizes, dtype_or_floatx, floats, shape_of
from clarinet.random.bits import Seed, Stream


def _spread(standard: Tensor, offset: TensorLike, scale: TensorLike, dtype: str) -> Tensor:
    return convert(ops.broadcast_to(standard * scale + offset, standard.shape), dtype)


def uniform(
    shape: Sizes, minval: TensorLike = 0.0, maxval: TensorLike = 1.0, dtype: Any = None, seed: Seed = None
) -> Tensor:
    """Floats that are uniform in [minval, maxval)."""
    dtype = dtype_or_floatx(dtype)
    standard = Stream(seed).uniform(shape_of(shape), dtype)
    return _spread(standard, minval, convert(maxval, standard.dtype) - minval, dtype)


def normal(
    shape: Sizes, mean: TensorLike = 0.0, stddev: TensorLike = 1.0, dtype: Any = None, seed: Seed = None
) -> Tensor:
    """Normally distributed floats."""
    dtype = dtype_or_floatx(dtype)
    return _spread(Stream(seed).normal(shape_of(shape), dtype), mean, stddev, dtype)


def dropout(
    inputs: TensorLike, rate: float, noise_shape: Sequence[int | None] | None = None, seed: Seed = None
) -> Tensor:
    """Zeroes each element with probability `rate`, and scales the others to keep the mean.

    Elements share their fate along the axes on which `noise_shape` is 1. None there is the input's size.
    """
    if not 0 <= rate <= 1:
        raise ValueError(f"A dropout rate must be in [0, 1], but got {rate}.")
    x = floats(inputs)
    if rate in (0, 1):
        return ops.zeros_like(x) if rate else x
    shape = x.shape
    if noise_shape is not None:
        sizes = zip(noise_shape[::-1], x.shape[::-1], strict=False)
        shape = shape_of([own if size is None else size for size, own in sizes][::-1])
        if len(shape) < len(noise_shape):
            raise ValueError(f"A noise shape of {noise_shape} does not fit inputs of shape {x.shape}.")
    kept = Stream(seed).bits(shape) >= int(rate * 2**32)
    return ops.where(ops.broadcast_to(kept, x.shape), x * (1 / (1 - rate)), 0)
