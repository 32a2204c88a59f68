"""Long short-term memory (Hochreiter and Schmidhuber, 1997)."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from clarinet import activations
from clarinet.core import Tensor
from clarinet.layers.nests import Shape
from clarinet.layers.recurrent.cell import Cell
from clarinet.layers.recurrent.rnn import BuiltIn


class LSTMCell(Cell):
    """Has the states [h, c], and the gates input, forget, candidate and output, in that order.

    With `unit_forget_bias`, the forget gate's bias starts at 1, so that the cell starts out remembering.
    """

    gates = 4

    def __init__(
        self,
        units: int,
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
        kernel_constraint: Any = None,
        recurrent_constraint: Any = None,
        bias_constraint: Any = None,
        dropout: float = 0.0,
        recurrent_dropout: float = 0.0,
        seed: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(units, activation, use_bias, dropout, recurrent_dropout, seed, **kwargs)
        self._plan_weight("kernel", kernel_initializer, kernel_regularizer, kernel_constraint)
        self._plan_weight("recurrent", recurrent_initializer, recurrent_regularizer, recurrent_constraint)
        self._plan_weight("bias", bias_initializer, bias_regularizer, bias_constraint)
        self.recurrent_activation = activations.get(recurrent_activation)
        self.unit_forget_bias = unit_forget_bias
        self.state_size = [self.units, self.units]

    def _make_bias(self, width: int) -> Any:
        def first(shape: Shape, dtype: str) -> Any:
            bias = np.array(self.bias_initializer(shape, dtype=dtype))
            if self.unit_forget_bias:
                bias[self.units : 2 * self.units] = 1
            return bias

        return self._make_weight("bias", (width,), initializer=first)

    def step(self, x: Tensor, states: Sequence[Tensor], training: bool | None) -> list[Tensor]:
        h, c = states
        i, f, candidate, o = self._each_gate(x + self._feedback(h, training))
        c = self.recurrent_activation(f) * c + self.recurrent_activation(i) * self.activation(candidate)
        return [self.recurrent_activation(o) * self.activation(c), c]


class LSTM(BuiltIn):
    """An `RNN` of an `LSTMCell`: (batch, steps, features) to (batch, units) or (batch, steps, units).

    `use_cudnn` changes no result.
    """

    cell_type, cell_name = LSTMCell, "lstm_cell"

    def __init__(
        self,
        units: int,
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
        unroll: bool = False,
        use_cudnn: bool | str = "auto",
        *,
        implementation: int = 2,
        **kwargs: Any,
    ) -> None:
        super().__init__(locals(), **kwargs)
