"""Writes a network as Keras writes a functional model's config, and reads one back."""

import collections
from typing import Any

import optree

from clarinet.core import Call, KerasTensor
from clarinet.layers import InputLayer, Layer
from clarinet.models import op_config
from clarinet.models.network import Network, Owner, name_of, outputs_of, owner_of, source_of
from clarinet.serialization import deserialize_keras_object, serialize_keras_object

_TENSOR = "__keras_tensor__"


def _first_index(owner: Any) -> int:
    """Where a model's own inputs and outputs refer to the calls of a nested functional model, they count from 1."""
    return int(getattr(owner, "_network", None) is not None)


def write(network: Network, inputs: Any, outputs: Any) -> dict[str, Any]:
    """A tensor is referred to as [its owner's name, which of the owner's calls, which of the call's outputs]."""
    calls: dict[Owner, list[Call]] = collections.defaultdict(list)
    indices: dict[Call, int] = collections.defaultdict(int)
    for call in network.calls:
        indices[call] = len(calls[owner_of(call)])
        calls[owner_of(call)].append(call)

    def reference(tensor: KerasTensor, at_edge: bool = False) -> list[Any]:
        call = source_of(tensor)
        owner = owner_of(call)
        return [name_of(owner), indices[call] + at_edge * _first_index(owner), tensor.index]

    def described(x: Any) -> Any:
        if not isinstance(x, KerasTensor):
            return x
        return {"class_name": _TENSOR, "config": {"shape": x.shape, "dtype": x.dtype, "keras_history": reference(x)}}

    entries = []
    for owner in network.owners:
        if isinstance(owner, Layer):
            entry, uses = serialize_keras_object(owner), [(call.args, call.kwargs) for call in calls[owner]]
        else:
            entry, use = op_config.write(owner, name_of(owner))
            uses = [use]
        nodes: Any = [{"args": args, "kwargs": kwargs} for args, kwargs in uses]
        entry.update(name=name_of(owner), inbound_nodes=serialize_keras_object(optree.tree_map(described, nodes)))
        entries.append(entry)
    return {
        "layers": entries,
        "input_layers": optree.tree_map(lambda x: reference(x, at_edge=True), inputs),
        "output_layers": optree.tree_map(lambda x: reference(x, at_edge=True), outputs),
    }


class _Unmade(ValueError):
    """A reference to a call that has not been made yet."""


class _Reader:
    def __init__(self, entries: list[dict[str, Any]]) -> None:
        self.operations: dict[str, Any] = {}
        self.made: dict[str, list[list[KerasTensor]]] = {}  # The outputs of each call of each operation.
        waiting = {}
        for entry in entries:
            name = entry["name"]
            if name in self.operations:
                raise ValueError(f"The config has two layers called {name!r}.")
            operation = self.operations[name] = op_config.read(entry) if op_config.is_op(entry) else read_layer(entry)
            self.made[name] = [[operation.output]] if isinstance(operation, InputLayer) else []
            waiting[name] = collections.deque(entry["inbound_nodes"])
        # A shared layer's later calls may need layers that are listed after it.
        while waiting := {name: nodes for name, nodes in waiting.items() if nodes}:
            if not sum(self._call(name, nodes) for name, nodes in waiting.items()):
                raise ValueError(f"The config never computes the inputs of {next(iter(waiting))!r}.")

    def _call(self, name: str, nodes: collections.deque[Any]) -> int:
        """Makes the calls whose inputs are there, in their order, and returns how many."""
        count, operation = len(nodes), self.operations[name]
        while nodes:
            try:
                node = deserialize_keras_object(optree.tree_map(self._resolved, nodes[0], is_leaf=_is_tensor))
            except _Unmade:
                break
            outputs = optree.tree_leaves(operation(*node["args"], **node["kwargs"]))
            if not outputs or not isinstance(outputs[0], KerasTensor):
                raise ValueError(f"The config calls {name!r} on none of the model's tensors.")
            self.made[name].append(outputs_of(source_of(outputs[0])))
            if not isinstance(operation, Layer):
                outputs[0].name = name
            nodes.popleft()
        return count - len(nodes)

    def _resolved(self, x: Any) -> Any:
        return self._tensor(*x["config"]["keras_history"]) if _is_tensor(x) else x

    def _tensor(self, name: str, call: int, output: int) -> KerasTensor:
        try:
            return self.made[name][call][output]
        except LookupError:
            raise _Unmade(f"The config refers to output {output} of call {call} of {name!r}, which it lacks.") from None

    def edge(self, references: Any) -> Any:
        def tensor(reference: list[Any]) -> KerasTensor:
            name, call, output = reference
            return self._tensor(name, call - _first_index(self.operations.get(name)), output)

        return optree.tree_map(tensor, references, is_leaf=_is_reference)


def _is_tensor(x: Any) -> bool:
    return isinstance(x, dict) and x.get("class_name") == _TENSOR


def _is_reference(x: Any) -> bool:
    return isinstance(x, list | tuple) and len(x) == 3 and isinstance(x[0], str)


def read_layer(entry: Any) -> Layer:
    layer = deserialize_keras_object(entry)
    if not isinstance(layer, Layer):
        raise ValueError(f"A model is made of layers, but its config holds a {type(layer).__name__}.")
    return layer


def read(config: dict[str, Any]) -> tuple[Any, Any]:
    """New layers, joined as `config` says. Returns the inputs and the outputs."""
    reader = _Reader(config["layers"])
    return reader.edge(config["input_layers"]), reader.edge(config["output_layers"])
