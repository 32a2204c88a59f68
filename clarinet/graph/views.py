"""Primitives that rearrange elements and compute nothing."""

import math
from collections.abc import Sequence

from clarinet.graph.node import Node, gradient_of

Padding = tuple[tuple[int, int], ...]


def replaced(shape: Sequence[int], axis: int, *sizes: int) -> tuple[int, ...]:
    """`shape` with `sizes` in the place of one axis."""
    return (*shape[:axis], *sizes, *shape[axis + 1 :])


def reshape(x: Node, shape: Sequence[int]) -> Node:
    assert math.prod(shape) == x.size, (x, shape)
    return x if tuple(shape) == x.shape else Node("reshape", (x,), shape, x.dtype)


def transpose(x: Node, axes: Sequence[int]) -> Node:
    if list(axes) == list(range(x.ndim)):
        return x
    return Node("transpose", (x,), [x.shape[axis] for axis in axes], x.dtype, axes=tuple(axes))


def broadcast(x: Node, shape: Sequence[int]) -> Node:
    """Repeats `x` along new leading axes and along its axes of size 1."""
    x = reshape(x, (1,) * (len(shape) - x.ndim) + x.shape)
    assert all(old in (1, new) for old, new in zip(x.shape, shape, strict=True)), (x, shape)
    return x if tuple(shape) == x.shape else Node("broadcast", (x,), shape, x.dtype)


def strided_slice(x: Node, ranges: Sequence[range]) -> Node:
    """The elements at one range of positions on each axis. Steps may be negative."""
    if all(positions == range(size) for positions, size in zip(ranges, x.shape, strict=True)):
        return x
    return Node("slice", (x,), [len(positions) for positions in ranges], x.dtype, ranges=tuple(ranges))


def narrow(x: Node, axis: int, positions: range) -> Node:
    return strided_slice(x, [positions if a == axis else range(size) for a, size in enumerate(x.shape)])


def flip(x: Node, axis: int) -> Node:
    return narrow(x, axis, range(x.shape[axis])[::-1])


def pad(x: Node, widths: Sequence[tuple[int, int]], fill: float = 0) -> Node:
    """Adds (before, after) cells of `fill` to each axis. A negative width crops."""
    for axis, (before, after) in enumerate(widths):
        x = pad_axis(x, axis, before, after, fill)
    return x


def pad_axis(x: Node, axis: int, before: int, after: int, fill: float = 0) -> Node:
    size = x.shape[axis] + before + after
    x = narrow(x, axis, range(max(-before, 0), x.shape[axis] - max(-after, 0)))
    if x.shape[axis] == size:
        return x
    before = min(max(before, 0), size)
    return Node("pad", (x,), replaced(x.shape, axis, size), x.dtype, axis=axis, before=before, fill=fill)


def dilate(x: Node, axis: int, step: int) -> Node:
    """Puts `step - 1` zeros between neighbours."""
    size = x.shape[axis]
    if step == 1 or size <= 1:
        return x
    spread = pad_axis(reshape(x, replaced(x.shape, axis, size, 1)), axis + 1, 0, step - 1)
    return narrow(reshape(spread, replaced(x.shape, axis, size * step)), axis, range((size - 1) * step + 1))


def concatenate(parts: Sequence[Node], axis: int) -> Node:
    if len(parts) == 1:
        return parts[0]
    shape = replaced(parts[0].shape, axis, sum(part.shape[axis] for part in parts))
    return Node("concatenate", parts, shape, parts[0].dtype, axis=axis)


def window(x: Node, axis: int, size: int, stride: int, dilation: int = 1) -> Node:
    """Replaces an axis by two, (position, tap), with the element at `position * stride + tap * dilation`."""
    count = max((x.shape[axis] - (size - 1) * dilation - 1) // stride + 1, 0)
    shape = replaced(x.shape, axis, count, size)
    if size == 1:
        return reshape(narrow(x, axis, range(0, x.shape[axis], stride)), shape)
    return Node("window", (x,), shape, x.dtype, axis=axis, stride=stride, dilation=dilation)


@gradient_of("reshape")
def _reshape_gradient(upstream: Node, result: Node, x: Node) -> list[Node]:
    return [reshape(upstream, x.shape)]


@gradient_of("transpose")
def _transpose_gradient(upstream: Node, result: Node, x: Node, axes: tuple[int, ...]) -> list[Node]:
    return [transpose(upstream, [axes.index(axis) for axis in range(x.ndim)])]


@gradient_of("slice")
def _slice_gradient(upstream: Node, result: Node, x: Node, ranges: tuple[range, ...]) -> list[Node]:
    for axis, positions in enumerate(ranges):
        if positions.step < 0:
            upstream, positions = flip(upstream, axis), positions[::-1]
        upstream = dilate(upstream, axis, positions.step)
        before = positions.start if positions else 0
        upstream = pad_axis(upstream, axis, before, x.shape[axis] - before - upstream.shape[axis])
    return [upstream]


@gradient_of("pad")
def _pad_gradient(upstream: Node, result: Node, x: Node, axis: int, before: int, fill: float) -> list[Node]:
    return [narrow(upstream, axis, range(before, before + x.shape[axis]))]


@gradient_of("concatenate")
def _concatenate_gradient(upstream: Node, result: Node, *parts: Node, axis: int) -> list[Node]:
    starts = [sum(part.shape[axis] for part in parts[:count]) for count in range(len(parts) + 1)]
    return [narrow(upstream, axis, range(starts[i], starts[i + 1])) for i in range(len(parts))]


@gradient_of("window")
def _window_gradient(upstream: Node, result: Node, x: Node, axis: int, stride: int, dilation: int) -> list[Node]:
    """Overlap-add. Each run of `stride` taps tiles the axis without overlap, so it is a shifted view."""
    count = result.shape[axis]
    taps = dilate(upstream, axis + 1, dilation)
    taps = pad_axis(taps, axis + 1, 0, -taps.shape[axis + 1] % stride)
    runs = []
    for start in range(0, taps.shape[axis + 1], stride):
        run = reshape(narrow(taps, axis + 1, range(start, start + stride)), replaced(x.shape, axis, count * stride))
        runs.append(pad_axis(run, axis, start, x.shape[axis] - start - count * stride))
    return [sum(runs[1:], runs[0])]
