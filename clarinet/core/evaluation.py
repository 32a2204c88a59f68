"""Computes lazy nodes, through a cache of executables that is keyed by the graph's structure."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from clarinet import graph, settings
from clarinet.backend import Backend, Executable, registry
from clarinet.core.storage import Storage, arrays_on
from clarinet.core.tracing import state
from clarinet.graph import Graph, Node, dtypes
from clarinet.graph.node import LITERALS


def leaf(storage: Storage, shape: Sequence[int], dtype: str) -> Node:
    node = graph.placeholder(shape, dtype)
    node.value = storage
    return node


@lru_cache(maxsize=2048)
def _compiled(program: Graph, backend: Backend, precision: str | None) -> Executable:
    return backend.compile(program)


def run(outputs: Sequence[Node], updates: dict[Node, Node]) -> None:
    """Gives each of `outputs` its value, and overwrites the storage of each leaf in `updates`."""
    backend = registry.current()
    program, known = graph.extract(list(updates), outputs, updates)
    executable = _compiled(program, backend, settings.chosen.get("matmul_precision"))
    arrays = executable.run(arrays_on(backend, [node.value for node in (*updates, *known)]))
    for node, array in zip(outputs, arrays, strict=True):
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
