"""The graph of layers and public ops between a functional model's inputs and its outputs."""

import collections
from collections.abc import Callable, Iterator
from typing import Any

import optree

from clarinet.core import Call, KerasTensor
from clarinet.layers import InputLayer, Layer
from clarinet.serialization import unique_name

Owner = Layer | Call  # A layer owns all its calls; each call of an op stands alone.


def owner_of(call: Call) -> Owner:
    return call.operation if isinstance(call.operation, Layer) else call


def outputs_of(call: Call) -> list[KerasTensor]:
    return [x for x in optree.tree_leaves(call.outputs) if isinstance(x, KerasTensor)]


def name_of(owner: Owner) -> str:
    """A call of an op goes by the name of its first output."""
    return owner.name if isinstance(owner, Layer) else outputs_of(owner)[0].name


def source_of(tensor: KerasTensor) -> Call:
    if tensor.call is None:
        raise ValueError(f"{tensor} comes from no `Input`, layer or op, so a model cannot compute it.")
    return tensor.call


def is_input(tensor: KerasTensor) -> bool:
    return isinstance(source_of(tensor).operation, InputLayer)


def _apply(operation: Any, /, *args: Any, **kwargs: Any) -> Any:
    return operation(*args, **kwargs)


class Network:
    """`calls` are in the order in which they were made, and `owners` in Keras's, which is that of saved weights."""

    def __init__(self, inputs: Any, outputs: Any) -> None:
        self.calls: list[Call] = []  # First, so that pickle meets each call after those that it depends on.
        self.inputs, self.outputs = _symbols(inputs, "inputs"), _symbols(outputs, "outputs")
        self._given = set(self.inputs)
        if len(self._given) < len(self.inputs):
            raise ValueError("A model's `inputs` hold the same tensor twice.")
        self._structure = optree.tree_structure(outputs)
        entered, finished = self._searched()
        self.owners = self._by_depth(entered, finished)
        self.layers = [owner for owner in self.owners if isinstance(owner, Layer)]
        self.calls += sorted((call for call in finished if call.inputs), key=lambda call: call.serial)
        self.users = {x: [call for call in self.calls if any(y is x for y in call.inputs)] for x in self.inputs}
        for call in self.calls:
            if owner_of(call) is call and name_of(call) == "keras_tensor":
                outputs_of(call)[0].name = unique_name(call.operation.__name__)
        for name, count in collections.Counter(map(name_of, self.owners)).items():
            if count > 1:
                raise ValueError(f"The layers of a model need different names, but {count} are called {name!r}.")

    def _parents(self, tensors: list[KerasTensor]) -> Iterator[Call]:
        """The calls that made `tensors`. The search stops at an inner tensor that was given as an input."""
        for tensor in tensors:
            if is_input(tensor) and tensor not in self._given:
                raise ValueError(f"The outputs depend on the input {tensor.name!r}, which is not among `inputs`.")
            if is_input(tensor) or tensor not in self._given:
                yield source_of(tensor)

    def _searched(self) -> tuple[list[Call], list[Call]]:
        """The calls as a depth-first search from the outputs enters them, and as it leaves them."""
        entered: dict[Call, None] = {}
        finished: list[Call] = []
        stack: list[tuple[Call | None, Iterator[Call]]] = [(None, self._parents(self.outputs))]
        while stack:
            call, parents = stack[-1]
            if (parent := next(parents, None)) is None:
                stack.pop()
                finished += [call] if call else []
            elif parent not in entered:
                entered[parent] = None
                stack.append((parent, self._parents(parent.inputs)))
        return list(entered), finished

    def _by_depth(self, entered: list[Call], finished: list[Call]) -> list[Owner]:
        """The farthest from the outputs first; a tie goes to the one that the search met first."""
        call_depths: dict[Call, int] = collections.defaultdict(int)
        depths: dict[Owner, int] = collections.defaultdict(int)
        for call in reversed(finished):
            depth = depths[owner_of(call)] = max(call_depths[call], depths[owner_of(call)])
            for parent in self._parents(call.inputs):
                call_depths[parent] = max(call_depths[parent], depth + 1)
        unused = [call for call in map(source_of, filter(is_input, self.inputs)) if owner_of(call) not in depths]
        return sorted(dict.fromkeys(map(owner_of, unused + entered)), key=lambda owner: -depths[owner])

    def run(self, inputs: list[Any], apply: Callable[..., Any] = _apply) -> Any:
        """The outputs, in their structure. Each call is made as `apply(operation, *args, **kwargs)`."""
        values = dict(zip(self.inputs, inputs, strict=True))

        def value_of(x: Any) -> Any:
            return values[x] if isinstance(x, KerasTensor) else x

        for call in self.calls:
            arguments: Any = call.args, call.kwargs
            args, kwargs = arguments = optree.tree_map(value_of, arguments)
            results = optree.tree_leaves(apply(call.operation, *args, **kwargs))
            for symbol, result in zip(optree.tree_leaves(call.outputs), results, strict=True):
                if isinstance(symbol, KerasTensor):
                    values.setdefault(symbol, result)
        return self._structure.unflatten(map(value_of, self.outputs))


def _symbols(nest: Any, argument: str) -> list[KerasTensor]:
    tensors = optree.tree_leaves(nest, none_is_leaf=True)
    for x in tensors or [nest]:
        if not isinstance(x, KerasTensor):
            raise TypeError(f"A model's `{argument}` are KerasTensors, from `Input` and from layers, but got {x!r}.")
    return tensors
