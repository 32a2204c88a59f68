"""Draws from distributions. Their parameters may be tensors, which are broadcast to the shape."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from clarinet import ops
from clarinet.core import Tensor, TensorLike, convert, tracing
from clarinet.core.tensor import holds_tensors, host_array
from clarinet.graph import Shape, dtypes
from clarinet.ops.arguments import Sizes, checked, dtype_or_floatx, floats, shape_of, whole_numbers, widened
from clarinet.ops.numpy.indexing import pick
from clarinet.ops.numpy.shapes import take_along, with_axis
from clarinet.random.bits import Seed, Stream, float_dtype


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


def truncated_normal(
    shape: Sizes, mean: TensorLike = 0.0, stddev: TensorLike = 1.0, dtype: Any = None, seed: Seed = None
) -> Tensor:
    """Normally distributed floats that lie within two `stddev` of the mean."""
    dtype = dtype_or_floatx(dtype)
    mass = math.erf(math.sqrt(2))
    standard = math.sqrt(2) * ops.erfinv(uniform(shape, -mass, mass, float_dtype(dtype), seed))
    return _spread(ops.clip(standard, -2, 2), mean, stddev, dtype)


def randint(shape: Sizes, minval: TensorLike, maxval: TensorLike, dtype: Any = "int32", seed: Seed = None) -> Tensor:
    """Integers that are uniform in [minval, maxval)."""
    shape, dtype = shape_of(shape), dtypes.standardize(dtype)
    if dtype not in dtypes.INTEGERS:
        raise ValueError(f"`randint` needs an integer dtype, but got {dtype}. For floats, use `uniform`.")
    low, high = (convert(whole_numbers("The bounds of `randint`", x), "int64") for x in (minval, maxval))
    on_host = not holds_tensors([minval, maxval])
    count = np.subtract(maxval, minval) if on_host else high - low
    span = checked(count, lambda n: n > 0, "`maxval` must be above `minval`, but their difference is {value}.")
    if on_host:
        host_array([np.min(minval), np.max(maxval) - 1], dtype)  # Raises if the dtype cannot hold either end.
    offsets = Stream(seed).long_bits(shape) % ops.cast(span, "uint64")
    return ops.cast(ops.broadcast_to(ops.cast(offsets, "int64") + low, shape), dtype)


def categorical(logits: TensorLike, num_samples: int, dtype: Any = "int32", seed: Seed = None) -> Tensor:
    """For logits of shape (..., classes), (..., num_samples) classes drawn with probabilities `softmax(logits)`."""
    scores = ops.expand_dims(widened(floats(logits)), -2)
    chance = Stream(seed).uniform(shape_of((*scores.shape[:-2], num_samples, scores.shape[-1])), scores.dtype)
    return ops.cast(ops.argmax(scores - ops.log(-ops.log(chance)), -1), dtype)


def shuffle(x: TensorLike, axis: int = 0, seed: Seed = None) -> Tensor:
    """The slices along `axis`, in a random order."""
    x, axis = with_axis(x, axis)
    return Tensor(take_along(x.node, ops.argsort(Stream(seed).bits((x.shape[axis],))).node, axis))


def _log_gamma(stream: Stream, shape: Shape, alpha: Tensor) -> Tensor:
    """Logarithms of gamma draws, by Marsaglia and Tsang's method for alpha + 1.

    Over 95% of its proposals are accepted, so the first accepted one of eight is taken.
    """
    alpha = ops.broadcast_to(ops.stop_gradient(alpha), shape)
    proposals, mode = (*shape, 8), alpha[..., None] + 2 / 3
    deviate = stream.normal(proposals, alpha.dtype)
    cube = (1 + deviate * ops.rsqrt(9 * mode)) ** 3
    bound = deviate * deviate / 2 + mode * (1 - cube + ops.log(cube))
    accepted = ops.log(stream.uniform(proposals, alpha.dtype)) < bound
    draw = pick(mode * cube, ops.argmax(accepted, -1, keepdims=True), -1)[..., 0]
    return ops.log(draw) + ops.log1p(-stream.uniform(shape, alpha.dtype)) / alpha


def _beta(stream: Stream, shape: Shape, first: Tensor, second: Tensor) -> Tensor:
    return ops.sigmoid(_log_gamma(stream, shape, first) - _log_gamma(stream, shape, second))


def _positive(name: str, x: TensorLike, dtype: str) -> Tensor:
    return convert(checked(x, lambda x: x > 0, f"`{name}` must be positive, but got {{value}}."), float_dtype(dtype))


def gamma(shape: Sizes, alpha: TensorLike, dtype: Any = None, seed: Seed = None) -> Tensor:
    """Gamma-distributed floats of scale 1. `alpha` gets no gradient."""
    dtype = dtype_or_floatx(dtype)
    return convert(ops.exp(_log_gamma(Stream(seed), shape_of(shape), _positive("alpha", alpha, dtype))), dtype)


def beta(shape: Sizes, alpha: TensorLike, beta: TensorLike, dtype: Any = None, seed: Seed = None) -> Tensor:
    """Beta-distributed floats. `alpha` and `beta` get no gradient."""
    dtype = dtype_or_floatx(dtype)
    first, second = _positive("alpha", alpha, dtype), _positive("beta", beta, dtype)
    return convert(_beta(Stream(seed), shape_of(shape), first, second), dtype)


def binomial(
    shape: Sizes, counts: TensorLike, probabilities: TensorLike, dtype: Any = None, seed: Seed = None
) -> Tensor:
    """How many of `counts` trials succeed, each with its probability."""
    shape, stream = shape_of(shape), Stream(seed)
    trials = checked(counts, lambda n: (n >= 0) & (n < 2**24) & (n % 1 == 0), "{value} is not a count below 2**24.")
    chance = checked(probabilities, lambda p: (p >= 0) & (p <= 1), "{value} is not a probability.")
    trials, chance, successes = convert(trials, "float32"), convert(chance, "float32"), ops.zeros(shape, "float32")
    # A trial succeeds if its uniform number is below the probability. The median of those numbers is
    # beta-distributed, and settles half of the trials.
    for _ in range(24 if tracing() and holds_tensors(counts) else int(np.max(counts, initial=0)).bit_length()):
        rank = ops.floor((trials + 1) / 2)
        median = _beta(stream, shape, ops.maximum(rank, 1), trials + 1 - rank)
        below = (median < chance) | (chance >= 1)
        successes = successes + ops.where(below, rank, 0)
        trials = ops.where(below, trials - rank, ops.relu(rank - 1))
        chance = ops.where(below, 1 - ops.divide_no_nan(1 - chance, 1 - median), ops.divide_no_nan(chance, median))
    return ops.cast(ops.stop_gradient(successes), dtype_or_floatx(dtype))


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
