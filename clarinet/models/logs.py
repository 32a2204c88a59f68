"""Brings a step's logs to the host."""

import collections
import functools
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from clarinet import graph
from clarinet.backend.numpy import NumpyBackend
from clarinet.core import Trace, convert

Logs = dict[str, Any]


def flattened(logs: Mapping[str, Any] | None) -> Logs:
    """`logs` in order of name, with the items of a nested dict in its place."""
    if not isinstance(logs, Mapping | None):
        raise TypeError(f"A step must return a dict of logs, but returned {type(logs).__name__}.")
    flat: Logs = {}
    for name, value in (logs or {}).items():
        flat.update(flattened(value) if isinstance(value, Mapping) else {name: value})
    return dict(sorted(flat.items()))


def downloaded(logs: Logs) -> Logs:
    """Each log as a float, or as an array if it has several values."""
    arrays = {name: np.asarray(value) for name, value in logs.items()}
    return {name: array if array.ndim else float(array) for name, array in arrays.items()}


class LazyLogs(collections.UserDict[str, Any]):
    """Logs that wait for their step only if somebody looks at them."""

    def __init__(self, read: Callable[[], Logs]) -> None:
        self._read = read

    @functools.cached_property
    def data(self) -> Logs:  # type: ignore[override]
        return self._read()

    def copy(self) -> Logs:  # type: ignore[override]
        return dict(self.data)


class MetricReader:
    """Computes the metrics' results on the host from copies of their few Variables, which compiles no kernel."""

    def __init__(self, results: Callable[[], Logs]) -> None:
        with Trace() as trace:
            nodes = {name: convert(value).node for name, value in flattened(results()).items()}
        self.names, outputs = list(nodes), list(nodes.values())
        program, known = graph.extract(list(trace.initial.values()), outputs, {})
        self.storages = [variable.storage for variable in trace.initial] + [node.value for node in known]
        self.executable = NumpyBackend().compile(program)

    def __call__(self) -> Logs:
        results = self.executable.run([storage.numpy() for storage in self.storages])
        return dict(zip(self.names, results, strict=True))
