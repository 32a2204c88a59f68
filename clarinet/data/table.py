"""Arrays that share their rows."""

import copy
import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import optree
from numpy.typing import NDArray

from clarinet.core import Tensor, evaluation
from clarinet.core.storage import Storage
from clarinet.data.arrays import Column, Templates, class_weights, columns, pack_x_y_sample_weight
from clarinet.data.py_dataset import PyDataset
from clarinet.graph import dtypes


def is_stream(x: Any) -> bool:
    """Whether `x` gives batches, rather than holding rows."""
    holds_rows = isinstance(x, list | tuple | Mapping | range | str) or hasattr(x, "__array__") or hasattr(x, "tocsr")
    return isinstance(x, PyDataset) or (isinstance(x, Iterable) and not holds_rows)


class Table:
    """The `rows` of x, y and their weights that one call works on."""

    def __init__(
        self,
        x: Any,
        y: Any,
        sample_weight: Any,
        templates: Templates,
        class_weight: Mapping[int, float] | None = None,
    ) -> None:
        x, y, sample_weight = columns(x, y, sample_weight, templates)
        self._given = pack_x_y_sample_weight(x, y, sample_weight)
        self._hold(self._given if class_weight is None else (x, y, class_weights(y, sample_weight, class_weight)))
        self.rows = range(self.columns[0].shape[0])

    def _hold(self, data: Any) -> None:
        self.columns: list[Column]
        self.columns, self.structure = optree.tree_flatten(data)

    def __len__(self) -> int:
        return len(self.rows)

    def split(self, fraction: float) -> tuple["Table", "Table"]:
        """The head, and a tail that holds `fraction` of the rows. Class weights apply only to the head."""
        size = math.floor(len(self) * (1 - fraction))
        if not 0 < size < len(self):
            raise ValueError(f"`validation_split={fraction}` of {len(self)} rows leaves one of the two parts empty.")
        head, tail = copy.copy(self), copy.copy(self)
        head.rows, tail.rows = self.rows[:size], self.rows[size:]
        tail._hold(self._given)
        return head, tail

    def fits(self, limit: int) -> bool:
        """Whether each array is dense, is in memory and takes at most `limit` bytes."""
        return all(
            not column.streams and len(self) * math.prod(column.shape[1:]) * dtypes.itemsize(column.dtype) <= limit
            for column in self.columns
        )

    def read(self, positions: slice | NDArray[np.int32] = slice(None)) -> list[NDArray[Any]]:
        """Some rows of each column."""
        if isinstance(positions, slice):
            rows = self.rows[positions]
            return [column.read(slice(rows.start, rows.stop)) for column in self.columns]
        return [column.read(positions + self.rows.start) for column in self.columns]

    def tensors(self, arrays: list[NDArray[Any]]) -> Any:
        """What `read` gave, in the structure of a batch. Nothing is copied until a step uploads it."""
        return self.structure.unflatten(map(wrapped, arrays))


def wrapped(array: NDArray[Any]) -> Tensor:
    return Tensor(evaluation.leaf(Storage(array), array.shape, dtypes.standardize(array.dtype)))


def all_finite(arrays: Iterable[NDArray[Any]]) -> bool:
    return all(array.dtype.kind in "biu" or np.isfinite(array).all() for array in arrays)
