"""Diagonals and triangles."""

from clarinet import graph
from clarinet.core import Tensor, TensorLike, convert, operation
from clarinet.ops.numpy import reductions
from clarinet.ops.numpy.creation import arange, eye, tri
from clarinet.ops.numpy.logic import where
from clarinet.ops.numpy.shapes import flip, moveaxis, pad, ravel


@operation
def diagonal(x: TensorLike, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Tensor:
    """Diagonal number `offset` of the matrices in two axes, as a new last axis."""
    node = moveaxis(x, (axis1, axis2), (-2, -1)).node
    *others, rows, columns = node.shape
    length = min(rows + min(offset, 0), columns - max(offset, 0))
    start = offset if offset >= 0 else -offset * columns
    cells = range(rows * columns)[start :: columns + 1][: max(length, 0)]
    return Tensor(graph.narrow(graph.reshape(node, (*others, rows * columns)), len(others), cells))


@operation
def trace(x: TensorLike, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Tensor:
    """The sum of a diagonal."""
    return reductions.sum(diagonal(x, offset, axis1, axis2), -1)


@operation
def diagflat(x: TensorLike, k: int = 0) -> Tensor:
    """A matrix of zeros with the elements of `x` on diagonal `k`."""
    columns = pad(ravel(x), (max(k, 0), max(-k, 0)))
    return where(eye(columns.size, k=k, dtype="bool"), columns, False)


@operation
def diag(x: TensorLike, k: int = 0) -> Tensor:
    """Diagonal `k` of a matrix, or the matrix with a vector on that diagonal."""
    x = convert(x)
    if x.ndim not in (1, 2):
        raise ValueError(f"`diag` takes a vector or a matrix, but got shape {x.shape}.")
    return diagflat(x, k) if x.ndim == 1 else diagonal(x, k)


def _lower(x: Tensor, k: int) -> Tensor:
    if x.ndim < 2:
        raise ValueError(f"Only matrices have triangles, but got shape {x.shape}.")
    return tri(x.shape[-2], x.shape[-1], k, "bool")


@operation
def tril(x: TensorLike, k: int = 0) -> Tensor:
    """Zeroes each matrix above diagonal `k`."""
    return where(_lower(convert(x), k), x, False)


@operation
def triu(x: TensorLike, k: int = 0) -> Tensor:
    """Zeroes each matrix below diagonal `k`."""
    return where(_lower(convert(x), k - 1), False, x)


@operation
def vander(x: TensorLike, N: int | None = None, increasing: bool = False) -> Tensor:
    """A matrix whose columns are the first `N` powers of a vector, the highest first unless `increasing`."""
    vector = convert(x)
    if vector.ndim != 1:
        raise ValueError(f"`vander` takes a vector, but got shape {vector.shape}.")
    powers = vector[:, None] ** arange(vector.size if N is None else N, dtype=vector.dtype)
    return powers if increasing else flip(powers, 1)
