"""Layers that bring images to one size, and the base of all image layers."""

from collections.abc import Callable
from typing import Any

from clarinet import ops
from clarinet.core import Tensor
from clarinet.layers import arguments
from clarinet.layers.input_spec import InputSpec
from clarinet.layers.layer import Layer
from clarinet.layers.reshaping import INTERPOLATIONS
from clarinet.serialization import one_of


class ImageLayer(Layer):
    """Takes one image or a batch, of any dtype and in either data format. A subclass writes `_transform`."""

    casts_inputs = False

    def __init__(self, data_format: str | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.data_format = arguments.data_format(data_format)
        self.input_spec = InputSpec(min_ndim=3, max_ndim=4)

    def _transform(self, images: Tensor) -> Tensor:
        """Maps float (batch, height, width, channels) to the same layout."""
        raise NotImplementedError

    def call(self, data: Tensor, training: bool | None = True) -> Tensor:
        return self._apply(self._transform, data)

    def _apply(self, transform: Callable[[Tensor], Tensor], data: Tensor) -> Tensor:
        if not isinstance(data, Tensor):
            raise TypeError(f"{self} takes images alone, without labels or boxes, but got a {type(data).__name__}.")
        channels = -1 if self.data_format == "channels_last" else -3
        images = ops.moveaxis(ops.cast(data, self._float_dtype()), channels, -1)
        images = transform(images) if data.ndim == 4 else transform(images[None])[0]
        return ops.cast(ops.moveaxis(images, -1, channels), self.compute_dtype)


class Resizing(ImageLayer):
    """Resizes images to `height` by `width`: stretched, or cropped or padded to keep their aspect ratio."""

    def __init__(
        self,
        height: int,
        width: int,
        interpolation: str = "bilinear",
        crop_to_aspect_ratio: bool = False,
        pad_to_aspect_ratio: bool = False,
        fill_mode: str = "constant",
        fill_value: float = 0.0,
        antialias: bool = False,
        data_format: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(data_format, **kwargs)
        self.height, self.width = arguments.count("height", height), arguments.count("width", width)
        self.interpolation = one_of("interpolation", interpolation, INTERPOLATIONS)
        self.crop_to_aspect_ratio, self.pad_to_aspect_ratio = crop_to_aspect_ratio, pad_to_aspect_ratio
        self.fill_mode, self.fill_value, self.antialias = fill_mode, fill_value, antialias

    def _transform(self, images: Tensor) -> Tensor:
        return ops.image.resize(
            images,
            (self.height, self.width),
            self.interpolation,
            self.antialias,
            self.crop_to_aspect_ratio,
            self.pad_to_aspect_ratio,
            self.fill_mode,
            self.fill_value,
            "channels_last",
        )


class CenterCrop(ImageLayer):
    """The middle `height` by `width` pixels. A smaller image is cropped to that aspect ratio and enlarged."""

    def __init__(self, height: int, width: int, data_format: str | None = None, **kwargs: Any) -> None:
        super().__init__(data_format, **kwargs)
        self.height, self.width = arguments.count("height", height), arguments.count("width", width)

    def _transform(self, images: Tensor) -> Any:
        top, left = (images.shape[1] - self.height) // 2, (images.shape[2] - self.width) // 2
        if top < 0 or left < 0:
            return fitted(images, self.height, self.width)
        return images[:, top : top + self.height, left : left + self.width]


def fitted(images: Tensor, height: int, width: int) -> Tensor:
    """The largest middle part with the aspect ratio of `height` by `width`, at that size."""
    return ops.image.resize(images, (height, width), crop_to_aspect_ratio=True, data_format="channels_last")
