"""Tensors, masks and shapes in nested lists and dicts."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import optree

from clarinet.core import KerasTensor, Tensor
from clarinet.core.tensor import Readable

Shape = tuple[Any, ...]  # A size is an int, or None where it is unknown.


class Indices(NamedTuple):
    """Takes the place of an input, such as text, that the host has looked up for each layer that reads it."""

    by_layer: dict[int, Any]  # By the layer's `id`.


def is_indices(value: Any) -> bool:
    return isinstance(value, Indices)


def each(function: Callable[[Any], Any], nest: Any) -> Any:
    """`function` of each leaf. None stays None."""
    if isinstance(nest, Tensor | KerasTensor):
        return function(nest)
    return optree.tree_map(function, nest, is_leaf=is_indices)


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
