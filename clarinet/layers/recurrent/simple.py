"""The recurrence without gates."""

from collections.abc import Sequence
from typing import Any

from clarinet.core import Tensor
from clarinet.layers.recurrent.cell import Cell
from clarinet.layers.recurrent.rnn import BuiltIn


class SimpleRNNCell(Cell):
    """`h = activation(inputs @ kernel + bias + h @ recurrent_kernel)`."""

    gates = 1

    def __init__(
        self,
        units: int,
        activation: Any = "tanh",
        use_bias: bool = True,
        kernel_initializer: Any = "glorot_uniform",
        recurrent_initializer: Any = "orthogonal",
        bias_initializer: Any = "zeros",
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

    def step(self, x: Tensor, states: Sequence[Tensor], training: bool | None) -> list[Tensor]:
        return [self.activation(x + self._feedback(states[0], training))]


class SimpleRNN(BuiltIn):
    """An `RNN` of a `SimpleRNNCell`: (batch, steps, features) to (batch, units) or (batch, steps, units)."""

    cell_type, cell_name = SimpleRNNCell, "simple_rnn_cell"

    def __init__(
        self,
        units: int,
        activation: Any = "tanh",
        use_bias: bool = True,
        kernel_initializer: Any = "glorot_uniform",
        recurrent_initializer: Any = "orthogonal",
        bias_initializer: Any = "zeros",
        kernel_regularizer: Any = None,
        recurrent_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        kernel_constraint: Any = None,
        recurrent_constraint: Any = None,
        bias_constraint: Any = None,
        dropout: float = 0.0,
        recurrent_dropout: float = 0.0,
        return_sequences: bool = False,
        return_state: bool = False,
        go_backwards: bool = False,
        stateful: bool = False,
        unroll: bool = False,
        seed: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(locals(), **kwargs)
