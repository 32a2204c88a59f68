"""The activations whose arguments or defaults differ from those of an op, or that have no op."""

from typing import Any

from clarinet import ops
from clarinet.core import TensorLike


def linear(x: TensorLike) -> Any:
    """x itself."""
    return x


def relu(x: TensorLike, negative_slope: float = 0.0, max_value: float | None = None, threshold: float = 0.0) -> Any:
    """x above `threshold`, up to `max_value`; and `negative_slope * (x - threshold)` below."""
    if negative_slope == threshold == 0:
        if max_value == 6:
            return ops.relu6(x)
        return ops.relu(x) if max_value is None else ops.minimum(ops.relu(x), max_value)
    above = x if max_value is None else ops.clip(x, 0, max_value)
    below = ops.subtract(x, threshold) * negative_slope if negative_slope else 0
    return ops.where(ops.less_equal(x, threshold), below, above)


def gelu(x: TensorLike, approximate: bool = False) -> Any:
    """x times the normal distribution function of x, or its approximation by tanh."""
    return ops.gelu(x, approximate)


def exponential(x: TensorLike) -> Any:
    """exp(x)."""
    return ops.exp(x)


def mish(x: TensorLike) -> Any:
    """x * tanh(softplus(x))."""
    return ops.multiply(x, ops.tanh(ops.softplus(x)))
