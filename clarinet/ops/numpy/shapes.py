"""Ops that give one tensor's elements another arrangement."""

import math
from collections.abc import Sequence

import numpy as np

from clarinet import graph
from clarinet.core import Tensor, TensorLike, convert, operation
from clarinet.core.tensor import host_array
from clarinet.graph import Node
from clarinet.graph.views import replaced
from clarinet.ops.arguments import Axes, Sizes, axes_of, axis_of, integers, one_of, shape_of
from clarinet.ops.conversion import shape


def ndim(x: TensorLike) -> int:
    """The number of axes."""
    return len(shape(x))


@operation
def size(x: TensorLike) -> Tensor:
    """The number of elements."""
    return convert(math.prod(shape(x)))


@operation
def reshape(x: TensorLike, newshape: Sizes) -> Tensor:
    """The same elements in row-major order, in another shape. One size may be -1, for whatever is left."""
    node, wanted = convert(x).node, integers(newshape)
    sizes = wanted
    if wanted.count(-1) == 1 and (known := -math.prod(wanted)):
        sizes = replaced(wanted, wanted.index(-1), node.size // known)
    if math.prod(sizes) != node.size or min(sizes, default=0) < 0:
        raise ValueError(f"Shape {node.shape} cannot be reshaped to {wanted}.")
    return Tensor(graph.reshape(node, sizes))


@operation
def ravel(x: TensorLike) -> Tensor:
    """All the elements along one axis."""
    return reshape(x, -1)


def with_axis(x: TensorLike, axis: int | None) -> tuple[Tensor, int]:
    """A tensor and a non-negative axis of it. As in NumPy, an axis of None flattens the tensor."""
    tensor = ravel(x) if axis is None else convert(x)
    return tensor, axis_of(axis or 0, tensor.ndim)


@operation
def expand_dims(x: TensorLike, axis: Sizes) -> Tensor:
    """Adds axes of size 1, at these positions of the result."""
    node = convert(x).node
    sizes = list(node.shape)
    for new in sorted(axes_of(axis, node.ndim + len(integers(axis)))):
        sizes.insert(new, 1)
    return Tensor(graph.reshape(node, sizes))


@operation
def squeeze(x: TensorLike, axis: Axes = None) -> Tensor:
    """Removes the given axes of size 1, or all of them."""
    node = convert(x).node
    axes = axes_of(axis, node.ndim)
    if axis is not None and any(node.shape[each] != 1 for each in axes):
        raise ValueError(f"Only axes of size 1 can be squeezed, but got axis {axis} of shape {node.shape}.")
    return Tensor(graph.reshape(node, [n for each, n in enumerate(node.shape) if n != 1 or each not in axes]))


@operation
def transpose(x: TensorLike, axes: Sequence[int] | None = None) -> Tensor:
    """Puts the axes in the order given, or reverses them."""
    node = convert(x).node
    order = range(node.ndim)[::-1] if axes is None else axes_of(axes, node.ndim)
    if len(order) != node.ndim:
        raise ValueError(f"Transposing shape {node.shape} takes {node.ndim} axes, but got {axes}.")
    return Tensor(graph.transpose(node, order))


@operation
def swapaxes(x: TensorLike, axis1: int, axis2: int) -> Tensor:
    """Exchanges two axes."""
    order = list(range(ndim(x)))
    first, second = axis_of(axis1, len(order)), axis_of(axis2, len(order))
    order[first], order[second] = second, first
    return transpose(x, order)


@operation
def moveaxis(x: TensorLike, source: Sizes, destination: Sizes) -> Tensor:
    """Moves axes to new positions. The others keep their order."""
    node = convert(x).node
    sources, destinations = axes_of(source, node.ndim), axes_of(destination, node.ndim)
    if len(sources) != len(destinations):
        raise ValueError(f"Each moved axis needs one destination, but got {source} and {destination}.")
    order = [axis for axis in range(node.ndim) if axis not in sources]
    for position, axis in sorted(zip(destinations, sources, strict=True)):
        order.insert(position, axis)
    return Tensor(graph.transpose(node, order))


@operation
def broadcast_to(x: TensorLike, shape: Sizes) -> Tensor:
    """Repeats `x` along new leading axes and its axes of size 1."""
    node, sizes = convert(x).node, shape_of(shape)
    if node.ndim > len(sizes) or any(
        old not in (1, new) for old, new in zip(node.shape[::-1], sizes[::-1], strict=False)
    ):
        raise ValueError(f"Shape {node.shape} cannot be broadcast to {sizes}.")
    return Tensor(graph.broadcast(node, sizes))


@operation
def flip(x: TensorLike, axis: Axes = None) -> Tensor:
    """Reverses the given axes, or all of them."""
    node = convert(x).node
    for each in axes_of(axis, node.ndim):
        node = graph.flip(node, each)
    return Tensor(node)


@operation
def fliplr(x: TensorLike) -> Tensor:
    """Reverses the second axis."""
    return flip(x, 1)


@operation
def flipud(x: TensorLike) -> Tensor:
    """Reverses the first axis."""
    return flip(x, 0)


@operation
def rot90(array: TensorLike, k: int = 1, axes: tuple[int, int] = (0, 1)) -> Tensor:
    """Turns by `k` right angles, from the first of `axes` towards the second."""
    result = convert(array)
    first, second = axes_of(axes, result.ndim)
    for _ in range(k % 4):
        result = swapaxes(flip(result, second), first, second)
    return result


@operation
def roll(x: TensorLike, shift: Sizes, axis: Axes = None) -> Tensor:
    """Shifts elements along axes, or along the flattened tensor. Those that leave one end enter at the other."""
    if axis is None:
        return reshape(roll(ravel(x), shift, 0), shape(x))
    node = convert(x).node
    for steps, each in np.broadcast(integers(shift), integers(axis)):
        along = axis_of(each, node.ndim)
        whole = range(node.shape[along])
        if cut := -int(steps) % (len(whole) or 1):
            node = graph.concatenate([graph.narrow(node, along, part) for part in (whole[cut:], whole[:cut])], along)
    return Tensor(node)


def take_along(x: Node, indices: Node, axis: int) -> Node:
    """`graph.take` along any axis, for indices that need no check."""
    rows = graph.take(moveaxis(Tensor(x), axis, 0).node, indices)
    return moveaxis(Tensor(rows), range(indices.ndim), range(axis, axis + indices.ndim)).node


def _stretched(x: Node, axis: int, outer: int, inner: int) -> Node:
    """Repeats a whole axis `outer` times, and each of its elements `inner` times."""
    size = x.shape[axis]
    if outer == inner == 1:
        return x
    spread = graph.reshape(x, replaced(x.shape, axis, 1, size, 1))
    spread = graph.broadcast(spread, replaced(x.shape, axis, outer, size, inner))
    return graph.reshape(spread, replaced(x.shape, axis, outer * size * inner))


@operation
def tile(x: TensorLike, repeats: Sizes) -> Tensor:
    """Lays copies of `x` side by side, `repeats` of them along each of the last axes."""
    node, counts = convert(x).node, shape_of(repeats)
    node = graph.reshape(node, (1,) * (len(counts) - node.ndim) + node.shape)
    for axis, count in enumerate(counts, node.ndim - len(counts)):
        node = _stretched(node, axis, count, 1)
    return Tensor(node)


@operation
def repeat(x: TensorLike, repeats: Sizes, axis: int | None = None) -> Tensor:
    """Repeats each element along `axis`, all equally often or each by its own count."""
    x, axis = with_axis(x, axis)
    counts = shape_of(repeats)
    if len(counts) == 1:
        return Tensor(_stretched(x.node, axis, 1, counts[0]))
    if len(counts) != x.shape[axis]:
        raise ValueError(f"Axis {axis} of shape {x.shape} cannot be repeated by {len(counts)} counts.")
    return Tensor(take_along(x.node, convert(np.arange(len(counts), dtype="int32").repeat(counts)).node, axis))


@operation
def pad(x: TensorLike, pad_width: TensorLike, mode: str = "constant", constant_values: float | None = None) -> Tensor:
    """Adds (before, after) cells to each axis. `mode` is "constant", "reflect", "symmetric", "edge" or "wrap"."""
    one_of("mode", mode, ("constant", "reflect", "symmetric", "edge", "wrap"))
    node, given = convert(x).node, np.asarray(pad_width)
    if given.shape not in ((), (1,), (2,), (1, 1), (1, 2), (node.ndim, 1), (node.ndim, 2)) or (given < 0).any():
        raise ValueError(f"Shape {node.shape} needs a non-negative (before, after) for each axis, but got {pad_width}.")
    widths = np.broadcast_to(given, (node.ndim, 2)).tolist()
    if mode == "constant":
        return Tensor(graph.pad(node, widths, host_array(constant_values or 0, node.dtype).item()))
    if constant_values is not None:
        raise ValueError(f'`constant_values` is for the mode "constant", but the mode is {mode!r}.')
    for axis, width in enumerate(widths):
        if any(width):
            sources = np.pad(np.arange(node.shape[axis], dtype="int32"), width, mode)  # type: ignore[call-overload]
            node = take_along(node, convert(sources).node, axis)
    return Tensor(node)
