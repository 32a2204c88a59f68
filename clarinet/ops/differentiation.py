"""Taking gradients, and choosing what they are."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import optree

from clarinet import graph
from clarinet.core import GradientTape, Tensor, TensorLike, convert, operation
from clarinet.core.kernel import as_gradients
from clarinet.core.tensor import Readable
from clarinet.graph import Node, dtypes
from clarinet.ops.arguments import integers


@operation
def stop_gradient(variable: TensorLike) -> Tensor:
    """The same value, which gradients treat as a constant."""
    return Tensor(graph.stop_gradient(convert(variable).node))


def with_slope(value: Tensor, x: Tensor, slope: Callable[[Tensor], Tensor]) -> Tensor:
    """`value`, an elementwise function of `x` whose derivative is `slope(value)`."""
    return Tensor(graph.with_gradient(value.node, [x.node], lambda upstream, y: [upstream * slope(Tensor(y)).node]))


def _source(x: TensorLike) -> Tensor:
    """`x` as a node of its own, so that other uses of the same tensor do not add to its gradient."""
    node = convert(x).node
    if node.dtype not in dtypes.FLOATS:
        raise TypeError(f"Only floats have gradients, but got dtype {node.dtype}.")
    return Tensor(graph.with_gradient(node, [node], lambda upstream, result: [upstream]))


def grad(f: Callable[..., Any], argnums: int | Sequence[int] = 0) -> Callable[..., Any]:
    """The function that gives the gradient of the sum of `f`, for one of its arguments or for a tuple of them."""

    @functools.wraps(f)
    def gradient(*args: Any, **kwargs: Any) -> Any:
        arguments, places = list(args), integers(argnums)
        if not all(-len(args) <= place < len(args) for place in places):
            raise ValueError(f"`argnums` is {argnums}, but there are {len(args)} positional arguments.")
        with GradientTape(watch_accessed_variables=False) as tape:
            for place in {place % len(args) for place in places}:
                arguments[place] = optree.tree_map(_source, args[place])
            result = f(*arguments, **kwargs)
        sources: Any = arguments[argnums] if isinstance(argnums, int) else tuple(arguments[place] for place in places)
        found = tape.gradient(result, sources)
        return optree.tree_map(lambda x, share: _zeros(x.node) if share is None else share, sources, found)

    return gradient


def _zeros(node: Node) -> Tensor:
    return Tensor(graph.constant(0, node.shape, node.dtype))


def custom_gradient(f: Callable[..., Any]) -> Callable[..., Any]:
    """Decorates a function that returns `(result, backward)`, so that it returns the result.

    `backward(upstream)` returns a gradient, or None, for each tensor among the positional arguments.
    """

    @functools.wraps(f)
    def forward(*args: Any, **kwargs: Any) -> Any:
        given: Any = args
        arguments: Any = optree.tree_map(lambda x: convert(x) if isinstance(x, Readable | np.ndarray) else x, given)
        sources = [x.node for x in optree.tree_leaves(arguments) if isinstance(x, Tensor)]
        with GradientTape() as tape:
            result, backward = f(*arguments, **kwargs)
        if hidden := tape.watched_variables():
            raise ValueError(f'Variable "{hidden[0].path}" would get no gradient. Pass it as a positional argument.')
        leaves, structure = optree.tree_flatten(result)
        outputs = [convert(x).node for x in leaves]

        def shares(position: int, upstream: Node, _: Node) -> list[Node | None]:
            seeds = [Tensor(upstream) if i == position else _zeros(node) for i, node in enumerate(outputs)]
            found = optree.tree_leaves(backward(structure.unflatten(seeds)), none_is_leaf=True)
            return as_gradients(found, sources, "A custom gradient")

        nodes = [graph.with_gradient(node, sources, functools.partial(shares, i)) for i, node in enumerate(outputs)]
        return structure.unflatten(map(Tensor, nodes))

    return forward
