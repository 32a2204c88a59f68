"""Lines up targets, predictions and sample weights. Shapes that would only meet by broadcasting are errors."""

from clarinet import ops
from clarinet.core import Tensor, TensorLike, convert
from clarinet.graph import Shape
from clarinet.graph.views import replaced
from clarinet.ops.arguments import axis_of, floats


def restated(x: Tensor, shape: Shape, dtype: str) -> Tensor:
    """`x` in another shape and dtype, still with its mask and the logits that it came from."""
    if (shape, dtype) == (x.shape, x.dtype):
        return x
    result = convert(ops.reshape(x, shape), dtype)
    result.mask = x.mask
    if x.logits and (x.logits[0] == "sigmoid" or shape == x.shape):
        result.logits = x.logits[0], ops.reshape(x.logits[1], shape)
    return result


def same_rank(y_true: Tensor, y_pred: Tensor) -> tuple[Tensor, Tensor]:
    """Drops a last axis of size 1 that only one side has. The other gains it instead if rows or a mask need it."""
    shorter, longer = sorted([y_true.shape, y_pred.shape], key=len)
    if len(longer) != len(shorter) + 1 or longer[-1] != 1:
        return y_true, y_pred
    keep = len(shorter) == 1 or (y_pred.mask is not None and y_pred.shape == longer)
    shapes = {shorter: (*shorter, 1)} if keep else {longer: longer[:-1]}
    y_true, y_pred = (restated(x, shapes.get(x.shape, x.shape), x.dtype) for x in (y_true, y_pred))
    return y_true, y_pred


def paired(owner: str, y_true: TensorLike, y_pred: TensorLike) -> tuple[Tensor, Tensor]:
    """Targets and predictions as floats of one shape and dtype. A single number may stand for all targets."""
    y_pred = floats(y_pred)
    y_true = convert(y_true, y_pred.dtype)
    targets, predictions = same_rank(y_true if y_true.ndim else ops.broadcast_to(y_true, y_pred.shape), y_pred)
    if targets.shape != predictions.shape:
        labels = owner.startswith(("categorical", "top_k")) and y_true.size * y_pred.shape[-1] == y_pred.size
        advice = f" For integer labels, use sparse_{owner}." if labels and "hinge" not in owner else ""
        raise ValueError(
            f"{owner} needs targets and predictions of one shape, but got {y_true.shape} and {y_pred.shape}.{advice}"
        )
    return targets, predictions


def labelled(owner: str, y_true: TensorLike, y_pred: TensorLike, axis: int = -1) -> tuple[Tensor, Tensor]:
    """Labels, in the shape of the predictions without their `axis` of classes, and the predictions."""
    labels, y_pred = convert(y_true), convert(y_pred)
    axis = axis_of(axis, y_pred.ndim)
    shape = replaced(y_pred.shape, axis)
    if labels.shape not in (shape, (*shape, 1), replaced(y_pred.shape, axis, 1)):
        one_hot = labels.shape == y_pred.shape and owner.startswith("sparse_")
        advice = f" For one-hot labels, use {owner.removeprefix('sparse_')}." if one_hot else ""
        raise ValueError(
            f"{owner} needs integer labels of shape {shape} for predictions of shape {y_pred.shape}, "
            f"but got {labels.shape}.{advice}"
        )
    return ops.reshape(labels, shape), y_pred


def check_columns(owner: str, y_pred: Tensor, columns: int | None) -> None:
    """Requires a matrix, of that many `columns` unless they are not known yet."""
    if y_pred.ndim != 2 or columns not in (None, y_pred.shape[1]):
        raise ValueError(f"{owner} takes shapes (rows, {columns or 'outputs'}), but got {y_pred.shape}.")


def spread(kind: str, weights: TensorLike, values: Tensor, dtype: str | None = None) -> Tensor:
    """Sample weights or a mask, which go with the leading axes of `values`, in a shape that broadcasts to theirs."""
    weights = convert(weights, dtype or values.dtype)
    shape = weights.shape + (1,) * (values.ndim - weights.ndim)
    sizes = values.shape + (1,) * (weights.ndim - values.ndim)
    if any(own not in (1, size) for own, size in zip(shape, sizes, strict=True)):
        raise ValueError(f"Values of shape {values.shape} cannot take {kind} of shape {weights.shape}.")
    return ops.reshape(weights, shape[: values.ndim])


def weighed(values: Tensor, sample_weight: TensorLike | None, mask: Tensor | None) -> tuple[Tensor, Tensor | None]:
    """`values` times their weights, and those weights, if there are any. Both are zero where `mask` is false."""
    weights = None
    if sample_weight is not None:
        weights = convert(sample_weight, values.dtype)
        values = values if values.ndim else ops.broadcast_to(values, weights.shape)
        weights = spread("sample weights", weights, values)
        values = values * weights
    if mask is not None and values.ndim:
        mask = spread("a mask", mask, values, "bool")
        values = ops.where(mask, values, 0)
        weights = convert(mask, values.dtype) if weights is None else ops.where(mask, weights, 0)
    return values, weights


def joint_mask(y_pred: TensorLike, values: Tensor) -> Tensor | None:
    """Which of `values` count: those that neither their own mask nor that of the predictions leaves out."""
    mask = y_pred.mask if isinstance(y_pred, Tensor) else None
    if mask is None or values.mask is None:
        return values.mask if mask is None else mask
    return ops.logical_and(spread("a mask", mask, values.mask), values.mask)
