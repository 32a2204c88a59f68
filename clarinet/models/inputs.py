"""Matches what a model is called on with the inputs that it declared."""

from typing import Any

import optree

from clarinet import ops
from clarinet.core import KerasTensor, TextStandIn, convert
from clarinet.graph import Shape
from clarinet.layers import nests
from clarinet.layers.preprocessing import host
from clarinet.models.network import source_of


def conformed(model: object, declared: Any, given: Any, mask: Any = None) -> list[Any]:
    """One tensor for each declared input, of its dtype and rank."""
    symbols = optree.tree_leaves(declared)
    tensors = [_fitted(model, *pair) for pair in zip(symbols, _matched(model, declared, given), strict=True)]
    masks = _matched(model, declared, mask) if nests.tensors_in(mask) else [None] * len(tensors)
    return [x if x is None or m is None else nests.with_mask(x, m) for x, m in zip(tensors, masks, strict=True)]


def _matched(model: object, declared: Any, given: Any) -> list[Any]:
    paths, symbols, _ = optree.tree_flatten_with_path(declared)
    given_paths, values, _ = optree.tree_flatten_with_path(given, nests.is_indices, none_is_leaf=True)
    if isinstance(given, dict):
        by_path = dict(zip(given_paths, values, strict=True))
        wanted = paths if isinstance(declared, dict) else [(symbol.name,) for symbol in symbols]
        for path, symbol in zip(wanted, symbols, strict=True):
            if path not in by_path and not source_of(symbol).operation.optional:
                raise ValueError(f"{model} needs the input {path[-1]!r}, but got {', '.join(map(repr, given))}.")
        return [by_path.get(path) for path in wanted]
    if len(symbols) == 1 and values and isinstance(values[0], int | float | str | bytes):
        return [given]
    if len(values) != len(symbols):
        count = f"{len(symbols)} input{'s' * (len(symbols) > 1)}"
        raise ValueError(f"{model} takes {count}, but got {len(values)} array{'s' * (len(values) != 1)}.")
    if isinstance(declared, dict) and list(declared) != sorted(declared):
        raise ValueError(f"{model} takes a dict of {', '.join(map(repr, declared))}; a list's order would be a guess.")
    return values


def _fitted(model: object, symbol: KerasTensor, value: Any) -> Any:
    if value is None:
        if source_of(symbol).operation.optional:
            return None
        raise ValueError(f"{model} needs the input {symbol.name!r}, but got None.")
    if nests.is_indices(value):
        return value
    if isinstance(value, TextStandIn):
        return TextStandIn(fitted_shape(model, symbol, value.shape), value.unknown)
    if symbol.dtype == "string":
        texts = host.objects(value, model)
        return texts.reshape(fitted_shape(model, symbol, texts.shape))
    x = convert(value, symbol.dtype)
    shape = fitted_shape(model, symbol, x.shape)
    return x if shape == x.shape else ops.reshape(x, shape)


def fitted_shape(model: object, symbol: KerasTensor, given: Shape) -> Shape:
    """A last axis of size 1 is added or dropped, as the input needs."""
    shape = given
    if len(given) == symbol.ndim + 1 and given[-1] == 1:
        shape = given[:-1]
    elif len(given) == symbol.ndim - 1 and symbol.shape[-1] == 1:
        shape = (*given, 1)
    sizes = zip(symbol.shape[1:], shape[1:], strict=False)
    if len(shape) != symbol.ndim or any(wanted not in (None, size) for wanted, size in sizes):
        raise ValueError(f"{model} takes shape {symbol.shape} for its input {symbol.name!r}, but got shape {given}.")
    return shape
