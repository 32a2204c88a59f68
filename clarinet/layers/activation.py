"""Activations as layers."""

from typing import Any

from clarinet import activations, ops
from clarinet.core import Tensor
from clarinet.layers import arguments
from clarinet.layers.arguments import Sizes
from clarinet.layers.input_spec import InputSpec
from clarinet.layers.layer import Layer
from clarinet.layers.nests import Shape


class _Pointwise(Layer):
    supports_masking = True


class Activation(_Pointwise):
    """Applies a function, or the one of that name in `activations`."""

    def __init__(self, activation: Any, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.activation = activations.get(activation)

    def call(self, inputs: Tensor) -> Any:
        return self.activation(inputs)


class ReLU(_Pointwise):
    """`x` above `threshold`, up to `max_value`, and `negative_slope * (x - threshold)` below it."""

    def __init__(
        self, max_value: float | None = None, negative_slope: float = 0.0, threshold: float = 0.0, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.max_value = None if max_value is None else arguments.within("max_value", max_value, 0)
        self.negative_slope = arguments.within("negative_slope", negative_slope, 0)
        self.threshold = arguments.within("threshold", threshold, 0)

    def call(self, inputs: Tensor) -> Any:
        return activations.relu(inputs, self.negative_slope, self.max_value, self.threshold)


class LeakyReLU(_Pointwise):
    """`x` above zero, and `negative_slope * x` below it."""

    _unsaved = ("alpha",)

    def __init__(self, negative_slope: float = 0.3, **kwargs: Any) -> None:
        negative_slope = kwargs.pop("alpha", negative_slope)  # Its name in Keras 2.
        super().__init__(**kwargs)
        self.negative_slope = arguments.within("negative_slope", negative_slope, 0)

    def call(self, inputs: Tensor) -> Any:
        return activations.leaky_relu(inputs, self.negative_slope)


class ELU(_Pointwise):
    """`x` above zero, and `alpha * (exp(x) - 1)` below it."""

    def __init__(self, alpha: float = 1.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.alpha = alpha

    def call(self, inputs: Tensor) -> Any:
        return activations.elu(inputs, self.alpha)


class PReLU(_Pointwise):
    """A leaky ReLU that learns a slope for each element of a sample, or one along each of `shared_axes`."""

    def __init__(
        self,
        alpha_initializer: Any = "Zeros",
        alpha_regularizer: Any = None,
        alpha_constraint: Any = None,
        shared_axes: Sizes | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._plan_weight("alpha", alpha_initializer, alpha_regularizer, alpha_constraint)
        self.shared_axes = shared_axes

    def build(self, input_shape: Shape) -> None:
        shared = arguments.axes(self.shared_axes or (), input_shape, self)
        sizes = {axis: size for axis, size in enumerate(input_shape) if axis and axis not in shared}
        self.alpha = self._make_weight("alpha", [sizes.get(axis, 1) for axis in range(1, len(input_shape))])
        self.input_spec = InputSpec(ndim=len(input_shape), axes=sizes)

    def call(self, inputs: Tensor) -> Tensor:
        return ops.subtract(ops.relu(inputs), self.alpha * ops.relu(-inputs))


class Softmax(_Pointwise):
    """Probabilities that sum to 1 over `axis`. Where `mask` is false they are zero."""

    def __init__(self, axis: Sizes = -1, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.axis = axis

    def call(self, inputs: Tensor, mask: Tensor | None = None) -> Any:
        axes = arguments.axes(self.axis, inputs.shape, self)
        axis: Any = axes if len(axes) > 1 else axes[0] - inputs.ndim
        if mask is None:
            return activations.softmax(inputs, axis)
        kept = mask if mask.dtype == "bool" else mask > 0.5
        if mask is inputs.mask:  # A sequence's mask has the leading axes; any other broadcasts as usual.
            kept = ops.reshape(kept, mask.shape + (1,) * (inputs.ndim - mask.ndim))
        return masked_softmax(inputs, kept, axis)


def masked_softmax(scores: Tensor, kept: Tensor, axis: Any = -1) -> Tensor:
    """The softmax of the scores that are `kept`. It is zero, and not NaN, where none is."""
    floor = -3e4 if scores.dtype == "float16" else -1e9
    return ops.where(kept, ops.softmax(ops.where(kept, scores, floor), axis), 0)
