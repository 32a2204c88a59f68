"""Layers without a formula of their own."""

import inspect
import warnings
from collections.abc import Callable
from typing import Any

from clarinet import ops
from clarinet.core import Tensor
from clarinet.layers import nests
from clarinet.layers.layer import Layer


class Identity(Layer):
    """Returns its input."""

    supports_masking = True

    def call(self, inputs: Any) -> Any:
        return inputs


class Masking(Layer):
    """Masks, and zeroes, each step whose features all equal `mask_value`."""

    def __init__(self, mask_value: Any = 0.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.mask_value = mask_value

    def call(self, inputs: Tensor) -> Tensor:
        return ops.where(ops.expand_dims(self.compute_mask(inputs), -1), inputs, 0)

    def compute_mask(self, inputs: Any, previous_mask: Any = None) -> Any:
        return ops.any(ops.not_equal(inputs, self.mask_value), axis=-1)


class Lambda(Layer):
    """Calls `function(inputs, **arguments)`, with `mask` and `training` if it has those parameters.

    `mask` is the output's mask, or a function of the inputs and their mask. The output's shape is found by tracing,
    so `output_shape`, a shape without the batch or a function of the input's shape, is only compared with it.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        output_shape: Any = None,
        mask: Any = None,
        arguments: dict[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if not callable(function):
            raise TypeError(f"Lambda takes a function, but got {function!r}.")
        self.function, self.output_shape, self.mask, self.arguments = function, output_shape, mask, arguments or {}
        self._parameters = frozenset(inspect.signature(function).parameters)

    def call(self, inputs: Any, mask: Any = None, training: bool | None = None) -> Any:
        offered = {"mask": mask, "training": training}
        outputs = self.function(
            inputs, **{name: offered[name] for name in self._parameters & set(offered)} | self.arguments
        )
        promised = self.output_shape
        if callable(promised):
            promised = promised(nests.each(lambda x: x.shape, inputs))[1:]
        if nests.is_shape(promised) and isinstance(outputs, Tensor):
            actual = outputs.shape[1:]
            if len(actual) != len(promised) or any(a not in (b, None) for a, b in zip(promised, actual, strict=True)):
                warnings.warn(f"{self} has output_shape={promised}, but its function gives {actual}.", stacklevel=2)
        return outputs

    def compute_mask(self, inputs: Any, previous_mask: Any = None) -> Any:
        return self.mask(inputs, previous_mask) if callable(self.mask) else self.mask


class Pipeline(Layer):
    """Applies `layers` one after another."""

    casts_inputs = False

    def __init__(self, layers: list[Layer], name: str | None = None) -> None:
        super().__init__(name=name)
        self.layers = list(layers)

    def call(self, inputs: Any, training: bool | None = True, mask: Any = None) -> Any:
        x = nests.with_mask(inputs, mask) if isinstance(inputs, Tensor) else inputs
        for layer in self.layers:
            x = layer(x, training=training)
        return x
