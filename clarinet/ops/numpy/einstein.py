"""Einstein summation, as views around matrix products."""

import string
from collections.abc import Sequence
from typing import Any

from clarinet.core import Tensor, TensorLike, convert, operation, promoted
from clarinet.graph import Node
from clarinet.ops.numpy import reductions
from clarinet.ops.numpy.matrices import diagonal
from clarinet.ops.numpy.products import contracted
from clarinet.ops.numpy.shapes import expand_dims, transpose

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
        return Tensor(contracted(x, y, len(batch), len(summed))), batch + left + right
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
