"""Convolutions over any number of spatial axes. As in Keras, they are cross-correlations."""

from clarinet import graph
from clarinet.core import Tensor, TensorLike, operation, promoted
from clarinet.ops import numpy
from clarinet.ops.arguments import Sizes, per_axis
from clarinet.ops.nn.windows import from_channels_last, is_same, sliding_window, to_channels_last


def _operands(inputs: TensorLike, kernel: TensorLike, data_format: str | None, axis: int | None) -> list[Tensor]:
    """Channels-last images and a kernel whose `axis` has their channels, or by default a group's share of them."""
    inputs, kernel = promoted(inputs, kernel, floating=True)
    x = to_channels_last(inputs, data_format)
    fits = x.ndim == kernel.ndim and x.shape[-1] > 0 and kernel.size > 0
    if fits and axis is None:
        groups, spare = divmod(x.shape[-1], kernel.shape[-2])
        fits = not spare and kernel.shape[-1] % groups == 0
    elif fits:
        fits = x.shape[-1] == kernel.shape[axis]
    if not fits:
        raise ValueError(f"A kernel of shape {kernel.shape} does not fit inputs of shape {inputs.shape}.")
    return [x, kernel]


@operation
def conv(
    inputs: TensorLike,
    kernel: TensorLike,
    strides: Sizes = 1,
    padding: str = "valid",
    data_format: str | None = None,
    dilation_rate: Sizes = 1,
) -> Tensor:
    """Convolves with a kernel of shape (*size, channels / groups, filters)."""
    x, kernel = _operands(inputs, kernel, data_format, None)
    sliding = sliding_window(x.shape[1:-1], kernel.shape[:-2], strides, padding, dilation_rate)
    return from_channels_last(Tensor(graph.conv(x.node, kernel.node, sliding)), data_format)


@operation
def depthwise_conv(
    inputs: TensorLike,
    kernel: TensorLike,
    strides: Sizes = 1,
    padding: str = "valid",
    data_format: str | None = None,
    dilation_rate: Sizes = 1,
) -> Tensor:
    """Convolves each channel alone, with a kernel of shape (*size, channels, multiplier)."""
    x, kernel = _operands(inputs, kernel, data_format, -2)
    grouped = numpy.reshape(kernel, (*kernel.shape[:-2], 1, -1))
    return from_channels_last(conv(x, grouped, strides, padding, "channels_last", dilation_rate), data_format)


@operation
def separable_conv(
    inputs: TensorLike,
    depthwise_kernel: TensorLike,
    pointwise_kernel: TensorLike,
    strides: Sizes = 1,
    padding: str = "valid",
    data_format: str | None = None,
    dilation_rate: Sizes = 1,
) -> Tensor:
    """A depthwise convolution, then a pointwise one that mixes the channels."""
    filtered = depthwise_conv(inputs, depthwise_kernel, strides, padding, data_format, dilation_rate)
    return conv(filtered, pointwise_kernel, data_format=data_format)


def _cropping(span: int, stride: int, same: bool, extra: int | None) -> tuple[int, int]:
    """What a transposed convolution cuts from each end of its full output. A negative amount adds cells."""
    if not same:
        return 0, min(span - stride, 0) if extra is None else -extra
    total = span - stride if extra is None else span - span % 2 - extra
    before = max(total // 2, 0)
    return before, total - before


@operation
def conv_transpose(
    inputs: TensorLike,
    kernel: TensorLike,
    strides: Sizes = 1,
    padding: str = "valid",
    output_padding: Sizes | None = None,
    data_format: str | None = None,
    dilation_rate: Sizes = 1,
) -> Tensor:
    """The gradient of `conv` for its input, with a kernel of shape (*size, filters, channels)."""
    x, kernel = _operands(inputs, kernel, data_format, -1)
    size, rank = kernel.shape[:-2], x.ndim - 2
    strides, dilation = per_axis("strides", strides, rank), per_axis("dilation_rate", dilation_rate, rank)
    extras = (None,) * rank if output_padding is None else per_axis("output_padding", output_padding, rank, least=0)
    croppings, space = [], []
    for n, taps, stride, gap, extra in zip(x.shape[1:-1], size, strides, dilation, extras, strict=True):
        span = (taps - 1) * gap + 1
        croppings.append(_cropping(span, stride, is_same(padding), extra))
        space.append((n - 1) * stride + span - sum(croppings[-1]))
    sliding = graph.Window(size, strides, dilation, tuple(croppings))
    result = graph.conv_input_gradient(x.node, kernel.node, sliding, (x.shape[0], *space, kernel.shape[-2]))
    return from_channels_last(Tensor(result), data_format)
