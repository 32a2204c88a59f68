"""What a layer expects of its inputs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import optree

from clarinet.graph import dtypes


@dataclass
class InputSpec:
    """Limits on one input's dtype, rank and sizes. `axes` maps an axis to its size; None matches any size."""

    dtype: Any = None
    shape: Sequence[int | None] | None = None
    ndim: int | None = None
    max_ndim: int | None = None
    min_ndim: int | None = None
    axes: dict[int, int | None] | None = None
    allow_last_axis_squeeze: bool = False
    name: str | None = None
    optional: bool = False

    def __post_init__(self) -> None:
        self.dtype = self.dtype and dtypes.standardize(self.dtype)
        if self.shape is not None:
            self.shape, self.ndim = tuple(self.shape), len(self.shape)

    def complaint(self, x: Any) -> str | None:
        """What is wrong with `x`, as the end of a sentence about the layer."""
        if not hasattr(x, "shape"):
            return None if x is None and self.optional else f"takes a tensor, but got {type(x).__name__}"
        shape, rank = x.shape, len(x.shape)
        if self.ndim not in (None, rank) and not self._differs_by_last_axis(shape):
            return f"takes inputs with {self.ndim} axes, the batch included, but got shape {shape}"
        if self.min_ndim is not None and rank < self.min_ndim:
            return f"takes inputs with at least {self.min_ndim} axes, the batch included, but got shape {shape}"
        if self.max_ndim is not None and rank > self.max_ndim:
            return f"takes inputs with at most {self.max_ndim} axes, the batch included, but got shape {shape}"
        if self.dtype not in (None, x.dtype):
            return f"takes {self.dtype} inputs, but got {x.dtype}"
        for axis, size in (self.axes or {}).items():
            if size is not None and not (-rank <= axis < rank and shape[axis] in (size, None)):
                built_for = f"{size} features" if axis in (-1, rank - 1) else f"size {size} on axis {axis}"
                return f"was built for {built_for}, but got shape {shape}"
        if any(a != b and None not in (a, b) for a, b in zip(self.shape or (), shape, strict=False)):
            return f"takes inputs of shape {self.shape}, but got shape {shape}"
        return None

    def _differs_by_last_axis(self, shape: Sequence[int | None]) -> bool:
        longer = max(shape, self.shape or (), key=len)
        return self.allow_last_axis_squeeze and self.ndim in (len(shape) - 1, len(shape) + 1) and longer[-1] == 1


def check_inputs(specs: Any, inputs: Any, layer: object) -> None:
    """Raises unless `inputs` fit `specs`, which is None, one InputSpec or a structure of them."""
    if not specs:
        return
    if isinstance(specs, InputSpec) and not isinstance(inputs, list | tuple | dict):
        specs, inputs = [specs], [inputs]
    else:
        specs = optree.tree_leaves(specs, none_is_leaf=True)
        if isinstance(inputs, dict) and all(spec and spec.name for spec in specs):
            inputs = [inputs.get(spec.name) for spec in specs]
        inputs = optree.tree_leaves(inputs, none_is_leaf=True)
        if len(inputs) != len(specs):
            raise ValueError(f"{layer} takes {len(specs)} input{'s' * (len(specs) != 1)}, but got {len(inputs)}.")
    for spec, x in zip(specs, inputs, strict=True):
        if spec and (complaint := spec.complaint(x)):
            raise ValueError(f"{layer} {complaint}.")
