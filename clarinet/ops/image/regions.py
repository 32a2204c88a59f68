"""Borders, patches and neighbourhoods."""

from clarinet import graph
from clarinet.core import Tensor, TensorLike, convert, operation
from clarinet.ops import nn, numpy
from clarinet.ops.arguments import Sizes, floats, integers, per_axis
from clarinet.ops.image.layout import as_batch
from clarinet.ops.nn.windows import sliding_window


def _margins(size: int, before: int | None, after: int | None, target: int | None, sign: int) -> tuple[int, int]:
    """The cells to add to each end of an axis. Both margins are padding if `sign` is 1, and cropping if it is -1."""
    given = f"margins {before} and {after} and a target of {target}, for a size of {size}"
    if [before, after, target].count(None) != 1:
        raise ValueError(f"Each axis needs exactly two of its margins and its target size, but got {given}.")
    total = (before or 0) + (after or 0) if target is None else sign * (target - size)
    first = total - (after or 0) if before is None else before
    if not 0 <= first <= total or size + sign * total < 0:
        raise ValueError(f"Margins and sizes cannot be negative, but got {given}.")
    return sign * first, sign * (total - first)


@operation
def pad_images(
    images: TensorLike,
    top_padding: int | None = None,
    left_padding: int | None = None,
    bottom_padding: int | None = None,
    right_padding: int | None = None,
    target_height: int | None = None,
    target_width: int | None = None,
    data_format: str | None = None,
) -> Tensor:
    """Adds a border of zeros. For each axis, give two of its paddings and its target size."""
    x, restored = as_batch(images, data_format)
    rows = _margins(x.shape[1], top_padding, bottom_padding, target_height, 1)
    columns = _margins(x.shape[2], left_padding, right_padding, target_width, 1)
    return restored(Tensor(graph.pad(x.node, [(0, 0), rows, columns])))


@operation
def crop_images(
    images: TensorLike,
    top_cropping: int | None = None,
    left_cropping: int | None = None,
    bottom_cropping: int | None = None,
    right_cropping: int | None = None,
    target_height: int | None = None,
    target_width: int | None = None,
    data_format: str | None = None,
) -> Tensor:
    """Cuts a border off. For each axis, give two of its croppings and its target size."""
    x, restored = as_batch(images, data_format)
    rows = _margins(x.shape[1], top_cropping, bottom_cropping, target_height, -1)
    columns = _margins(x.shape[2], left_cropping, right_cropping, target_width, -1)
    return restored(Tensor(graph.pad(x.node, [(0, 0), rows, columns])))


@operation
def extract_patches(
    images: TensorLike,
    size: Sizes,
    strides: Sizes | None = None,
    dilation_rate: Sizes = 1,
    padding: str = "valid",
    data_format: str | None = None,
) -> Tensor:
    """Each patch, flattened into the channels. A `size` of three numbers takes patches of volumes."""
    x, restored = as_batch(images, data_format, 3 if len(integers(size)) == 3 else 2)
    patches = graph.patches(x.node, sliding_window(x.shape[1:-1], size, strides or size, padding, dilation_rate))
    return restored(numpy.reshape(Tensor(patches), (*patches.shape[:-2], patches.shape[-2] * patches.shape[-1])))


@operation
def extract_patches_3d(
    volumes: TensorLike,
    size: Sizes,
    strides: Sizes | None = None,
    dilation_rate: Sizes = 1,
    padding: str = "valid",
    data_format: str | None = None,
) -> Tensor:
    """`extract_patches` for volumes."""
    return extract_patches(volumes, per_axis("size", size, 3), strides, dilation_rate, padding, data_format)


@operation
def gaussian_blur(
    images: TensorLike, kernel_size: Sizes = (3, 3), sigma: TensorLike = (1.0, 1.0), data_format: str | None = None
) -> Tensor:
    """Convolves each channel with a Gaussian of this (height, width). Cells beyond the border count as zero."""
    x, restored = as_batch(floats(images), data_format)
    sizes, spreads = per_axis("kernel_size", kernel_size, 2), numpy.broadcast_to(convert(sigma, x.dtype), 2)
    bells = [
        nn.softmax(-0.5 * ((numpy.arange(n, dtype=x.dtype) - (n - 1) / 2) / s) ** 2)
        for n, s in zip(sizes, spreads, strict=True)
    ]
    kernel = numpy.broadcast_to(numpy.outer(*bells)[..., None, None], (*sizes, x.shape[-1], 1))
    return restored(nn.depthwise_conv(x, kernel, padding="same", data_format="channels_last"))
