"""Counts of true and false positives and negatives at thresholds, and their ratios.

A prediction is positive if it is above the threshold, and a target if it is not zero.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from clarinet import graph, ops
from clarinet.core import Tensor, TensorLike, Variable, convert
from clarinet.losses.shapes import paired, spread
from clarinet.metrics.metric import Metric

Thresholds = float | Sequence[float] | None

# The target and the prediction that each count is of.
CELLS = {
    "true_positives": (True, True),
    "false_positives": (False, True),
    "true_negatives": (False, False),
    "false_negatives": (True, False),
}


def share(part: TensorLike, rest: TensorLike) -> Tensor:
    """part / (part + rest), or 0 of nothing."""
    return ops.divide_no_nan(part, part + rest)


def checked_thresholds(thresholds: Thresholds) -> list[float]:
    levels = np.ravel(np.asarray(thresholds, float))
    if not np.all((levels >= 0) & (levels <= 1)):
        raise ValueError(f"Thresholds must be between 0 and 1, but got {thresholds}.")
    return list(levels.tolist())


class Confusion(Metric):
    """Keeps the counts named in `_cells`, each with one element for each of `_levels`, as attributes."""

    true_positives: Variable
    false_positives: Variable
    true_negatives: Variable
    false_negatives: Variable

    _cells: Sequence[str] = tuple(CELLS)
    _levels: list[float]
    class_id: int | None = None

    def _add_counts(self, *labels: int) -> None:
        for cell in self._cells:
            setattr(self, cell, self.add_weight((len(self._levels), *labels), name=cell))

    def _scores(self, y_pred: Tensor) -> Tensor:
        """What is compared with the thresholds."""
        return y_pred

    def update_state(self, y_true: TensorLike, y_pred: TensorLike, sample_weight: TensorLike | None = None) -> None:
        with graph.scope(self.name):
            y_true, y_pred = paired(type(self).__name__, y_true, convert(y_pred, self.dtype))
            weights = spread("sample weights", 1 if sample_weight is None else sample_weight, y_pred)
            columns = [y_true != 0, self._scores(y_pred), ops.broadcast_to(weights, y_pred.shape)]
            if self.class_id is not None:
                if y_pred.ndim < 2 or not -y_pred.shape[-1] <= self.class_id < y_pred.shape[-1]:
                    raise ValueError(f"Predictions of shape {y_pred.shape} have no class {self.class_id}.")
                columns = [x[..., self.class_id] for x in columns]
            self._count(*columns)

    def _count(self, truth: Tensor, scores: Tensor, weights: Tensor) -> None:
        labels = getattr(self, self._cells[0]).shape[1:]
        truth, scores, weights = (ops.reshape(x, (1, -1, *labels)) for x in (truth, scores, weights))
        above = scores > convert(np.reshape(self._levels, (-1, 1) + (1,) * len(labels)), self.dtype)
        for cell in self._cells:
            target, prediction = CELLS[cell]
            counted = (truth if target else ~truth) & (above if prediction else ~above)
            getattr(self, cell).assign_add(ops.sum(ops.where(counted, weights, 0), 1))

    def _per_threshold(self, values: Tensor) -> Tensor:
        return ops.reshape(values, ()) if len(self._levels) == 1 else values


class _Count(Confusion):
    def __init__(self, thresholds: Thresholds = None, name: str | None = None, dtype: Any = None) -> None:
        super().__init__(dtype, name)
        self.thresholds = thresholds
        self._levels = checked_thresholds(0.5 if thresholds is None else thresholds)
        self._add_counts()

    def result(self) -> Tensor:
        return self._per_threshold(getattr(self, self._cells[0]).value)


class TruePositives(_Count):
    """The weighted count of positive targets predicted above each of `thresholds` (0.5)."""

    _cells = ("true_positives",)


class FalsePositives(_Count):
    """The weighted count of negative targets predicted above each of `thresholds` (0.5)."""

    _cells = ("false_positives",)


class TrueNegatives(_Count):
    """The weighted count of negative targets not predicted above each of `thresholds` (0.5)."""

    _cells = ("true_negatives",)


class FalseNegatives(_Count):
    """The weighted count of positive targets not predicted above each of `thresholds` (0.5)."""

    _cells = ("false_negatives",)


class _Ratio(Confusion):
    _direction = "up"

    def __init__(
        self,
        thresholds: Thresholds = None,
        top_k: int | None = None,
        class_id: int | None = None,
        name: str | None = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(dtype, name)
        self.thresholds, self.top_k, self.class_id = thresholds, top_k, class_id
        default = [0.5 if top_k is None else -math.inf]
        self._levels = default if thresholds is None else checked_thresholds(thresholds)
        self._add_counts()

    def _scores(self, y_pred: Tensor) -> Tensor:
        if self.top_k is None:
            return y_pred
        best = ops.argsort(-y_pred, -1)[..., : self.top_k]
        return ops.where(ops.any(ops.one_hot(best, y_pred.shape[-1], dtype="bool"), -2), y_pred, -math.inf)

    def result(self) -> Tensor:
        return self._per_threshold(share(*(getattr(self, cell) for cell in self._cells)))


class Precision(_Ratio):
    """The share of positive predictions that are right, at each of `thresholds` (0.5).

    With `top_k`, only that many of a row's largest predictions can be positive. `class_id` looks at one class alone.
    """

    _cells = ("true_positives", "false_positives")


class Recall(_Ratio):
    """The share of positive targets that are found. Its arguments are those of `Precision`."""

    _cells = ("true_positives", "false_negatives")
