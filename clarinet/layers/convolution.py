"""Convolutions over one, two and three axes."""

from typing import Any

from clarinet import activations, ops
from clarinet.core import Tensor
from clarinet.layers import arguments
from clarinet.layers.arguments import Sizes
from clarinet.layers.input_spec import InputSpec
from clarinet.layers.nests import Shape
from clarinet.layers.spatial import Spatial
from clarinet.serialization import one_of


class _Sliding(Spatial):
    """`activation(convolve(inputs) + bias)`. A subclass makes its kernels and says how they convolve."""

    kernel_size: tuple[int, ...]
    _paddings: tuple[str, ...] = ("valid", "same")
    _shrinks = True

    def _set_window(self, kernel_size: Sizes, strides: Sizes, padding: str, dilation_rate: Sizes) -> None:
        self.kernel_size = arguments.counts("kernel_size", kernel_size, self.rank)
        self.strides = arguments.counts("strides", strides, self.rank)
        self.padding = one_of("padding", str(padding).lower(), self._paddings)
        self.dilation_rate = arguments.counts("dilation_rate", dilation_rate, self.rank)

    def _set_finish(self, activation: Any, use_bias: bool, *bias_plan: Any) -> None:
        self.activation = activations.get(activation)
        self.use_bias = use_bias
        self._plan_weight("bias", *bias_plan)

    def _make_kernels(self, channels: int) -> int:
        """Returns the number of output channels."""
        raise NotImplementedError

    def _convolve(self, x: Tensor, padding: str) -> Tensor:
        raise NotImplementedError

    def build(self, input_shape: Shape) -> None:
        channels = input_shape[self.channel_axis]
        if channels is None:
            raise ValueError(f"{self} must know its number of input channels, but got shape {input_shape}.")
        filters = self._make_kernels(channels)
        self.bias = self._make_weight("bias", (filters,)) if self.use_bias else None
        self.input_spec = InputSpec(ndim=self.rank + 2, axes={self.channel_axis: channels})

    def call(self, inputs: Tensor) -> Any:
        x, padding = ops.cast(inputs, self.compute_dtype), self.padding
        window = tuple((size - 1) * rate + 1 for size, rate in zip(self.kernel_size, self.dilation_rate, strict=True))
        if padding == "causal":
            x, padding = ops.pad(x, self._per_axis((0, 0), [(window[0] - 1, 0)], (0, 0))), "valid"
        if padding == "valid" and self._shrinks:
            self._check_fit(x, window)
        y = self._convolve(x, padding)
        return activations.get(self.activation)(y if self.bias is None else y + self._along_channels(self.bias))


class Conv(_Sliding):
    """Slides a kernel of shape (*kernel_size, channels / groups, filters) over the input."""

    def __init__(
        self,
        filters: int,
        kernel_size: Sizes,
        strides: Sizes = 1,
        padding: str = "valid",
        data_format: str | None = None,
        dilation_rate: Sizes = 1,
        groups: int = 1,
        activation: Any = None,
        use_bias: bool = True,
        kernel_initializer: Any = "glorot_uniform",
        bias_initializer: Any = "zeros",
        kernel_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        kernel_constraint: Any = None,
        bias_constraint: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(data_format, activity_regularizer=activity_regularizer, **kwargs)
        self.filters = arguments.count("filters", filters)
        self.groups = arguments.count("groups", groups)
        self._set_window(kernel_size, strides, padding, dilation_rate)
        self._plan_weight("kernel", kernel_initializer, kernel_regularizer, kernel_constraint)
        self._set_finish(activation, use_bias, bias_initializer, bias_regularizer, bias_constraint)

    def _make_kernels(self, channels: int) -> int:
        if channels % self.groups or self.filters % self.groups:
            raise ValueError(
                f"{self} has {self.groups} groups, which must divide {channels} channels and {self.filters} filters."
            )
        self.kernel = self._make_weight("kernel", (*self.kernel_size, channels // self.groups, self.filters))
        return self.filters

    def _convolve(self, x: Tensor, padding: str) -> Tensor:
        return ops.conv(x, self.kernel, self.strides, padding, self.data_format, self.dilation_rate)


class ConvTranspose(_Sliding):
    """Enlarges the input, as the gradient of a convolution does. The kernel is (*kernel_size, filters, channels)."""

    _shrinks = False

    def __init__(
        self,
        filters: int,
        kernel_size: Sizes,
        strides: Sizes = 1,
        padding: str = "valid",
        output_padding: Sizes | None = None,
        data_format: str | None = None,
        dilation_rate: Sizes = 1,
        activation: Any = None,
        use_bias: bool = True,
        kernel_initializer: Any = "glorot_uniform",
        bias_initializer: Any = "zeros",
        kernel_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        kernel_constraint: Any = None,
        bias_constraint: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(data_format, activity_regularizer=activity_regularizer, **kwargs)
        self.filters = arguments.count("filters", filters)
        self.output_padding = (
            None if output_padding is None else arguments.counts("output_padding", output_padding, self.rank, 0)
        )
        self._set_window(kernel_size, strides, padding, dilation_rate)
        self._plan_weight("kernel", kernel_initializer, kernel_regularizer, kernel_constraint)
        self._set_finish(activation, use_bias, bias_initializer, bias_regularizer, bias_constraint)

    def _make_kernels(self, channels: int) -> int:
        self.kernel = self._make_weight("kernel", (*self.kernel_size, self.filters, channels))
        return self.filters

    def _convolve(self, x: Tensor, padding: str) -> Tensor:
        return ops.conv_transpose(
            x, self.kernel, self.strides, padding, self.output_padding, self.data_format, self.dilation_rate
        )


class DepthwiseConv(_Sliding):
    """Convolves each channel on its own, with `depth_multiplier` kernels."""

    def __init__(
        self,
        kernel_size: Sizes,
        strides: Sizes = 1,
        padding: str = "valid",
        depth_multiplier: int = 1,
        data_format: str | None = None,
        dilation_rate: Sizes = 1,
        activation: Any = None,
        use_bias: bool = True,
        depthwise_initializer: Any = "glorot_uniform",
        bias_initializer: Any = "zeros",
        depthwise_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        depthwise_constraint: Any = None,
        bias_constraint: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(data_format, activity_regularizer=activity_regularizer, **kwargs)
        self.depth_multiplier = arguments.count("depth_multiplier", depth_multiplier)
        self._set_window(kernel_size, strides, padding, dilation_rate)
        self._plan_weight("depthwise", depthwise_initializer, depthwise_regularizer, depthwise_constraint)
        self._set_finish(activation, use_bias, bias_initializer, bias_regularizer, bias_constraint)

    def _make_kernels(self, channels: int) -> int:
        self.kernel = self._make_weight(
            "depthwise", (*self.kernel_size, channels, self.depth_multiplier), name="kernel"
        )
        return channels * self.depth_multiplier

    def _convolve(self, x: Tensor, padding: str) -> Tensor:
        return ops.depthwise_conv(x, self.kernel, self.strides, padding, self.data_format, self.dilation_rate)


class SeparableConv(_Sliding):
    """A depthwise convolution, then a pointwise one that mixes the channels."""

    def __init__(
        self,
        filters: int,
        kernel_size: Sizes,
        strides: Sizes = 1,
        padding: str = "valid",
        data_format: str | None = None,
        dilation_rate: Sizes = 1,
        depth_multiplier: int = 1,
        activation: Any = None,
        use_bias: bool = True,
        depthwise_initializer: Any = "glorot_uniform",
        pointwise_initializer: Any = "glorot_uniform",
        bias_initializer: Any = "zeros",
        depthwise_regularizer: Any = None,
        pointwise_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        depthwise_constraint: Any = None,
        pointwise_constraint: Any = None,
        bias_constraint: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(data_format, activity_regularizer=activity_regularizer, **kwargs)
        self.filters = arguments.count("filters", filters)
        self.depth_multiplier = arguments.count("depth_multiplier", depth_multiplier)
        self._set_window(kernel_size, strides, padding, dilation_rate)
        self._plan_weight("depthwise", depthwise_initializer, depthwise_regularizer, depthwise_constraint)
        self._plan_weight("pointwise", pointwise_initializer, pointwise_regularizer, pointwise_constraint)
        self._set_finish(activation, use_bias, bias_initializer, bias_regularizer, bias_constraint)

    def _make_kernels(self, channels: int) -> int:
        depthwise = (*self.kernel_size, channels, self.depth_multiplier)
        pointwise = (*[1] * self.rank, channels * self.depth_multiplier, self.filters)
        self.depthwise_kernel = self._make_weight("depthwise", depthwise, name="depthwise_kernel")
        self.pointwise_kernel = self._make_weight("pointwise", pointwise, name="pointwise_kernel")
        return self.filters

    def _convolve(self, x: Tensor, padding: str) -> Tensor:
        return ops.separable_conv(
            x, self.depthwise_kernel, self.pointwise_kernel, self.strides, padding, self.data_format, self.dilation_rate
        )


class Conv1D(Conv):
    """A convolution over (batch, steps, channels). With "causal" padding, no output depends on a later step."""

    rank = 1
    _paddings = ("valid", "same", "causal")


class Conv2D(Conv):
    """A convolution over (batch, height, width, channels)."""

    rank = 2


class Conv3D(Conv):
    """A convolution over (batch, depth, height, width, channels)."""

    rank = 3


class Conv1DTranspose(ConvTranspose):
    """A transposed convolution over (batch, steps, channels)."""

    rank = 1


class Conv2DTranspose(ConvTranspose):
    """A transposed convolution over (batch, height, width, channels)."""

    rank = 2


class Conv3DTranspose(ConvTranspose):
    """A transposed convolution over (batch, depth, height, width, channels)."""

    rank = 3


class DepthwiseConv1D(DepthwiseConv):
    """A depthwise convolution over (batch, steps, channels)."""

    rank = 1


class DepthwiseConv2D(DepthwiseConv):
    """A depthwise convolution over (batch, height, width, channels)."""

    rank = 2


class SeparableConv1D(SeparableConv):
    """A separable convolution over (batch, steps, channels)."""

    rank = 1


class SeparableConv2D(SeparableConv):
    """A separable convolution over (batch, height, width, channels)."""

    rank = 2
