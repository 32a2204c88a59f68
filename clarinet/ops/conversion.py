"""Values to tensors and back, and what a tensor can be asked about itself."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from clarinet import graph
from clarinet.core import KerasTensor, Tensor, TensorLike, convert, operation
from clarinet.core.tensor import holds_tensors
from clarinet.graph import dtypes
from clarinet.ops.arguments import dense_only, finite_limits, widened


@operation
def convert_to_tensor(
    x: TensorLike, dtype: Any = None, sparse: bool | None = None, ragged: bool | None = None
) -> Tensor:
    """`x` as a tensor. A value that `dtype` cannot hold is an error."""
    dense_only(sparse or ragged)
    return convert(x, dtype)


def convert_to_numpy(x: TensorLike) -> NDArray[Any]:
    """The value of `x`, as a new array on the host."""
    return np.array(x)


@operation
def cast(x: TensorLike, dtype: Any) -> Tensor:
    """`x` in another dtype, as NumPy converts: fractions are cut off and integers wrap around."""
    if not holds_tensors(x):
        x = np.asarray(x).astype(dtypes.NUMPY[dtypes.standardize(dtype)])
    return convert(x, dtype)


@operation
def saturate_cast(x: TensorLike, dtype: Any) -> Tensor:
    """`cast`, except that a value beyond the range of `dtype` becomes its nearest end."""
    wide, target = widened(convert(x)), dtypes.standardize(dtype)
    if target == "bool":
        return cast(wide, target)
    lows, highs = zip(finite_limits(target), finite_limits(wide.dtype), strict=True)
    raised = graph.where((wide <= max(lows)).node, max(lows), graph.cast(wide.node, target))
    return Tensor(graph.where((wide >= min(highs)).node, min(highs), raised))


def is_tensor(x: Any) -> bool:
    """Whether `x` is a Tensor. Variables and KerasTensors are not."""
    return isinstance(x, Tensor)


def shape(x: TensorLike) -> tuple[Any, ...]:
    """The size of each axis, as Python integers. Only a KerasTensor's sizes may be None."""
    return tuple(x.shape) if hasattr(x, "shape") else convert(x).shape


def dtype(x: TensorLike) -> str:
    """The name of the dtype of `x`."""
    return x.dtype if isinstance(x, KerasTensor) else convert(x).dtype
