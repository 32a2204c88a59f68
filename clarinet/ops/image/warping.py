"""Sampling at coordinates that are data."""

import itertools
import math
from collections.abc import Callable, Sequence

from clarinet.core import Tensor, TensorLike, convert, operation
from clarinet.graph import dtypes
from clarinet.ops import numpy
from clarinet.ops.arguments import floats, one_of, widened
from clarinet.ops.image.layout import as_batch
from clarinet.ops.numpy.indexing import gather


def _folded(index: Tensor, period: int, turn: int) -> Tensor:
    phase = index % max(period, 1)
    return numpy.minimum(phase, turn - phase)


# The cell that each fill mode reads for an index on an axis of some size.
_FILL_MODES: dict[str, Callable[[Tensor, int], Tensor]] = {
    "constant": lambda index, size: numpy.clip(index, 0, size - 1),
    "nearest": lambda index, size: numpy.clip(index, 0, size - 1),
    "wrap": lambda index, size: index % size,
    "mirror": lambda index, size: _folded(index, 2 * size - 2, 2 * size - 2),
    "reflect": lambda index, size: _folded(index, 2 * size, 2 * size - 1),
}


def _neighbours(coordinate: Tensor, linear: bool) -> list[tuple[Tensor, TensorLike]]:
    """The cells that a coordinate reads, and their weights. For the nearest cell, halves round away from zero."""
    if not linear:
        return [(convert(coordinate + numpy.sign(coordinate) / 2, "int32"), 1)]
    below = numpy.floor(coordinate)
    return [(convert(below, "int32"), 1 - (coordinate - below)), (convert(below, "int32") + 1, coordinate - below)]


def _sampled(x: Tensor, axes: Sequence[list[tuple[Tensor, TensorLike]]], fill_mode: str, fill_value: float) -> Tensor:
    """The weighted sum of the cells of `x` that every combination of one neighbour on each axis points to."""
    one_of("fill_mode", fill_mode, _FILL_MODES)
    terms = []
    for corner in itertools.product(*axes):
        indices, weights = zip(*corner, strict=True)
        cells = [_FILL_MODES[fill_mode](index, size) for index, size in zip(indices, x.shape, strict=True)]
        values = Tensor(gather(x.node, [cell.node for cell in cells]))
        if fill_mode == "constant":
            for cell, index in zip(cells, indices, strict=True):
                values = numpy.where(cell == index, values, convert(fill_value, x.dtype))
        terms.append(widened(values) * math.prod(weights))
    total = sum(terms[1:], terms[0])
    return convert(total if x.dtype in dtypes.FLOATS else numpy.round(total), x.dtype)


@operation
def map_coordinates(
    inputs: TensorLike, coordinates: TensorLike, order: int, fill_mode: str = "constant", fill_value: float = 0
) -> Tensor:
    """`inputs` at `coordinates`, of shape (inputs.ndim, ...): the nearest cell (order 0) or a linear blend (1)."""
    one_of("order", order, (0, 1))
    x, points = convert(inputs), widened(floats(coordinates))
    if points.ndim < 2 or len(points) != x.ndim:
        raise ValueError(
            f"Inputs of shape {x.shape} need coordinates of shape ({x.ndim}, ...), but got {points.shape}."
        )
    return _sampled(x, [_neighbours(coordinate, order == 1) for coordinate in points], fill_mode, fill_value)


@operation
def affine_transform(
    images: TensorLike,
    transform: TensorLike,
    interpolation: str = "bilinear",
    fill_mode: str = "constant",
    fill_value: float = 0,
    data_format: str | None = None,
) -> Tensor:
    """Warps by [a0, a1, a2, b0, b1, b2, c0, c1], one for all the images or one for each.

    The output's cell (x, y) is the input at ((a0 x + a1 y + a2) / k, (b0 x + b1 y + b2) / k), with k = c0 x + c1 y + 1.
    """
    one_of("interpolation", interpolation, ("nearest", "bilinear"))
    batch, restored = as_batch(images, data_format)
    numbers = widened(floats(transform))
    if numbers.shape not in ((8,), (1, 8), (len(batch), 8)):
        raise ValueError(f"`transform` must have shape (8,) or ({len(batch)}, 8), but got {numbers.shape}.")
    a0, a1, a2, b0, b1, b2, c0, c1 = numpy.unstack(numpy.reshape(numbers, (-1, 1, 1, 1, 8)), axis=-1)
    image, y, x, channel = (numpy.arange(n)[(...,) + (None,) * (3 - axis)] for axis, n in enumerate(batch.shape))
    k, linear = c0 * x + c1 * y + 1, interpolation == "bilinear"
    rows, columns = _neighbours((b0 * x + b1 * y + b2) / k, linear), _neighbours((a0 * x + a1 * y + a2) / k, linear)
    return restored(_sampled(batch, [[(image, 1)], rows, columns, [(channel, 1)]], fill_mode, fill_value))
