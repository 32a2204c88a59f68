"""Primitives in which data decides where elements go, or whose elements depend on those before them."""

from clarinet.graph.elementwise import cast, where
from clarinet.graph.node import Node, apply, gradient_of
from clarinet.graph.views import broadcast, flip, reshape


def take(x: Node, indices: Node) -> Node:
    """Rows of `x`, in shape (*indices.shape, *x.shape[1:]). Indices are clamped: `require` them to get an error."""
    return Node("take", (x, indices), indices.shape + x.shape[1:], x.dtype)


def scatter(updates: Node, indices: Node, rows: int, combine: str = "add") -> Node:
    """Row r is the sum, maximum or minimum of each `updates[i]` with `indices[i] == r`. Other indices are dropped."""
    assert indices.shape == updates.shape[:1], (updates, indices)
    return Node("scatter", (updates, indices), (rows, *updates.shape[1:]), updates.dtype, combine=combine)


def cumsum(x: Node, axis: int) -> Node:
    return Node("cumsum", (x,), x.shape, x.dtype, axis=axis)


def argsort(x: Node) -> Node:
    """The positions that sort the last axis: ascending, stable, NaNs last."""
    return Node("argsort", (x,), x.shape, "int32")


@gradient_of("take")
def _take_gradient(upstream: Node, result: Node, x: Node, indices: Node) -> list[Node | None]:
    updates = reshape(upstream, (indices.size, *x.shape[1:]))
    return [scatter(updates, reshape(indices, (indices.size,)), x.shape[0]), None]


@gradient_of("scatter")
def _scatter_gradient(upstream: Node, result: Node, updates: Node, indices: Node, combine: str) -> list[Node | None]:
    rows = result.shape[0]
    wide = cast(indices, "int64")
    kept = apply("bitwise_and", apply("less_equal", 0, wide), apply("less", wide, rows))
    kept = broadcast(reshape(kept, indices.shape + (1,) * (updates.ndim - 1)), updates.shape)
    if combine != "add":
        kept = apply("bitwise_and", kept, apply("equal", updates, take(result, indices)))
        upstream = upstream / apply("maximum", scatter(cast(kept, updates.dtype), indices, rows), 1)
    return [where(kept, take(upstream, indices), 0), None]


@gradient_of("cumsum")
def _cumsum_gradient(upstream: Node, result: Node, x: Node, axis: int) -> list[Node]:
    return [flip(cumsum(flip(upstream, axis), axis), axis)]
