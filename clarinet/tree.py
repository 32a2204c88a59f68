"""Nested lists, tuples and dicts. As in Keras, None is a leaf, and a dict's values come in the order of its keys."""

from collections.abc import Callable, Iterable
from typing import Any

import optree


def is_nested(structure: Any) -> bool:
    return not optree.tree_is_leaf(structure, none_is_leaf=True)


def flatten(structure: Any) -> list[Any]:
    """The leaves."""
    return optree.tree_leaves(structure, none_is_leaf=True)


def pack_sequence_as(structure: Any, flat_sequence: Iterable[Any]) -> Any:
    """`structure` with other leaves."""
    return optree.tree_structure(structure, none_is_leaf=True).unflatten(flat_sequence)


def assert_same_structure(a: Any, b: Any) -> None:
    first, second = (optree.tree_structure(x, none_is_leaf=True) for x in (a, b))
    if not (first.is_prefix(second) and second.is_prefix(first)):
        raise ValueError(f"The structures differ: {first} and {second}.")


def map_structure(func: Callable[..., Any], *structures: Any, none_is_leaf: bool = True) -> Any:
    """`func` of the leaves at each place in `structures`."""
    for other in structures[1:] if none_is_leaf else ():
        assert_same_structure(structures[0], other)
    return optree.tree_map(func, *structures, none_is_leaf=none_is_leaf)
