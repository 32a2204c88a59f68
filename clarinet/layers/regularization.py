"""Noise that is added in training, and left out in inference."""

import math
from collections.abc import Sequence
from typing import Any, ClassVar

from clarinet import ops, random, regularizers
from clarinet.core import SeedGenerator, Tensor
from clarinet.layers import arguments
from clarinet.layers.input_spec import InputSpec
from clarinet.layers.layer import Layer

_SELU_FLOOR = -1.7580993408473766  # What SELU tends to for very negative inputs.


class Seeded(Layer):
    """A layer with a random stream of its own."""

    supports_masking = True

    def __init__(self, seed: int | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.seed, self.seed_generator = seed, SeedGenerator(seed)


class Dropout(Seeded):
    """Zeroes each element with probability `rate`, and scales up the others to keep the mean.

    One draw serves a whole axis where `noise_shape` has a 1. A None in it stands for the input's size.
    """

    def __init__(
        self, rate: float, noise_shape: Sequence[int | None] | None = None, seed: int | None = None, **kwargs: Any
    ) -> None:
        super().__init__(seed, **kwargs)
        self.rate = arguments.within("rate", rate, 0, 1)
        self.noise_shape = None if noise_shape is None else tuple(noise_shape)

    def call(self, inputs: Tensor, training: bool | None = False) -> Tensor:
        return self._dropped(inputs) if training and self.rate else inputs

    def _dropped(self, x: Tensor) -> Tensor:
        return random.dropout(x, self.rate, self.noise_shape, self.seed_generator)


class AlphaDropout(Dropout):
    """Dropout that keeps the mean and the variance of SELU activations."""

    def _dropped(self, x: Tensor) -> Tensor:
        sizes = zip((self.noise_shape or x.shape)[::-1], x.shape[::-1], strict=False)
        kept = random.uniform([size or own for size, own in sizes][::-1], seed=self.seed_generator) >= self.rate
        scale = 1 / math.sqrt((1 - self.rate) * (1 + self.rate * _SELU_FLOOR**2)) if self.rate < 1 else 0
        return ops.multiply(ops.where(kept, x, _SELU_FLOOR) - _SELU_FLOOR * self.rate, scale)


class SpatialDropout(Dropout):
    """Dropout of whole channels."""

    rank: ClassVar[int]
    _unsaved = ("trainable",)  # Keras would refuse it.

    def __init__(
        self,
        rate: float,
        data_format: str | None = None,
        seed: int | None = None,
        name: str | None = None,
        dtype: Any = None,
        **kwargs: Any,
    ) -> None:
        self.data_format, space = arguments.data_format(data_format), [1] * self.rank
        noise_shape = (None, *space, None) if self.data_format == "channels_last" else (None, None, *space)
        super().__init__(rate, noise_shape, seed, name=name, dtype=dtype, **kwargs)
        self.input_spec = InputSpec(ndim=self.rank + 2)


class SpatialDropout1D(SpatialDropout):
    """Drops whole channels of (batch, steps, channels)."""

    rank = 1

    def __init__(
        self, rate: float, seed: int | None = None, name: str | None = None, dtype: Any = None, **kwargs: Any
    ) -> None:
        super().__init__(rate, "channels_last", seed, name, dtype, **kwargs)


class SpatialDropout2D(SpatialDropout):
    """Drops whole channels of (batch, height, width, channels)."""

    rank = 2


class SpatialDropout3D(SpatialDropout):
    """Drops whole channels of (batch, depth, height, width, channels)."""

    rank = 3


class GaussianDropout(Seeded):
    """Multiplies by normal noise with mean 1 and variance `rate / (1 - rate)`."""

    def __init__(self, rate: float, seed: int | None = None, **kwargs: Any) -> None:
        super().__init__(seed, **kwargs)
        self.rate = arguments.within("rate", rate, 0, 1)
        if self.rate == 1:
            raise ValueError("GaussianDropout needs a `rate` below 1, where its noise is finite.")

    def call(self, inputs: Tensor, training: bool | None = False) -> Tensor:
        if not (training and self.rate):
            return inputs
        stddev = math.sqrt(self.rate / (1 - self.rate))
        return ops.multiply(inputs, random.normal(inputs.shape, 1.0, stddev, self.compute_dtype, self.seed_generator))


class GaussianNoise(Seeded):
    """Adds normal noise with mean 0."""

    def __init__(self, stddev: float, seed: int | None = None, **kwargs: Any) -> None:
        super().__init__(seed, **kwargs)
        self.stddev = arguments.within("stddev", stddev, 0)

    def call(self, inputs: Tensor, training: bool | None = False) -> Tensor:
        if not (training and self.stddev):
            return inputs
        return ops.add(inputs, random.normal(inputs.shape, 0.0, self.stddev, self.compute_dtype, self.seed_generator))


class ActivityRegularization(Layer):
    """Passes its input on, and adds an L1 and an L2 penalty on it to the loss."""

    supports_masking = True

    def __init__(self, l1: float = 0.0, l2: float = 0.0, **kwargs: Any) -> None:
        super().__init__(activity_regularizer=regularizers.L1L2(l1, l2), **kwargs)
        self.l1, self.l2 = l1, l2

    def call(self, inputs: Tensor) -> Tensor:
        return inputs
