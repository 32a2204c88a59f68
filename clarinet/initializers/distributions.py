"""Initializers that draw from a distribution."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clarinet.core import SeedGenerator, host_generator
from clarinet.graph import Shape
from clarinet.initializers.initializer import Initializer
from clarinet.serialization import one_of

Seed = int | SeedGenerator | None
Axes = Sequence[int] | None

# The standard deviation of a unit normal that is cut at -2 and 2.
_TRUNCATED_DEVIATION = math.sqrt(1 - 4 * math.exp(-2) / math.sqrt(2 * math.pi) / math.erf(math.sqrt(2)))


def _truncated_normal(generator: np.random.Generator, shape: Shape) -> NDArray[Any]:
    values = generator.standard_normal(math.prod(shape))
    outside = np.flatnonzero(np.abs(values) > 2)
    while outside.size:
        values[outside] = generator.standard_normal(outside.size)
        outside = outside[np.abs(values[outside]) > 2]
    return values.reshape(shape)


class RandomInitializer(Initializer):
    """An instance gives the same values at every call, even without a `seed`, unless that is a SeedGenerator."""

    def __init__(self, seed: Seed = None) -> None:
        if not isinstance(seed, Seed | np.integer):
            raise TypeError(f"A seed is an integer, a SeedGenerator or None, but got {seed!r}.")
        self.seed = seed
        self._own_seed = int(host_generator().integers(2**32)) if seed is None else None

    def _generator(self) -> np.random.Generator:
        if not isinstance(self.seed, SeedGenerator):
            return host_generator(self._own_seed if self.seed is None else self.seed)
        # Layers are built inside traces too, where the stream's Variable has no value to read.
        stream = self.seed.state
        position = stream.storage.numpy()
        stream.release_readers()
        stream.storage.write(position + np.array([0, 1], stream.dtype))
        return np.random.default_rng(position)


class RandomNormal(RandomInitializer):
    """Draws from a normal distribution."""

    def __init__(self, mean: float = 0.0, stddev: float = 0.05, seed: Seed = None) -> None:
        super().__init__(seed)
        self.mean, self.stddev = mean, stddev

    def _values(self, shape: Shape) -> NDArray[Any]:
        return self._generator().normal(self.mean, self.stddev, shape)


class TruncatedNormal(RandomNormal):
    """Draws from a normal distribution, and again wherever the value is over two deviations from the mean."""

    def _values(self, shape: Shape) -> NDArray[Any]:
        return np.asarray(self.mean + self.stddev * _truncated_normal(self._generator(), shape))


class RandomUniform(RandomInitializer):
    """Draws uniformly between `minval` and `maxval`."""

    def __init__(self, minval: float = -0.05, maxval: float = 0.05, seed: Seed = None) -> None:
        super().__init__(seed)
        self.minval, self.maxval = minval, maxval

    def _values(self, shape: Shape) -> NDArray[Any]:
        return self._generator().uniform(self.minval, self.maxval, shape)


class Orthogonal(RandomInitializer):
    """`gain` times a random matrix with orthonormal rows or columns. Its rows are all axes but the last."""

    def __init__(self, gain: float = 1.0, seed: Seed = None) -> None:
        super().__init__(seed)
        self.gain = gain

    def _values(self, shape: Shape) -> NDArray[Any]:
        if len(shape) < 2:
            raise ValueError(f"Orthogonal initializes weights of two or more axes, but got shape {shape}.")
        rows, columns = math.prod(shape[:-1]), shape[-1]
        basis, triangle = np.linalg.qr(self._generator().standard_normal((max(rows, columns), min(rows, columns))))
        basis *= self.gain * np.sign(np.diag(triangle))  # The signs make every orthogonal matrix equally likely.
        return np.reshape(basis.T if rows < columns else basis, shape)


class VarianceScaling(RandomInitializer):
    """Draws with variance `scale / fan`: `mode` takes the fan from a weight's inputs, its outputs or their mean.

    A weight's axes are (..., inputs, outputs), unless `input_axes` and `output_axes` say otherwise.
    """

    def __init__(
        self,
        scale: float = 1.0,
        mode: str = "fan_in",
        distribution: str = "truncated_normal",
        seed: Seed = None,
        input_axes: Axes = None,
        output_axes: Axes = None,
    ) -> None:
        super().__init__(seed)
        if scale <= 0:
            raise ValueError(f"The scale of {type(self).__name__} must be positive, but got {scale}.")
        if (input_axes is None) != (output_axes is None):
            raise ValueError(f"{type(self).__name__} takes `input_axes` and `output_axes` together, but got only one.")
        distribution = "truncated_normal" if distribution.lower() == "normal" else distribution.lower()
        self.scale = scale
        self.mode = one_of("mode", mode, ("fan_in", "fan_out", "fan_avg"))
        self.distribution = one_of("distribution", distribution, ("uniform", "truncated_normal", "untruncated_normal"))
        self.input_axes, self.output_axes = input_axes, output_axes

    def _fans(self, shape: Shape) -> tuple[int, int]:
        if self.input_axes is not None and self.output_axes is not None:
            return math.prod(shape[i] for i in self.input_axes), math.prod(shape[i] for i in self.output_axes)
        if len(shape) < 2:
            return math.prod(shape), math.prod(shape)
        window = math.prod(shape[:-2])
        return window * shape[-2], window * shape[-1]

    def _values(self, shape: Shape) -> NDArray[Any]:
        fan_in, fan_out = self._fans(shape)
        fan = {"fan_in": fan_in, "fan_out": fan_out, "fan_avg": (fan_in + fan_out) / 2}[self.mode]
        deviation = math.sqrt(self.scale / max(fan, 1))
        if self.distribution == "uniform":
            return self._generator().uniform(-math.sqrt(3) * deviation, math.sqrt(3) * deviation, shape)
        if self.distribution == "untruncated_normal":
            return self._generator().normal(0, deviation, shape)
        return np.asarray(deviation / _TRUNCATED_DEVIATION * _truncated_normal(self._generator(), shape))


class _NamedScaling(VarianceScaling):
    """A published choice of scale, mode and distribution."""

    _choice: tuple[float, str, str]

    def __init__(self, seed: Seed = None, input_axes: Axes = None, output_axes: Axes = None) -> None:
        super().__init__(*self._choice, seed, input_axes, output_axes)


class GlorotNormal(_NamedScaling):
    """A truncated normal distribution of variance 2 / (fan_in + fan_out)."""

    _choice = 1.0, "fan_avg", "truncated_normal"


class GlorotUniform(_NamedScaling):
    """A uniform distribution of variance 2 / (fan_in + fan_out)."""

    _choice = 1.0, "fan_avg", "uniform"


class HeNormal(_NamedScaling):
    """A truncated normal distribution of variance 2 / fan_in."""

    _choice = 2.0, "fan_in", "truncated_normal"


class HeUniform(_NamedScaling):
    """A uniform distribution of variance 2 / fan_in."""

    _choice = 2.0, "fan_in", "uniform"


class LecunNormal(_NamedScaling):
    """A truncated normal distribution of variance 1 / fan_in."""

    _choice = 1.0, "fan_in", "truncated_normal"


class LecunUniform(_NamedScaling):
    """A uniform distribution of variance 1 / fan_in."""

    _choice = 1.0, "fan_in", "uniform"
