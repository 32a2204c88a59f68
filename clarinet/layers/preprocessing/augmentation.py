"""Random changes to where the pixels of an image are, and the base of all random image layers."""

import math
from collections.abc import Sequence
from typing import Any

from clarinet import ops, random
from clarinet.core import SeedGenerator, Tensor
from clarinet.layers import arguments
from clarinet.layers.preprocessing.images import ImageLayer, fitted
from clarinet.serialization import one_of

Factor = float | Sequence[float]  # The two ends of a range, or a number f for -f to f.


def interval(name: str, factor: Factor, lowest: float = -1) -> tuple[float, float]:
    """The range that `factor` stands for, between `lowest` and 1."""
    if not isinstance(factor, Sequence):
        size = abs(arguments.within(name, factor, lowest, 1))
        return max(-size, lowest), size
    if len(factor) != 2:
        raise ValueError(f"`{name}` must be one number or two, but got {factor!r}.")
    low, high = sorted(arguments.within(name, end, lowest, 1) for end in factor)
    return low, high


class Augmentation(ImageLayer):
    """Changes each image by its own draw, unless `training` is False."""

    def __init__(self, seed: int | None = None, data_format: str | None = None, **kwargs: Any) -> None:
        super().__init__(data_format, **kwargs)
        self.seed, self.generator = seed, SeedGenerator(seed)

    def call(self, data: Tensor, training: bool | None = True) -> Tensor:
        return self._apply(self._transform if training else self._infer, data)

    def _infer(self, images: Tensor) -> Tensor:
        return images

    def _draw(self, images: Tensor, low: float = 0, high: float = 1) -> Any:
        """A uniform number for each image: (batch, 1, 1, 1)."""
        return low + (high - low) * random.uniform((images.shape[0], 1, 1, 1), dtype=images.dtype, seed=self.generator)

    def _draw_sign(self, images: Tensor) -> Tensor:
        return ops.where(self._draw(images) < 0.5, -1, 1)


class RandomFlip(Augmentation):
    """Mirrors half of the images: "horizontal" (left and right), "vertical", or each way by its own draw."""

    def __init__(
        self,
        mode: str = "horizontal_and_vertical",
        seed: int | None = None,
        data_format: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(seed, data_format, **kwargs)
        self.mode = one_of("mode", mode, ("horizontal", "vertical", "horizontal_and_vertical"))

    def _transform(self, images: Tensor) -> Tensor:
        for direction, axis in (("horizontal", 2), ("vertical", 1)):
            if direction in self.mode:
                images = ops.where(self._draw(images) < 0.5, ops.flip(images, axis), images)
        return images


class RandomCrop(Augmentation):
    """Cuts `height` by `width` pixels from one random place for the whole batch.

    In inference, or if the images are too small, it resizes their largest middle part of that aspect ratio.
    """

    def __init__(
        self,
        height: int,
        width: int,
        seed: int | None = None,
        data_format: str | None = None,
        name: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(seed, data_format, name=name, **kwargs)
        self.height, self.width = arguments.count("height", height), arguments.count("width", width)

    def _transform(self, images: Tensor) -> Tensor:
        if images.shape[1] < self.height or images.shape[2] < self.width:
            return self._infer(images)
        for axis, size in ((1, self.height), (2, self.width)):
            start = random.randint((), 0, images.shape[axis] - size + 1, seed=self.generator)
            images = ops.take(images, start + ops.arange(size), axis)
        return images

    def _infer(self, images: Tensor) -> Tensor:
        return fitted(images, self.height, self.width)


class _Warp(Augmentation):
    """Reads each output pixel (x, y) from the input at `matrix @ (x, y, 1)`."""

    def _set_sampling(self, fill_mode: str, interpolation: str, fill_value: float) -> None:
        self.fill_mode = one_of("fill mode", fill_mode, ("reflect", "wrap", "constant", "nearest"))
        self.interpolation = one_of("interpolation", interpolation, ("nearest", "bilinear"))
        self.fill_value = fill_value

    def _matrix(self, images: Tensor) -> Sequence[Sequence[Any]]:
        """Two rows of three entries, each a number or a draw."""
        raise NotImplementedError

    def _transform(self, images: Tensor) -> Tensor:
        zeros = ops.zeros((images.shape[0], 1, 1, 1), images.dtype)
        top, bottom = self._matrix(images)
        transform = ops.concatenate([zeros + entry for entry in (*top, *bottom, 0, 0)], axis=1)[:, :, 0, 0]
        return ops.image.affine_transform(
            images, transform, self.interpolation, self.fill_mode, self.fill_value, "channels_last"
        )


def _about_center(images: Tensor, *rows: tuple[Any, Any]) -> list[tuple[Any, Any, Any]]:
    """Adds to a 2 by 2 matrix the shift that keeps the middle of the image in place."""
    x, y = (images.shape[2] - 1) / 2, (images.shape[1] - 1) / 2
    return [(a, b, middle - a * x - b * y) for (a, b), middle in zip(rows, (x, y), strict=True)]


class RandomRotation(_Warp):
    """Turns each image by a fraction of a full turn that is drawn from `factor`. Positive is counter-clockwise."""

    def __init__(
        self,
        factor: Factor,
        fill_mode: str = "reflect",
        interpolation: str = "bilinear",
        seed: int | None = None,
        fill_value: float = 0.0,
        data_format: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(seed, data_format, **kwargs)
        self.factor = interval("factor", factor)
        self._set_sampling(fill_mode, interpolation, fill_value)

    def _matrix(self, images: Tensor) -> Sequence[Sequence[Any]]:
        angle = self._draw(images, *self.factor) * (2 * math.pi)
        return _about_center(images, (ops.cos(angle), -ops.sin(angle)), (ops.sin(angle), ops.cos(angle)))


class _AxisWarp(_Warp):
    def __init__(
        self,
        height_factor: Factor,
        width_factor: Factor | None = None,
        fill_mode: str = "reflect",
        interpolation: str = "bilinear",
        seed: int | None = None,
        fill_value: float = 0.0,
        data_format: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(seed, data_format, **kwargs)
        self.height_factor = interval("height_factor", height_factor)
        self.width_factor = None if width_factor is None else interval("width_factor", width_factor)
        self._set_sampling(fill_mode, interpolation, fill_value)

    def _draw_pair(self, images: Tensor) -> tuple[Any, Any]:
        """A draw for the width and one for the height, which serves for both if there is no `width_factor`."""
        down = self._draw(images, *self.height_factor)
        return down if self.width_factor is None else self._draw(images, *self.width_factor), down


class RandomTranslation(_AxisWarp):
    """Shifts each image down and to the right, by fractions of its size that are drawn from the factors."""

    def _matrix(self, images: Tensor) -> Sequence[Sequence[Any]]:
        across, down = self._draw_pair(images)
        return (1, 0, -across * images.shape[2]), (0, 1, -down * images.shape[1])


class RandomZoom(_AxisWarp):
    """Zooms out of each image by fractions that are drawn from the factors, or in where those are negative."""

    def _matrix(self, images: Tensor) -> Sequence[Sequence[Any]]:
        across, down = self._draw_pair(images)
        return _about_center(images, (1 + across, 0), (0, 1 + down))


class RandomShear(_Warp):
    """Slants each image from its top left corner, in either direction, by slopes drawn from the factors."""

    def __init__(
        self,
        x_factor: Factor = 0.0,
        y_factor: Factor = 0.0,
        interpolation: str = "bilinear",
        fill_mode: str = "reflect",
        fill_value: float = 0.0,
        data_format: str | None = None,
        seed: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(seed, data_format, **kwargs)
        self.x_factor, self.y_factor = interval("x_factor", x_factor, 0), interval("y_factor", y_factor, 0)
        self._set_sampling(fill_mode, interpolation, fill_value)

    def _matrix(self, images: Tensor) -> Sequence[Sequence[Any]]:
        across, down = (self._draw_sign(images) * self._draw(images, *ends) for ends in (self.x_factor, self.y_factor))
        return (1, across, 0), (down, 1, 0)
