"""Tensors, masks and shapes in nested lists and dicts."""

from collections.abc import Callable
from typing import Any

import numpy as np
import optree

from clarinet.core import KerasTensor, Tensor
from clarinet.core.tensor import Readable

Shape = tuple[Any, ...]  # A size is an int, or None where it is unknown.


def each(function: Callable[[Any], Any], nest: Any) -> Any:
    """`function` of each leaf. None stays None."""
    return function(nest) if isinstance(nest, Tensor | KerasTensor) else optree.tree_map(function, nest)


def tensors_in(nest: Any) -> list[Any]:
    return [x for x in optree.tree_leaves(nest) if isinstance(x, Readable | KerasTensor)]


def masks_of(nest: Any) -> Any:
    return each(lambda x: getattr(x, "mask", None), nest)


def with_mask(x: Tensor, mask: Any) -> Tensor:
    """A new Tensor, since `x` may be one that the caller still holds."""
    masked = Tensor(x.node)
    masked.logits, masked.mask = x.logits, mask
    return masked


def is_numbers(value: Any) -> bool:
    """Whether `value` is nested lists of Python numbers, which stand for one tensor."""
    return isinstance(value, list) and bool(value) and (isinstance(value[0], int | float) or is_numbers(value[0]))


def is_shape(value: Any) -> bool:
    return isinstance(value, list | tuple) and all(size is None or isinstance(size, int | np.integer) for size in value)


def each_shape(function: Callable[[Shape], Any], shapes: Any) -> Any:
    """`function` of each shape. A shape may be a list, as JSON leaves it."""
    return optree.tree_map(lambda shape: function(tuple(shape)), shapes, is_leaf=is_shape)
