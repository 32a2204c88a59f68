"""What the built-in cells have in common."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar

import optree

from clarinet import activations, ops, random
from clarinet.core import Tensor
from clarinet.layers import arguments
from clarinet.layers.layer import Layer
from clarinet.layers.nests import Shape
from clarinet.layers.regularization import Seeded
from clarinet.serialization import one_of


class Cell(Seeded):
    """One step of a recurrence, in two parts: `project` needs no state, so it can take a whole sequence at once.

    A subclass writes its formula in `step`. The weights hold the gates side by side on their last axis.
    """

    gates: ClassVar[int]
    supports_masking = False
    _unsaved = ("implementation",)

    rank = 0  # The number of axes of space.
    channel_axis = -1  # Counted from the end, so that it holds for a step and for a sequence.
    kernel_size: tuple[int, ...] = ()
    bias_initializer: Any

    def __init__(
        self,
        units: int,
        activation: Any,
        use_bias: bool,
        dropout: float,
        recurrent_dropout: float,
        seed: int | None,
        *,
        implementation: int = 2,
        **kwargs: Any,
    ) -> None:
        super().__init__(seed, **kwargs)
        self.units = self.output_size = arguments.count("units", units)
        self.state_size: Any = self.units
        self.activation = activations.get(activation)
        self.use_bias = use_bias
        self.dropout = arguments.within("dropout", dropout, 0, 1)
        self.recurrent_dropout = arguments.within("recurrent_dropout", recurrent_dropout, 0, 1)
        # Implementation 1 draws a dropout mask for each gate, and 2 draws one for all of them.
        self.implementation = one_of("implementation", 1 if recurrent_dropout else implementation, (1, 2))
        self.held_seeds: dict[str, Tensor] = {}

    def build(self, input_shape: Shape) -> None:
        width = self.gates * self.units
        self.kernel = self._make_weight("kernel", (*self.kernel_size, input_shape[self.channel_axis], width))
        self.recurrent_kernel = self._make_weight(
            "recurrent", (*self.kernel_size, self.units, width), name="recurrent_kernel"
        )
        self.bias: Any = self._make_bias(width) if self.use_bias else None

    def _make_bias(self, width: int) -> Any:
        return self._make_weight("bias", (width,))

    def call(self, inputs: Tensor, states: Any, training: bool | None = False) -> tuple[Tensor, Any]:
        following = self.step(self.project(inputs, training), optree.tree_leaves(states), training)
        return following[0], following if isinstance(states, list | tuple) else following[0]

    def project(self, inputs: Tensor, training: bool | None) -> Tensor:
        """What the input adds to the gates, for one step or for (steps, batch, ...)."""
        masks = self._masks("dropout", inputs.shape[-self.rank - 2 :], training)
        x = self._product(ops.cast(inputs, self.compute_dtype), self.kernel, masks, self._input_product)
        return x if self.bias is None else x + self._input_bias()

    def step(self, x: Tensor, states: Sequence[Tensor], training: bool | None) -> list[Tensor]:
        """The next states, of which the first is the output. `x` is a step of what `project` gave."""
        raise NotImplementedError

    def get_initial_state(self, batch_size: int) -> list[Tensor]:
        return [ops.zeros((batch_size, size), self.compute_dtype) for size in optree.tree_leaves(self.state_size)]

    # Products

    def _input_product(self, x: Tensor, kernel: Any) -> Tensor:
        return ops.matmul(x, kernel)

    def _state_product(self, h: Tensor, kernel: Any) -> Tensor:
        return ops.matmul(h, kernel)

    def _input_bias(self) -> Any:
        return self.bias

    def _feedback(self, h: Tensor, training: bool | None, gates: slice = slice(None)) -> Tensor:
        """What the state adds to `gates`."""
        first, last, _ = gates.indices(self.gates)
        masks = self._masks("recurrent_dropout", h.shape, training)[gates]
        kernel = self.recurrent_kernel[..., first * self.units : last * self.units]
        return self._product(h, kernel, masks, self._state_product)

    def _product(self, x: Tensor, kernel: Any, masks: list[Tensor], product: Callable[[Tensor, Any], Tensor]) -> Tensor:
        """One product, unless each gate has a dropout mask of its own."""
        if not masks:
            return product(x, kernel)
        pairs = zip(masks, ops.split(kernel, len(masks), -1), strict=True)
        return ops.concatenate([product(x * mask, part) for mask, part in pairs], self.channel_axis)

    def _each_gate(self, x: Tensor) -> list[Tensor]:
        return ops.split(x, x.shape[self.channel_axis] // self.units, self.channel_axis)

    # Dropout

    def _masks(self, rate: str, shape: Shape, training: bool | None = True) -> list[Tensor]:
        """The factors for the dropout whose rate is the attribute `rate`: none, one, or one for each gate."""
        if not (training and getattr(self, rate)):
            return []
        ones = ops.ones((self.gates if self.implementation == 1 else 1, *shape), self.compute_dtype)
        return ops.unstack(
            random.dropout(ones, getattr(self, rate), seed=self.held_seeds.get(rate, self.seed_generator))
        )

    def get_dropout_mask(self, step_input: Tensor) -> Any:
        """For a subclass's `call`: None, a mask for the input, or a list with one for each gate."""
        return _unwrapped(self._masks("dropout", step_input.shape))

    def get_recurrent_dropout_mask(self, step_input: Tensor) -> Any:
        """Likewise for the state."""
        return _unwrapped(self._masks("recurrent_dropout", step_input.shape))


def _unwrapped(masks: list[Tensor]) -> Any:
    return masks[0] if len(masks) == 1 else masks or None


@contextmanager
def steady_dropout(layer: Layer, training: bool | None) -> Iterator[None]:
    """Gives each cell inside `layer` one seed for all the steps, so that a loop draws its masks once, beforehand."""
    cells = [part for part in layer._flatten_layers() if training and isinstance(part, Cell)]
    for cell in cells:
        rates = [rate for rate in ("dropout", "recurrent_dropout") if getattr(cell, rate)]
        cell.held_seeds = {rate: cell.seed_generator.next() for rate in rates}
    try:
        yield
    finally:
        for cell in cells:
            cell.held_seeds = {}
