"""Resampling images on a finer or a coarser grid. Cells are sampled at their centres."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clarinet import graph
from clarinet.core import Tensor, TensorLike, convert, operation
from clarinet.ops import numpy
from clarinet.ops.arguments import Sizes, floats, integers, one_of, widened
from clarinet.ops.image.layout import as_batch
from clarinet.ops.numpy.shapes import take_along

# Each filter's radius, and its weight at a distance within that.
_FILTERS: dict[str, tuple[int, Callable[[NDArray[Any]], NDArray[Any]]]] = {
    "bilinear": (1, lambda d: 1 - d),
    "bicubic": (2, lambda d: np.where(d < 1, (1.5 * d - 2.5) * d * d + 1, ((2.5 - 0.5 * d) * d - 4) * d + 2)),
    "lanczos3": (3, lambda d: np.sinc(d) * np.sinc(d / 3)),
    "lanczos5": (5, lambda d: np.sinc(d) * np.sinc(d / 5)),
}
INTERPOLATIONS = ("nearest", *_FILTERS)


def taps(size: int, count: int, interpolation: str, antialias: bool) -> tuple[NDArray[Any], NDArray[Any]]:
    """For each of `count` new cells, the old cells that it sums and their weights. Both are (count, taps)."""
    if interpolation == "nearest":
        return np.arange(1, 2 * count, 2)[:, None] * size // (2 * count), np.ones((count, 1))
    radius, weight = _FILTERS[interpolation]
    stretch = max(size / count, 1) if antialias else 1
    centres = (np.arange(count)[:, None] + 0.5) * size / count - 0.5
    cells = np.floor(centres - radius * stretch) + 1 + np.arange(math.ceil(2 * radius * stretch))
    distances = abs(cells - centres) / stretch
    weights = np.where((distances < radius) & (cells >= 0) & (cells < size), weight(distances), 0)
    return cells.clip(0, size - 1).astype("int32"), weights / weights.sum(1, keepdims=True)


def _resampled(x: Tensor, axis: int, count: int, interpolation: str, antialias: bool) -> Tensor:
    if count == x.shape[axis]:
        return x
    cells, weights = taps(x.shape[axis], count, interpolation, antialias)
    if interpolation == "nearest":
        return Tensor(take_along(x.node, convert(cells[:, 0], "int32").node, axis))
    taken = Tensor(take_along(x.node, convert(cells).node, axis))
    return numpy.sum(taken * weights.reshape(weights.shape + (1,) * (x.ndim - axis - 1)), axis + 1)


@operation
def resize(
    images: TensorLike,
    size: Sizes,
    interpolation: str = "bilinear",
    antialias: bool = False,
    crop_to_aspect_ratio: bool = False,
    pad_to_aspect_ratio: bool = False,
    fill_mode: str = "constant",
    fill_value: float = 0.0,
    data_format: str | None = None,
) -> Tensor:
    """Images of (height, width) `size`. "nearest" keeps the dtype, and the other interpolations give floats.

    To avoid distortion, the images can first be cropped about their centre, or padded with `fill_value`.
    """
    one_of("interpolation", interpolation, INTERPOLATIONS)
    one_of("fill_mode", fill_mode, ("constant",))
    if len(target := integers(size)) != 2 or min(target) < 1:
        raise ValueError(f"`size` must be a positive (height, width), but got {size}.")
    if crop_to_aspect_ratio and pad_to_aspect_ratio:
        raise ValueError("Images can be cropped or padded to the aspect ratio, but not both.")
    x, restored = as_batch(images if interpolation == "nearest" else floats(images), data_format)
    fitting = (x.shape[2] * target[0] // target[1], x.shape[1] * target[1] // target[0])
    for axis, fit in enumerate(fitting, 1):
        spare = x.shape[axis] - max(fit, 1)
        if crop_to_aspect_ratio and spare > 0:
            x = Tensor(graph.narrow(x.node, axis, range(spare // 2, spare // 2 + max(fit, 1))))
        elif pad_to_aspect_ratio and spare < 0:
            widths = [(-spare // 2 * (each == axis),) * 2 for each in range(4)]
            x = numpy.pad(x, widths, constant_values=fill_value)
    result = widened(x)
    for axis, count in enumerate(target, 1):
        result = _resampled(result, axis, count, interpolation, antialias)
    return restored(convert(result, x.dtype))
