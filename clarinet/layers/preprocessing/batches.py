"""Reads the data that a layer adapts to."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clarinet.core.tensor import Readable

_ROWS = 1024  # An array is read this many rows at a time, as it may be a memory map.


def parts(data: Any, steps: int | None = None, rows: int | None = None) -> Iterator[Any]:
    """The batches of an array, or the first `steps` of an iterable or a PyDataset, without their targets."""
    if isinstance(data, Readable):
        data = data.numpy()
    elif isinstance(data, list) and not (data and _is_batch(data[0])):
        data = np.asarray(data, object)  # NumPy would widen all texts to the longest, and turn a NaN into "nan".
    if hasattr(data, "shape"):
        rows = rows or _ROWS
        return (data[start : start + rows] for start in range(0, len(data), rows))
    items = data if hasattr(data, "__iter__") else (data[index] for index in range(len(data)))
    return (item[0] if _has_targets(item) else item for item in itertools.islice(items, steps))


def batches(data: Any, layer: object, steps: int | None = None) -> Iterator[NDArray[np.float64]]:
    """The `parts` of data that must be finite numbers."""
    empty = True
    for batch in parts(data, steps):
        values = np.asarray(batch, "float64")
        if not np.isfinite(values).all():
            raise ValueError(f"{layer} cannot adapt to data that holds {values[~np.isfinite(values)][0]}.")
        if values.size:
            empty = False
            yield values
    if empty:
        raise ValueError(f"{layer} cannot adapt to empty data.")


def _has_targets(item: Any) -> bool:
    return isinstance(item, tuple) or (isinstance(item, list) and bool(item) and _is_batch(item[0]))


def _is_batch(item: Any) -> bool:
    return bool(getattr(item[0] if isinstance(item, tuple) else item, "ndim", 0))
