"""State that accumulates over batches, on the device."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import optree

from clarinet import graph, initializers, ops
from clarinet.core import Tensor, TensorLike, Variable, convert
from clarinet.losses import Loss
from clarinet.losses.loss import compute_dtype, in_dtype
from clarinet.losses.shapes import joint_mask, weighed
from clarinet.serialization import Configurable, lookup, unique_name
from clarinet.serialization.registry import is_ours


class Metric(Configurable):
    """A figure over all batches since `reset_state`.

    A subclass makes its state with `add_variable`, and defines `update_state` and `result` with `ops`.
    """

    _direction: str | None = None  # "up" if larger is better and "down" if smaller is, for callbacks.

    def __init__(self, dtype: Any = None, name: str | None = None) -> None:
        self.name = name or unique_name(type(self).__name__)
        self.dtype = compute_dtype(dtype)
        self._variables: list[Variable] = []

    def add_variable(
        self, shape: Sequence[int], initializer: Any, dtype: Any = None, name: str | None = None
    ) -> Variable:
        """A new part of the state, by default in the metric's dtype."""
        variable = Variable(initializers.get(initializer), shape, dtype or self.dtype, trainable=False, name=name)
        variable.path = f"{self.name}/{variable.name}"
        self._variables.append(variable)
        return variable

    def add_weight(
        self, shape: Sequence[int] = (), initializer: Any = None, dtype: Any = None, name: str | None = None
    ) -> Variable:
        """`add_variable`, of a scalar zero by default."""
        return self.add_variable(shape, initializer or "zeros", dtype, name)

    @property
    def variables(self) -> list[Variable]:
        """The state, with that of the metrics in this one's attributes."""
        attributes: Any = [self._variables, *vars(self).values()]
        held = optree.tree_leaves(attributes)
        own = [x for x in held if isinstance(x, Variable)]
        return list(dict.fromkeys(own + [v for x in held if isinstance(x, Metric) for v in x.variables]))

    def reset_state(self) -> None:
        """Sets every variable to zero."""
        for variable in self.variables:
            variable.assign(np.zeros(variable.shape, bool))

    def update_state(self, *args: Any, **kwargs: Any) -> None:
        raise NotImplementedError(f"{type(self).__name__} must define `update_state`.")

    def result(self) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define `result`.")

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Adds a batch, and returns the result so far."""
        self.update_state(*args, **kwargs)
        return self.result()

    def __repr__(self) -> str:
        return f"<{type(self).__name__} name={self.name}>"


class Sum(Metric):
    """The weighted sum of values."""

    def __init__(self, name: str | None = "sum", dtype: Any = None) -> None:
        super().__init__(dtype, name)
        self.total = self.add_weight(name="total")

    def update_state(self, values: TensorLike, sample_weight: TensorLike | None = None) -> None:
        self.total.assign_add(ops.sum(weighed(convert(values, self.dtype), sample_weight, None)[0]))

    def result(self) -> Tensor:
        return self.total.value


class Mean(Metric):
    """The weighted mean of values. Each row counts once, however many values it has."""

    def __init__(self, name: str | None = "mean", dtype: Any = None) -> None:
        super().__init__(dtype, name)
        self.total = self.add_weight(name="total")
        self.count = self.add_weight(name="count")

    def update_state(self, values: TensorLike, sample_weight: TensorLike | None = None) -> None:
        self._add(values, sample_weight, values.mask if isinstance(values, Tensor) else None)

    def _add(self, values: TensorLike, sample_weight: TensorLike | None, mask: Tensor | None) -> None:
        weighted, weights = weighed(convert(values, self.dtype), sample_weight, mask)
        width = max(math.prod(weighted.shape[1:]), 1)
        self.total.assign_add(ops.sum(weighted) / width)
        if weights is None:
            self.count.assign_add(weighted.size // width)
        else:
            self.count.assign_add(ops.sum(weights) * (weighted.size / max(weights.size, 1) / width))

    def result(self) -> Tensor:
        return ops.divide_no_nan(self.total, self.count)


class MeanMetricWrapper(Mean):
    """The weighted mean of `fn(y_true, y_pred, **kwargs)` over unmasked samples. Each keyword becomes an attribute."""

    def __init__(self, fn: Callable[..., Any], name: str | None = None, dtype: Any = None, **kwargs: Any) -> None:
        super().__init__(name, dtype)
        self.fn, self._keywords = fn, tuple(kwargs)
        vars(self).update(kwargs)
        if isinstance(fn, Loss) or fn is lookup("keras.losses", getattr(fn, "__name__", "")):
            self._direction = "down"

    def update_state(self, y_true: Any, y_pred: Any, sample_weight: TensorLike | None = None) -> None:  # type: ignore[override]
        with graph.scope(self.name):
            if getattr(y_pred, "dtype", None) in ("float16", "bfloat16") and is_ours(self.fn):
                y_pred = in_dtype(y_pred, self.dtype)  # Half precision would round the targets.
            values = convert(self.fn(y_true, y_pred, **{name: getattr(self, name) for name in self._keywords}))
            self._add(values, sample_weight, joint_mask(y_pred, values))


class MeanScore(MeanMetricWrapper):
    """A mean of which more is better."""

    _direction = "up"
