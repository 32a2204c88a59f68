"""Writing to places that data chooses, and slices whose start may be data. Each gives a new tensor."""

import math
from collections.abc import Sequence

from clarinet import graph
from clarinet.core import Tensor, TensorLike, convert, elementwise, operation
from clarinet.core.tensor import holds_tensors
from clarinet.graph import Node, Shape, dtypes
from clarinet.graph.views import pad_axis
from clarinet.ops import numpy
from clarinet.ops.arguments import (
    checked,
    checked_indices,
    integers,
    one_of,
    shape_of,
    whole_numbers,
    widened,
)
from clarinet.ops.numpy.indexing import flat_indices
from clarinet.ops.numpy.shapes import take_along


def _combined(updates: Tensor, rows: Node, count: int, combine: str) -> Tensor:
    return convert(Tensor(graph.scatter(widened(updates).node, rows, count, combine)), updates.dtype)


def _as_rows(indices: TensorLike, updates: Tensor, shape: Shape) -> tuple[Tensor, Node, int]:
    """With the indexed axes of `shape` as one: the updates, the row that each goes to, and the number of rows."""
    points = whole_numbers("Indices", indices)
    if not points.ndim or not 1 <= points.shape[-1] <= len(shape):
        raise ValueError(f"Indices into shape {shape} need a last axis of 1 to {len(shape)}, but got {points.shape}.")
    leading, trailing = shape[: points.shape[-1]], shape[points.shape[-1] :]
    rows = flat_indices([checked_indices(points[..., axis], size) for axis, size in enumerate(leading)], leading)
    updates = numpy.reshape(numpy.broadcast_to(updates, rows.shape + trailing), (rows.size, *trailing))
    return updates, graph.reshape(rows, (rows.size,)), math.prod(leading)


@operation
def scatter(indices: TensorLike, values: TensorLike, shape: Sequence[int]) -> Tensor:
    """Zeros, with each value added at its index. The last axis of `indices` runs over the first axes of `shape`."""
    return numpy.reshape(_combined(*_as_rows(indices, convert(values), shape_of(shape)), "add"), shape)


@operation
def scatter_update(
    inputs: TensorLike, indices: TensorLike, updates: TensorLike, reduction: str | None = None
) -> Tensor:
    """`inputs` with `updates` at `indices`. The last update of a place wins, or they combine by `reduction`."""
    one_of("reduction", reduction, (None, "add", "max", "min"))
    x = convert(inputs)
    changes, rows, count = _as_rows(indices, convert(updates, x.dtype), x.shape)
    old = numpy.reshape(x, (count, *changes.shape[1:]))
    if reduction:
        combine = {"add": "add", "max": "maximum", "min": "minimum"}[reduction]
        new = elementwise(combine, widened(old), _combined(widened(changes), rows, count, combine))
    else:
        last = Tensor(graph.scatter(graph.iota(rows.size), rows, count, "maximum"))
        new = numpy.where(
            numpy.expand_dims(last >= 0, range(1, old.ndim)), Tensor(graph.take(changes.node, last.node)), old
        )
    return convert(numpy.reshape(new, x.shape), x.dtype)


def _segments(data: TensorLike, segment_ids: TensorLike, count: int | None, combine: str) -> Tensor:
    values, ids = convert(data), whole_numbers("Segment ids", segment_ids)
    if ids.ndim != 1 or ids.shape != values.shape[:1]:
        raise ValueError(f"Data of shape {values.shape} needs a segment id for each row, but got shape {ids.shape}.")
    total = max(ids.tolist(), default=-1) + 1 if count is None else count
    ids = checked(ids, lambda n: n < total, f"Segment id {{value}} is out of range for {total} segments.", IndexError)
    result = Tensor(graph.scatter(widened(values).node, ids.node, max(total, 0), combine))
    if values.dtype in dtypes.INTEGERS and combine != "add":  # An empty segment holds the limit of the wider dtype.
        result = numpy.clip(result, *dtypes.limits(values.dtype))
    return convert(result, values.dtype)


@operation
def segment_sum(
    data: TensorLike, segment_ids: TensorLike, num_segments: int | None = None, sorted: bool = False
) -> Tensor:
    """The sum of the rows with each id, in any order. Rows with a negative id are left out.

    A compiled function needs `num_segments`, which is otherwise read from the ids.
    """
    return _segments(data, segment_ids, num_segments, "add")


@operation
def segment_max(
    data: TensorLike, segment_ids: TensorLike, num_segments: int | None = None, sorted: bool = False
) -> Tensor:
    """Like `segment_sum`, for the maximum. An empty segment gives the lowest value of the dtype."""
    return _segments(data, segment_ids, num_segments, "maximum")


@operation
def segment_min(
    data: TensorLike, segment_ids: TensorLike, num_segments: int | None = None, sorted: bool = False
) -> Tensor:
    """Like `segment_sum`, for the minimum. An empty segment gives the highest value of the dtype."""
    return _segments(data, segment_ids, num_segments, "minimum")


def _start(start: TensorLike, length: int, size: int) -> int | Tensor:
    """Where a slice of `length` starts on an axis of `size`. A negative start counts from the end."""
    message = f"A slice of length {length} cannot start at {{value}} on an axis of size {size}."
    tensor = whole_numbers("The starts of a slice", start)
    start = convert(tensor, "int64") if holds_tensors(start) else int(start)
    valid = checked(start, lambda n: (n >= -size) & (n + (n < 0) * size <= size - length), message, IndexError)
    if isinstance(start, int):
        return start + size if start < 0 else start
    return convert(numpy.where(valid < 0, valid + size, valid), "int32")


def _check_ranks(shape: Shape, start_indices: TensorLike, sizes: Sequence[int]) -> None:
    if not len(shape) == len(start_indices) == len(sizes):
        raise ValueError(f"Shape {shape} has no slice of shape {tuple(sizes)} at {len(start_indices)} start indices.")


@operation
def slice(inputs: TensorLike, start_indices: TensorLike, shape: Sequence[int]) -> Tensor:
    """The block of `shape` that begins at `start_indices`, which may be tensors. A size of -1 reaches the end."""
    node = convert(inputs).node
    _check_ranks(node.shape, start_indices, shape)
    for axis, (given, length, size) in enumerate(zip(start_indices, integers(shape), node.shape, strict=True)):
        length = len(range(size)[given:]) if length == -1 else shape_of(length)[0]
        start = _start(given, length, size)
        if isinstance(start, int):
            node = graph.narrow(node, axis, range(start, start + length))
        elif length == size:
            # The only valid start is 0, but the result must depend on it for the check to run.
            node = numpy.where(start == 0, Tensor(node), False).node
        else:
            node = take_along(node, (start + numpy.arange(length)).node, axis)
    return Tensor(node)


@operation
def slice_update(inputs: TensorLike, start_indices: TensorLike, updates: TensorLike) -> Tensor:
    """`inputs` with the block that begins at `start_indices`, which may be tensors, replaced by `updates`."""
    x = convert(inputs)
    node, inside = convert(updates, x.dtype).node, convert(True)
    _check_ranks(x.shape, start_indices, node.shape)
    for axis, (given, length, size) in enumerate(zip(start_indices, node.shape, x.shape, strict=True)):
        start = _start(given, length, size)
        offsets = numpy.arange(size) - start
        inside = inside[..., None] & (offsets >= 0) & (offsets < length)
        if isinstance(start, int):
            node = pad_axis(node, axis, start, size - start - length)
        elif length != size:
            node = take_along(node, offsets.node, axis)
    return numpy.where(inside, Tensor(node), x)
