"""Checks of the arguments that many layers share. Each returns the value in its normal form."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from clarinet import config
from clarinet.serialization import one_of

Sizes = int | Sequence[int]  # One size for all axes, or one for each.


def count(name: str, value: Any, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < least:
        raise ValueError(f"`{name}` must be an integer of at least {least}, but got {value!r}.")
    return int(value)


def counts(name: str, value: Any, rank: int, least: int = 1) -> tuple[int, ...]:
    """One integer for each of `rank` axes."""
    values = value if isinstance(value, list | tuple) else (value,) * rank
    if len(values) != rank:
        raise ValueError(f"`{name}` must be one integer or {rank} of them, but got {value!r}.")
    return tuple(count(name, size, least) for size in values)


def within(name: str, value: Any, low: float, high: float = np.inf) -> float:
    if not isinstance(value, int | float | np.number) or not low <= value <= high:
        limits = f"of at least {low}" if high == np.inf else f"from {low} to {high}"
        raise ValueError(f"`{name}` must be a number {limits}, but got {value!r}.")
    return float(value)


def data_format(value: str | None) -> str:
    return one_of("data format", (value or config.image_data_format()).lower(), ("channels_last", "channels_first"))


def axes(axis: Sizes, shape: Sequence[Any], layer: object) -> tuple[int, ...]:
    """Positions in `shape`, ascending and counted from the front."""
    given = axis if isinstance(axis, Sequence) else [axis]
    found = sorted({a % len(shape) for a in given if -len(shape) <= a < len(shape)})
    if len(found) != len(given):
        raise ValueError(f"{layer} has axis={axis}, which does not fit an input of shape {tuple(shape)}.")
    return tuple(found)


def refuse(layer: object, **options: Any) -> None:
    """Raises if any of `options`, which Keras has and we cannot honour, is in use."""
    for name, value in options.items():
        if value:
            raise NotImplementedError(f"{type(layer).__name__} does not support `{name}`.")
