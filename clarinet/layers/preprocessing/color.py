"""Changes to the colours of an image. `value_range` is the darkest and the brightest value that a pixel may have."""

from collections.abc import Sequence
from typing import Any

from clarinet import ops
from clarinet.core import Tensor
from clarinet.layers import arguments
from clarinet.layers.preprocessing.augmentation import Augmentation, Factor, interval
from clarinet.layers.preprocessing.images import ImageLayer


def _ends(value_range: Sequence[float]) -> tuple[float, float]:
    if not isinstance(value_range, Sequence) or len(value_range) != 2 or value_range[0] == value_range[1]:
        raise ValueError(f"`value_range` is two different numbers, such as (0, 255), but got {value_range!r}.")
    return min(value_range), max(value_range)


class _Tone(Augmentation):
    """Adjusts each image by a draw from `factor`, and clips it to `value_range`."""

    _lowest_factor = 0

    def __init__(
        self, factor: Factor, value_range: Sequence[float] = (0, 255), seed: int | None = None, **kwargs: Any
    ) -> None:
        super().__init__(seed, **kwargs)
        self.factor, self.value_range = interval("factor", factor, self._lowest_factor), _ends(value_range)

    def _adjusted(self, images: Tensor, darkest: float, brightest: float) -> Any:
        raise NotImplementedError

    def _transform(self, images: Tensor) -> Tensor:
        return ops.clip(self._adjusted(images, *self.value_range), *self.value_range)


class RandomBrightness(_Tone):
    """Adds to each image a fraction of `value_range` that is drawn from `factor`."""

    _lowest_factor = -1

    def _adjusted(self, images: Tensor, darkest: float, brightest: float) -> Any:
        return images + self._draw(images, *self.factor) * (brightest - darkest)


class RandomContrast(_Tone):
    """Stretches each channel about its mean, by `1 - factor[0]` to `1 + factor[1]`. One number f is (0, f)."""

    def _adjusted(self, images: Tensor, darkest: float, brightest: float) -> Any:
        mean = ops.mean(images, axis=(1, 2), keepdims=True)
        return mean + (images - mean) * self._draw(images, 1 - self.factor[0], 1 + self.factor[1])


class RandomInvert(_Tone):
    """Makes each image its negative, with a probability that is drawn from `factor`. One number f is (0, f)."""

    def __init__(
        self,
        factor: Factor = 1.0,
        value_range: Sequence[float] = (0, 255),
        seed: int | None = None,
        data_format: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(factor, value_range, seed, data_format=data_format, **kwargs)

    def _adjusted(self, images: Tensor, darkest: float, brightest: float) -> Any:
        return ops.where(self._draw(images) < self._draw(images, *self.factor), darkest + brightest - images, images)


class RandomHue(_Tone):
    """Turns each image's hue either way, by a fraction of half a turn drawn from `factor`. One number f is (0, f)."""

    def __init__(
        self,
        factor: Factor,
        value_range: Sequence[float] = (0, 255),
        data_format: str | None = None,
        seed: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(factor, value_range, seed, data_format=data_format, **kwargs)

    def _adjusted(self, images: Tensor, darkest: float, brightest: float) -> Any:
        colors = ops.image.rgb_to_hsv((images - darkest) / (brightest - darkest), "channels_last")
        hue = (colors[..., :1] + self._draw_sign(images) * self._draw(images, *self.factor) / 2) % 1
        turned = ops.image.hsv_to_rgb(ops.concatenate([hue, colors[..., 1:]], axis=-1), "channels_last")
        return darkest + turned * (brightest - darkest)


class RandomGrayscale(Augmentation):
    """Makes each image grey with probability `factor`. It keeps its three channels."""

    def __init__(
        self, factor: float = 0.5, data_format: str | None = None, seed: int | None = None, **kwargs: Any
    ) -> None:
        super().__init__(seed, data_format, **kwargs)
        self.factor = arguments.within("factor", factor, 0, 1)

    def _transform(self, images: Tensor) -> Tensor:
        return ops.where(self._draw(images) < self.factor, ops.image.rgb_to_grayscale(images, "channels_last"), images)


class AutoContrast(ImageLayer):
    """Stretches each channel of each image to fill `value_range`. A flat one stays as it is."""

    def __init__(self, value_range: Sequence[float] = (0, 255), **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.value_range = _ends(value_range)

    def _transform(self, images: Tensor) -> Tensor:
        darkest, brightest = self.value_range
        low, high = ops.min(images, (1, 2), keepdims=True), ops.max(images, (1, 2), keepdims=True)
        stretched = darkest + (images - low) * ops.divide_no_nan(brightest - darkest, high - low)
        return ops.where(high > low, stretched, images)
