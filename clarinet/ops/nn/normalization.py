"""Statistics, and scaling by them. Half-precision inputs are computed in float32."""

from clarinet import config
from clarinet.core import Tensor, TensorLike, convert, operation
from clarinet.ops import numpy
from clarinet.ops.arguments import Axes, Sizes, axes_of, floats, widened
from clarinet.ops.special import rsqrt


@operation
def moments(x: TensorLike, axes: Axes, keepdims: bool = False, synchronized: bool = False) -> tuple[Tensor, Tensor]:
    """The mean and the biased variance."""
    if synchronized:
        raise ValueError("`synchronized=True` is not supported: statistics are those of one device's batch.")
    return numpy.mean(x, axes, keepdims), numpy.var(x, axes, keepdims)


def _along(name: str, parameter: TensorLike, x: Tensor, axis: Sizes) -> Tensor:
    """A parameter with one value for each position on `axis`, shaped to broadcast against `x`."""
    axes, tensor = axes_of(axis, x.ndim), convert(parameter, x.dtype)
    sizes = tuple(size for each, size in enumerate(x.shape) if each in axes)
    shape = tuple(size if each in axes else 1 for each, size in enumerate(x.shape))
    if tensor.shape not in (sizes, shape):
        raise ValueError(
            f"`{name}` must have shape {sizes} for axis {axis} of shape {x.shape}, but got {tensor.shape}."
        )
    return numpy.reshape(tensor, shape)


@operation
def batch_normalization(
    x: TensorLike,
    mean: TensorLike,
    variance: TensorLike,
    axis: int,
    offset: TensorLike = None,
    scale: TensorLike = None,
    epsilon: float = 1e-3,
) -> Tensor:
    """(x - mean) / sqrt(variance + epsilon) * scale + offset, with one of each for every position on `axis`."""
    x = floats(x)
    wide = widened(x)
    factor = rsqrt(_along("variance", variance, wide, axis) + epsilon)
    if scale is not None:
        factor = factor * _along("scale", scale, wide, axis)
    result = (wide - _along("mean", mean, wide, axis)) * factor
    return convert(result if offset is None else result + _along("offset", offset, wide, axis), x.dtype)


@operation
def layer_normalization(
    x: TensorLike,
    gamma: TensorLike = None,
    beta: TensorLike = None,
    axis: Sizes = -1,
    epsilon: float | None = None,
    *,
    rms_scaling: bool = False,
) -> Tensor:
    """(x - mean) / sqrt(variance + epsilon) * gamma + beta. `rms_scaling` leaves out the mean and beta."""
    x = floats(x)
    wide = widened(x)
    mean, variance = moments(wide, axis, keepdims=True)
    result = (wide if rms_scaling else wide - mean) * rsqrt(variance + _or_default(epsilon))
    if gamma is not None:
        result = result * _along("gamma", gamma, wide, axis)
    if beta is not None and not rms_scaling:
        result = result + _along("beta", beta, wide, axis)
    return convert(result, x.dtype)


@operation
def rms_normalization(
    x: TensorLike, scale: TensorLike = None, axis: Sizes = -1, epsilon: float | None = None
) -> Tensor:
    """x / sqrt(mean(x²) + epsilon) * scale."""
    x = floats(x)
    wide = widened(x)
    result = wide * rsqrt(numpy.mean(numpy.square(wide), axis, keepdims=True) + _or_default(epsilon))
    return convert(result if scale is None else result * _along("scale", scale, wide, axis), x.dtype)


@operation
def normalize(x: TensorLike, axis: Axes = -1, order: int = 2, epsilon: float | None = None) -> Tensor:
    """x divided by its norm of this order, or by `epsilon` if that is larger."""
    if not isinstance(order, int) or order < 1:
        raise ValueError(f"`order` must be a positive integer, but got {order!r}.")
    x = floats(x)
    wide, least = widened(x), _or_default(epsilon)
    # The limit comes before the root, whose slope is infinite at zero.
    if order == 2:
        return convert(
            wide * rsqrt(numpy.maximum(numpy.sum(numpy.square(wide), axis, keepdims=True), least**2)), x.dtype
        )
    total = numpy.sum(abs(wide) ** order, axis, keepdims=True)
    small = total <= least**order
    return convert(wide / numpy.where(small, least, numpy.where(small, 1, total) ** (1 / order)), x.dtype)


def _or_default(epsilon: float | None) -> float:
    return config.epsilon() if epsilon is None else epsilon


@operation
def psnr(x1: TensorLike, x2: TensorLike, max_val: float) -> Tensor:
    """The peak signal-to-noise ratio between two signals, in decibels."""
    a, b = floats(x1), floats(x2)
    if a.shape != b.shape:
        raise ValueError(f"The signals must have one shape, but got {a.shape} and {b.shape}.")
    error = numpy.mean(numpy.square(widened(a) - b))
    return convert(10 * numpy.log10(numpy.square(convert(max_val, error.dtype)) / error), a.dtype)
