"""A user's own OpenCL code as an op."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from clarinet import graph
from clarinet.core.operation import is_symbolic, symbolic_call
from clarinet.core.tensor import Tensor, TensorLike, convert
from clarinet.graph import Node, dtypes


class Kernel:
    """An op whose `source` is OpenCL C statements, run once for each index `i` of a result that they store in `out`.

    Each name in `inputs`, and `out`, points to a row-major array `x`, with element type `x_t` and sizes `x_shape`.

    The result is like the first input, unless `shape(*input_shapes)` or `dtype` says otherwise. There is one `i` for
    each of its elements, unless `work_items(*input_shapes)` gives their number. `gradient(upstream, result, *inputs)`
    returns a gradient, or None, for each input. `reference(*arrays)` computes the result for the NumPy backend.
    """

    def __init__(
        self,
        name: str,
        inputs: Sequence[str],
        source: str,
        *,
        shape: Callable[..., Sequence[int]] | None = None,
        dtype: Any = None,
        work_items: Callable[..., int] | None = None,
        gradient: Callable[..., Any] | None = None,
        reference: Callable[..., Any] | None = None,
    ) -> None:
        if isinstance(inputs, str) or not inputs or len({*inputs, "i", "out"}) < len(inputs) + 2:
            raise ValueError(f'`inputs` is a list of distinct names other than "i" and "out", but got {inputs!r}.')
        for word in (name, *inputs):
            if not (word.isascii() and word.isidentifier()):
                raise ValueError(f"A kernel and its inputs are named as C variables are, but got {word!r}.")
        self.name = self.__name__ = name
        self._source = graph.Source(name, source, tuple(inputs), reference)
        self._shape, self._work_items, self._gradient = shape, work_items, gradient
        self._dtype = None if dtype is None else dtypes.standardize(dtype)

    def __call__(self, *inputs: TensorLike) -> Any:
        if len(inputs) != len(names := self._source.inputs):
            raise TypeError(f'Kernel "{self.name}" takes {", ".join(names)}, but got {len(inputs)} inputs.')
        if is_symbolic(*inputs):
            return symbolic_call(self, self, inputs, {}).outputs
        nodes = [convert(x).node for x in inputs]
        shapes, dtype = [node.shape for node in nodes], self._dtype or nodes[0].dtype
        shape: graph.Shape = tuple(map(int, self._shape(*shapes))) if self._shape else shapes[0]
        size: int = math.prod(shape)
        count = int(self._work_items(*shapes)) if self._work_items else size
        if min(shape, default=0) < 0 or (size and count < 1):
            raise ValueError(f'Kernel "{self.name}" cannot fill shape {shape} with {count} work-items.')
        operands = [graph.cast(node, _computed(node.dtype)) for node in nodes]
        result = graph.cast(graph.custom(self._source, operands, shape, _computed(dtype), count), dtype)
        if gradient := self._gradient:

            def backward(upstream: Node, value: Node) -> list[Node | None]:
                found = gradient(*map(Tensor, (upstream, value, *nodes)))
                return as_gradients(
                    found if isinstance(found, list | tuple) else [found], nodes, f'Kernel "{self.name}"'
                )

            result = graph.with_gradient(result, nodes, backward)
        return Tensor(result)


def _computed(dtype: str) -> str:
    """Few devices compute in half precision, so the user's code sees floats."""
    return "float32" if dtype in ("float16", "bfloat16") else dtype


def as_gradients(found: Sequence[TensorLike], sources: Sequence[Node], owner: str) -> list[Node | None]:
    """What a user's function returned as the gradients of `sources`, checked."""
    if len(found) != len(sources):
        raise ValueError(f"{owner} returned {len(found)} gradients for {len(sources)} tensors.")
    shares = [None if share is None else convert(share, x.dtype).node for share, x in zip(found, sources, strict=True)]
    for share, x in zip(shares, sources, strict=True):
        if share and share.shape != x.shape:
            raise ValueError(f"{owner} gave a gradient of shape {share.shape}, but its tensor has shape {x.shape}.")
    return shares
