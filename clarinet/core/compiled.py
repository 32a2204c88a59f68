"""Compiles a Python function of tensors and variables into one executable for each shape of its arguments."""

import functools
import threading
from collections.abc import Callable
from typing import Any

import numpy as np
import optree

from clarinet import graph, settings
from clarinet.backend import Backend, Watch, registry
from clarinet.core import evaluation
from clarinet.core.storage import Storage, arrays_on, overwritten
from clarinet.core.tensor import Readable, Tensor, convert, evaluate
from clarinet.core.tracing import Trace, state
from clarinet.core.variable import Variable
from clarinet.graph.node import placement

MAX_TRACES = 256


class _Traced:
    """One trace of a function, compiled for one backend."""

    def __init__(self, body: Callable[..., Any], structure: Any, leaves: list[Any], backend: Backend) -> None:
        with Trace() as trace:
            stand_ins = [Tensor(graph.placeholder(x.shape, x.dtype)) if isinstance(x, Tensor) else x for x in leaves]
            arguments = [x.node for x in stand_ins if isinstance(x, Tensor)]
            args, kwargs = structure.unflatten(stand_ins)
            results, self.structure = optree.tree_flatten(body(*args, **kwargs))
            outputs = [x.value.node for x in results if isinstance(x, Readable)]
        self.results = [Tensor if isinstance(x, Readable) else x for x in results]
        self.output_types = [(node.shape, node.dtype) for node in outputs]
        self.assigned: list[Variable] = [v for v, node in trace.initial.items() if trace.latest[v] is not node]
        updates = {trace.initial[v]: trace.latest[v] for v in self.assigned}
        variables = list(dict.fromkeys([*self.assigned, *trace.initial]))
        with evaluation.lazy_nodes:
            program, self.captured = graph.extract(
                [*map(trace.initial.__getitem__, variables), *arguments], outputs, updates
            )
        self.state = [variable.storage for variable in variables]
        self.written = self.state[: len(self.assigned)]
        self.given = [x for x in leaves if isinstance(x, Variable)]  # Keeps their ids, which key this trace, unique.
        self.backend = backend
        self.executable = backend.compile(program)

    def run(self, tensors: list[Tensor], watch: Watch | None, times: int) -> Any:
        evaluate(*tensors)
        for variable in self.assigned:
            variable.release_readers()
        backend = self.backend
        inputs = arrays_on(backend, self.state + [node.value for node in self.captured])
        # Each argument has an allocation of its own, so that the layout is the same wherever they came from.
        inputs[len(self.state) : len(self.state)] = [arrays_on(backend, [x.node.value])[0] for x in tensors]
        try:
            arrays = self.executable.run(inputs, watch, times)
        finally:
            overwritten(backend, self.written, inputs[: len(self.written)])
        outputs = (
            Tensor(evaluation.leaf(Storage(array, backend), shape, dtype))
            for array, (shape, dtype) in zip(arrays, self.output_types, strict=True)
        )
        return self.structure.unflatten([next(outputs) if x is Tensor else x for x in self.results])


class Function:
    """A function that is traced once for each shape of its arguments, and replayed from then on.

    Tensors and arrays are its inputs; any other argument is part of the trace. Its assignments to Variables take
    effect together at its end, or not at all if a check in it fails.
    """

    def __init__(self, body: Callable[..., Any]) -> None:
        functools.update_wrapper(self, body, updated=())
        self._body = body
        self._traces: dict[Any, _Traced] = {}
        self._lock = threading.RLock()

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if state.trace or (state.tapes and any(tape.recording for tape in state.tapes)):
            return self._body(*args, **kwargs)
        return self.replay(args, kwargs)

    def __get__(self, instance: Any, owner: type | None = None) -> "Function":
        if instance is None:
            return self
        bound = vars(instance)[self._body.__name__] = Function(self._body.__get__(instance))
        return bound

    def replay(
        self, args: tuple[Any, ...], kwargs: dict[str, Any] | None = None, watch: Watch | None = None, times: int = 1
    ) -> Any:
        """Queues `times` calls and returns the last result. Faults go to `watch`, so that the host need not wait."""
        arguments: Any = (args, kwargs or {})
        leaves, structure = optree.tree_flatten(arguments)
        leaves = [convert(x) if isinstance(x, np.ndarray) else x for x in leaves]
        tensors = [x for x in leaves if isinstance(x, Tensor)]
        # Like an op, it runs where its arguments were placed. A watch belongs to the backend in use.
        if not (watch or placement.get()) and (places := [x.node.place for x in tensors if x.node.place]):
            with graph.placed(places[0]):
                return self.replay(args, kwargs, watch, times)
        backend = registry.current()
        key = (structure, backend, settings.chosen.get("matmul_precision"), *map(_signature, leaves))
        with self._lock:
            traced = self._traces.get(key)
            if traced is None:
                if len(self._traces) >= MAX_TRACES:
                    del self._traces[next(iter(self._traces))]
                traced = self._traces[key] = _Traced(self._body, structure, leaves, backend)
        return traced.run(tensors, watch, times)


def _signature(leaf: Any) -> Any:
    if isinstance(leaf, Tensor):
        return leaf.node.shape, leaf.node.dtype
    return id(leaf) if isinstance(leaf, Variable) else (type(leaf), leaf)


def function(body: Callable[..., Any]) -> Function:
    """Compiles `body` as `fit` compiles its step. See `Function`."""
    return Function(body)
