"""Moving blocks of an image's cells into its channels, and back."""

import math

from clarinet import graph
from clarinet.core import Tensor, TensorLike, convert, operation
from clarinet.ops import numpy
from clarinet.ops.arguments import Sizes, floats, per_axis
from clarinet.ops.nn.windows import from_channels_last, is_channels_first, sliding_window, to_channels_last
from clarinet.ops.patterns import rearrange


def _rearranged(x: TensorLike, pattern: str, block_size: int, data_format: str) -> Tensor:
    """Keras puts the channel last within a block when the channels are last, and first when they are first."""
    pattern = pattern.replace("block", "c i j" if is_channels_first(data_format) else "i j c")
    return from_channels_last(
        rearrange(to_channels_last(x, data_format), pattern, i=block_size, j=block_size), data_format
    )


@operation
def space_to_depth(x: TensorLike, block_size: int, data_format: str = "channels_last") -> Tensor:
    """Turns each square of `block_size` cells into the channels of one cell."""
    return _rearranged(x, "b (h i) (w j) c -> b h w (block)", block_size, data_format)


@operation
def depth_to_space(x: TensorLike, block_size: int, data_format: str = "channels_last") -> Tensor:
    """The inverse of `space_to_depth`."""
    return _rearranged(x, "b h w (block) -> b (h i) (w j) c", block_size, data_format)


@operation
def unfold(x: TensorLike, kernel_size: Sizes, dilation: Sizes = 1, padding: Sizes = 0, stride: Sizes = 1) -> Tensor:
    """The patches of (batch, channels, height, width) images, in shape (batch, channels * taps, patches)."""
    if numpy.ndim(x) != 4:
        raise ValueError(f"`unfold` takes (batch, channels, height, width), but got shape {convert(x).shape}.")
    widths = [(0, 0), *[(width, width) for width in per_axis("padding", padding, 2, least=0)], (0, 0)]
    images = numpy.pad(to_channels_last(x, "channels_first"), widths)
    patches = graph.patches(images.node, sliding_window(images.shape[1:3], kernel_size, stride, "valid", dilation))
    return rearrange(Tensor(patches), "b h w taps c -> b (c taps) (h w)")


@operation
def fold(
    x: TensorLike, output_size: Sizes, kernel_size: Sizes, dilation: Sizes = 1, padding: Sizes = 0, stride: Sizes = 1
) -> Tensor:
    """Adds patches up into images of `output_size`: the transpose of `unfold`, and so its gradient."""
    patches, taps = floats(x), math.prod(per_axis("kernel_size", kernel_size, 2))
    if patches.ndim != 3:
        raise ValueError(f"`fold` takes (batch, channels * taps, patches), but got shape {patches.shape}.")
    images = numpy.zeros(
        (len(patches), patches.shape[1] // taps, *per_axis("output_size", output_size, 2)), patches.dtype
    )
    unfolded = unfold(images, kernel_size, dilation, padding, stride)
    if unfolded.shape != patches.shape:
        raise ValueError(f"Images of shape {images.shape} unfold to {unfolded.shape}, but got {patches.shape}.")
    (total,) = graph.gradients([(unfolded.node, patches.node)], [images.node])
    assert total is not None
    return Tensor(total)
