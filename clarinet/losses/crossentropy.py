"""Losses between labels and predicted probabilities.

Probabilities that come straight from a softmax or a sigmoid are replaced by its logits, so no loss is clipped.
`label_smoothing` mixes that share of the uniform distribution into the targets.
"""

from typing import Any

from clarinet import config, ops
from clarinet.core import Tensor, TensorLike, convert
from clarinet.graph import dtypes
from clarinet.losses.loss import MEAN, LossFunctionWrapper
from clarinet.losses.shapes import labelled, paired
from clarinet.ops.nn.classes import checked_labels


def _smoothed(targets: Tensor, share: float, classes: int) -> Any:
    if not 0 <= share <= 1:
        raise ValueError(f"`label_smoothing` must be between 0 and 1, but got {share}.")
    return targets * (1 - share) + share / classes if share else targets


def ignoring(ignore_class: int | None, labels: Tensor) -> tuple[Tensor, Tensor | None]:
    """The labels with class 0 in place of the ignored one, and the mask of the others."""
    if ignore_class is None:
        return labels, None
    labels = convert(labels, "int32") if dtypes.itemsize(labels.dtype) < 4 else labels  # Both -1 and 255 must fit.
    kept = labels != ignore_class
    return ops.where(kept, labels, 0), kept


def _one_hot(labels: Tensor, y_pred: Tensor, axis: int) -> Tensor:
    classes = y_pred.shape[axis]
    return ops.one_hot(checked_labels(labels, classes), classes, axis, "bool")


def _masked(losses: Tensor, kept: Tensor | None) -> Tensor:
    if kept is not None:
        losses = ops.where(kept, losses, 0)
        losses.mask = kept
    return losses


def binary_crossentropy(
    y_true: TensorLike, y_pred: TensorLike, from_logits: bool = False, label_smoothing: float = 0.0, axis: int = -1
) -> Tensor:
    """The mean over `axis` of -y_true * log(y_pred) - (1 - y_true) * log(1 - y_pred)."""
    y_true, y_pred = paired("binary_crossentropy", y_true, y_pred)
    return ops.mean(ops.binary_crossentropy(_smoothed(y_true, label_smoothing, 2), y_pred, from_logits), axis)


def categorical_crossentropy(
    y_true: TensorLike, y_pred: TensorLike, from_logits: bool = False, label_smoothing: float = 0.0, axis: int = -1
) -> Tensor:
    """-sum(y_true * log(y_pred)) over the classes in `axis`, for one-hot or soft targets."""
    y_true, y_pred = paired("categorical_crossentropy", y_true, y_pred)
    targets = _smoothed(y_true, label_smoothing, y_pred.shape[axis])
    return ops.categorical_crossentropy(targets, y_pred, from_logits, axis)


def sparse_categorical_crossentropy(
    y_true: TensorLike,
    y_pred: TensorLike,
    from_logits: bool = False,
    ignore_class: int | None = None,
    axis: int = -1,
    label_smoothing: float = 0.0,
) -> Tensor:
    """-log(y_pred) at each integer label. Samples labelled `ignore_class` are masked."""
    labels, y_pred = labelled("sparse_categorical_crossentropy", y_true, y_pred, axis)
    labels, kept = ignoring(ignore_class, labels)
    if not label_smoothing:
        return _masked(ops.sparse_categorical_crossentropy(labels, y_pred, from_logits, axis), kept)
    targets = _one_hot(labels, y_pred, axis)
    return _masked(categorical_crossentropy(targets, y_pred, from_logits, label_smoothing, axis), kept)


def binary_focal_crossentropy(
    y_true: TensorLike,
    y_pred: TensorLike,
    apply_class_balancing: bool = False,
    alpha: float = 0.25,
    gamma: float = 2.0,
    from_logits: bool = False,
    label_smoothing: float = 0.0,
    axis: int = -1,
) -> Tensor:
    """Binary cross-entropy times (the probability of being wrong) ** gamma, so that easy samples count less.

    With `apply_class_balancing`, class 1 weighs `alpha` and class 0 weighs `1 - alpha`.
    """
    y_true, y_pred = paired("binary_focal_crossentropy", y_true, y_pred)
    targets, chance = _smoothed(y_true, label_smoothing, 2), ops.sigmoid(y_pred) if from_logits else y_pred
    wrong = ops.maximum(targets * (1 - chance) + (1 - targets) * chance, config.epsilon())  # Its slope stays finite.
    losses = wrong**gamma * ops.binary_crossentropy(targets, chance)
    if apply_class_balancing:
        losses *= targets * alpha + (1 - targets) * (1 - alpha)
    return ops.mean(losses, axis)


def categorical_focal_crossentropy(
    y_true: TensorLike,
    y_pred: TensorLike,
    alpha: TensorLike = 0.25,
    gamma: float = 2.0,
    from_logits: bool = False,
    label_smoothing: float = 0.0,
    axis: int = -1,
) -> Tensor:
    """Categorical cross-entropy with each term times alpha * (1 - y_pred) ** gamma. `alpha` may be one per class."""
    y_true, y_pred = paired("categorical_focal_crossentropy", y_true, y_pred)
    classes, balance = y_pred.shape[axis], convert(alpha, y_pred.dtype)
    if balance.shape not in ((), (classes,)):
        raise ValueError(f"`alpha` is a number or one for each of {classes} classes, but got shape {balance.shape}.")
    balance = ops.reshape(balance, (balance.size,) + (1,) * (y_pred.ndim - 1 - axis % y_pred.ndim))
    shares = ops.softmax(y_pred, axis) if from_logits else y_pred / ops.sum(y_pred, axis, keepdims=True)
    focus = balance * ops.maximum(1 - shares, config.epsilon()) ** gamma
    return ops.categorical_crossentropy(focus * _smoothed(y_true, label_smoothing, classes), y_pred, from_logits, axis)


def sparse_categorical_focal_crossentropy(
    y_true: TensorLike,
    y_pred: TensorLike,
    alpha: TensorLike = 0.25,
    gamma: float = 2.0,
    from_logits: bool = False,
    ignore_class: int | None = None,
    axis: int = -1,
) -> Tensor:
    """`categorical_focal_crossentropy` for integer labels. Samples labelled `ignore_class` are masked."""
    labels, y_pred = labelled("sparse_categorical_focal_crossentropy", y_true, y_pred, axis)
    labels, kept = ignoring(ignore_class, labels)
    targets = _one_hot(labels, y_pred, axis)
    return _masked(categorical_focal_crossentropy(targets, y_pred, alpha, gamma, from_logits, axis=axis), kept)


def categorical_generalized_cross_entropy(y_true: TensorLike, y_pred: TensorLike, q: float) -> Tensor:
    """(1 - p ** q) / q for the probability p of each integer label. The larger `q`, the less wrong labels pull."""
    if not 0 < q < 1:
        raise ValueError(f"`q` must lie strictly between 0 and 1, but got {q}.")
    labels, y_pred = labelled("categorical_generalized_cross_entropy", y_true, y_pred)
    chance = ops.sum(ops.where(_one_hot(labels, y_pred, -1), y_pred, 0), -1)
    return ops.divide(1 - chance**q, q)


def kl_divergence(y_true: TensorLike, y_pred: TensorLike) -> Tensor:
    """sum(y_true * log(y_true / y_pred)) over the last axis, with both limited to [epsilon, 1]."""
    y_true, y_pred = (ops.clip(y, config.epsilon(), 1) for y in paired("kl_divergence", y_true, y_pred))
    return ops.sum(y_true * ops.log(y_true / y_pred), -1)


class BinaryCrossentropy(LossFunctionWrapper):
    """`binary_crossentropy` as a Loss."""

    def __init__(
        self,
        from_logits: bool = False,
        label_smoothing: float = 0.0,
        axis: int = -1,
        reduction: str | None = MEAN,
        name: str = "binary_crossentropy",
        dtype: Any = None,
    ) -> None:
        super().__init__(
            binary_crossentropy,
            reduction,
            name,
            dtype,
            from_logits=from_logits,
            label_smoothing=label_smoothing,
            axis=axis,
        )


class CategoricalCrossentropy(LossFunctionWrapper):
    """`categorical_crossentropy` as a Loss."""

    def __init__(
        self,
        from_logits: bool = False,
        label_smoothing: float = 0.0,
        axis: int = -1,
        reduction: str | None = MEAN,
        name: str = "categorical_crossentropy",
        dtype: Any = None,
    ) -> None:
        super().__init__(
            categorical_crossentropy,
            reduction,
            name,
            dtype,
            from_logits=from_logits,
            label_smoothing=label_smoothing,
            axis=axis,
        )


class SparseCategoricalCrossentropy(LossFunctionWrapper):
    """`sparse_categorical_crossentropy` as a Loss."""

    def __init__(
        self,
        from_logits: bool = False,
        ignore_class: int | None = None,
        reduction: str | None = MEAN,
        axis: int = -1,
        label_smoothing: float = 0.0,
        name: str = "sparse_categorical_crossentropy",
        dtype: Any = None,
    ) -> None:
        super().__init__(
            sparse_categorical_crossentropy,
            reduction,
            name,
            dtype,
            from_logits=from_logits,
            ignore_class=ignore_class,
            axis=axis,
            label_smoothing=label_smoothing,
        )


class BinaryFocalCrossentropy(LossFunctionWrapper):
    """`binary_focal_crossentropy` as a Loss."""

    def __init__(
        self,
        apply_class_balancing: bool = False,
        alpha: float = 0.25,
        gamma: float = 2.0,
        from_logits: bool = False,
        label_smoothing: float = 0.0,
        axis: int = -1,
        reduction: str | None = MEAN,
        name: str = "binary_focal_crossentropy",
        dtype: Any = None,
    ) -> None:
        super().__init__(
            binary_focal_crossentropy,
            reduction,
            name,
            dtype,
            apply_class_balancing=apply_class_balancing,
            alpha=alpha,
            gamma=gamma,
            from_logits=from_logits,
            label_smoothing=label_smoothing,
            axis=axis,
        )


class CategoricalFocalCrossentropy(LossFunctionWrapper):
    """`categorical_focal_crossentropy` as a Loss."""

    def __init__(
        self,
        alpha: TensorLike = 0.25,
        gamma: float = 2.0,
        from_logits: bool = False,
        label_smoothing: float = 0.0,
        axis: int = -1,
        reduction: str | None = MEAN,
        name: str = "categorical_focal_crossentropy",
        dtype: Any = None,
    ) -> None:
        super().__init__(
            categorical_focal_crossentropy,
            reduction,
            name,
            dtype,
            alpha=alpha,
            gamma=gamma,
            from_logits=from_logits,
            label_smoothing=label_smoothing,
            axis=axis,
        )


class SparseCategoricalFocalCrossentropy(LossFunctionWrapper):
    """`sparse_categorical_focal_crossentropy` as a Loss."""

    def __init__(
        self,
        alpha: TensorLike = 0.25,
        gamma: float = 2.0,
        from_logits: bool = False,
        ignore_class: int | None = None,
        axis: int = -1,
        reduction: str | None = MEAN,
        name: str = "sparse_categorical_focal_crossentropy",
        dtype: Any = None,
    ) -> None:
        super().__init__(
            sparse_categorical_focal_crossentropy,
            reduction,
            name,
            dtype,
            alpha=alpha,
            gamma=gamma,
            from_logits=from_logits,
            ignore_class=ignore_class,
            axis=axis,
        )


class CategoricalGeneralizedCrossEntropy(LossFunctionWrapper):
    """`categorical_generalized_cross_entropy` as a Loss."""

    def __init__(
        self,
        q: float = 0.5,
        reduction: str | None = MEAN,
        name: str = "categorical_generalized_cross_entropy",
        dtype: Any = None,
    ) -> None:
        super().__init__(categorical_generalized_cross_entropy, reduction, name, dtype, q=q)


class KLDivergence(LossFunctionWrapper):
    """`kl_divergence` as a Loss."""

    def __init__(self, reduction: str | None = MEAN, name: str = "kl_divergence", dtype: Any = None) -> None:
        super().__init__(kl_divergence, reduction, name, dtype)
