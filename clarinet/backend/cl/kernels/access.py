"""Which element of its operand a view reads."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

from clarinet.backend.cl.kernels.index import ZERO, Index
from clarinet.graph import Node

STRIDED_VIEWS = frozenset({"reshape", "transpose", "broadcast", "slice", "window"})
VIEWS = STRIDED_VIEWS | {"pad"}


def source_index(view: Node, index: Index) -> Index:
    """The flat index into the operand of a strided view, for a flat index into the view."""
    if view.op == "reshape":
        return index
    strides, offset = _layout(view)
    axes: list[tuple[int, int]] = []  # (size, stride), innermost first; axes that run on from each other are one.
    for size, stride in zip(reversed(view.shape), reversed(strides), strict=True):
        if axes and stride == axes[-1][0] * axes[-1][1]:
            axes[-1] = (axes[-1][0] * size, axes[-1][1])
        elif size > 1:
            axes.append((size, stride))
    total = ZERO + offset
    for position, (size, stride) in enumerate(axes, 1):
        index, coordinate = divmod(index, size) if position < len(axes) else (ZERO, index)
        total += coordinate * stride
    return total.recombined()


def _layout(view: Node) -> tuple[Sequence[int], int]:
    shape = view.inputs[0].shape
    strides = [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    match view.op:
        case "transpose":
            return [strides[axis] for axis in view.params["axes"]], 0
        case "broadcast":
            return [stride if size > 1 else 0 for size, stride in zip(shape, strides, strict=True)], 0
        case "slice":
            steps = list(zip(view.params["ranges"], strides, strict=True))
            return [r.step * stride for r, stride in steps], sum(r.start * stride for r, stride in steps)
    axis = view.params["axis"]
    strides[axis : axis + 1] = [strides[axis] * view.params["stride"], strides[axis] * view.params["dilation"]]
    return strides, 0


def around(node: Node, axis: int, index: Index) -> tuple[Index, Index, Index]:
    """A flat index as (before, on, after) `axis`."""
    rest, after = divmod(index, math.prod(node.shape[axis + 1 :]))
    before, on = divmod(rest, node.shape[axis]) if math.prod(node.shape[:axis]) > 1 else (ZERO, rest)
    return before, on, after


def flat(node: Node, axis: int, before: Index, on: Index, after: Index) -> Index:
    return ((before * node.shape[axis] + on) * math.prod(node.shape[axis + 1 :]) + after).recombined()


class Piece(NamedTuple):
    """An input of a pad or a concatenation. It gives the element, from `source`, if `position` is in [0, `size`)."""

    node: Node
    source: Index
    position: Index
    size: int

    @property
    def certain(self) -> bool:
        low, high = self.position.limits()
        return low >= 0 and high < self.size


def pieces(node: Node, index: Index) -> list[Piece] | None:
    """The inputs that may give the element at `index`, or None if a vector's lanes may fall in different ones."""
    axis = node.params["axis"]
    sizes = [x.shape[axis] for x in node.inputs]
    starts = list(itertools.accumulate(sizes[:-1], initial=node.params.get("before", 0)))
    before, on, after = around(node, axis, index)
    step = math.gcd(*starts, *sizes) if on.lane else 1
    position, rest = divmod(on, step)
    if position.lane:
        return None
    found = []
    for x, start, size in zip(node.inputs, starts, sizes, strict=True):
        inside, count = position + -(start // step), size // step
        low, high = inside.limits()
        if high >= 0 and low < count:
            found.append(Piece(x, flat(x, axis, before, inside.within(count) * step + rest, after), inside, count))
    return found
