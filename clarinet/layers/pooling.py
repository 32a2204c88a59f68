"""The maximum or the mean of windows, or of all of space."""

from collections.abc import Callable
from typing import Any

from clarinet import ops
from clarinet.core import Tensor
from clarinet.layers import arguments
from clarinet.layers.arguments import Sizes
from clarinet.layers.spatial import Spatial
from clarinet.serialization import one_of


class _Pooling(Spatial):
    _pool: Callable[..., Tensor]

    def __init__(
        self,
        pool_size: Sizes = 2,
        strides: Sizes | None = None,
        padding: str = "valid",
        data_format: str | None = None,
        name: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(data_format, name=name, **kwargs)
        self.pool_size = arguments.counts("pool_size", pool_size, self.rank)
        self.strides = arguments.counts("strides", pool_size if strides is None else strides, self.rank)
        self.padding = one_of("padding", str(padding).lower(), ("valid", "same"))

    def call(self, inputs: Tensor) -> Tensor:
        if self.padding == "valid":
            self._check_fit(inputs, self.pool_size)
        return self._pool(inputs, self.pool_size, self.strides, self.padding, self.data_format)


class MaxPooling(_Pooling):
    """The largest value in each window. `strides` defaults to `pool_size`."""

    _pool = staticmethod(ops.max_pool)


class AveragePooling(_Pooling):
    """The mean of each window, not counting padding. `strides` defaults to `pool_size`."""

    _pool = staticmethod(ops.average_pool)


class _AdaptivePooling(Spatial):
    _pool: Callable[..., Tensor]

    def __init__(self, output_size: Sizes, data_format: str | None = None, **kwargs: Any) -> None:
        super().__init__(data_format, **kwargs)
        self.output_size = arguments.counts("output_size", output_size, self.rank)

    def call(self, inputs: Tensor) -> Tensor:
        return self._pool(inputs, self.output_size, self.data_format)


class AdaptiveMaxPooling(_AdaptivePooling):
    """Max pooling with windows that are spread to give `output_size`, whatever the input's size."""

    _pool = staticmethod(ops.adaptive_max_pool)


class AdaptiveAveragePooling(_AdaptivePooling):
    """Average pooling with windows that are spread to give `output_size`, whatever the input's size."""

    _pool = staticmethod(ops.adaptive_average_pool)


class _GlobalPooling(Spatial):
    _reduce: Callable[..., Tensor]

    def __init__(self, data_format: str | None = None, keepdims: bool = False, **kwargs: Any) -> None:
        super().__init__(data_format, **kwargs)
        self.keepdims = keepdims

    def call(self, inputs: Tensor) -> Tensor:
        return self._reduce(inputs, self.space_axes, self.keepdims)


class GlobalMaxPooling(_GlobalPooling):
    """The largest value of each channel: (batch, channels)."""

    _reduce = staticmethod(ops.max)


class GlobalAveragePooling(_GlobalPooling):
    """The mean of each channel: (batch, channels)."""

    _reduce = staticmethod(ops.mean)


class GlobalAveragePooling1D(GlobalAveragePooling):
    """The mean of each channel over the steps that are not masked. A row with no such step gives zeros."""

    rank = 1

    def call(self, inputs: Tensor, mask: Tensor | None = None) -> Tensor:
        if mask is None:
            return super().call(inputs)
        kept = ops.expand_dims(ops.cast(mask, "bool"), self.channel_axis)
        total = ops.sum(ops.where(kept, inputs, 0), self.space_axes, self.keepdims)
        return ops.divide(total, ops.maximum(ops.sum(kept, self.space_axes, self.keepdims), 1))


class GlobalAveragePooling2D(GlobalAveragePooling):
    """The mean of each channel of (batch, height, width, channels)."""

    rank = 2


class GlobalAveragePooling3D(GlobalAveragePooling):
    """The mean of each channel of (batch, depth, height, width, channels)."""

    rank = 3


class GlobalMaxPooling1D(GlobalMaxPooling):
    """The largest value of each channel of (batch, steps, channels)."""

    rank = 1


class GlobalMaxPooling2D(GlobalMaxPooling):
    """The largest value of each channel of (batch, height, width, channels)."""

    rank = 2


class GlobalMaxPooling3D(GlobalMaxPooling):
    """The largest value of each channel of (batch, depth, height, width, channels)."""

    rank = 3


class MaxPooling1D(MaxPooling):
    """Max pooling over (batch, steps, channels)."""

    rank = 1


class MaxPooling2D(MaxPooling):
    """Max pooling over (batch, height, width, channels)."""

    rank = 2


class MaxPooling3D(MaxPooling):
    """Max pooling over (batch, depth, height, width, channels)."""

    rank = 3


class AveragePooling1D(AveragePooling):
    """Average pooling over (batch, steps, channels)."""

    rank = 1


class AveragePooling2D(AveragePooling):
    """Average pooling over (batch, height, width, channels)."""

    rank = 2


class AveragePooling3D(AveragePooling):
    """Average pooling over (batch, depth, height, width, channels)."""

    rank = 3


class AdaptiveMaxPooling1D(AdaptiveMaxPooling):
    """Adaptive max pooling over (batch, steps, channels)."""

    rank = 1


class AdaptiveMaxPooling2D(AdaptiveMaxPooling):
    """Adaptive max pooling over (batch, height, width, channels)."""

    rank = 2


class AdaptiveMaxPooling3D(AdaptiveMaxPooling):
    """Adaptive max pooling over (batch, depth, height, width, channels)."""

    rank = 3


class AdaptiveAveragePooling1D(AdaptiveAveragePooling):
    """Adaptive average pooling over (batch, steps, channels)."""

    rank = 1


class AdaptiveAveragePooling2D(AdaptiveAveragePooling):
    """Adaptive average pooling over (batch, height, width, channels)."""

    rank = 2


class AdaptiveAveragePooling3D(AdaptiveAveragePooling):
    """Adaptive average pooling over (batch, depth, height, width, channels)."""

    rank = 3
