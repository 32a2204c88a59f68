"""Sums of products. Each becomes one matrix product between views."""

import math
from collections.abc import Sequence

import numpy as np

from clarinet import graph
from clarinet.core import Tensor, TensorLike, operation, promoted
from clarinet.graph import Node, dtypes
from clarinet.ops.arguments import Sizes, axes_of, one_of, widened
from clarinet.ops.numpy import reductions
from clarinet.ops.numpy.joining import stack, unstack
from clarinet.ops.numpy.shapes import expand_dims, flip, moveaxis, ndim, ravel, reshape


def _product(a: Node, b: Node) -> Node:
    """(*batch, m, k) times (*batch, k, n). The matrix kernels are for floats; integers are multiplied and summed."""
    if a.dtype in dtypes.FLOATS:
        return graph.matmul(a, b)
    terms = widened(expand_dims(Tensor(a), -1)) * widened(expand_dims(Tensor(b), -3))
    return graph.cast(reductions.sum(terms, -2).node, "int32" if a.dtype == "int8" else a.dtype)


def contracted(a: Node, b: Node, batch: int, summed: int) -> Node:
    """(*batch, *left, *summed) times (*batch, *summed, *right), given the numbers of batch and summed axes."""
    shared, left, right = a.shape[:batch], a.shape[batch : a.ndim - summed], b.shape[batch + summed :]
    depth = math.prod(b.shape[batch : batch + summed])
    a, b = graph.reshape(a, (*shared, math.prod(left), depth)), graph.reshape(b, (*shared, depth, math.prod(right)))
    return graph.reshape(_product(a, b), shared + left + right)


@operation
def matmul(x1: TensorLike, x2: TensorLike) -> Tensor:
    """The matrix product over the last two axes. The others are broadcast, and a vector is a row or a column."""
    a, b = (x.node for x in promoted(x1, x2))
    if not a.ndim or not b.ndim or a.shape[-1] != b.shape[-min(b.ndim, 2)]:
        raise ValueError(f"Shapes {a.shape} and {b.shape} cannot be multiplied as matrices.")
    if b.ndim <= 2:
        return Tensor(contracted(a, b, 0, 1))
    try:
        batch = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    except ValueError:
        raise ValueError(f"The batch axes of shapes {a.shape} and {b.shape} cannot be broadcast together.") from None
    a, b = (
        graph.broadcast(x, batch + x.shape[-2:]) if x.ndim > 1 else graph.broadcast(x, batch + x.shape) for x in (a, b)
    )
    return Tensor(contracted(a, b, len(batch), 1))


@operation
def tensordot(x1: TensorLike, x2: TensorLike, axes: int | Sequence[Sizes] = 2) -> Tensor:
    """Sums products over the last `axes` axes of x1 and the first of x2, or over two lists of axes."""
    x1, x2 = promoted(x1, x2)
    pair = axes if isinstance(axes, Sequence) else (range(-axes, 0), range(axes))
    first, second = axes_of(pair[0], x1.ndim), axes_of(pair[1], x2.ndim)
    if [x1.shape[axis] for axis in first] != [x2.shape[axis] for axis in second]:
        raise ValueError(f"Axes {first} of shape {x1.shape} do not match axes {second} of shape {x2.shape}.")
    count = len(first)
    a, b = moveaxis(x1, first, range(-count, 0)), moveaxis(x2, second, range(count))
    return Tensor(contracted(a.node, b.node, 0, count))


@operation
def dot(x1: TensorLike, x2: TensorLike) -> Tensor:
    """Sums products over the last axis of x1 and the last but one of x2. A scalar just multiplies."""
    a, b = promoted(x1, x2)
    return tensordot(a, b, (-1, -min(b.ndim, 2))) if a.ndim and b.ndim else a * b


@operation
def inner(x1: TensorLike, x2: TensorLike) -> Tensor:
    """Sums products over the last axis of each. A scalar just multiplies."""
    a, b = promoted(x1, x2)
    return tensordot(a, b, (-1, -1)) if a.ndim and b.ndim else a * b


@operation
def vdot(x1: TensorLike, x2: TensorLike) -> Tensor:
    """The dot product of the flattened tensors."""
    return dot(*map(ravel, promoted(x1, x2)))


@operation
def outer(x1: TensorLike, x2: TensorLike) -> Tensor:
    """The matrix of each element of x1 times each element of x2."""
    a, b = promoted(x1, x2)
    return reshape(a, (a.size, 1)) * ravel(b)


@operation
def kron(x1: TensorLike, x2: TensorLike) -> Tensor:
    """The Kronecker product: a copy of x2 for each element of x1, times that element."""
    rank = max(ndim(x1), ndim(x2))
    a, b = (expand_dims(x, range(rank - x.ndim)) for x in promoted(x1, x2))
    blocks = expand_dims(a, range(1, 2 * rank, 2)) * expand_dims(b, range(0, 2 * rank, 2))
    return reshape(blocks, [m * n for m, n in zip(a.shape, b.shape, strict=True)])


@operation
def cross(
    x1: TensorLike, x2: TensorLike, axisa: int = -1, axisb: int = -1, axisc: int = -1, axis: int | None = None
) -> Tensor:
    """The cross product of vectors of 2 or 3 elements. Of two 2-vectors, it is only the third element."""
    if axis is not None:
        axisa = axisb = axisc = axis
    x1, x2 = promoted(x1, x2)
    a: list[TensorLike] = unstack(x1, axis=axisa)
    b: list[TensorLike] = unstack(x2, axis=axisb)
    if not {len(a), len(b)} <= {2, 3}:
        raise ValueError(f"`cross` takes vectors of 2 or 3 elements, but got {len(a)} and {len(b)}.")
    flat, a, b = len(a) == len(b) == 2, [*a, 0], [*b, 0]
    parts: list[Tensor] = [a[i] * b[j] - a[j] * b[i] for i, j in ((1, 2), (2, 0), (0, 1))]
    return parts[2] if flat else stack(parts, axisc)


@operation
def correlate(x1: TensorLike, x2: TensorLike, mode: str = "valid") -> Tensor:
    """Slides one vector along another: wherever they overlap ("full"), overlap wholly ("valid"), or "same"."""
    one_of("mode", mode, ("valid", "same", "full"))
    a, b = promoted(x1, x2, floating=True)
    if a.ndim != 1 or b.ndim != 1 or not a.size or not b.size:
        raise ValueError(f"`correlate` takes two vectors that are not empty, but got shapes {a.shape} and {b.shape}.")
    if a.size < b.size:
        return flip(correlate(b, a, mode))
    widths = {"valid": (0, 0), "same": (b.size // 2, (b.size - 1) // 2), "full": (b.size - 1, b.size - 1)}[mode]
    return matmul(Tensor(graph.window(graph.pad(a.node, [widths]), 0, b.size, 1)), b)
