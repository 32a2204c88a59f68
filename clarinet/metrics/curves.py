"""Figures that are read off the curve which a classifier traces as its threshold goes from 0 to 1."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from clarinet import config, ops
from clarinet.core import Tensor, TensorLike, convert
from clarinet.losses.shapes import check_columns
from clarinet.metrics.confusion import Confusion, checked_thresholds, share
from clarinet.serialization import one_of

MAX_THRESHOLDS = 2**20  # A saved config must not be able to ask for any amount of memory.


def _even_thresholds(count: int, least: int) -> list[float]:
    if not least <= count <= MAX_THRESHOLDS:
        raise ValueError(f"`num_thresholds` must be between {least} and {MAX_THRESHOLDS}, but got {count}.")
    return list(np.linspace(0, 1, count).tolist()) if count > 1 else [0.5]


class _Curve(Confusion):
    _direction = "up"

    def _scores(self, y_pred: Tensor) -> Tensor:
        return ops.clip(y_pred, 0, 1)

    def _precision(self) -> Tensor:
        return share(self.true_positives, self.false_positives)

    def _recall(self) -> Tensor:
        return share(self.true_positives, self.false_negatives)

    def _specificity(self) -> Tensor:
        return share(self.true_negatives, self.false_positives)


class _OperatingPoint(_Curve):
    """The best of one rate, among the thresholds at which another is at least `floor`."""

    def __init__(self, floor: float, num_thresholds: int, class_id: int | None, name: str | None, dtype: Any) -> None:
        super().__init__(dtype, name)
        if not 0 <= floor <= 1:
            raise ValueError(f"{type(self).__name__} needs a rate between 0 and 1, but got {floor}.")
        self._floor, self.num_thresholds, self.class_id = floor, num_thresholds, class_id
        self.thresholds = self._levels = _even_thresholds(num_thresholds, least=1)
        self._add_counts()

    def _best(self, rate: Tensor, constrained: Tensor) -> Tensor:
        return ops.max(ops.where(constrained >= self._floor, rate, 0))


class SensitivityAtSpecificity(_OperatingPoint):
    """The best sensitivity (recall) at any of `num_thresholds` even thresholds that reaches `specificity`."""

    def __init__(
        self,
        specificity: float,
        num_thresholds: int = 200,
        class_id: int | None = None,
        name: str | None = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(specificity, num_thresholds, class_id, name, dtype)

    def result(self) -> Tensor:
        return self._best(self._recall(), self._specificity())


class SpecificityAtSensitivity(_OperatingPoint):
    """The best specificity at any of `num_thresholds` even thresholds that reaches `sensitivity`."""

    def __init__(
        self,
        sensitivity: float,
        num_thresholds: int = 200,
        class_id: int | None = None,
        name: str | None = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(sensitivity, num_thresholds, class_id, name, dtype)

    def result(self) -> Tensor:
        return self._best(self._specificity(), self._recall())


class PrecisionAtRecall(_OperatingPoint):
    """The best precision at any of `num_thresholds` even thresholds that reaches `recall`."""

    def __init__(
        self,
        recall: float,
        num_thresholds: int = 200,
        class_id: int | None = None,
        name: str | None = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(recall, num_thresholds, class_id, name, dtype)

    def result(self) -> Tensor:
        return self._best(self._precision(), self._recall())


class RecallAtPrecision(_OperatingPoint):
    """The best recall at any of `num_thresholds` even thresholds that reaches `precision`."""

    def __init__(
        self,
        precision: float,
        num_thresholds: int = 200,
        class_id: int | None = None,
        name: str | None = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(precision, num_thresholds, class_id, name, dtype)

    def result(self) -> Tensor:
        return self._best(self._recall(), self._precision())


class AUC(_Curve):
    """The area under the "ROC", the "PR" (precision-recall) or the "PRGAIN" curve, from counts at thresholds.

    `summation_method` joins the curve's points by "interpolation", or by the lower ("minoring") or the higher
    ("majoring") of each two. With `multi_label`, each label in shapes (rows, labels) has its own curve and the areas
    are averaged; otherwise all labels are pooled. `label_weights` weigh the labels in either case.
    """

    def __init__(
        self,
        num_thresholds: int = 200,
        curve: str = "ROC",
        summation_method: str = "interpolation",
        name: str | None = None,
        dtype: Any = None,
        thresholds: Sequence[float] | None = None,
        multi_label: bool = False,
        num_labels: int | None = None,
        label_weights: TensorLike | None = None,
        from_logits: bool = False,
    ) -> None:
        super().__init__(dtype, name)
        if num_labels and not multi_label:
            raise ValueError("AUC takes `num_labels` only with `multi_label=True`.")
        inner = _even_thresholds(num_thresholds, least=2)[1:-1] if thresholds is None else thresholds
        self.thresholds = self._levels = [-config.epsilon(), *sorted(checked_thresholds(inner)), 1 + config.epsilon()]
        self.num_thresholds = len(self._levels)
        self.curve = one_of("curve", curve.upper(), ("ROC", "PR", "PRGAIN"))
        methods = ("interpolation", "minoring", "majoring")
        self.summation_method = one_of("summation_method", summation_method.lower(), methods)
        self.multi_label, self.num_labels, self.from_logits = multi_label, num_labels, from_logits
        self.label_weights = None if label_weights is None else np.ravel(label_weights).tolist()
        if num_labels:
            self._add_counts(num_labels)
        elif not multi_label:
            self._add_counts()

    def _argument(self, name: str, given: Any) -> Any:
        return given if name == "thresholds" else super()._argument(name, given)

    def _scores(self, y_pred: Tensor) -> Tensor:
        return ops.sigmoid(y_pred) if self.from_logits else super()._scores(y_pred)

    def _count(self, truth: Tensor, scores: Tensor, weights: Tensor) -> None:
        if self.label_weights and scores.shape[-1:] != (len(self.label_weights),):
            raise ValueError(f"AUC has {len(self.label_weights)} label weights, but got shape {scores.shape}.")
        if self.multi_label:
            check_columns("A multi-label AUC", scores, self.true_positives.shape[1] if self._variables else None)
            if not self._variables:
                self._add_counts(scores.shape[1])
        elif self.label_weights:
            weights = weights * convert(self.label_weights, self.dtype)
        super()._count(truth, scores, weights)

    def result(self) -> Tensor:
        if not self._variables:
            return convert(0, self.dtype)
        if (self.curve, self.summation_method) == ("PR", "interpolation"):
            areas = ops.sum(self._precision_strips(), 0)
        else:
            x, y = self._points()
            joins = {"interpolation": lambda a, b: (a + b) / 2, "minoring": ops.minimum, "majoring": ops.maximum}
            join: Any = joins[self.summation_method]
            areas = ops.sum((x[:-1] - x[1:]) * join(y[:-1], y[1:]), 0)
        if self.multi_label and self.label_weights:
            return ops.divide_no_nan(ops.sum(areas * convert(self.label_weights, self.dtype)), sum(self.label_weights))
        return ops.mean(areas)

    def _points(self) -> tuple[Tensor, Tensor]:
        if self.curve == "ROC":
            return share(self.false_positives, self.true_negatives), self._recall()
        if self.curve == "PR":
            return self._recall(), self._precision()
        hits = self.true_positives
        odds = ops.divide_no_nan(hits + self.false_negatives, self.true_negatives + self.false_positives)
        recall_gain = ops.where(hits == 0, 0, ops.maximum(1 - odds * self.false_negatives / hits, 0))
        return recall_gain, 1 - odds * ops.divide_no_nan(self.false_positives, hits)

    def _precision_strips(self) -> Tensor:
        """The exact areas between thresholds, if hits grow in proportion to positive predictions within each."""
        hits, positives = self.true_positives.value, self.true_positives + self.false_positives
        gained = hits[:-1] - hits[1:]
        slope = ops.divide_no_nan(gained, positives[:-1] - positives[1:])
        intercept = hits[1:] - slope * positives[1:]
        growth = ops.log(ops.where(positives[1:] > 0, positives[:-1] / positives[1:], 1))
        return ops.divide_no_nan(slope * (gained + intercept * growth), hits[1:] + self.false_negatives[1:])
