"""Computes lazy nodes, through a cache of executables that is keyed by the graph's structure."""

import threading
from collections.abc import Hashable, Sequence
from functools import lru_cache

import numpy as np

from clarinet import graph, settings
from clarinet.backend import Backend, Executable, registry
from clarinet.core.storage import Storage, arrays_on, overwritten
from clarinet.core.tracing import state
from clarinet.graph import Graph, Node, dtypes
from clarinet.graph.node import LITERALS, placement

MAX_EXECUTABLES = 2048

lazy_nodes = threading.Lock()  # Held to walk them, or to give one its value: threads may share a lazy tensor.
_executables: dict[Hashable, Executable] = {}


def leaf(storage: Storage, shape: Sequence[int], dtype: str) -> Node:
    node = Node("input", (), shape, dtype)
    node.value = storage
    return node


def run(outputs: Sequence[Node]) -> None:
    """Gives each of `outputs` its value, on the device where it was placed."""
    while pending := [node for node in outputs if not node.value]:
        place = pending[0].place
        _advance(place or registry.default(), [node for node in pending if node.place is place])


def _advance(backend: Backend, outputs: Sequence[Node]) -> None:
    """Computes `outputs`, or else what they still await from other devices."""
    with lazy_nodes:
        outline, nodes = graph.outline(outputs)
        storages = [node.value for node in nodes if node.value]
        foreign = [node for node in nodes if node.place and node.place is not backend and not node.value]
        key = outline, backend, settings.chosen.get("matmul_precision")
        executable = _executables.get(key)
        program = None if executable or foreign else graph.extract([], outputs, {})[0]
    if program:
        executable = _executables[key] = backend.compile(program)
        for stale in list(_executables)[:-MAX_EXECUTABLES]:
            _executables.pop(stale, None)
    if executable and not foreign:
        for node, array in zip(outputs, executable.run(arrays_on(backend, storages)), strict=True):
            settle(node, Storage(array, backend))
    else:
        run(foreign[-1:])


def settle(node: Node, value: Storage) -> None:
    """Gives a lazy node its value. It lets go of its inputs, unless a gradient may still need them."""
    with lazy_nodes:
        node.value, node.depth = value, 0
        if not state.tapes and not state.trace:
            node.op, node.inputs, node.params = "input", (), {}


def overwrite(storage: Storage, node: Node) -> None:
    """Copies the value of a computed `node` into `storage`."""
    backend = placement.get() or node.place or registry.default()
    arrays = arrays_on(backend, [storage, node.value])
    _copier(backend, node.shape, node.dtype).run(arrays)
    overwritten(backend, [storage], arrays[:1])


@lru_cache(maxsize=MAX_EXECUTABLES)
def _copier(backend: Backend, shape: graph.Shape, dtype: str) -> Executable:
    target, source = graph.placeholder(shape, dtype), graph.placeholder(shape, dtype)
    return backend.compile(Graph((target, source), (), {target: source}))


def number(value: float, dtype: str) -> Node:
    """A scalar: a constant in a trace, and otherwise an input."""
    if state.trace or value in LITERALS:
        return graph.constant(value, (), dtype)
    return leaf(_stored_number(value, dtype), (), dtype)


@lru_cache(maxsize=1024)
def _stored_number(value: float, dtype: str) -> Storage:
    return Storage(np.array(value, dtypes.NUMPY[dtype]))
