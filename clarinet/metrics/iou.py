"""Intersection over union, from a confusion matrix."""

from collections.abc import Sequence
from typing import Any

from clarinet import graph, ops
from clarinet.core import Tensor, TensorLike, convert
from clarinet.graph import dtypes
from clarinet.losses.crossentropy import ignoring
from clarinet.losses.shapes import paired, weighed
from clarinet.metrics.metric import Metric
from clarinet.ops.nn.classes import checked_labels


class IoU(Metric):
    """The mean of hits / (hits + false positives + false negatives) over those of `target_class_ids` that occurred.

    Targets and predictions are integer labels, or scores along `axis` where `sparse_y_true` or `sparse_y_pred` is
    false. Targets of `ignore_class` are left out.
    """

    _direction = "up"

    def __init__(
        self,
        num_classes: int,
        target_class_ids: Sequence[int],
        name: str | None = None,
        dtype: Any = None,
        ignore_class: int | None = None,
        sparse_y_true: bool = True,
        sparse_y_pred: bool = True,
        axis: int = -1,
    ) -> None:
        super().__init__(dtype, name)
        self.total_cm = self.add_weight((num_classes, num_classes), name="total_confusion_matrix")
        if not all(0 <= label < num_classes for label in target_class_ids):
            raise ValueError(f"`target_class_ids` must be among the {num_classes} classes, but got {target_class_ids}.")
        self.num_classes, self.target_class_ids, self.ignore_class = num_classes, list(target_class_ids), ignore_class
        self.sparse_y_true, self.sparse_y_pred, self.axis = sparse_y_true, sparse_y_pred, axis

    def update_state(self, y_true: TensorLike, y_pred: TensorLike, sample_weight: TensorLike | None = None) -> None:
        owner, classes = type(self).__name__, self.num_classes
        if sample_weight is not None and self.dtype in dtypes.INTEGERS and ops.dtype(sample_weight) in dtypes.FLOATS:
            raise TypeError(f"{owner} counts in {self.dtype}, which cannot hold weights that are floats.")
        with graph.scope(self.name):
            y_true = y_true if self.sparse_y_true else ops.argmax(y_true, self.axis)
            y_pred = y_pred if self.sparse_y_pred else ops.argmax(y_pred, self.axis)
            y_true, y_pred = paired(owner, y_true, y_pred)
            y_true, kept = ignoring(self.ignore_class, y_true)
            y_pred = y_pred if kept is None else ops.where(kept, y_pred, 0)
            cells = checked_labels(y_true, classes, owner) * classes + checked_labels(y_pred, classes, owner)
            weights, _ = weighed(ops.ones(cells.shape, self.dtype), sample_weight, kept)
            counts = graph.scatter(ops.ravel(weights).node, ops.ravel(cells).node, classes * classes)
            self.total_cm.assign_add(ops.reshape(Tensor(counts), (classes, classes)))

    def result(self) -> Tensor:
        hits = ops.diagonal(self.total_cm)
        union = ops.sum(self.total_cm, 0) + ops.sum(self.total_cm, 1) - hits
        hits, union = (ops.take(x, self.target_class_ids) for x in (hits, union))
        return ops.divide_no_nan(ops.sum(ops.divide_no_nan(hits, union)), ops.sum(union > 0))


class MeanIoU(IoU):
    """`IoU` over all classes."""

    def __init__(
        self,
        num_classes: int,
        name: str | None = None,
        dtype: Any = None,
        ignore_class: int | None = None,
        sparse_y_true: bool = True,
        sparse_y_pred: bool = True,
        axis: int = -1,
    ) -> None:
        super().__init__(num_classes, range(num_classes), name, dtype, ignore_class, sparse_y_true, sparse_y_pred, axis)


class BinaryIoU(IoU):
    """`IoU` of classes 0 and 1, where a prediction from `threshold` up is class 1."""

    def __init__(
        self,
        target_class_ids: Sequence[int] = (0, 1),
        threshold: float = 0.5,
        name: str | None = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(2, target_class_ids, name, dtype)
        self.threshold = threshold

    def update_state(self, y_true: TensorLike, y_pred: TensorLike, sample_weight: TensorLike | None = None) -> None:
        super().update_state(y_true, convert(y_pred) >= self.threshold, sample_weight)


class OneHotIoU(IoU):
    """`IoU` for one-hot targets."""

    def __init__(
        self,
        num_classes: int,
        target_class_ids: Sequence[int],
        name: str | None = None,
        dtype: Any = None,
        ignore_class: int | None = None,
        sparse_y_pred: bool = False,
        axis: int = -1,
    ) -> None:
        super().__init__(num_classes, target_class_ids, name, dtype, ignore_class, False, sparse_y_pred, axis)


class OneHotMeanIoU(MeanIoU):
    """`MeanIoU` for one-hot targets."""

    def __init__(
        self,
        num_classes: int,
        name: str | None = None,
        dtype: Any = None,
        ignore_class: int | None = None,
        sparse_y_pred: bool = False,
        axis: int = -1,
    ) -> None:
        super().__init__(num_classes, name, dtype, ignore_class, False, sparse_y_pred, axis)
