"""Cuts data in two."""

from typing import Any

import numpy as np
import optree

from clarinet.core import host_generator
from clarinet.data.dataset import Dataset


def split_dataset(
    dataset: Any,
    left_size: float | None = None,
    right_size: float | None = None,
    shuffle: bool = False,
    seed: int | None = None,
) -> tuple[Dataset, Dataset]:
    """The first and the last elements of a Dataset, or rows of arrays, held in memory. Call `batch` on those of rows.

    A size is a count if it is an integer, and otherwise a fraction. One that is left out is the rest.
    """
    if left_size is None and right_size is None:
        raise ValueError("`split_dataset` needs a `left_size` or a `right_size`.")
    elements = list(dataset.as_numpy_iterator()) if isinstance(dataset, Dataset) else _rows(dataset)
    total = len(elements)
    left, right = (round(x * total) if isinstance(x, float) else x for x in (left_size, right_size))
    left = total - (right or 0) if left is None else left
    right = total - left if right is None else right
    if min(left, right) < 1 or left + right > total:
        raise ValueError(f"{total} elements cannot be split into parts of {left} and {right}.")
    if shuffle:
        host_generator(seed).shuffle(elements)
    return Dataset(lambda: elements[:left], left), Dataset(lambda: elements[-right:], right)


def _rows(data: Any) -> list[Any]:
    nest: Any = tuple(data) if isinstance(data, list) else data
    arrays, structure = optree.tree_flatten(nest)
    if not arrays or not all(np.ndim(x) and hasattr(x, "__array__") for x in arrays):
        raise TypeError(f"`split_dataset` takes a Dataset or arrays, but got a {type(data).__name__} of other things.")
    if len(counts := {len(x) for x in arrays}) > 1:
        raise ValueError(f"The arrays must have the same number of rows, but have {sorted(counts)}.")
    return [structure.unflatten(row) for row in zip(*map(np.asarray, arrays), strict=True)]
