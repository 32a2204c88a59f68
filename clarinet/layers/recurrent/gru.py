"""The gated recurrent unit (Cho et al., 2014)."""

from collections.abc import Sequence
from typing import Any

from clarinet import activations
from clarinet.core import Tensor
from clarinet.layers.recurrent.cell import Cell
from clarinet.layers.recurrent.rnn import BuiltIn


class GRUCell(Cell):
    """Has one state, and the gates update, reset and candidate, in that order.

    With `reset_after`, the reset gate scales the state's product instead of the state, and that product has a bias of
    its own: the second row of `bias`.
    """

    gates = 3

    def __init__(
        self,
        units: int,
        activation: Any = "tanh",
        recurrent_activation: Any = "sigmoid",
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
        reset_after: bool = True,
        seed: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(units, activation, use_bias, dropout, recurrent_dropout, seed, **kwargs)
        self._plan_weight("kernel", kernel_initializer, kernel_regularizer, kernel_constraint)
        self._plan_weight("recurrent", recurrent_initializer, recurrent_regularizer, recurrent_constraint)
        self._plan_weight("bias", bias_initializer, bias_regularizer, bias_constraint)
        self.recurrent_activation = activations.get(recurrent_activation)
        self.reset_after = reset_after

    def _make_bias(self, width: int) -> Any:
        return self._make_weight("bias", (2, width) if self.reset_after else (width,))

    def _input_bias(self) -> Any:
        return self.bias[0] if self.reset_after else self.bias

    def step(self, x: Tensor, states: Sequence[Tensor], training: bool | None) -> list[Tensor]:
        (h,) = states
        x_update, x_reset, x_candidate = self._each_gate(x)
        if self.reset_after:
            feedback = self._feedback(h, training)
            h_update, h_reset, h_candidate = self._each_gate(feedback if self.bias is None else feedback + self.bias[1])
        else:
            h_update, h_reset = self._each_gate(self._feedback(h, training, slice(2)))
        update, reset = self.recurrent_activation(x_update + h_update), self.recurrent_activation(x_reset + h_reset)
        recalled = reset * h_candidate if self.reset_after else self._feedback(reset * h, training, slice(2, 3))
        return [update * h + (1 - update) * self.activation(x_candidate + recalled)]


class GRU(BuiltIn):
    """An `RNN` of a `GRUCell`: (batch, steps, features) to (batch, units) or (batch, steps, units).

    `use_cudnn` changes no result.
    """

    cell_type, cell_name = GRUCell, "gru_cell"

    def __init__(
        self,
        units: int,
        activation: Any = "tanh",
        recurrent_activation: Any = "sigmoid",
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
        seed: int | None = None,
        return_sequences: bool = False,
        return_state: bool = False,
        go_backwards: bool = False,
        stateful: bool = False,
        unroll: bool = False,
        reset_after: bool = True,
        use_cudnn: bool | str = "auto",
        *,
        implementation: int = 2,
        **kwargs: Any,
    ) -> None:
        super().__init__(locals(), **kwargs)
