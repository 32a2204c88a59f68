"""What the layers over sequences, images and volumes have in common."""

from typing import Any, ClassVar

from clarinet import ops
from clarinet.core import Tensor
from clarinet.layers import arguments
from clarinet.layers.input_spec import InputSpec
from clarinet.layers.layer import Layer


class Spatial(Layer):
    """Takes (batch, *space, channels), or (batch, channels, *space), with `rank` axes of space."""

    rank: ClassVar[int]

    def __init__(self, data_format: str | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.data_format = arguments.data_format(data_format)
        self.input_spec = InputSpec(ndim=self.rank + 2)

    @property
    def channel_axis(self) -> int:
        return -1 if self.data_format == "channels_last" else 1

    @property
    def space_axes(self) -> tuple[int, ...]:
        first = 1 if self.data_format == "channels_last" else 2
        return tuple(range(first, first + self.rank))

    def _per_axis(self, batch: Any, space: Any, channels: Any) -> tuple[Any, ...]:
        """One item for each axis of the input."""
        return (batch, *space, channels) if self.data_format == "channels_last" else (batch, channels, *space)

    def _along_channels(self, vector: Any) -> Tensor:
        return ops.reshape(vector, self._per_axis(1, [1] * self.rank, -1))

    def _check_fit(self, x: Tensor, window: tuple[int, ...]) -> None:
        space = tuple(x.shape[axis] for axis in self.space_axes)
        if any(size < extent for size, extent in zip(space, window, strict=True)):
            raise ValueError(
                f"{self} has a window of {window}, but its input has shrunk to {space}; "
                'use a larger input or `padding="same"`.'
            )
