"""Functions that put a weight back in its allowed range."""

from collections.abc import Sequence

from clarinet import config, ops
from clarinet.core import Tensor, TensorLike, convert
from clarinet.serialization import Configurable

Axis = int | Sequence[int] | None


class Constraint(Configurable):
    """Maps a weight to its new value after each update. A subclass defines `__call__`."""

    def __call__(self, w: TensorLike) -> Tensor:
        return convert(w)


class NonNeg(Constraint):
    """Sets negative elements to zero."""

    def __call__(self, w: TensorLike) -> Tensor:
        return ops.maximum(w, 0)


class MinMaxNorm(Constraint):
    """Moves the norms along `axis` the fraction `rate` of the way into [`min_value`, `max_value`]."""

    def __init__(self, min_value: float = 0.0, max_value: float = 1.0, rate: float = 1.0, axis: Axis = 0) -> None:
        self.min_value, self.max_value, self.rate, self.axis = min_value, max_value, rate, axis

    def __call__(self, w: TensorLike) -> Tensor:
        norms = ops.sqrt(ops.sum(ops.square(w), self.axis, keepdims=True))
        wanted = self.rate * ops.clip(norms, self.min_value, self.max_value) + (1 - self.rate) * norms
        return ops.multiply(w, wanted / (norms + config.epsilon()))


class MaxNorm(MinMaxNorm):
    """Shrinks the norms along `axis` that are above `max_value`."""

    def __init__(self, max_value: float = 2, axis: Axis = 0) -> None:
        super().__init__(max_value=max_value, axis=axis)


class UnitNorm(MinMaxNorm):
    """Scales the norms along `axis` to one."""

    def __init__(self, axis: Axis = 0) -> None:
        super().__init__(min_value=1.0, axis=axis)
