"""Maxima and means over windows, for any number of spatial axes."""

import math

from clarinet import graph
from clarinet.core import Tensor, TensorLike, convert, operation
from clarinet.graph import Node, Window, dtypes
from clarinet.ops import numpy
from clarinet.ops.arguments import Sizes, floats, positions, widened
from clarinet.ops.nn.windows import from_channels_last, sliding_window, to_channels_last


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
