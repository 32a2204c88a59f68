"""Colour spaces. Hue, saturation and value are in [0, 1] when red, green and blue are."""

from collections.abc import Callable

from clarinet.core import Tensor, TensorLike, convert, operation
from clarinet.graph import dtypes
from clarinet.ops import numpy
from clarinet.ops.arguments import floats, widened
from clarinet.ops.image.layout import as_batch


def _channels(images: TensorLike, data_format: str | None) -> tuple[list[Tensor], Callable[..., Tensor]]:
    """The three channels as wide floats, and the function that makes images like the given ones from channels."""
    x, restored = as_batch(images, data_format)
    if x.shape[-1] != 3:
        raise ValueError(f"Expected images with 3 channels, but got {x.shape[-1]}.")
    channels = numpy.unstack(widened(floats(x)), axis=-1)
    return channels, lambda *parts: restored(convert(numpy.stack(parts, -1), x.dtype))


def _only_floats(images: TensorLike) -> Tensor:
    x = convert(images)
    if x.dtype not in dtypes.FLOATS:
        raise TypeError(f"HSV needs images of floats, but got dtype {x.dtype}.")
    return x


@operation
def rgb_to_grayscale(images: TensorLike, data_format: str | None = None) -> Tensor:
    """One channel of luminance, in the dtype of the images."""
    (red, green, blue), joined = _channels(images, data_format)
    return joined(0.2989 * red + 0.587 * green + 0.114 * blue)


@operation
def rgb_to_hsv(images: TensorLike, data_format: str | None = None) -> Tensor:
    """Red, green and blue as hue, saturation and value."""
    (red, green, blue), joined = _channels(_only_floats(images), data_format)
    value = numpy.maximum(numpy.maximum(red, green), blue)
    chroma = value - numpy.minimum(numpy.minimum(red, green), blue)
    sixths = [green - blue, blue - red + 2 * chroma], red - green + 4 * chroma
    hue = numpy.divide_no_nan(numpy.select([value == red, value == green], *sixths), 6 * chroma) % 1
    return joined(hue, numpy.divide_no_nan(chroma, value), value)


@operation
def hsv_to_rgb(images: TensorLike, data_format: str | None = None) -> Tensor:
    """Hue, saturation and value as red, green and blue."""
    (hue, saturation, value), joined = _channels(_only_floats(images), data_format)
    sectors = [(hue * 6 + offset) % 6 for offset in (5, 3, 1)]
    return joined(*(value * (1 - saturation * numpy.clip(numpy.minimum(k, 4 - k), 0, 1)) for k in sectors))
