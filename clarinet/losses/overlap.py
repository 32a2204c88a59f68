"""Losses on how far two soft sets overlap, as in segmentation. They sum over `axis`, which is by default all."""

from typing import Any

from clarinet import config, ops
from clarinet.core import Tensor, TensorLike
from clarinet.losses.loss import MEAN, LossFunctionWrapper
from clarinet.losses.shapes import paired
from clarinet.ops.arguments import Axes


def dice(y_true: TensorLike, y_pred: TensorLike, axis: Axes = None) -> Tensor:
    """1 - 2 * sum(y_true * y_pred) / sum(y_true + y_pred)."""
    y_true, y_pred = paired("dice", y_true, y_pred)
    return ops.subtract(1, 2 * ops.sum(y_true * y_pred, axis) / (ops.sum(y_true + y_pred, axis) + config.epsilon()))


def tversky(y_true: TensorLike, y_pred: TensorLike, alpha: float = 0.5, beta: float = 0.5, axis: Axes = None) -> Tensor:
    """1 - hits / (hits + alpha * false positives + beta * false negatives)."""
    y_true, y_pred = paired("tversky", y_true, y_pred)
    hits = ops.sum(y_true * y_pred, axis)
    misses = ops.sum(alpha * (1 - y_true) * y_pred + beta * y_true * (1 - y_pred), axis)
    return ops.subtract(1, hits / (hits + misses + config.epsilon()))


class Dice(LossFunctionWrapper):
    """`dice` as a Loss."""

    def __init__(self, reduction: str | None = MEAN, name: str = "dice", axis: Axes = None, dtype: Any = None) -> None:
        super().__init__(dice, reduction, name, dtype, axis=axis)


class Tversky(LossFunctionWrapper):
    """`tversky` as a Loss."""

    def __init__(
        self,
        alpha: float = 0.5,
        beta: float = 0.5,
        reduction: str | None = MEAN,
        name: str = "tversky",
        axis: Axes = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(tversky, reduction, name, dtype, alpha=alpha, beta=beta, axis=axis)
