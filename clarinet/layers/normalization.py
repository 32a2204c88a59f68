"""Layers that standardise their input. Statistics are taken in at least float32, whatever the policy."""

import math
from typing import Any

from clarinet import config, initializers, ops
from clarinet.core import Tensor
from clarinet.layers import arguments
from clarinet.layers.arguments import Sizes
from clarinet.layers.input_spec import InputSpec
from clarinet.layers.layer import Layer
from clarinet.layers.nests import Shape


class _Standardizing(Layer):
    """`(x - mean) / sqrt(variance + epsilon) * gamma + beta`, where gamma and beta vary along `axis`."""

    supports_masking = True
    axis: Any

    def _set_formula(self, axis: Sizes, epsilon: float, center: bool, scale: bool) -> None:
        self.axis, self.epsilon = axis, arguments.within("epsilon", epsilon, 0)
        self.center, self.scale = center, scale

    def build(self, input_shape: Shape) -> None:
        self._axes = arguments.axes(self.axis, input_shape, self)
        self._shape = [input_shape[axis] for axis in self._axes]
        self.gamma = self._make_weight("gamma", self._shape, autocast=False) if self.scale else None
        self.beta = self._make_weight("beta", self._shape, autocast=False) if self.center else None
        self.input_spec = InputSpec(ndim=len(input_shape), axes=dict(zip(self._axes, self._shape, strict=True)))

    def _spread(self, weight: Any, x: Tensor) -> Tensor:
        """`weight` with the rank and dtype of `x`."""
        shape = [size if axis in self._axes else 1 for axis, size in enumerate(x.shape)]
        return ops.reshape(ops.cast(weight, x.dtype), shape)

    def _standardized(self, x: Tensor, mean: Tensor, variance: Tensor) -> Tensor:
        scale = ops.rsqrt(variance + self.epsilon)
        y = (x - mean) * (scale if self.gamma is None else scale * self._spread(self.gamma, x))
        return ops.cast(y if self.beta is None else y + self._spread(self.beta, x), self.compute_dtype)


class BatchNormalization(_Standardizing):
    """Standardises each channel: by the batch's statistics in training, and otherwise by their moving averages.

    `momentum` weighs the old average. A layer that is not `trainable` always uses the averages.
    """

    def __init__(
        self,
        axis: int = -1,
        momentum: float = 0.99,
        epsilon: float = 1e-3,
        center: bool = True,
        scale: bool = True,
        beta_initializer: Any = "zeros",
        gamma_initializer: Any = "ones",
        moving_mean_initializer: Any = "zeros",
        moving_variance_initializer: Any = "ones",
        beta_regularizer: Any = None,
        gamma_regularizer: Any = None,
        beta_constraint: Any = None,
        gamma_constraint: Any = None,
        renorm: bool = False,
        renorm_clipping: Any = None,
        renorm_momentum: float = 0.99,
        synchronized: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        arguments.refuse(self, renorm=renorm, synchronized=synchronized)
        self._set_formula(axis, epsilon, center, scale)
        self.momentum = arguments.within("momentum", momentum, 0, 1)
        self._plan_weight("beta", beta_initializer, beta_regularizer, beta_constraint)
        self._plan_weight("gamma", gamma_initializer, gamma_regularizer, gamma_constraint)
        self.moving_mean_initializer = initializers.get(moving_mean_initializer)
        self.moving_variance_initializer = initializers.get(moving_variance_initializer)

    def build(self, input_shape: Shape) -> None:
        super().build(input_shape)
        self.moving_mean, self.moving_variance = (
            self.add_weight(
                self._shape, getattr(self, f"{name}_initializer"), trainable=False, autocast=False, name=name
            )
            for name in ("moving_mean", "moving_variance")
        )

    def call(self, inputs: Tensor, training: bool | None = None, mask: Tensor | None = None) -> Tensor:
        x = ops.cast(inputs, self._float_dtype())
        if not (training and self.trainable):
            return self._standardized(x, self._spread(self.moving_mean, x), self._spread(self.moving_variance, x))
        others = [axis for axis in range(x.ndim) if axis not in self._axes]
        mean, variance = ops.moments(x, others, keepdims=True) if mask is None else _masked_moments(x, others, mask)
        for average, statistic in ((self.moving_mean, mean), (self.moving_variance, variance)):
            average.assign(average * self.momentum + ops.reshape(statistic, average.shape) * (1 - self.momentum))
        return self._standardized(x, mean, variance)


def _masked_moments(x: Tensor, axes: list[int], mask: Tensor) -> tuple[Tensor, Tensor]:
    kept = ops.broadcast_to(ops.expand_dims(ops.cast(mask, "bool"), -1), x.shape)
    count = ops.sum(ops.cast(kept, x.dtype), axes, keepdims=True) + config.epsilon()
    mean = ops.sum(ops.where(kept, x, 0), axes, keepdims=True) / count
    return mean, ops.sum(ops.square(ops.where(kept, x - mean, 0)), axes, keepdims=True) / count


class LayerNormalization(_Standardizing):
    """Standardises each sample over `axis`."""

    casts_inputs = False

    def __init__(
        self,
        axis: Sizes = -1,
        epsilon: float = 1e-3,
        center: bool = True,
        scale: bool = True,
        beta_initializer: Any = "zeros",
        gamma_initializer: Any = "ones",
        beta_regularizer: Any = None,
        gamma_regularizer: Any = None,
        beta_constraint: Any = None,
        gamma_constraint: Any = None,
        *,
        rms_scaling: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        arguments.refuse(self, rms_scaling=rms_scaling)
        self._set_formula(axis, epsilon, center, scale)
        self._plan_weight("gamma", gamma_initializer, gamma_regularizer, gamma_constraint)
        self._plan_weight("beta", beta_initializer, beta_regularizer, beta_constraint)

    def call(self, inputs: Tensor) -> Tensor:
        x = ops.cast(inputs, self._float_dtype())
        return self._standardized(x, *ops.moments(x, self._axes, keepdims=True))


class GroupNormalization(_Standardizing):
    """Standardises each sample within each of `groups` runs of channels. With -1, each channel is a group."""

    casts_inputs = False

    def __init__(
        self,
        groups: int = 32,
        axis: int = -1,
        epsilon: float = 1e-3,
        center: bool = True,
        scale: bool = True,
        beta_initializer: Any = "zeros",
        gamma_initializer: Any = "ones",
        beta_regularizer: Any = None,
        gamma_regularizer: Any = None,
        beta_constraint: Any = None,
        gamma_constraint: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.groups = groups if groups == -1 else arguments.count("groups", groups)
        self._set_formula(axis, epsilon, center, scale)
        self._plan_weight("beta", beta_initializer, beta_regularizer, beta_constraint)
        self._plan_weight("gamma", gamma_initializer, gamma_regularizer, gamma_constraint)

    def build(self, input_shape: Shape) -> None:
        super().build(input_shape)
        (channels,) = self._shape
        self.groups = channels if self.groups == -1 else self.groups
        if channels % self.groups:
            raise ValueError(f"{self} has {self.groups} groups, which must divide its {channels} channels.")

    def call(self, inputs: Tensor) -> Tensor:
        x, (axis,) = ops.cast(inputs, self._float_dtype()), self._axes
        shape = x.shape
        grouped = ops.reshape(
            x, (shape[0], math.prod(shape[1:axis]), self.groups, math.prod(shape[axis:]) // self.groups)
        )
        by_channel = [size if a in (0, axis) else 1 for a, size in enumerate(shape)]
        mean, variance = (
            ops.reshape(ops.repeat(statistic, shape[axis] // self.groups, axis=1), by_channel)
            for statistic in ops.moments(grouped, (1, 3))
        )
        return self._standardized(x, mean, variance)


class RMSNormalization(Layer):
    """`x / sqrt(mean(x ** 2) + epsilon) * scale`, over `axis`."""

    supports_masking = True

    def __init__(self, axis: Sizes = -1, epsilon: float = 1e-6, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.axis, self.epsilon = axis, arguments.within("epsilon", epsilon, 0)

    def build(self, input_shape: Shape) -> None:
        sizes = [input_shape[axis] for axis in arguments.axes(self.axis, input_shape, self)]
        self.scale = self.add_weight(sizes, "ones", name="scale")

    def call(self, x: Tensor) -> Tensor:
        return ops.rms_normalization(x, self.scale, arguments.axes(self.axis, x.shape, self), self.epsilon)


class UnitNormalization(Layer):
    """Scales each sample to a Euclidean length of 1 over `axis`."""

    supports_masking = True

    def __init__(self, axis: Sizes = -1, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.axis = axis

    def call(self, inputs: Tensor) -> Tensor:
        x, axes = ops.cast(inputs, self._float_dtype()), arguments.axes(self.axis, inputs.shape, self)
        return ops.cast(ops.normalize(x, axes, epsilon=1e-12), self.compute_dtype)
