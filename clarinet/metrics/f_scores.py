"""Means of precision and recall."""

from typing import Any

from clarinet import ops
from clarinet.core import Tensor, TensorLike, convert
from clarinet.losses.shapes import check_columns, paired, spread
from clarinet.metrics.metric import Metric
from clarinet.serialization import one_of


class FBetaScore(Metric):
    """The harmonic mean of precision and recall, in which recall weighs beta² times as much. Shapes: (rows, classes).

    A class is predicted if it is above `threshold`, or without one if it is the largest of its row. `average` gives
    one score for each class (None), the score of the pooled counts ("micro"), the mean of the scores ("macro"), or
    their mean weighted by each class's count of targets ("weighted").
    """

    _direction = "up"

    def __init__(
        self,
        average: str | None = None,
        beta: float = 1.0,
        threshold: float | None = None,
        name: str = "fbeta_score",
        dtype: Any = None,
    ) -> None:
        super().__init__(dtype, name)
        if beta <= 0:
            raise ValueError(f"`beta` must be positive, but got {beta}.")
        if threshold is not None and not 0 < threshold <= 1:
            raise ValueError(f"`threshold` must be above 0 and at most 1, but got {threshold}.")
        self.average = one_of("average", average, (None, "micro", "macro", "weighted"))
        self.beta, self.threshold = beta, threshold

    def update_state(self, y_true: TensorLike, y_pred: TensorLike, sample_weight: TensorLike | None = None) -> None:
        owner = type(self).__name__
        y_true, y_pred = paired(owner, y_true, convert(y_pred, self.dtype))
        check_columns(owner, y_pred, len(self._variables[0]) if self._variables and self.average != "micro" else None)
        if self.threshold is not None:
            predicted = y_pred > self.threshold
        elif y_pred.shape[1] == 1:
            raise ValueError(f"{owner} needs a `threshold` for a single output, which is always its row's largest.")
        else:
            predicted = (y_pred == ops.max(y_pred, -1, keepdims=True)) & (y_pred != 0)
        if not self._variables:
            self.true_positives, self.false_positives, self.false_negatives = (
                self.add_weight(() if self.average == "micro" else y_pred.shape[1:], name=name)
                for name in ("true_positives", "false_positives", "false_negatives")
            )
        weights = spread("sample weights", 1 if sample_weight is None else sample_weight, y_pred)
        axis = None if self.average == "micro" else 0
        self.true_positives.assign_add(ops.sum(ops.where(predicted, weights * y_true, 0), axis))
        self.false_positives.assign_add(ops.sum(ops.where(predicted, weights * (1 - y_true), 0), axis))
        self.false_negatives.assign_add(ops.sum(ops.where(predicted, 0, weights * y_true), axis))

    def result(self) -> Tensor:
        if not self._variables:
            return convert(0, self.dtype)
        hits, targets = self.true_positives, self.true_positives + self.false_negatives
        scores = ops.divide_no_nan((1 + self.beta**2) * hits, self.beta**2 * targets + hits + self.false_positives)
        if self.average == "weighted":
            return ops.divide_no_nan(ops.sum(scores * targets), ops.sum(targets))
        return ops.mean(scores) if self.average else scores


class F1Score(FBetaScore):
    """`FBetaScore` with precision and recall weighing the same."""

    def __init__(
        self, average: str | None = None, threshold: float | None = None, name: str = "f1_score", dtype: Any = None
    ) -> None:
        super().__init__(average, 1.0, threshold, name, dtype)
