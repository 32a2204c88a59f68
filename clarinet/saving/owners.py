"""The layers and optimizers inside a model, each under the path at which Keras stores its variables."""

import posixpath
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from clarinet.layers import Layer
from clarinet.optimizers import Optimizer
from clarinet.serialization import lookup, registry, snake_case

_HOLDERS = (Layer, Optimizer, list, tuple, dict)


def owners(model: Any) -> dict[str, Any]:
    """A path is made of attribute names and, inside a list or dict, of numbered class names: "layers/dense_1".

    An object that can be reached in several ways has the first of its paths.
    """
    found: dict[str, Any] = {}
    seen: dict[int, Any] = {}  # Holding an object keeps its id from being reused.
    pending = [("", model)]
    while pending:
        path, value = pending.pop()
        if id(value) in seen:
            continue
        seen[id(value)] = value
        if isinstance(value, Layer | Optimizer):
            found[path] = value
        children = _attributes(value) if isinstance(value, Layer | Optimizer) else _items(value)
        pending += reversed([(posixpath.join(path, name), x) for name, x in children if isinstance(x, _HOLDERS)])
    return found


def _attributes(owner: Any) -> Iterator[tuple[str, Any]]:
    """Alphabetical, with private names last. A Sequential or functional model starts with its layers."""
    if isinstance(owner, lookup("keras", "Sequential")) or getattr(owner, "_network", None) is not None:
        yield "layers", owner.layers
    names = (vars(owner).keys() - getattr(owner, "untracked", ())) | {"layers", "optimizer"}
    for cls in type(owner).__mro__:
        if not registry.is_ours(cls):
            names |= {name for name, x in vars(cls).items() if isinstance(x, property) and not hasattr(Layer, name)}
    for name in sorted(names, key=lambda name: (name.startswith("_"), name)):
        yield name, getattr(owner, name, None)


def _items(container: Any) -> Iterator[tuple[str, Any]]:
    counts: Counter[str] = Counter()
    for item in container.values() if isinstance(container, dict) else container:
        if isinstance(item, _HOLDERS):
            name = snake_case(type(item).__name__) if isinstance(item, Layer | Optimizer) else "container"
            yield f"{name}_{counts[name]}" if counts[name] else name, item
            counts[name] += 1


def own_variables(owner: Any) -> dict[str, Any]:
    store: dict[str, Any] = {}
    owner.save_own_variables(store)
    return store


@contextmanager
def restored_on_failure(model: Any) -> Iterator[None]:
    """Puts back every weight and optimizer variable if the block raises."""
    before = [
        (owner, {name: np.asarray(value) for name, value in own_variables(owner).items()})
        for owner in owners(model).values()
    ]
    try:
        yield
    except BaseException:
        for owner, store in before:
            owner.load_own_variables(store)
        raise
