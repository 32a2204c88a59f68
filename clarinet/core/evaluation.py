"""Computes lazy nodes, through a cache of executables that is keyed by the graph's structure."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from clarinet import graph
from clarinet.backend import Backend, Executable, registry
from clarinet.core.storage import Storage, arrays_on
from clarinet.core.tracing import state
from clarinet.graph import Graph, Node, dtypes
from clarinet.graph.node import LITERALS


class TracedValueError(TypeError):
    def __init__(self) -> None:
        super().__init__(
            "This tensor has no value yet, because its function is being compiled. To branch on it, use `ops.where`; "
            "to look at it, run the function eagerly, as `compile(run_eagerly=True)` does."
        )


def leaf(storage: Storage, shape: Sequence[int], dtype: str) -> Node:
    node = graph.placeholder(shape, dtype)
    node.value = storage
    return node


def needed(roots: Sequence[Node]) -> list[Node]:
    """The nodes that computing `roots` takes: it stops at known values, and skips what only gradients use."""
    return graph.walk(roots, _operands)


def _operands(node: Node) -> Sequence[Node]:
    if node.value is not None:
        return ()
    return node.inputs[:1] if node.op == "identity" else node.inputs


def extract(order: Sequence[Node], inputs: Sequence[Node], outputs: Sequence[Node], updates: dict[Node, Node]) -> Graph:
    """A copy of the nodes in `order` that holds no memory, with `inputs` as its placeholders."""
    copies = {node: graph.placeholder(node.shape, node.dtype) for node in inputs}
    for node in order:
        if node in copies:
            continue
        if node.op == "input":
            raise TracedValueError
        operands = [copies[x] for x in _operands(node)]
        copies[node] = operands[0] if node.op == "identity" else node.with_inputs(operands)
    return Graph(
        tuple(copies[node] for node in inputs),
        tuple(copies[node] for node in outputs),
        {copies[old]: copies[new] for old, new in updates.items()},
    )


class _Request:
    """A computation that equals any other of the same structure."""

    def __init__(self, outputs: Sequence[Node], updates: dict[Node, Node]) -> None:
        self.outputs, self.updates = outputs, updates
        self.order = needed([*outputs, *updates, *updates.values()])
        self.inputs: list[Node] = []
        self.storages: list[Storage] = []
        positions: dict[Node, int] = {}
        steps: list[Any] = []
        for node in self.order:
            positions[node] = len(steps)
            if node.value is not None:
                self.inputs.append(node)
                self.storages.append(node.value)
                steps.append((node.shape, node.dtype))
            elif node.op == "identity":
                steps.append(positions[node.inputs[0]])
            elif node.op == "input":
                raise TracedValueError
            else:
                steps.append((node.signature(), *[positions[x] for x in node.inputs]))
        self.key = (*steps, *[positions[node] for node in (*outputs, *updates, *updates.values())], len(outputs))

    def __hash__(self) -> int:
        return hash(self.key)

    def __eq__(self, other: Any) -> bool:
        return bool(self.key == other.key)


@lru_cache(maxsize=2048)
def _compiled(request: _Request, backend: Backend) -> Executable:
    return backend.compile(extract(request.order, request.inputs, request.outputs, request.updates))


def run(outputs: Sequence[Node], updates: dict[Node, Node]) -> None:
    """Gives each of `outputs` its value, and overwrites the storage of each leaf in `updates`."""
    backend = registry.current()
    request = _Request(outputs, updates)
    storages = request.storages
    try:
        executable = _compiled(request, backend)
    finally:
        del request.order, request.inputs, request.storages, request.outputs, request.updates  # Keep only the key.
    for node, array in zip(outputs, executable.run(arrays_on(backend, storages)), strict=True):
        node.value, node.depth = Storage(array, backend), 0
        if not state.tapes and not state.trace:
            node.op, node.inputs, node.params = "input", (), {}


def number(value: float, dtype: str) -> Node:
    """A scalar: a constant in a trace, and otherwise an input."""
    if state.trace or value in LITERALS:
        return graph.constant(value, (), dtype)
    return leaf(_stored_number(value, dtype), (), dtype)


@lru_cache(maxsize=1024)
def _stored_number(value: float, dtype: str) -> Storage:
    return Storage(np.array(value, dtypes.NUMPY[dtype]))
