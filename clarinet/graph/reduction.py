"""Primitives that combine elements along axes. A reduced axis stays, with size 1."""

import math
from collections.abc import Iterable

from clarinet.graph import dtypes
from clarinet.graph.elementwise import cast, where
from clarinet.graph.node import Node, apply, constant, definition_of, gradient_of, iota
from clarinet.graph.views import broadcast, narrow, replaced, reshape

FEW = 9  # A reduction this short is best unrolled.


def neutral(combine: str, dtype: str) -> float:
    """The value that `combine` leaves any other unchanged by."""
    lowest, highest = dtypes.limits(dtype)
    return {"add": 0, "multiply": 1, "maximum": lowest, "minimum": highest}[combine]


def _reduced(op: str, x: Node, axes: Iterable[int], **params: str) -> Node:
    axes = tuple(sorted(axis for axis in axes if x.shape[axis] != 1))
    shape = [1 if axis in axes else size for axis, size in enumerate(x.shape)]
    return Node(op, (x,), shape, x.dtype, axes=axes, **params)


def reduce(x: Node, combine: str, axes: Iterable[int]) -> Node:
    """Folds `axes` with "add", "multiply", "maximum" or "minimum"."""
    result = _reduced("reduce", x, axes, combine=combine)
    return result if result.params["axes"] else x


def variance(x: Node, axes: Iterable[int]) -> Node:
    """The biased variance. It is a composite so that a backend can take it in one pass without losing digits."""
    return _reduced("variance", x, axes)


def argmax(x: Node, axis: int, dtype: str = "int32") -> Node:
    """The first position of the largest element, or of a NaN."""
    size = x.shape[axis]
    if 0 < size <= FEW and axis < x.ndim - 1:
        return _running_argmax(x, axis, dtype)
    found = apply("equal", x, broadcast(reduce(x, "maximum", [axis]), x.shape))
    if x.dtype in dtypes.FLOATS:
        found = apply("bitwise_or", found, apply("not_equal", x, x))
    positions = broadcast(reshape(iota(size, dtype), replaced([1] * x.ndim, axis, size)), x.shape)
    return reduce(where(found, positions, size - 1), "minimum", [axis])


def _running_argmax(x: Node, axis: int, dtype: str) -> Node:
    """One elementwise pass, so that a pool's inputs need not be in memory to be compared with their maximum."""
    best, *others = [narrow(x, axis, range(position, position + 1)) for position in range(x.shape[axis])]
    winner = constant(0, best.shape, dtype)
    for position, other in enumerate(others, 1):
        stays = apply("bitwise_or", apply("less_equal", other, best), apply("not_equal", best, best))
        best, winner = where(stays, best, other), where(stays, winner, position)
    return winner


def _share(x: Node, axes: tuple[int, ...]) -> float:
    """Each element's weight in a mean."""
    count = math.prod(x.shape[axis] for axis in axes)
    return 1 / count if count else float("nan")


def _centred(x: Node, axes: tuple[int, ...]) -> Node:
    return x - broadcast(reduce(x, "add", axes) * _share(x, axes), x.shape)


@definition_of("variance")
def _variance(x: Node, axes: tuple[int, ...]) -> Node:
    deviation = _centred(x, axes)
    return reduce(deviation * deviation, "add", axes) * _share(x, axes)


@gradient_of("variance")
def _variance_gradient(upstream: Node, result: Node, x: Node, axes: tuple[int, ...]) -> list[Node]:
    return [_centred(x, axes) * broadcast(upstream * (2 * _share(x, axes)), x.shape)]


@gradient_of("reduce")
def _reduce_gradient(upstream: Node, result: Node, x: Node, axes: tuple[int, ...], combine: str) -> list[Node]:
    def count(mask: Node) -> Node:
        return reduce(cast(mask, x.dtype), "add", axes)

    if combine == "add":
        return [broadcast(upstream, x.shape)]
    if combine == "multiply":
        # The product of the other elements, without a division by zero. A lone zero stays in it as a factor, so
        # that second derivatives see it.
        zero = apply("equal", x, 0)
        nonzero, zeros = where(zero, 1, x), where(zero, x, 0)
        others = broadcast(upstream * reduce(nonzero, "multiply", axes), x.shape) / nonzero
        other_zeros = broadcast(count(zero), x.shape) - cast(zero, x.dtype)
        lone_zero = broadcast(reduce(zeros, "add", axes), x.shape) - zeros
        factor = where(apply("equal", other_zeros, 1), lone_zero, constant(0, x.shape, x.dtype))
        return [others * where(apply("equal", other_zeros, 0), 1, factor)]
    chosen = apply("equal", x, broadcast(result, x.shape))
    return [where(chosen, broadcast(upstream / count(chosen), x.shape), 0)]


@gradient_of("broadcast")
def _broadcast_gradient(upstream: Node, result: Node, x: Node) -> list[Node]:
    return [reduce(upstream, "add", [axis for axis, size in enumerate(x.shape) if size == 1])]
