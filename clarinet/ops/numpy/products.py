"""Sums of products. Each becomes one matrix product between views."""

import math
import string
from collections.abc import Sequence
from typing import Any

import numpy as np

from clarinet import graph
from clarinet.core import Tensor, TensorLike, convert, operation, promoted
from clarinet.graph import Node, dtypes
from clarinet.ops.arguments import Sizes, axes_of, widened
from clarinet.ops.numpy import reductions
from clarinet.ops.numpy.shapes import expand_dims, moveaxis, transpose


def _product(a: Node, b: Node) -> Node:
    """(*batch, m, k) times (*batch, k, n). The matrix kernels are for floats; integers are multiplied and summed."""
    if a.dtype in dtypes.FLOATS:
        return graph.matmul(a, b)
    terms = widened(expand_dims(Tensor(a), -1)) * widened(expand_dims(Tensor(b), -3))
    return graph.cast(reductions.sum(terms, -2).node, "int32" if a.dtype == "int8" else a.dtype)


def _contracted(a: Node, b: Node, batch: int, summed: int) -> Node:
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
        return Tensor(_contracted(a, b, 0, 1))
    try:
        batch = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    except ValueError:
        raise ValueError(f"The batch axes of shapes {a.shape} and {b.shape} cannot be broadcast together.") from None
    a, b = (
        graph.broadcast(x, batch + x.shape[-2:]) if x.ndim > 1 else graph.broadcast(x, batch + x.shape) for x in (a, b)
    )
    return Tensor(_contracted(a, b, len(batch), 1))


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
    return Tensor(_contracted(a.node, b.node, 0, count))


@operation
def dot(x1: TensorLike, x2: TensorLike) -> Tensor:
    """Sums products over the last axis of x1 and the last but one of x2. A scalar just multiplies."""
    a, b = promoted(x1, x2)
    return tensordot(a, b, (-1, -min(b.ndim, 2))) if a.ndim and b.ndim else a * b


@operation
def diagonal(x: TensorLike, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Tensor:
    """Diagonal number `offset` of the matrices in two axes, as a new last axis."""
    node = moveaxis(x, (axis1, axis2), (-2, -1)).node
    *others, rows, columns = node.shape
    length = min(rows + min(offset, 0), columns - max(offset, 0))
    start = offset if offset >= 0 else -offset * columns
    cells = range(rows * columns)[start :: columns + 1][: max(length, 0)]
    return Tensor(graph.narrow(graph.reshape(node, (*others, rows * columns)), len(others), cells))


Term = tuple[Tensor, str]  # An operand of `einsum`, and a letter for each of its axes.


def _parsed(subscripts: str, operands: Sequence[Tensor]) -> tuple[list[Term], str]:
    """The terms and the result's letters, with each ellipsis spelled out in digits and signs."""
    left, arrow, result = subscripts.replace(" ", "").partition("->")
    groups = left.split(",")
    problem = f"{subscripts!r} does not fit operands of shapes {' and '.join(str(x.shape) for x in operands)}."
    if len(groups) != len(operands) or not set("".join([*groups, result]).replace("...", "")) <= {
        *string.ascii_letters
    }:
        raise ValueError(problem)
    spare, terms, widest = string.digits + string.punctuation, [], ""
    for x, group in zip(operands, groups, strict=True):
        unnamed = spare[: max(x.ndim - len(group) + 3, 0)][::-1] if "..." in group else ""
        terms.append((x, group.replace("...", unnamed, 1)))
        widest = max(widest, unnamed, key=len)
    if not arrow:
        result = "..." + "".join(sorted(letter for letter in left if letter.isalpha() and left.count(letter) == 1))
    result = result.replace("...", widest, 1)
    used = {letter for _, letters in terms for letter in letters}
    if any(x.ndim != len(letters) for x, letters in terms) or len(used.intersection(result)) != len(result):
        raise ValueError(problem)
    sizes = {(letter, size) for x, letters in terms for letter, size in zip(letters, x.shape, strict=True) if size != 1}
    if len(dict(sizes)) < len(sizes):
        raise ValueError(problem)
    return [_distinct(term, set(dict(sizes))) for term in terms], result


def _distinct(term: Term, long: set[str]) -> Term:
    """The term without the axes that it broadcasts, and with a diagonal for each repeated letter."""
    x, letters = term
    kept = [axis for axis, letter in enumerate(letters) if x.shape[axis] != 1 or letter not in long]
    x, letters = x.reshape([x.shape[axis] for axis in kept]), "".join(letters[axis] for axis in kept)
    for letter in sorted(set(letters)):
        while letters.count(letter) > 1:
            first = letters.index(letter)
            x = diagonal(x, 0, first, letters.index(letter, first + 1))
            letters = letters.replace(letter, "", 2) + letter
    return x, letters


def _arranged(term: Term, order: str) -> Node:
    """The term with its axes in `order`, and summed over any others."""
    x, letters = term
    if dropped := [axis for axis, letter in enumerate(letters) if letter not in order]:
        x = convert(reductions.sum(x, dropped), x.dtype)
    remaining = [letter for letter in letters if letter in order]
    return transpose(x, [remaining.index(letter) for letter in order]).node


def _joined(first: Term, second: Term, wanted: str) -> Term:
    """The product of two terms, summed over the letters that are not `wanted`."""
    a, b = first[1], second[1]
    batch = "".join(letter for letter in a if letter in b and letter in wanted)
    summed = "".join(letter for letter in a if letter in b and letter not in wanted)
    left = "".join(letter for letter in a if letter not in b and letter in wanted)
    right = "".join(letter for letter in b if letter not in a and letter in wanted)
    x, y = _arranged(first, batch + left + summed), _arranged(second, batch + summed + right)
    if summed:
        return Tensor(_contracted(x, y, len(batch), len(summed))), batch + left + right
    columns = expand_dims(Tensor(y), range(len(batch), x.ndim))
    return expand_dims(Tensor(x), range(-len(right), 0)) * columns, batch + left + right


@operation
def einsum(subscripts: str, *operands: TensorLike, **kwargs: Any) -> Tensor:
    """Einstein summation, such as "bij,bjk->bik". Operands are contracted from left to right."""
    if kwargs:
        raise TypeError(f"`einsum` takes no options, but got {', '.join(kwargs)}.")
    (term, *rest), result = _parsed(subscripts, promoted(*operands))
    while rest:
        term = _joined(term, rest.pop(0), result + "".join(letters for _, letters in rest))
    return Tensor(_arranged(term, result))
