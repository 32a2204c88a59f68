"""What makes a layer a cell, and a cell that is made of others."""

from collections.abc import Sequence
from typing import Any

import optree

from clarinet import ops
from clarinet.core import Tensor
from clarinet.layers.layer import Layer
from clarinet.layers.nests import Shape


def checked_cell(cell: Any) -> Any:
    if not isinstance(cell, Layer) or not hasattr(cell, "call"):
        raise ValueError(f"A cell is a layer with a method `call(inputs, states)`, but got {cell!r}.")
    if not isinstance(getattr(cell, "state_size", None), int | list | tuple):
        raise ValueError(f"{cell} needs a `state_size` to be a cell: an integer, or a list with one for each state.")
    return cell


def as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def initial_state_of(cell: Any, batch_size: int) -> Any:
    """What the cell's own `get_initial_state` gives, or else zeros for each `state_size`."""
    if hasattr(cell, "get_initial_state"):
        return cell.get_initial_state(batch_size=batch_size)
    return optree.tree_map(lambda size: ops.zeros((batch_size, size), cell.compute_dtype), cell.state_size)


def _output_size(cell: Any) -> Any:
    return getattr(cell, "output_size", None) or as_list(cell.state_size)[0]


class StackedRNNCells(Layer):
    """One cell made of several, each of which takes the output of the one before. Its states are a list of theirs."""

    def __init__(self, cells: Sequence[Any], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.cells = [checked_cell(cell) for cell in cells]
        if not self.cells:
            raise ValueError(f"{self} needs at least one cell.")

    @property
    def state_size(self) -> list[Any]:
        return [cell.state_size for cell in self.cells]

    @property
    def output_size(self) -> Any:
        return _output_size(self.cells[-1])

    def get_initial_state(self, batch_size: int) -> list[Any]:
        return [initial_state_of(cell, batch_size) for cell in self.cells]

    def build(self, input_shape: Shape) -> None:
        for cell in self.cells:
            if not cell.built:
                cell.build(input_shape)
            input_shape = (input_shape[0], *as_list(_output_size(cell)))

    def call(self, inputs: Tensor, states: Sequence[Any], training: bool | None = False, **kwargs: Any) -> Any:
        following = []
        for cell, state in zip(self.cells, states, strict=True):
            inputs, new = cell(inputs, as_list(state), **kwargs)
            following.append(as_list(new) if isinstance(state, list | tuple) else as_list(new)[0])
        return inputs, following
