"""Runs a graph one node at a time."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clarinet.backend.interface import Array, Backend, Executable, Watch
from clarinet.backend.numpy.primitives import compute
from clarinet.graph import Graph, Node, dtypes
from clarinet.graph.program import expand


class NumpyBackend(Backend):
    name = "numpy"

    def upload(self, values: Sequence[NDArray[Any]]) -> list[Array]:
        return [np.array(value, order="C") for value in values]

    def download(self, array: Array) -> NDArray[Any]:
        return np.array(array)

    def write(self, array: Array, value: NDArray[Any]) -> None:
        array[...] = value

    def copy(self, array: Array) -> Array:
        return np.array(array)

    def compile(self, graph: Graph) -> Executable:
        return Interpreter(graph.rewritten(expand))


class Interpreter(Executable):
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.nodes = [node for node in graph.nodes() if node.op != "input"]
        self.results = [*graph.outputs, *graph.updates.values()]
        self.last_reader: dict[Node, Node | None] = {x: node for node in self.nodes for x in node.inputs}
        self.last_reader.update(dict.fromkeys(self.results))

    def run(self, inputs: Sequence[Array], watch: Watch | None = None, times: int = 1) -> list[Array]:
        faults = watch or Watch()
        arrays = dict(zip(self.graph.inputs, inputs, strict=True))
        count = len(self.graph.outputs)
        for _ in range(times):
            results = self._evaluate(dict(arrays), faults)
            if faults.error:
                break
            for node, value in zip(self.graph.updates, results[count:], strict=True):
                arrays[node][...] = value
        if watch is None:
            faults.check()
        return results[:count]

    def _evaluate(self, values: dict[Node, Any], watch: Watch) -> list[NDArray[Any]]:
        with np.errstate(all="ignore"):
            for node in self.nodes:
                operands = [values[x] for x in node.inputs]
                if node.op == "require" and not watch.error and not operands[1].all():
                    watch.error = node.params["fault"].exception(operands[0][~operands[1]][0].item())
                values[node] = _loop(node, operands, watch) if node.op == "loop" else compute(node, operands)
                for x in node.inputs:
                    if self.last_reader[x] is node:
                        values.pop(x, None)
        return [np.array(values[node], order="C") for node in self.results]


def _loop(node: Node, operands: Sequence[NDArray[Any]], watch: Watch) -> list[NDArray[Any]]:
    step: Graph = node.params["step"]
    interpreter, moments = Interpreter(step.rewritten(expand)), range(node.params["length"])
    first_slice = len(operands) - node.params["slices"]
    first_carry = first_slice - len(step.updates)
    carries = [np.array(x) for x in operands[first_carry:first_slice]]
    stacks = [np.empty((len(moments), *x.shape), dtypes.NUMPY[x.dtype]) for x in step.outputs]
    for moment in reversed(moments) if node.params["reverse"] else moments:
        inputs = [*operands[:first_carry], *carries, *(x[moment, ...] for x in operands[first_slice:])]
        for stack, value in zip(stacks, interpreter.run(inputs, watch), strict=True):
            stack[moment] = value
    return carries + stacks
