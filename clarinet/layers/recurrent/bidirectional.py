"""A recurrent layer that reads a sequence from both ends."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

from clarinet import ops
from clarinet.core import Tensor
from clarinet.layers.layer import Layer
from clarinet.layers.nests import Shape
from clarinet.layers.recurrent.stack import as_list
from clarinet.serialization import custom_object_scope, one_of

_MERGES: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "concat": lambda a, b: ops.concatenate([a, b], -1),
    "sum": ops.add,
    "mul": ops.multiply,
    "ave": lambda a, b: (a + b) / 2,
}


class Bidirectional(Layer):
    """Runs a new copy of `layer` forwards, and `backward_layer` or another copy backwards, and merges the outputs.

    With `merge_mode=None` it gives both. Weights and states are the forward layer's, then the backward layer's.
    """

    casts_inputs = False
    _unsaved = ("weights",)

    def __init__(
        self,
        layer: Any,
        merge_mode: str | None = "concat",
        weights: Sequence[Any] | None = None,
        backward_layer: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        for given in (layer, backward_layer or layer):
            if not isinstance(given, Layer) or not hasattr(given, "go_backwards"):
                raise ValueError(f"Bidirectional wraps a recurrent layer, but got {given!r}.")
        self.merge_mode = None if merge_mode is None else one_of("merge mode", merge_mode, _MERGES)
        config = layer.get_config()
        self.forward_layer = _copy(layer, config, "forward_")
        self.backward_layer = backward_layer or _copy(layer, config | {"go_backwards": True}, "backward_")
        if self.forward_layer.go_backwards == self.backward_layer.go_backwards:
            raise ValueError(f"The two layers of {self} must differ in `go_backwards`.")
        for name in ("stateful", "return_sequences", "return_state"):
            if getattr(layer, name) != getattr(self.backward_layer, name):
                raise ValueError(f"The two layers of {self} must agree in `{name}`.")
        self.stateful, self.return_sequences = layer.stateful, layer.return_sequences
        self.return_state = layer.return_state
        # A repeated output would come from one side for the one layer, and from the other side for the other.
        self.forward_layer.zero_output_for_mask = self.backward_layer.zero_output_for_mask = self.return_sequences
        self.input_spec = self.forward_layer.input_spec
        self._first_weights = weights

    def build(self, sequences_shape: Shape, initial_state_shape: Any = None) -> None:
        for layer in (self.forward_layer, self.backward_layer):
            if not layer.built:
                layer.build(sequences_shape)
        if self._first_weights is not None:
            self.set_weights(self._first_weights)
            self._first_weights = None

    def compute_mask(self, inputs: Any, previous_mask: Any) -> Any:
        return [previous_mask] * (1 if self.merge_mode else 2) if self.return_sequences else None

    def call(self, sequences: Tensor, initial_state: Any = None, mask: Any = None, training: bool | None = None) -> Any:
        starts: list[Any] = [None, None]
        if initial_state is not None:
            given = as_list(initial_state)
            starts = [given[: len(given) // 2], given[len(given) // 2 :]]
        forward, *forward_states = as_list(self.forward_layer(sequences, initial_state=starts[0], mask=mask))
        backward, *backward_states = as_list(self.backward_layer(sequences, initial_state=starts[1], mask=mask))
        pair = [forward, ops.flip(backward, 1) if self.return_sequences else backward]
        outputs = (*self._merged(*(ops.cast(y, self.compute_dtype) for y in pair)), *forward_states, *backward_states)
        return outputs if len(outputs) > 1 else outputs[0]

    def _merged(self, forward: Tensor, backward: Tensor) -> list[Tensor]:
        if self.merge_mode is None:
            return [forward, backward]
        if self.merge_mode != "concat" and forward.shape != backward.shape:
            raise ValueError(
                f'{self} has merge_mode="{self.merge_mode}", which needs outputs of one width, '
                f"but they have {forward.shape[-1]} and {backward.shape[-1]}."
            )
        return [_MERGES[self.merge_mode](forward, backward)]

    @property
    def states(self) -> tuple[Any, ...] | None:
        return (*self.forward_layer.states, *self.backward_layer.states) if self.forward_layer.states else None

    def reset_state(self) -> None:
        """Sets the states of both layers to zero, if they are stateful."""
        self.forward_layer.reset_state()
        self.backward_layer.reset_state()

    def reset_states(self) -> None:
        """The same as `reset_state`."""
        self.reset_state()

    def _argument(self, name: str, given: Any) -> Any:
        return self.forward_layer if name == "layer" else None if name == "weights" else super()._argument(name, given)


def _copy(layer: Layer, config: dict[str, Any], prefix: str) -> Any:
    """A new layer like `layer`. The classes and functions inside need no registration, since they are at hand."""
    parts = [x for part in layer._flatten_layers() for x in (part, *vars(part).values()) if callable(x)]
    targets = [x if inspect.isfunction(x) else type(x) for x in parts]
    with custom_object_scope({target.__name__: target for target in targets}):
        return type(layer).from_config(config | {"name": prefix + layer.name.removeprefix(prefix)})
