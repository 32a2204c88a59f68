"""What convolutions, pools and patches share: the layout of images, and how a window slides over them."""

from collections.abc import Sequence

from clarinet import config
from clarinet.core import Tensor, TensorLike, convert
from clarinet.graph import Window
from clarinet.ops import numpy
from clarinet.ops.arguments import Sizes, one_of, per_axis


def is_channels_first(data_format: str | None) -> bool:
    one_of("data_format", data_format, ("channels_last", "channels_first", None))
    return (data_format or config.image_data_format()) == "channels_first"


def to_channels_last(x: TensorLike, data_format: str | None) -> Tensor:
    """A batch in `data_format`, as (batch, *space, channels)."""
    tensor = convert(x)
    if tensor.ndim < 3:
        raise ValueError(f"Expected axes for the batch, for space and for the channels, but got shape {tensor.shape}.")
    return numpy.moveaxis(tensor, 1, -1) if is_channels_first(data_format) else tensor


def from_channels_last(x: Tensor, data_format: str | None) -> Tensor:
    return numpy.moveaxis(x, -1, 1) if is_channels_first(data_format) else x


def is_same(padding: str) -> bool:
    one_of("padding", padding.lower(), ("valid", "same"))
    return padding.lower() == "same"


def sliding_window(space: Sequence[int], size: Sizes, strides: Sizes, padding: str, dilation_rate: Sizes = 1) -> Window:
    """The window over these spatial sizes. "same" padding puts an odd cell at the end."""
    rank = len(space)
    size, strides = per_axis("size", size, rank), per_axis("strides", strides, rank)
    dilation = per_axis("dilation_rate", dilation_rate, rank)
    spans = tuple((taps - 1) * gap + 1 for taps, gap in zip(size, dilation, strict=True))
    totals = [0] * rank
    if is_same(padding):
        totals = [max(span - 1 - (n - 1) % stride, 0) for n, span, stride in zip(space, spans, strides, strict=True)]
    elif any(span > n for n, span in zip(space, spans, strict=True)):
        raise ValueError(f"A window of size {spans} does not fit in an input of size {tuple(space)} without padding.")
    return Window(size, strides, dilation, tuple((total // 2, total - total // 2) for total in totals))
