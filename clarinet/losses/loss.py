"""A loss: a value for each sample, weighed, masked and reduced."""

from collections.abc import Callable
from typing import Any

import optree

from clarinet import config, graph, ops
from clarinet.core import Tensor, TensorLike, convert
from clarinet.graph import dtypes
from clarinet.losses.shapes import joint_mask, restated, same_rank, weighed
from clarinet.serialization import Configurable, one_of, register, unique_name
from clarinet.serialization.registry import is_ours

MEAN = "sum_over_batch_size"
_REDUCTIONS = (MEAN, "mean", "mean_with_sample_weight", "sum", "none", None)


def compute_dtype(dtype: Any) -> str:
    """The dtype that a name or a dtype policy computes in. None is floatx."""
    dtype = getattr(dtype, "compute_dtype", dtype) or config.floatx()
    return dtypes.standardize(dtype.removeprefix("mixed_") if isinstance(dtype, str) else dtype)


def in_dtype(values: Any, dtype: str) -> Any:
    """A tensor-like, or each one in a nest of them, as a tensor of `dtype`."""
    if not any(hasattr(x, "shape") for x in optree.tree_leaves(values)) and not isinstance(values, dict):
        return convert(values, dtype)
    return optree.tree_map(
        lambda x: restated(x, x.shape, dtype) if isinstance(x, Tensor) else convert(x, dtype), values
    )


class Loss(Configurable):
    """What training minimises. A subclass defines `call`, which gives a value for each sample.

    The values are multiplied by the sample weights, and then `reduction` takes their "sum"; divides that by the count
    of unmasked values ("sum_over_batch_size", "mean") or by the weights' sum ("mean_with_sample_weight"); or leaves
    them as they are ("none", None).
    """

    def __init__(self, name: str | None = None, reduction: str | None = MEAN, dtype: Any = None) -> None:
        self.name = name or unique_name(type(self).__name__)
        self.reduction = one_of("reduction", reduction, _REDUCTIONS)
        self.dtype = compute_dtype(dtype)

    def __call__(self, y_true: TensorLike, y_pred: TensorLike, sample_weight: TensorLike | None = None) -> Tensor:
        with graph.scope(self.name):
            values = convert(self.call(self._targets(y_true), in_dtype(y_pred, self.dtype)))
            return self._reduce(convert(values, self.dtype), sample_weight, joint_mask(y_pred, values))

    def call(self, y_true: Any, y_pred: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define `call(y_true, y_pred)`.")

    def _targets(self, y_true: Any) -> Any:
        return in_dtype(y_true, self.dtype)

    def _reduce(self, values: Tensor, sample_weight: TensorLike | None, mask: Tensor | None) -> Tensor:
        weighted, weights = weighed(values, sample_weight, mask)
        if self.reduction in ("none", None) or not weighted.ndim:
            return weighted
        total = ops.sum(weighted)
        if self.reduction == "sum":
            return total
        if self.reduction == "mean_with_sample_weight" and weights is not None:
            return ops.divide_no_nan(total, ops.sum(weights))
        if mask is not None and values.ndim:
            return ops.divide_no_nan(total, ops.sum(convert(mask, self.dtype)) * (values.size // max(mask.size, 1)))
        return ops.divide(total, max(weighted.size, 1))

    def get_config(self) -> dict[str, Any]:
        return {name: x for name, x in super().get_config().items() if (name, x) != ("dtype", config.floatx())}


class LossFunctionWrapper(Loss):
    """The loss `fn(y_true, y_pred, **kwargs)`. Each keyword becomes an attribute."""

    def __init__(
        self,
        fn: Callable[..., Any],
        reduction: str | None = MEAN,
        name: str | None = None,
        dtype: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(name, reduction, dtype)
        self.fn, self._keywords = fn, tuple(kwargs)
        vars(self).update(kwargs)

    def _targets(self, y_true: Any) -> Any:
        return y_true if is_ours(self.fn) else super()._targets(y_true)  # Integer labels stay exact.

    def call(self, y_true: Any, y_pred: Any) -> Any:
        if not is_ours(self.fn) and isinstance(y_true, Tensor) and isinstance(y_pred, Tensor):
            y_true, y_pred = same_rank(y_true, y_pred)
        return self.fn(y_true, y_pred, **{name: getattr(self, name) for name in self._keywords})


register("keras.src.losses.losses", LossFunctionWrapper)
