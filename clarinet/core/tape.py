"""Gradients of eager or traced code."""

import math
from typing import Any, Self

import optree

from clarinet import graph
from clarinet.core.tensor import Tensor, convert, evaluate
from clarinet.core.tracing import state
from clarinet.core.variable import Variable
from clarinet.graph import Node
from clarinet.graph.node import serials


class GradientTape:
    """Records the ops in a `with` block, to differentiate them. Tapes nest, for higher derivatives.

    Trainable Variables are watched when they are read; tensors need `watch`. A tape gives one gradient unless it is
    `persistent`.
    """

    def __init__(self, persistent: bool = False, watch_accessed_variables: bool = True) -> None:
        self.persistent = persistent
        self.watch_accessed_variables = watch_accessed_variables
        self.recording = False
        self._spans: list[list[float]] = []  # The serials of the nodes made inside the block.
        self._watched: dict[Any, dict[Node, None]] = {}

    def __enter__(self) -> Self:
        self.recording = True
        self._spans.append([next(serials), math.inf])
        state.tapes.add(self)
        return self

    def __exit__(self, *error: object) -> None:
        self.recording = False
        self._spans[-1][1] = next(serials)

    def watch(self, tensor: Any) -> None:
        for x in optree.tree_leaves(tensor):
            if not isinstance(x, Tensor | Variable):
                raise TypeError(f"A tape watches tensors and variables, but got {type(x).__name__}.")
            self._watched.setdefault(x, {})[x.value.node] = None

    def note(self, variable: Variable, node: Node) -> None:
        """Called by a Variable that is being read as `node`."""
        if self.recording and (variable in self._watched or (variable.trainable and self.watch_accessed_variables)):
            self._watched.setdefault(variable, {})[node] = None

    def watched_variables(self) -> list[Variable]:
        return [x for x in self._watched if isinstance(x, Variable)]

    def gradient(self, target: Any, sources: Any, output_gradients: Any = None) -> Any:
        """The gradient of the sum of `target` for each of `sources`, or None for one that it does not depend on."""
        if self not in state.tapes:
            raise RuntimeError("This tape has nothing recorded. To ask one tape twice, pass `persistent=True`.")
        targets = [convert(x) for x in optree.tree_leaves(target)]
        upstream = [1] * len(targets) if output_gradients is None else optree.tree_leaves(output_gradients)
        seeds = [
            (x.node, graph.broadcast(convert(seed, x.dtype).node, x.shape))
            for x, seed in zip(targets, upstream, strict=True)
        ]
        leaves, structure = optree.tree_flatten(sources)
        reads = [self._reads(source) for source in leaves]
        shares = iter(graph.gradients(seeds, [node for nodes in reads for node in nodes], self._recorded))
        results: list[Tensor | None] = []
        for nodes in reads:
            parts = [share for _ in nodes if (share := next(shares)) is not None]
            results.append(Tensor(sum(parts[1:], parts[0])) if parts else None)
        if not self.persistent:
            state.tapes.discard(self)
            self._watched.clear()
        evaluate(*targets, *[x for x in results if x is not None])
        return structure.unflatten(results)

    def _recorded(self, node: Node) -> bool:
        return any(start < node.serial < end for start, end in self._spans)

    def _reads(self, source: Any) -> list[Node]:
        if isinstance(source, Tensor) and self._recorded(source.node):
            return [source.node]
        return list(self._watched.get(source, ()))
