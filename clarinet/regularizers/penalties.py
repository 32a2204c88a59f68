"""Penalties on the size of weights or activations."""

import math
from numbers import Real
from typing import Any

from clarinet import ops
from clarinet.core import Tensor, TensorLike, convert
from clarinet.serialization import Configurable, one_of


def _strength(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) < math.inf:
        raise ValueError(f"A regularizer's `{name}` is a finite number that is not negative, but got {value!r}.")
    return float(value)


class Regularizer(Configurable):
    """Maps a tensor to a scalar that is added to the loss. A subclass defines `__call__`."""

    def __call__(self, x: TensorLike) -> Tensor:
        return convert(0.0)


class L1L2(Regularizer):
    """`l1 * sum(abs(x)) + l2 * sum(square(x))`."""

    def __init__(self, l1: float = 0.0, l2: float = 0.0) -> None:
        self.l1, self.l2 = _strength("l1", l1 or 0), _strength("l2", l2 or 0)

    def __call__(self, x: TensorLike) -> Tensor:
        terms = [strength * size(x) for strength, size in ((self.l1, ops.abs), (self.l2, ops.square)) if strength]
        return ops.sum(sum(terms[1:], terms[0])) if terms else convert(0, convert(x).dtype)


class L1(L1L2):
    """`l1 * sum(abs(x))`."""

    def __init__(self, l1: float = 0.01) -> None:
        super().__init__(l1=l1)


class L2(L1L2):
    """`l2 * sum(square(x))`."""

    def __init__(self, l2: float = 0.01) -> None:
        super().__init__(l2=l2)


class OrthogonalRegularizer(Regularizer):
    """`factor` times the mean absolute cosine between different "rows" or "columns" of a matrix."""

    def __init__(self, factor: float = 0.01, mode: str = "rows") -> None:
        self.factor = _strength("factor", factor)
        self.mode = one_of("mode", mode, ("rows", "columns"))

    def __call__(self, x: TensorLike) -> Tensor:
        x = convert(x)
        if x.ndim != 2:
            raise ValueError(f"OrthogonalRegularizer takes a matrix, but got shape {x.shape}.")
        vectors = ops.normalize(x if self.mode == "rows" else x.T)
        count = len(vectors)
        cosines = (vectors @ vectors.T) * (1 - ops.eye(count, dtype=x.dtype))
        return ops.sum(ops.abs(cosines) * (self.factor / max(count * (count - 1), 1)))
