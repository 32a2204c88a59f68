"""Layers that multiply by a kernel."""

import copy
from collections.abc import Sequence
from typing import Any

from clarinet import activations, initializers, ops
from clarinet.core import Tensor
from clarinet.layers import arguments
from clarinet.layers.input_spec import InputSpec
from clarinet.layers.layer import Layer
from clarinet.layers.nests import Shape


class Dense(Layer):
    """`activation(inputs @ kernel + bias)`: (..., features) to (..., units)."""

    supports_masking = True

    def __init__(
        self,
        units: int,
        activation: Any = None,
        use_bias: bool = True,
        kernel_initializer: Any = "glorot_uniform",
        bias_initializer: Any = "zeros",
        kernel_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        kernel_constraint: Any = None,
        bias_constraint: Any = None,
        lora_rank: int | None = None,
        lora_alpha: int | None = None,
        quantization_config: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(activity_regularizer=activity_regularizer, **kwargs)
        arguments.refuse(self, lora_rank=lora_rank, lora_alpha=lora_alpha, quantization_config=quantization_config)
        self.units = arguments.count("units", units)
        self.activation = activations.get(activation)
        self.use_bias = use_bias
        self._plan_weight("kernel", kernel_initializer, kernel_regularizer, kernel_constraint)
        self._plan_weight("bias", bias_initializer, bias_regularizer, bias_constraint)
        self.input_spec = InputSpec(min_ndim=2)

    def build(self, input_shape: Shape) -> None:
        self.kernel = self._make_weight("kernel", (input_shape[-1], self.units))
        self.bias = self._make_weight("bias", (self.units,)) if self.use_bias else None
        self.input_spec = InputSpec(min_ndim=2, axes={-1: input_shape[-1]})

    def call(self, inputs: Tensor) -> Any:
        y = ops.matmul(inputs, self.kernel)
        return activations.get(self.activation)(y if self.bias is None else y + self.bias)


class EinsumDense(Layer):
    """`activation(einsum(equation, inputs, kernel) + bias)`, for an equation such as "abc,cd->abd" or "...c,cd->...d".

    `output_shape` leaves out the batch and whatever "..." stands for. `bias_axes` has the letters of the output along
    which the bias varies; without any, there is no bias.
    """

    kernel_initializer: Any

    def __init__(
        self,
        equation: str,
        output_shape: int | Sequence[int | None],
        activation: Any = None,
        bias_axes: str | None = None,
        kernel_initializer: Any = "glorot_uniform",
        bias_initializer: Any = "zeros",
        kernel_regularizer: Any = None,
        bias_regularizer: Any = None,
        kernel_constraint: Any = None,
        bias_constraint: Any = None,
        lora_rank: int | None = None,
        lora_alpha: int | None = None,
        quantization_config: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        arguments.refuse(self, lora_rank=lora_rank, lora_alpha=lora_alpha, quantization_config=quantization_config)
        if equation.count(",") != 1 or equation.count("->") != 1:
            raise ValueError(f'An equation has the form "inputs,kernel->outputs", but got {equation!r}.')
        self.equation = equation
        self.output_shape = (output_shape,) if isinstance(output_shape, int) else tuple(output_shape)
        self.activation = activations.get(activation)
        self.bias_axes = bias_axes
        self._plan_weight("kernel", kernel_initializer, kernel_regularizer, kernel_constraint)
        self._plan_weight("bias", bias_initializer, bias_regularizer, bias_constraint)

    def build(self, input_shape: Shape) -> None:
        inputs, kernel, outputs = self.equation.replace("->", ",").split(",")
        before, ellipsis, after = inputs.partition("...")
        self.input_spec = InputSpec(min_ndim=len(before + after)) if ellipsis else InputSpec(ndim=len(inputs))
        letters = outputs.replace("...", "")
        named = letters if outputs.startswith("...") else letters[1:]
        sizes = dict(zip(before, input_shape, strict=False)) | dict(zip(after[::-1], input_shape[::-1], strict=False))
        wanted = dict(zip(named, self.output_shape, strict=False))
        if (
            self.input_spec.complaint(self._symbols(input_shape))
            or len(named) != len(self.output_shape)
            or any(size is not None and sizes.setdefault(letter, size) != size for letter, size in wanted.items())
            or not set(kernel + letters) <= set(sizes)
            or not set(self.bias_axes or "") <= set(letters)
        ):
            raise ValueError(
                f"{self} cannot take shape {input_shape} to output_shape={self.output_shape} "
                f"by {self.equation!r} with bias_axes={self.bias_axes!r}."
            )
        initializer = self.kernel_initializer
        if isinstance(initializer, initializers.VarianceScaling) and initializer.input_axes is None:
            initializer = copy.copy(initializer)
            initializer.input_axes = [axis for axis, letter in enumerate(kernel) if letter not in letters]
            initializer.output_axes = [axis for axis, letter in enumerate(kernel) if letter in letters]
        self.kernel = self._make_weight("kernel", [sizes[letter] for letter in kernel], initializer=initializer)
        self.bias = None
        if self.bias_axes:
            elided = [1] * (len(input_shape) - len(before + after)) if outputs.endswith("...") else []
            spanned = letters[min(map(letters.index, self.bias_axes)) :]
            self.bias = self._make_weight("bias", [sizes[x] if x in self.bias_axes else 1 for x in spanned] + elided)

    def call(self, inputs: Tensor) -> Any:
        y = ops.einsum(self.equation, inputs, self.kernel)
        return activations.get(self.activation)(y if self.bias is None else y + self.bias)
