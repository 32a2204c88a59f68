"""How often predictions are right. Each function gives 1 for a hit and 0 for a miss."""

from typing import Any

from clarinet import config, ops
from clarinet.core import Tensor, TensorLike, convert
from clarinet.graph.dtypes import FLOATS
from clarinet.losses.shapes import labelled, paired
from clarinet.metrics.metric import MeanScore


def _hits(right: Tensor) -> Tensor:
    return convert(right, config.floatx())


def accuracy(y_true: TensorLike, y_pred: TensorLike) -> Tensor:
    """Whether each prediction equals its target."""
    targets, predictions = convert(y_true), convert(y_pred)
    shape = paired("accuracy", targets, predictions)[0].shape
    if targets.dtype in FLOATS and predictions.dtype in FLOATS:
        targets = convert(targets, predictions.dtype)
    return _hits(ops.reshape(targets, shape) == ops.reshape(predictions, shape))


def binary_accuracy(y_true: TensorLike, y_pred: TensorLike, threshold: float = 0.5) -> Tensor:
    """Whether each prediction is above `threshold` where its target is 1, and not where it is 0."""
    y_true, y_pred = paired("binary_accuracy", y_true, y_pred)
    return _hits(y_true == convert(y_pred > threshold, y_true.dtype))


def categorical_accuracy(y_true: TensorLike, y_pred: TensorLike) -> Tensor:
    """Whether the largest prediction of each row is at its one-hot target."""
    y_true, y_pred = paired("categorical_accuracy", y_true, y_pred)
    return _hits(ops.argmax(y_true, -1) == ops.argmax(y_pred, -1))


def sparse_categorical_accuracy(y_true: TensorLike, y_pred: TensorLike) -> Tensor:
    """Whether the largest prediction of each row is at its integer label."""
    labels, y_pred = labelled("sparse_categorical_accuracy", y_true, y_pred)
    return _hits(labels == ops.argmax(y_pred, -1))


def top_k_categorical_accuracy(y_true: TensorLike, y_pred: TensorLike, k: int = 5) -> Tensor:
    """Whether fewer than `k` predictions of each row are above the one at its one-hot target."""
    y_true, y_pred = paired("top_k_categorical_accuracy", y_true, y_pred)
    return sparse_top_k_categorical_accuracy(ops.argmax(y_true, -1), y_pred, k)


def sparse_top_k_categorical_accuracy(
    y_true: TensorLike, y_pred: TensorLike, k: int = 5, from_sorted_ids: bool = False
) -> Tensor:
    """Whether fewer than `k` predictions of each row are above the one at its integer label.

    With `from_sorted_ids`, a row of predictions is a list of classes, the best first.
    """
    labels, y_pred = labelled("sparse_top_k_categorical_accuracy", y_true, y_pred)
    if from_sorted_ids:
        return _hits(ops.any(labels[..., None] == y_pred[..., :k], -1))
    chosen = ops.one_hot(labels, y_pred.shape[-1], dtype="bool")
    score = ops.sum(ops.where(chosen, y_pred, 0), -1, keepdims=True)
    return _hits((ops.sum(~(y_pred <= score), -1) < k) & ops.any(chosen, -1))  # A NaN outranks everything.


class Accuracy(MeanScore):
    """The mean of `accuracy`."""

    def __init__(self, name: str = "accuracy", dtype: Any = None) -> None:
        super().__init__(accuracy, name, dtype)


class BinaryAccuracy(MeanScore):
    """The mean of `binary_accuracy`."""

    def __init__(self, name: str = "binary_accuracy", dtype: Any = None, threshold: float = 0.5) -> None:
        super().__init__(binary_accuracy, name, dtype, threshold=threshold)


class CategoricalAccuracy(MeanScore):
    """The mean of `categorical_accuracy`."""

    def __init__(self, name: str = "categorical_accuracy", dtype: Any = None) -> None:
        super().__init__(categorical_accuracy, name, dtype)


class SparseCategoricalAccuracy(MeanScore):
    """The mean of `sparse_categorical_accuracy`."""

    def __init__(self, name: str = "sparse_categorical_accuracy", dtype: Any = None) -> None:
        super().__init__(sparse_categorical_accuracy, name, dtype)


class TopKCategoricalAccuracy(MeanScore):
    """The mean of `top_k_categorical_accuracy`."""

    def __init__(self, k: int = 5, name: str = "top_k_categorical_accuracy", dtype: Any = None) -> None:
        super().__init__(top_k_categorical_accuracy, name, dtype, k=k)


class SparseTopKCategoricalAccuracy(MeanScore):
    """The mean of `sparse_top_k_categorical_accuracy`."""

    def __init__(
        self,
        k: int = 5,
        name: str = "sparse_top_k_categorical_accuracy",
        dtype: Any = None,
        from_sorted_ids: bool = False,
    ) -> None:
        super().__init__(sparse_top_k_categorical_accuracy, name, dtype, k=k, from_sorted_ids=from_sorted_ids)
