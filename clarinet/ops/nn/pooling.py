"""Maxima and means over windows, for any number of spatial axes."""

import math

import numpy as np

from clarinet import graph
from clarinet.core import Tensor, TensorLike, convert, operation
from clarinet.graph import Node, Window, dtypes
from clarinet.ops import numpy
from clarinet.ops.arguments import Sizes, floats, per_axis, positions, widened
from clarinet.ops.nn.windows import from_channels_last, sliding_window, to_channels_last
from clarinet.ops.numpy.shapes import take_along


def _pool_window(x: Tensor, pool_size: Sizes, strides: Sizes | None, padding: str) -> Window:
    return sliding_window(x.shape[1:-1], pool_size, pool_size if strides is None else strides, padding)


@operation
def max_pool(
    inputs: TensorLike,
    pool_size: Sizes,
    strides: Sizes | None = None,
    padding: str = "valid",
    data_format: str | None = None,
) -> Tensor:
    """The maximum of each window. Its gradient goes to the first element that has it."""
    x = to_channels_last(inputs, data_format)
    patches = graph.patches(x.node, _pool_window(x, pool_size, strides, padding), dtypes.limits(x.dtype)[0])
    taps = patches.ndim - 2

    def backward(upstream: Node, result: Node) -> list[Node]:
        dtype = "uint8" if patches.shape[taps] <= 256 else "int32"
        winner = graph.broadcast(graph.argmax(patches, taps, dtype), patches.shape)
        won = graph.apply("equal", positions(patches.shape, taps, dtype), winner)
        return [graph.where(won, graph.broadcast(upstream, patches.shape), 0)]

    peaks = graph.with_gradient(graph.reduce(patches, "maximum", [taps]), [patches], backward)
    return from_channels_last(numpy.squeeze(Tensor(peaks), taps), data_format)


@operation
def average_pool(
    inputs: TensorLike,
    pool_size: Sizes,
    strides: Sizes | None = None,
    padding: str = "valid",
    data_format: str | None = None,
) -> Tensor:
    """The mean of each window. Padding does not count."""
    x = to_channels_last(floats(inputs), data_format)
    sliding = _pool_window(x, pool_size, strides, padding)
    totals = numpy.sum(Tensor(graph.patches(widened(x).node, sliding)), -2)
    counts: list[TensorLike] = list(sliding.size)
    for axis, (size, stride, widths) in enumerate(zip(sliding.size, sliding.strides, sliding.padding, strict=True)):
        if any(widths):
            starts = Tensor(positions((totals.shape[1 + axis],) + (1,) * (x.ndim - 2 - axis), 0)) * stride - widths[0]
            counts[axis] = numpy.minimum(starts + size, x.shape[1 + axis]) - numpy.maximum(starts, 0)
    return from_channels_last(convert(totals / math.prod(counts), x.dtype), data_format)


def _adaptive_pool(inputs: Tensor, output_size: Sizes, data_format: str | None, average: bool) -> Tensor:
    x = widened(to_channels_last(inputs, data_format))
    for axis, count in enumerate(per_axis("output_size", output_size, x.ndim - 2), 1):
        edges = np.arange(count + 1) * x.shape[axis]
        starts, stops = edges[:-1, None] // count, -(-edges[1:, None] // count)
        cells = starts + np.arange((stops - starts).max())
        windows = Tensor(take_along(x.node, convert(cells, "int32").node, axis))
        inside = numpy.expand_dims(cells < stops, range(2, x.ndim - axis + 1))
        if average:
            x = numpy.sum(numpy.where(inside, windows, 0), axis + 1) / numpy.sum(inside, 1)
        else:
            x = numpy.max(numpy.where(inside, windows, dtypes.limits(x.dtype)[0]), axis + 1)
    return from_channels_last(convert(x, inputs.dtype), data_format)


@operation
def adaptive_average_pool(inputs: TensorLike, output_size: Sizes, data_format: str | None = None) -> Tensor:
    """The means of as many evenly spread windows as give `output_size`."""
    return _adaptive_pool(floats(inputs), output_size, data_format, average=True)


@operation
def adaptive_max_pool(inputs: TensorLike, output_size: Sizes, data_format: str | None = None) -> Tensor:
    """The maxima of as many evenly spread windows as give `output_size`."""
    return _adaptive_pool(convert(inputs), output_size, data_format, average=False)
