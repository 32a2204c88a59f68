"""Each primitive in NumPy."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clarinet.graph import Node, Source, dtypes
from clarinet.graph.reduction import neutral

Values = NDArray[Any]


def compute(node: Node, operands: Sequence[Values]) -> Values:
    if node.op == "result":
        return np.asarray(operands[0][node.params["number"]])
    operands = [x.astype("float32") if x.dtype.name in ("float16", "bfloat16") else x for x in operands]
    rule = _RULES.get(node.op)
    result = rule(node, *operands, **node.params) if rule else getattr(np, node.op)(*operands)
    return np.asarray(result).astype(dtypes.NUMPY[node.dtype], copy=False)


def _slice(node: Node, x: Values, ranges: tuple[range, ...]) -> Values:
    return x[tuple(slice(r.start, r.stop if r.stop >= 0 else None, r.step) if r else slice(0) for r in ranges)]


def _pad(node: Node, x: Values, axis: int, before: int, fill: float) -> Values:
    result = np.full(node.shape, fill, x.dtype)
    result[(slice(None),) * axis + (slice(before, before + x.shape[axis]),)] = x
    return result


def _window(node: Node, x: Values, axis: int, stride: int, dilation: int) -> Values:
    step = x.strides[axis]
    strides = (*x.strides[:axis], step * stride, step * dilation, *x.strides[axis + 1 :])
    return np.lib.stride_tricks.as_strided(x, node.shape, strides, writeable=False)


def _reduce(node: Node, x: Values, axes: tuple[int, ...], combine: str) -> Any:
    # NumPy adds leading axes one row after another, which loses digits in float32.
    dtype = "float64" if x.dtype.kind == "f" and combine == "add" else x.dtype
    return getattr(np, combine).reduce(x, axes, dtype, keepdims=True, initial=neutral(combine, node.dtype))


def _scatter(node: Node, updates: Values, indices: Values, combine: str) -> Values:
    result = np.full(node.shape, neutral(combine, node.dtype), updates.dtype)
    kept = (indices >= 0) & (indices < len(result))
    getattr(np, combine).at(result, indices[kept], updates[kept])
    return result


def _power(node: Node, x: Values, y: Values) -> Any:
    if x.dtype.kind != "i":
        return np.power(x, y)
    # A negative power of an integer truncates to zero, unless the base is 1 or -1.
    return np.where((y >= 0) | (np.abs(x) == 1), np.power(x, np.where(y < 0, y & 1, y)), 0)


def _custom(node: Node, *operands: Values, source: Source, work_items: int) -> Values:
    if source.reference is None:
        raise NotImplementedError(
            f'Kernel "{source.name}" is OpenCL C, which the NumPy backend cannot run. Give it a `reference=` function.'
        )
    result = np.asarray(source.reference(*[np.array(x) for x in operands]))
    if result.shape != node.shape:
        raise ValueError(f'Kernel "{source.name}" has shape {node.shape}, but its reference gave {result.shape}.')
    return result


_RULES: dict[str, Callable[..., Any]] = {
    "constant": lambda node, value: np.broadcast_to(np.asarray(value, dtypes.NUMPY[node.dtype]), node.shape),
    "iota": lambda node: np.arange(node.size),
    "cast": lambda node, x: x,
    "require": lambda node, x, valid, fault: np.where(valid, x, np.zeros((), x.dtype)),
    "rsqrt": lambda node, x: 1 / np.sqrt(x),
    "erf": lambda node, x: np.vectorize(math.erf, otypes=[float])(x),
    "power": _power,
    "reshape": lambda node, x: x.reshape(node.shape),
    "transpose": lambda node, x, axes: x.transpose(axes),
    "broadcast": lambda node, x: np.broadcast_to(x, node.shape),
    "slice": _slice,
    "pad": _pad,
    "window": _window,
    "concatenate": lambda node, *parts, axis: np.concatenate(parts, axis),
    "reduce": _reduce,
    "take": lambda node, x, indices: x.take(indices.astype("int64"), 0, mode="clip"),
    "scatter": _scatter,
    "custom": _custom,
    "cumsum": lambda node, x, axis: np.cumsum(x, axis, x.dtype),
    "argsort": lambda node, x: np.argsort(x, kind="stable"),
}
