"""The loop that every recurrent layer runs."""

from collections.abc import Callable
from operator import attrgetter
from typing import Any, ClassVar

import numpy as np
import optree

from clarinet import ops
from clarinet.core import Tensor, Trace, Variable, convert
from clarinet.core.tracing import state
from clarinet.layers.input_spec import InputSpec
from clarinet.layers.layer import Layer
from clarinet.layers.nests import Shape
from clarinet.layers.recurrent.cell import Cell, steady_dropout
from clarinet.layers.recurrent.stack import StackedRNNCells, as_list, checked_cell, initial_state_of
from clarinet.layers.signature import parameters_of

Step = Callable[[Tensor, Any], tuple[Tensor, Any]]  # An input and the states, to an output and the next states.


class RNN(Layer):
    """Runs `output, states = cell(input, states)` along the steps of (batch, steps, ...). A list of cells is stacked.

    It gives the last output or, with `return_sequences`, each one in the order computed; with `return_state`, the last
    states follow. A masked step keeps the states, and repeats the output or, with `zero_output_for_mask`, gives zeros.
    A `stateful` layer starts each batch from the states in which the one before ended. `unroll` changes no result.
    """

    untracked = ("states",)  # They are not weights.

    def __init__(
        self,
        cell: Any,
        return_sequences: bool = False,
        return_state: bool = False,
        go_backwards: bool = False,
        stateful: bool = False,
        unroll: bool = False,
        zero_output_for_mask: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.cell = checked_cell(StackedRNNCells(cell) if isinstance(cell, list | tuple) else cell)
        self.return_sequences = return_sequences
        self.return_state = return_state
        self.go_backwards = go_backwards
        self.stateful = stateful
        self.unroll = unroll
        self.zero_output_for_mask = zero_output_for_mask
        self.state_size = as_list(self.cell.state_size)
        self.states: Any = None
        self.input_spec = InputSpec(ndim=self.cell.rank + 3) if self._has_plain_cell() else InputSpec(min_ndim=2)

    def _has_plain_cell(self) -> bool:
        return type(self.cell).call is Cell.call

    def build(self, sequences_shape: Shape, initial_state_shape: Any = None) -> None:
        batch, _, *sample = sequences_shape
        if self.stateful and batch is None:
            raise ValueError(f"{self} is stateful, so its batch size must be fixed; give the Input a `batch_size`.")
        if not self.cell.built:
            self.cell.build((batch, *sample))
        if self._has_plain_cell():
            self.input_spec = InputSpec(ndim=len(sequences_shape), axes=dict(enumerate(sample, 2)))
        if self.stateful:
            self.states = optree.tree_map(self._state_variable, self.get_initial_state(batch))

    def compute_mask(self, inputs: Any, previous_mask: Any) -> Any:
        return previous_mask if self.return_sequences else None

    def call(
        self, sequences: Tensor, initial_state: Any = None, mask: Any = None, training: bool | None = False
    ) -> Any:
        starts, structure = optree.tree_flatten(self._first_states(initial_state, sequences.shape[0]))
        kept = self._kept_steps(mask, sequences.shape[:2])
        with steady_dropout(self.cell, training):
            series, step = self._split(ops.swapaxes(sequences, 0, 1), training)
            output, ends = self._scan(lambda x, states: step(x, structure.unflatten(states)), starts, series, kept)
        if self.zero_output_for_mask and kept is not None:
            output = _where(kept if self.return_sequences else kept[0 if self.go_backwards else -1], output, 0)
        if self.return_sequences:
            output = ops.swapaxes(ops.flip(output, 0) if self.go_backwards else output, 0, 1)
        if self.stateful:
            optree.tree_map(Variable.assign, self.states, structure.unflatten(ends))
        output, *ends = (ops.cast(x, self.compute_dtype) for x in (output, *ends))
        return (output, *structure.unflatten(ends)) if self.return_state else output

    # The loop

    def _split(self, series: Tensor, training: bool | None) -> tuple[Tensor, Step]:
        """What to loop over, and the step. A built-in cell projects the whole series beforehand, in one product."""
        cell = self.cell
        if not self._has_plain_cell() or cell.activity_regularizer or cell.dtype_policy.name != self.dtype_policy.name:
            return series, cell

        def step(x: Tensor, states: list[Tensor]) -> tuple[Tensor, Any]:
            following = cell.step(x, states, training)
            return following[0], following

        return cell.project(series, training), step

    def _scan(
        self, step: Step, starts: list[Tensor], series: Tensor, kept: Tensor | None
    ) -> tuple[Tensor, list[Tensor]]:
        """The last output or all of them, in the order of `series`, and the last states."""

        def advanced(x: Tensor, states: list[Tensor]) -> list[Tensor]:
            output, following = step(x, states[: len(starts)])
            return [*optree.tree_leaves(following), output]

        # An output that is one of the states needs no place of its own in the carry.
        with Trace():
            trial = advanced(ops.zeros(series.shape[1:], series.dtype), starts)
        if len(trial) != len(starts) + 1:
            raise ValueError(f"{self.cell} took {len(starts)} states, but returned {len(trial) - 1}.")
        place = [x.node for x in trial].index(trial[-1].node)
        first = starts if place < len(starts) else [*starts, ops.zeros_like(trial[-1])]

        def body(carry: list[Tensor], inputs: tuple[Tensor, Tensor | None]) -> tuple[list[Tensor], Any]:
            x, real = inputs
            following = advanced(x, carry)[: len(carry)]
            if real is not None:
                following = [_where(real, new, old) for new, old in zip(following, carry, strict=True)]
            parts = self.cell._flatten_layers()
            losses = [term for part in parts for trace, term in part._losses if trace is state.trace]
            return following, (following[place] if self.return_sequences else None, losses)

        last, (outputs, losses) = ops.scan(body, first, (series, kept), reverse=self.go_backwards)
        self.add_loss([ops.sum(terms) for terms in losses])
        return outputs if self.return_sequences else last[place], last[: len(starts)]

    def _kept_steps(self, mask: Any, shape: Shape) -> Tensor | None:
        """The mask as (steps, batch). Where it has more axes, a step counts if any part of it does."""
        if mask is None:
            return None
        mask = ops.cast(mask, "bool")
        if mask.shape[:2] != shape:
            raise ValueError(f"{self} needs a mask of shape {shape}, one flag a step, but got shape {mask.shape}.")
        return ops.transpose(ops.any(mask, tuple(range(2, mask.ndim))) if mask.ndim > 2 else mask)

    # States

    def get_initial_state(self, batch_size: int) -> Any:
        """The states that a sequence starts from, unless the call gives others."""
        return as_list(initial_state_of(self.cell, batch_size))

    def _first_states(self, given: Any, batch_size: int) -> Any:
        """The states for this call, nested as the cell takes them."""
        usual = self.states if self.stateful else self.get_initial_state(batch_size)
        states, structure = optree.tree_flatten(usual)
        if self.stateful and (rows := states[0].shape[0]) != batch_size:
            raise ValueError(f"{self} is stateful, and takes batches of {rows} rows, but got {batch_size}.")
        if given is not None:
            wanted, states = [x.shape for x in states], optree.tree_leaves(given)
            if (shapes := [np.shape(x) for x in states]) != wanted:
                raise ValueError(f"{self} has states of shapes {wanted}, but `initial_state` has shapes {shapes}.")
        return structure.unflatten(convert(x, self.cell.compute_dtype) for x in states)

    def _state_variable(self, first: Any) -> Variable:
        node = convert(first).node
        # Reading a tensor would start a device, which building does without.
        value = np.full(node.shape, node.params["value"]) if node.op == "constant" else first
        return Variable(value, dtype=self.variable_dtype, trainable=False, name="rnn_state")

    def reset_state(self) -> None:
        """Sets the states of a stateful layer to zero."""
        for variable in optree.tree_leaves(self.states):
            variable.assign(np.zeros(variable.shape))

    def reset_states(self) -> None:
        """The same as `reset_state`."""
        self.reset_state()


def _where(kept: Tensor, x: Tensor, otherwise: Any) -> Tensor:
    """`ops.where`, with the condition along the leading axes."""
    return ops.where(ops.reshape(kept, kept.shape + (1,) * (x.ndim - kept.ndim)), x, otherwise)


class BuiltIn(RNN):
    """An RNN that makes its own cell, and shows the cell's arguments as read-only attributes.

    A subclass hands over the `locals()` of its constructor. What the loop has no use for goes to the cell.
    """

    cell_type: ClassVar[type[Cell]]
    cell_name: ClassVar[str]
    _unsaved = ("implementation", "use_cudnn")

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if "cell_type" in vars(cls):
            for name in parameters_of(cls.__init__).keys() - _LOOP_ARGUMENTS - {"use_cudnn"}:
                setattr(cls, name, property(attrgetter(f"cell.{name}")))

    def __init__(self, arguments: dict[str, Any], **kwargs: Any) -> None:
        own = {name: x for name, x in arguments.items() if name not in ("self", "__class__", "kwargs")}
        kwargs |= {name: own.pop(name) for name in _LOOP_ARGUMENTS if name in own}
        self.use_cudnn = own.pop("use_cudnn", "auto")
        if self.use_cudnn not in ("auto", True, False):
            raise ValueError(f'`use_cudnn` must be "auto", True or False, but got {self.use_cudnn!r}.')
        shared = {name: kwargs[name] for name in ("dtype", "trainable") if name in kwargs}
        super().__init__(self.cell_type(**own, **shared, name=self.cell_name), **kwargs)


_LOOP_ARGUMENTS = {*parameters_of(RNN.__init__), "activity_regularizer"}
