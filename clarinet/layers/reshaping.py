"""Layers that rearrange, pad, crop or repeat their input."""

import math
from collections.abc import Sequence
from typing import Any

from clarinet import ops
from clarinet.core import Tensor
from clarinet.layers import arguments
from clarinet.layers.arguments import Sizes
from clarinet.layers.input_spec import InputSpec
from clarinet.layers.layer import Layer
from clarinet.layers.spatial import Spatial
from clarinet.serialization import one_of

Margins = int | Sequence[Sizes]  # One width for every side, one for each axis, or (before, after) for each axis.
INTERPOLATIONS = ("nearest", "bilinear", "bicubic", "lanczos3", "lanczos5")


class Flatten(Layer):
    """Makes each sample a vector. With "channels_first", the channels are moved to the end before."""

    def __init__(self, data_format: str | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.data_format = arguments.data_format(data_format)
        self.input_spec = InputSpec(min_ndim=1)

    def call(self, inputs: Tensor) -> Tensor:
        x = ops.moveaxis(inputs, 1, -1) if self.data_format == "channels_first" and inputs.ndim > 1 else inputs
        return ops.reshape(x, (x.shape[0], math.prod(x.shape[1:])))


class Reshape(Layer):
    """Gives each sample `target_shape`, in which one size may be -1."""

    def __init__(self, target_shape: Sequence[int], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.target_shape = tuple(arguments.count("target_shape", size, -1) for size in target_shape)
        if self.target_shape.count(-1) > 1:
            raise ValueError(f"Only one size of `target_shape` may be -1, but got {self.target_shape}.")

    def call(self, inputs: Tensor) -> Tensor:
        size, known = math.prod(inputs.shape[1:]), abs(math.prod(self.target_shape))
        shape = [size // max(known, 1) if n == -1 else n for n in self.target_shape]
        if math.prod(shape) != size:
            raise ValueError(f"{self} cannot make samples of shape {inputs.shape[1:]} into {self.target_shape}.")
        return ops.reshape(inputs, (inputs.shape[0], *shape))


class Permute(Layer):
    """Reorders the axes after the batch. `dims` counts them from 1."""

    def __init__(self, dims: Sequence[int], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.dims = tuple(dims)
        if sorted(dims) != list(range(1, len(dims) + 1)):
            raise ValueError(f"`dims` must hold each of 1 to {len(dims)} once, but got {self.dims}.")
        self.input_spec = InputSpec(ndim=len(dims) + 1)

    def call(self, inputs: Tensor) -> Tensor:
        return ops.transpose(inputs, (0, *self.dims))


class RepeatVector(Layer):
    """(batch, features) to (batch, n, features)."""

    def __init__(self, n: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.n = arguments.count("n", n)
        self.input_spec = InputSpec(ndim=2)

    def call(self, inputs: Tensor) -> Tensor:
        return ops.repeat(ops.expand_dims(inputs, 1), self.n, axis=1)


def _margins(name: str, value: Any, rank: int) -> Any:
    """(before, after) for each axis. With one axis, it is that pair itself."""
    if rank == 1:
        return arguments.counts(name, value, 2, least=0)
    per_axis = value if isinstance(value, list | tuple) else [value] * rank
    if len(per_axis) != rank:
        raise ValueError(f"`{name}` must be one integer, or {rank} integers or pairs, but got {value!r}.")
    return tuple(_margins(name, pair, 1) for pair in per_axis)


class ZeroPadding(Spatial):
    """Surrounds the input with zeros."""

    def __init__(self, padding: Margins = 1, data_format: str | None = None, **kwargs: Any) -> None:
        super().__init__(data_format, **kwargs)
        self.padding = _margins("padding", padding, self.rank)

    def call(self, inputs: Tensor) -> Tensor:
        return ops.pad(inputs, self._per_axis((0, 0), [self.padding] if self.rank == 1 else self.padding, (0, 0)))


class Cropping(Spatial):
    """Cuts margins off the input."""

    def __init__(self, cropping: Margins = 1, data_format: str | None = None, **kwargs: Any) -> None:
        super().__init__(data_format, **kwargs)
        self.cropping = _margins("cropping", cropping, self.rank)

    def call(self, inputs: Tensor) -> Any:
        margins = zip(self.space_axes, [self.cropping] if self.rank == 1 else self.cropping, strict=True)
        kept = [slice(before, inputs.shape[axis] - after) for axis, (before, after) in margins]
        if any(part.start >= part.stop for part in kept):
            raise ValueError(f"{self} would leave nothing of shape {inputs.shape} with cropping={self.cropping}.")
        return inputs[self._per_axis(slice(None), kept, slice(None))]


class UpSampling(Spatial):
    """Repeats each cell `size` times along each axis of space."""

    def __init__(self, size: Sizes = 2, data_format: str | None = None, **kwargs: Any) -> None:
        super().__init__(data_format, **kwargs)
        self._factors = arguments.counts("size", size, self.rank)
        self.size = self._factors[0] if self.rank == 1 else self._factors

    def call(self, inputs: Tensor) -> Tensor:
        for axis, factor in zip(self.space_axes, self._factors, strict=True):
            inputs = ops.repeat(inputs, factor, axis=axis)
        return inputs


class Cropping1D(Cropping):
    """Cuts steps off both ends of (batch, steps, channels)."""

    rank = 1

    def __init__(self, cropping: Sizes = (1, 1), **kwargs: Any) -> None:
        super().__init__(cropping, "channels_last", **kwargs)


class Cropping2D(Cropping):
    """Cuts margins off (batch, height, width, channels)."""

    rank = 2

    def __init__(self, cropping: Margins = 0, data_format: str | None = None, **kwargs: Any) -> None:
        super().__init__(cropping, data_format, **kwargs)


class Cropping3D(Cropping):
    """Cuts margins off (batch, depth, height, width, channels)."""

    rank = 3


class ZeroPadding1D(ZeroPadding):
    """Puts zeros around (batch, steps, channels)."""

    rank = 1


class ZeroPadding2D(ZeroPadding):
    """Puts zeros around (batch, height, width, channels)."""

    rank = 2


class ZeroPadding3D(ZeroPadding):
    """Puts zeros around (batch, depth, height, width, channels)."""

    rank = 3


class UpSampling1D(UpSampling):
    """Repeats each step of (batch, steps, channels)."""

    rank = 1

    def __init__(self, size: int = 2, **kwargs: Any) -> None:
        super().__init__(size, "channels_last", **kwargs)


class UpSampling2D(UpSampling):
    """Enlarges (batch, height, width, channels) by whole factors."""

    rank = 2

    def __init__(
        self, size: Sizes = 2, data_format: str | None = None, interpolation: str = "nearest", **kwargs: Any
    ) -> None:
        super().__init__(size, data_format, **kwargs)
        self.interpolation = one_of("interpolation", interpolation.lower(), INTERPOLATIONS)

    def call(self, inputs: Tensor) -> Tensor:
        if self.interpolation == "nearest":
            return super().call(inputs)
        size = [inputs.shape[axis] * factor for axis, factor in zip(self.space_axes, self._factors, strict=True)]
        return ops.image.resize(inputs, size, self.interpolation, data_format=self.data_format)


class UpSampling3D(UpSampling):
    """Repeats each cell of (batch, depth, height, width, channels)."""

    rank = 3
