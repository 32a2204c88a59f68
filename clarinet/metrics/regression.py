"""How well real predictions follow their targets."""

from typing import Any

from clarinet import config, losses, ops
from clarinet.core import Tensor, TensorLike, convert
from clarinet.losses.shapes import check_columns, paired, spread
from clarinet.metrics.metric import MeanMetricWrapper, MeanScore, Metric
from clarinet.serialization import one_of


def cosine_similarity(y_true: TensorLike, y_pred: TensorLike, axis: int = -1) -> Tensor:
    """The cosine of the angle between the vectors along `axis`."""
    return ops.negative(losses.cosine_similarity(y_true, y_pred, axis))


def _covariance(y_true: Tensor, y_pred: Tensor, axis: int) -> Tensor:
    first, second = (y - ops.mean(y, axis, keepdims=True) for y in (y_true, y_pred))
    return ops.mean(first * second, axis)


def pearson_correlation(y_true: TensorLike, y_pred: TensorLike, axis: int = -1) -> Tensor:
    """The covariance along `axis`, over the product of the standard deviations."""
    y_true, y_pred = paired("pearson_correlation", y_true, y_pred)
    return ops.divide(_covariance(y_true, y_pred, axis), ops.std(y_true, axis) * ops.std(y_pred, axis))


def concordance_correlation(y_true: TensorLike, y_pred: TensorLike, axis: int = -1) -> Tensor:
    """Lin's coefficient along `axis`: a correlation that also falls with any difference in mean or scale."""
    y_true, y_pred = paired("concordance_correlation", y_true, y_pred)
    scale = ops.var(y_true, axis) + ops.var(y_pred, axis) + ops.square(ops.mean(y_true - y_pred, axis))
    return ops.divide(2 * _covariance(y_true, y_pred, axis), scale + config.epsilon())


def _squared_error(y_true: TensorLike, y_pred: TensorLike) -> Tensor:
    return ops.square(ops.subtract(*paired("RootMeanSquaredError", y_true, y_pred)))


class RootMeanSquaredError(MeanMetricWrapper):
    """The root of the mean squared error over all batches."""

    _direction = "down"

    def __init__(self, name: str = "root_mean_squared_error", dtype: Any = None) -> None:
        super().__init__(_squared_error, name, dtype)

    def result(self) -> Tensor:
        return ops.sqrt(super().result())


class R2Score(Metric):
    """The share of each output's variance that the predictions explain, for shapes (rows, outputs).

    `class_aggregation` averages the outputs' scores, or keeps them apart if it is None. `num_regressors` adjusts the
    score for that many inputs, once there are more than `num_regressors + 1` rows.
    """

    _direction = "up"

    def __init__(
        self,
        class_aggregation: str | None = "uniform_average",
        num_regressors: int = 0,
        name: str = "r2_score",
        dtype: Any = None,
    ) -> None:
        super().__init__(dtype, name)
        if num_regressors < 0:
            raise ValueError(f"`num_regressors` must be at least 0, but got {num_regressors}.")
        choices = (None, "uniform_average", "variance_weighted_average")
        self.class_aggregation = one_of("class_aggregation", class_aggregation, choices)
        self.num_regressors = num_regressors
        self.num_samples = self.add_weight(name="num_samples")
        self._sums: list[Any] = []

    def update_state(self, y_true: TensorLike, y_pred: TensorLike, sample_weight: TensorLike | None = None) -> None:
        y_true, y_pred = paired("R2Score", y_true, convert(y_pred, self.dtype))
        check_columns("R2Score", y_pred, len(self._sums[0]) if self._sums else None)
        if not self._sums:
            names = ("origin", "count", "sum", "squared_sum", "residual")
            self._sums = [self.add_weight(y_pred.shape[1:], name=name) for name in names]
        origin, *sums = self._sums
        weights = ops.broadcast_to(
            spread("sample weights", 1 if sample_weight is None else sample_weight, y_pred), y_pred.shape
        )
        # Targets are measured from the first one, or a large mean would cancel the digits of their variance.
        offsets = y_true - origin.assign(ops.where(self.num_samples == 0, y_true[0], origin))
        for total, terms in zip(sums, (1, offsets, ops.square(offsets), ops.square(y_true - y_pred)), strict=True):
            total.assign_add(ops.sum(weights * terms, 0))
        self.num_samples.assign_add(ops.sum(ops.any(weights != 0, 1)))

    def result(self) -> Any:
        if not self._sums:
            return convert(0, self.dtype)
        _, count, total, squares, residual = self._sums
        variation = squares - ops.divide_no_nan(ops.square(total), count)
        score = ops.where(residual == 0, 1, ops.where(variation <= 0, 0, 1 - residual / variation))
        if self.class_aggregation == "uniform_average":
            score = ops.mean(score)
        elif self.class_aggregation:
            score = ops.divide_no_nan(ops.sum(variation * score), ops.sum(variation))
        if not self.num_regressors:
            return score
        freedom = self.num_samples - self.num_regressors - 1
        return ops.where(freedom > 0, 1 - (1 - score) * (self.num_samples - 1) / freedom, score)


class CosineSimilarity(MeanScore):
    """The mean of `cosine_similarity`."""

    def __init__(self, name: str = "cosine_similarity", dtype: Any = None, axis: int = -1) -> None:
        super().__init__(cosine_similarity, name, dtype, axis=axis)


class PearsonCorrelation(MeanScore):
    """The mean of `pearson_correlation`."""

    def __init__(self, name: str = "pearson_correlation", dtype: Any = None, axis: int = -1) -> None:
        super().__init__(pearson_correlation, name, dtype, axis=axis)


class ConcordanceCorrelation(MeanScore):
    """The mean of `concordance_correlation`."""

    def __init__(self, name: str = "concordance_correlation", dtype: Any = None, axis: int = -1) -> None:
        super().__init__(concordance_correlation, name, dtype, axis=axis)
