"""Layers that bring numbers into a useful range."""

from typing import Any

import numpy as np

from clarinet import config, ops
from clarinet.core import Tensor
from clarinet.layers import arguments
from clarinet.layers.arguments import Sizes
from clarinet.layers.input_spec import InputSpec, check_inputs
from clarinet.layers.layer import Layer
from clarinet.layers.nests import Shape
from clarinet.layers.preprocessing.batches import batches


class Rescaling(Layer):
    """`inputs * scale + offset`. Either may be a list, with one number for each channel."""

    supports_masking = True
    casts_inputs = False

    def __init__(self, scale: Any, offset: Any = 0.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.scale, self.offset = scale, offset

    def call(self, inputs: Tensor) -> Tensor:
        x = ops.cast(inputs, self._float_dtype())
        scale, offset = (ops.convert_to_tensor(number, x.dtype) for number in (self.scale, self.offset))
        if config.image_data_format() == "channels_first":
            scale, offset = (ops.reshape(z, (-1, *[1] * (x.ndim - 2))) if z.ndim == 1 else z for z in (scale, offset))
        return ops.cast(x * scale + offset, self.compute_dtype)


class Normalization(Layer):
    """`(x - mean) / sqrt(variance)`, or its inverse with `invert`, with statistics for each position on `axis`.

    The statistics are given here, or learned by `adapt`.
    """

    supports_masking = True
    casts_inputs = False

    def __init__(
        self, axis: Sizes | None = -1, mean: Any = None, variance: Any = None, invert: bool = False, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        if (mean is None) != (variance is None) or np.shape(mean) != np.shape(variance):
            raise ValueError("Normalization takes both `mean` and `variance`, of one shape, or neither.")
        self.axis = () if axis is None else tuple(np.atleast_1d(axis).tolist())
        self.invert = invert
        self._given = None if mean is None else (np.asarray(mean, "float64"), np.asarray(variance, "float64"))

    def build(self, input_shape: Shape) -> None:
        self._axes = arguments.axes(self.axis, input_shape, self)
        self._shape = shape = [input_shape[axis] for axis in self._axes]
        self._spread = [size if axis in self._axes else 1 for axis, size in enumerate(input_shape)]
        self.input_spec = InputSpec(axes={axis - len(input_shape): input_shape[axis] for axis in self._axes})
        if self._given is None:
            self.adapt_mean = self.add_weight(shape, "zeros", trainable=False, autocast=False, name="mean")
            self.adapt_variance = self.add_weight(shape, "ones", trainable=False, autocast=False, name="variance")
            self.count = self.add_weight((), "zeros", "int32", trainable=False, name="count")  # Only files want it.
        elif not _broadcasts(given := self._given[0].shape, shape):
            raise ValueError(f"{self} has statistics of shape {given} for axis={self.axis}, but got {input_shape}.")

    def _statistic(self, position: int) -> Tensor:
        value = self._given[position] if self._given else (self.adapt_mean, self.adapt_variance)[position]
        return ops.reshape(
            ops.broadcast_to(ops.convert_to_tensor(value, self._float_dtype()), self._shape), self._spread
        )

    @property
    def mean(self) -> Tensor:
        return self._statistic(0)

    @property
    def variance(self) -> Tensor:
        return self._statistic(1)

    def adapt(self, data: Any) -> None:
        """Takes the statistics of an array, or of an iterable of batches."""
        if self._given:
            raise ValueError(f"{self} was given its `mean` and `variance`, so it cannot adapt.")
        count, mean, variance = 0, np.zeros(()), np.zeros(())
        for batch in batches(data, self):
            if not self.built:
                self.build((None, *batch.shape[1:]))
            check_inputs(self.input_spec, batch, self)
            kept = [axis - len(self._spread) for axis in self._axes]
            samples = np.moveaxis(batch, kept, range(-len(kept), 0)).reshape(-1, *self._shape)
            count += len(samples)
            share, shift = len(samples) / count, samples.mean(axis=0) - mean
            mean = mean + share * shift
            variance = (1 - share) * (variance + share * shift**2) + share * samples.var(axis=0)
        self.adapt_mean.assign(mean)
        self.adapt_variance.assign(variance)

    def call(self, inputs: Tensor) -> Tensor:
        x, deviation = ops.cast(inputs, self._float_dtype()), ops.maximum(ops.sqrt(self.variance), config.epsilon())
        return ops.cast(x * deviation + self.mean if self.invert else (x - self.mean) / deviation, self.compute_dtype)

    def get_config(self) -> dict[str, Any]:
        mean, variance = [values.tolist() for values in self._given] if self._given else (None, None)
        return super().get_config() | {"mean": mean, "variance": variance}


def _broadcasts(small: Shape, large: list[int | None]) -> bool:
    pairs = zip(small[::-1], large[::-1], strict=False)
    return None not in large and len(small) <= len(large) and all(size in (1, wanted) for size, wanted in pairs)
