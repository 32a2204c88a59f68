"""Checks the arguments that many ops share, and puts them in one form."""

import operator
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np

from clarinet import config, graph
from clarinet.core import Tensor, TensorLike, convert, promoted
from clarinet.core.tensor import holds_tensors
from clarinet.graph import Node, Shape, dtypes

Axes = int | Sequence[int] | None
Sizes = int | Sequence[int]


def integers(value: Any) -> tuple[int, ...]:
    """One integer or several, as a tuple."""
    several = isinstance(value, list | tuple | range) or np.ndim(value) > 0
    return tuple(map(operator.index, value if several else [value]))


def axis_of(axis: int, ndim: int) -> int:
    if not -ndim <= axis < ndim:
        raise ValueError(f"Axis {axis} is out of range for a tensor with {ndim} dimensions.")
    return operator.index(axis) % ndim


def axes_of(axis: Axes, ndim: int) -> tuple[int, ...]:
    """Distinct non-negative axes, in the order given. None means all."""
    if axis is None:
        return tuple(range(ndim))
    axes = tuple(axis_of(each, ndim) for each in integers(axis))
    if len(set(axes)) < len(axes):
        raise ValueError(f"An axis is repeated in {axis}.")
    return axes


def shape_of(shape: Sizes) -> Shape:
    sizes = integers(shape)
    if any(size < 0 for size in sizes):
        raise ValueError(f"A shape cannot have a negative size, but got {sizes}.")
    return sizes


def per_axis(name: str, value: Sizes, rank: int, least: int = 1) -> Shape:
    """One size for each of `rank` spatial axes."""
    sizes = integers(value)
    if len(sizes) not in (1, rank) or min(sizes) < least:
        raise ValueError(f"`{name}` must be one integer or {rank}, each at least {least}, but got {value}.")
    return sizes * (rank // len(sizes))


def one_of(name: str, value: Any, choices: Collection[Any]) -> None:
    if value not in choices:
        raise ValueError(f"`{name}` must be one of {', '.join(map(repr, choices))}, but got {value!r}.")


def dense_only(sparse: bool | None) -> None:
    if sparse:
        raise ValueError("Clarinet has no sparse or ragged tensors.")


def dtype_or_floatx(dtype: Any) -> str:
    return config.floatx() if dtype is None else dtypes.standardize(dtype)


def float_info(dtype: str) -> Any:
    if dtype != "bfloat16":
        return np.finfo(dtype)
    import ml_dtypes

    return ml_dtypes.finfo(dtypes.NUMPY[dtype])  # type: ignore[no-untyped-call]


def finite_limits(dtype: str) -> tuple[float, float]:
    """The lowest and the highest value that is not an infinity."""
    if dtype not in dtypes.FLOATS:
        return dtypes.limits(dtype)
    largest = float(float_info(dtype).max)
    return -largest, largest


def floats(x: TensorLike) -> Tensor:
    """`x` as a tensor of floats: integers become floatx."""
    tensor = convert(x)
    return tensor if tensor.dtype in dtypes.FLOATS else convert(tensor, config.floatx())


def numbers(*values: TensorLike) -> list[Tensor]:
    """`values` in their common dtype, with booleans counted as int32."""
    tensors = promoted(*values)
    return [convert(x, "int32") for x in tensors] if tensors[0].dtype == "bool" else tensors


def wide_dtype(dtype: str) -> str:
    """The dtype in which many values of `dtype` are combined: one of at least 32 bits."""
    if dtypes.itemsize(dtype) >= 4:
        return dtype
    return "float32" if dtype in dtypes.FLOATS else "uint32" if dtype.startswith("u") else "int32"


def widened(x: Tensor) -> Tensor:
    return convert(x, wide_dtype(x.dtype))


def whole_numbers(name: str, x: TensorLike) -> Tensor:
    tensor = convert(x, "int32" if isinstance(x, list | tuple) and not x else None)
    if tensor.dtype not in dtypes.INTEGERS:
        raise TypeError(f"{name} must be integers, but got dtype {tensor.dtype}.")
    return tensor


def positions(shape: Sequence[int], axis: int, dtype: str = "int32") -> Node:
    """Each element's index along `axis`."""
    size = shape[axis]
    return graph.broadcast(graph.reshape(graph.iota(size, dtype), (size,) + (1,) * (len(shape) - axis - 1)), shape)


def within(x: Node, start: int, stop: int) -> Node:
    return graph.apply("bitwise_and", graph.apply("less_equal", start, x), graph.apply("less", x, stop))


def checked_indices(indices: TensorLike, size: int) -> Node:
    """Indices into an axis of `size`, as non-negative int32. Negative ones count from the end."""
    node = widened(whole_numbers("Indices", indices)).node
    signed = not node.dtype.startswith("u")
    fault = graph.Fault(IndexError, f"Index {{value}} is out of range for an axis of size {size}.")
    node = graph.cast(graph.require(node, within(node, -size if signed else 0, size), fault), "int32")
    return graph.where(graph.apply("less", node, 0), node + size, node) if signed else node


def checked(x: TensorLike, valid: Callable[[Any], Any], message: str, error: type[Exception] = ValueError) -> Tensor:
    """`x` as a tensor whose elements are `valid`. Host values are checked now, and tensors when they are computed."""
    fault = graph.Fault(error, message)
    if holds_tensors(x):
        tensor = widened(convert(x))
        return Tensor(graph.require(tensor.node, valid(tensor).node, fault))
    values = np.asarray(x)
    if (invalid := values[~valid(values)]).size:
        raise fault.exception(invalid[0])
    return convert(x)
