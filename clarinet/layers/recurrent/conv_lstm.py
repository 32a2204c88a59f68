"""An LSTM whose products are convolutions (Shi et al., 2015)."""

import math
from typing import Any, ClassVar

from clarinet import ops
from clarinet.core import Tensor, Trace
from clarinet.layers import arguments
from clarinet.layers.arguments import Sizes
from clarinet.layers.nests import Shape
from clarinet.layers.recurrent.lstm import LSTMCell
from clarinet.layers.recurrent.rnn import BuiltIn
from clarinet.serialization import one_of


class ConvLSTMCell(LSTMCell):
    """The input's convolution has the strides, padding and dilation; the state's keeps its size."""

    def __init__(
        self,
        rank: int,
        filters: int,
        kernel_size: Sizes,
        strides: Sizes,
        padding: str,
        data_format: str | None,
        dilation_rate: Sizes,
        **kwargs: Any,
    ) -> None:
        super().__init__(arguments.count("filters", filters), implementation=1, **kwargs)
        self.rank, self.filters = rank, self.units
        self.kernel_size = arguments.counts("kernel_size", kernel_size, rank)
        self.strides = arguments.counts("strides", strides, rank)
        self.padding = one_of("padding", str(padding).lower(), ("valid", "same"))
        self.data_format = arguments.data_format(data_format)
        self.dilation_rate = arguments.counts("dilation_rate", dilation_rate, rank)
        self.channel_axis = -1 if self.data_format == "channels_last" else -rank - 1

    def build(self, input_shape: Shape) -> None:
        if None in input_shape[1:]:
            raise ValueError(f"{self} must know the size of a frame, but got frames of shape {input_shape[1:]}.")
        super().build(input_shape)
        with Trace():
            gates = self.project(ops.zeros((1, *input_shape[1:])), training=False)
            self.state_shape = self._each_gate(gates)[0].shape[1:]

    def get_initial_state(self, batch_size: int) -> list[Tensor]:
        return [ops.zeros((batch_size, *self.state_shape), self.compute_dtype) for _ in range(2)]

    def _input_product(self, x: Tensor, kernel: Any) -> Tensor:
        leading, frame = x.shape[: -self.rank - 1], x.shape[-self.rank - 1 :]
        frames = ops.reshape(x, (math.prod(leading), *frame))
        y = ops.conv(frames, kernel, self.strides, self.padding, self.data_format, self.dilation_rate)
        return ops.reshape(y, leading + y.shape[1:])

    def _state_product(self, h: Tensor, kernel: Any) -> Tensor:
        return ops.conv(h, kernel, padding="same", data_format=self.data_format)

    def _input_bias(self) -> Tensor:
        return ops.reshape(self.bias, (-1,) + (1,) * (-self.channel_axis - 1))


class ConvLSTM(BuiltIn):
    """An LSTM over frames with `rank` axes of space: (batch, steps, *space, channels), or with channels before space.

    Its states and outputs are frames with `filters` channels.
    """

    rank: ClassVar[int]
    cell_type, cell_name = ConvLSTMCell, "conv_lstm_cell"

    def __init__(
        self,
        filters: int,
        kernel_size: Sizes,
        strides: Sizes = 1,
        padding: str = "valid",
        data_format: str | None = None,
        dilation_rate: Sizes = 1,
        activation: Any = "tanh",
        recurrent_activation: Any = "sigmoid",
        use_bias: bool = True,
        kernel_initializer: Any = "glorot_uniform",
        recurrent_initializer: Any = "orthogonal",
        bias_initializer: Any = "zeros",
        unit_forget_bias: bool = True,
        kernel_regularizer: Any = None,
        recurrent_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        kernel_constraint: Any = None,
        recurrent_constraint: Any = None,
        bias_constraint: Any = None,
        dropout: float = 0.0,
        recurrent_dropout: float = 0.0,
        seed: int | None = None,
        return_sequences: bool = False,
        return_state: bool = False,
        go_backwards: bool = False,
        stateful: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(locals() | {"rank": self.rank}, **kwargs)


class ConvLSTM1D(ConvLSTM):
    """An LSTM over (batch, steps, length, channels), with convolutions for its products."""

    rank = 1


class ConvLSTM2D(ConvLSTM):
    """An LSTM over (batch, steps, height, width, channels), with convolutions for its products."""

    rank = 2


class ConvLSTM3D(ConvLSTM):
    """An LSTM over (batch, steps, depth, height, width, channels), with convolutions for its products."""

    rank = 3
