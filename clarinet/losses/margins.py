"""Losses that ask for a margin between right and wrong answers."""

import math
from typing import Any

from clarinet import ops
from clarinet.core import Tensor, TensorLike, convert
from clarinet.losses.loss import MEAN, LossFunctionWrapper
from clarinet.losses.shapes import labelled, paired


def _shortfall(owner: str, y_true: TensorLike, y_pred: TensorLike) -> Tensor:
    y_true, y_pred = paired(owner, y_true, y_pred)
    signs = ops.where(ops.all((y_true == 0) | (y_true == 1)), 2 * y_true - 1, y_true)
    return ops.maximum(1 - signs * y_pred, 0)


def hinge(y_true: TensorLike, y_pred: TensorLike) -> Tensor:
    """The mean of max(1 - y_true * y_pred, 0) over the last axis. Labels are -1 and 1, or 0 and 1."""
    return ops.mean(_shortfall("hinge", y_true, y_pred), -1)


def squared_hinge(y_true: TensorLike, y_pred: TensorLike) -> Tensor:
    """The mean of max(1 - y_true * y_pred, 0)² over the last axis. Labels are -1 and 1, or 0 and 1."""
    return ops.mean(ops.square(_shortfall("squared_hinge", y_true, y_pred)), -1)


def categorical_hinge(y_true: TensorLike, y_pred: TensorLike) -> Tensor:
    """How far the score of the one-hot target is from leading all others by 1."""
    y_true, y_pred = paired("categorical_hinge", y_true, y_pred)
    return ops.maximum(1 + ops.max((1 - y_true) * y_pred, -1) - ops.sum(y_true * y_pred, -1), 0)


def circle(
    y_true: TensorLike,
    y_pred: TensorLike,
    ref_labels: TensorLike | None = None,
    ref_embeddings: TensorLike | None = None,
    remove_diagonal: bool = True,
    gamma: float = 80,
    margin: float = 0.4,
) -> Tensor:
    """Pulls unit embeddings of one label together and pushes others apart, the harder the further off they are.

    Each row is compared with the references, which are by default the batch itself. A row that lacks a partner of its
    own label or one of another is masked.
    """
    labels, embeddings = labelled("circle", y_true, y_pred)
    others = labels if ref_labels is None else ops.ravel(ref_labels)
    references = embeddings if ref_embeddings is None else convert(ref_embeddings, embeddings.dtype)
    distance = ops.maximum(1 - embeddings @ references.T, 0)
    apart = labels[:, None] != others
    together = ~apart & ~ops.eye(len(labels), len(others), dtype="bool") if remove_diagonal else ~apart
    kept = ops.any(together, 1) & ops.any(apart, 1)

    def worst(pairs: Tensor, scores: Tensor) -> Tensor:
        return ops.logsumexp(ops.where(pairs | ~kept[:, None], gamma * scores, -math.inf), 1)

    pull = worst(together, (distance + margin) * (distance - margin))
    push = worst(apart, ops.maximum(1 + margin - distance, 0) * (1 - margin - distance))
    losses = ops.where(kept, ops.softplus(pull + push), 0)
    losses.mask = losses > 0
    return losses


class Hinge(LossFunctionWrapper):
    """`hinge` as a Loss."""

    def __init__(self, reduction: str | None = MEAN, name: str = "hinge", dtype: Any = None) -> None:
        super().__init__(hinge, reduction, name, dtype)


class SquaredHinge(LossFunctionWrapper):
    """`squared_hinge` as a Loss."""

    def __init__(self, reduction: str | None = MEAN, name: str = "squared_hinge", dtype: Any = None) -> None:
        super().__init__(squared_hinge, reduction, name, dtype)


class CategoricalHinge(LossFunctionWrapper):
    """`categorical_hinge` as a Loss."""

    def __init__(self, reduction: str | None = MEAN, name: str = "categorical_hinge", dtype: Any = None) -> None:
        super().__init__(categorical_hinge, reduction, name, dtype)


class Circle(LossFunctionWrapper):
    """`circle` as a Loss."""

    def __init__(
        self,
        gamma: float = 80.0,
        margin: float = 0.4,
        remove_diagonal: bool = True,
        reduction: str | None = MEAN,
        name: str = "circle",
        dtype: Any = None,
    ) -> None:
        super().__init__(circle, reduction, name, dtype, gamma=gamma, margin=margin, remove_diagonal=remove_diagonal)
