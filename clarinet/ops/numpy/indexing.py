"""Picking elements by index. An index that is out of range is an error, even when it comes from data."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from clarinet import graph
from clarinet.core import Tensor, TensorLike, convert, operation
from clarinet.core.tensor import broadcast_together
from clarinet.graph import Node
from clarinet.ops.arguments import checked_indices, positions, shape_of
from clarinet.ops.numpy.logic import nonzero
from clarinet.ops.numpy.shapes import moveaxis, take_along, with_axis


def flat_indices(indices: Sequence[Node], sizes: Sequence[int]) -> Node:
    """The row-major position that one index for each axis points to. The indices are broadcast together."""
    dtype = "int32" if math.prod(sizes) < 2**31 else "int64"
    flat, *rest = (graph.cast(index, dtype) for index in broadcast_together(*map(Tensor, indices)))
    for index, size in zip(rest, sizes[1:], strict=True):
        flat = flat * size + index
    return flat


def gather(x: Node, indices: Sequence[Node]) -> Node:
    """`x[*indices]`, for indices that need no check."""
    leading, trailing = x.shape[: len(indices)], x.shape[len(indices) :]
    return graph.take(graph.reshape(x, (math.prod(leading), *trailing)), flat_indices(indices, leading))


@operation
def take(x: TensorLike, indices: TensorLike, axis: int | None = None) -> Tensor:
    """The slices at `indices` along `axis`, which the axes of `indices` replace."""
    x, axis = with_axis(x, axis)
    return Tensor(take_along(x.node, checked_indices(indices, x.shape[axis]), axis))


@operation
def take_along_axis(x: TensorLike, indices: TensorLike, axis: int | None = None) -> Tensor:
    """For each position on the other axes, the elements at its own `indices` along `axis`."""
    x, axis = with_axis(x, axis)
    chosen = checked_indices(indices, x.shape[axis])
    if chosen.ndim != x.ndim:
        raise ValueError(f"Indices into shape {x.shape} need {x.ndim} axes, but got shape {chosen.shape}.")
    return pick(x, Tensor(chosen), axis)


def pick(x: Tensor, indices: Tensor, axis: int) -> Tensor:
    """`take_along_axis`, for indices that need no check."""
    grid = [positions((size,) + (1,) * (x.ndim - each - 1), 0) for each, size in enumerate(x.shape)]
    grid[axis] = indices.node
    return Tensor(gather(x.node, grid))


@operation
def unravel_index(indices: TensorLike, shape: Sequence[int]) -> tuple[Tensor, ...]:
    """The index on each axis of `shape` that row-major positions stand for."""
    sizes = shape_of(shape)
    flat = Tensor(checked_indices(indices, math.prod(sizes)))
    return tuple(flat // math.prod(sizes[axis + 1 :]) % size for axis, size in enumerate(sizes))


def _entries(key: Any, shape: tuple[int, ...]) -> list[Any]:
    """The key as None, Ellipsis, slices, integers and tensors. A mask becomes one tensor for each axis it covers."""
    parts: list[Any] = []
    for part in key if isinstance(key, tuple) else (key,):
        if isinstance(part, bool | np.bool_):
            raise TypeError("True and False are not indices.")
        plain = part is None or part is Ellipsis or isinstance(part, slice | int | np.integer)
        parts.append(part if plain else convert(part, "int32" if isinstance(part, list) and not part else None))
    masks = [isinstance(part, Tensor) and part.dtype == "bool" for part in parts]
    spans = [x.ndim if mask else int(x is not None and x is not Ellipsis) for x, mask in zip(parts, masks, strict=True)]
    ellipses = sum(part is Ellipsis for part in parts)
    if sum(spans) > len(shape) or ellipses > 1:
        raise IndexError(f"Shape {shape} takes at most {len(shape)} indices and one ellipsis.")
    entries: list[Any] = []
    axis = 0
    for part, mask, span in zip(parts, masks, spans, strict=True):
        if mask and (part.shape != shape[axis : axis + span] or not span):
            raise IndexError(f"A mask of shape {part.shape} does not fit axis {axis} of shape {shape}.")
        entries.extend(nonzero(part) if mask else [part])
        axis += len(shape) - sum(spans) if part is Ellipsis else span
    return entries if ellipses else [*entries, Ellipsis]


@operation
def get_item(x: TensorLike, key: Any) -> Tensor:
    """`x[key]`, by NumPy's rules. The size of a selection by a mask is data, so that cannot be compiled."""
    node = convert(x).node
    entries = _entries(key, node.shape)
    skipped = node.ndim - sum(entry is not None for entry in entries) + 1
    ranges: list[range] = []
    sizes: list[int] = []
    arrays: dict[int, Node] = {}  # By the axis of the sliced tensor that each one indexes.
    for entry in entries:
        for part in [slice(None)] * skipped if entry is Ellipsis else [entry]:
            if part is None:
                sizes.append(1)
                continue
            whole = range(node.shape[len(ranges)])
            if isinstance(part, Tensor):
                arrays[len(sizes)] = checked_indices(part, len(whole))
                part = slice(None)
            if isinstance(part, slice):
                ranges.append(whole[part])
                sizes.append(len(ranges[-1]))
            elif -len(whole) <= part < len(whole):
                ranges.append(range(whole[part], whole[part] + 1))
            else:
                raise IndexError(f"Index {part} is out of range for axis {len(ranges)} of shape {node.shape}.")
    sliced = Tensor(graph.reshape(graph.strided_slice(node, ranges), sizes))
    if not arrays:
        return sliced
    picked = Tensor(gather(moveaxis(sliced, list(arrays), range(len(arrays))).node, list(arrays.values())))
    # The axes of the indices come first, unless all the arrays and integers in the key stand side by side.
    places = [place for place, entry in enumerate(entries) if isinstance(entry, Tensor | int | np.integer)]
    start = min(arrays) if places[-1] - places[0] < len(places) else 0
    rank = picked.ndim - sliced.ndim + len(arrays)
    return moveaxis(picked, range(rank), range(start, start + rank))
