"""Layers that bring numbers into a useful range."""

from typing import Any

from clarinet import config, ops
from clarinet.core import Tensor
from clarinet.layers.layer import Layer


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
