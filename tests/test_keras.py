"""Every public name and signature beside Keras's. Each difference must stand in docs/keras.md, and no other."""

import inspect
import operator
import re
from pathlib import Path

import keras
import optree

import clarinet

PAGE = (Path(__file__).parent.parent / "docs" / "keras.md").read_text()
BASES = ["Layer", "Model", "Sequential", "Loss", "Metric", "Optimizer", "callbacks.Callback"]


def rows(heading):
    """The names in each cell of the table under a heading."""
    section = PAGE.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    lines = [line for line in section.splitlines() if line.startswith("| `")]
    return [[re.findall(r"`([\w.]+)`", cell) for cell in line.split("|")[1:-1]] for line in lines]


def members(theirs, ours, path):
    """(path, name, theirs, ours or None) for each public name of a module, and of the modules inside it."""
    for name in dir(theirs):
        member, counterpart = getattr(theirs, name), getattr(ours, name, None)
        is_missing_above = path.startswith("keras.ops.") and hasattr(keras.ops, name) > hasattr(clarinet.ops, name)
        if name[0] == "_" or name == "src" or is_missing_above:
            continue
        if inspect.ismodule(member) and counterpart:
            yield from members(member, counterpart, f"{path}.{name}")
        else:
            yield path, name, member, counterpart


def everything():
    yield from members(keras, clarinet, "keras")
    seen = set()
    for path in BASES:
        theirs, ours = (operator.attrgetter(path)(library) for library in (keras, clarinet))
        for name, member in inspect.getmembers(theirs, inspect.isfunction):
            if name[0] != "_" and member not in seen and (name, ours) != ("call", clarinet.Layer):
                seen.add(member)
                yield ours.__name__, name, member, getattr(ours, name, None)


def parameters(target, kinds=("POSITIONAL_OR_KEYWORD", "KEYWORD_ONLY")):
    """Each parameter's default. One that is the same on every axis is given as one number."""

    def plain(value):
        leaves = set(optree.tree_leaves(value)) if isinstance(value, tuple) else ()
        return leaves.pop() if len(leaves) == 1 else value

    found = inspect.signature(target.__init__ if inspect.isclass(target) else target).parameters.values()
    return {p.name: plain(p.default) for p in found if p.kind.name in kinds and p.name != "self"}


def takes_the_same_calls(theirs, ours):
    """Ours may have further parameters, and defaults where Keras has none."""
    wanted, mine = parameters(theirs), parameters(ours)
    order, my_order = (list(parameters(x, ["POSITIONAL_OR_KEYWORD"])) for x in (theirs, ours))
    if inspect.isclass(ours) and issubclass(ours, clarinet.Optimizer):
        mine = parameters(clarinet.Optimizer) | mine
        order = [name for name in order if name in my_order]
    if getattr(ours, "__name__", None) in ("serialize", "deserialize"):
        wanted.pop(order[0])
        order[0] = my_order[0]
    return order == my_order[: len(order)] and all(
        name in mine and default in (mine[name], inspect.Parameter.empty) for name, default in wanted.items()
    )


def test_the_guide_lists_what_is_missing():
    listed = {(path, name) for (path,), names in rows("Missing") for name in names}
    assert listed == {(path, name) for path, name, _, ours in everything() if ours is None}


def test_the_guide_lists_each_signature_that_differs():
    listed = {name for names, _ in rows("Signatures") for name in names}
    different = {
        getattr(theirs, "__name__", name) if path.startswith("keras") else f"{path}.{name}"
        for path, name, theirs, ours in everything()
        if callable(theirs) and ours and not (callable(ours) and takes_the_same_calls(theirs, ours))
    }
    assert listed == different


def test_most_layers_and_ops_are_there():
    assert sum(name[0].isupper() and hasattr(clarinet.layers, name) for name in dir(keras.layers)) >= 135
    assert sum(name[0].islower() and hasattr(clarinet.ops, name) for name in dir(keras.ops)) >= 280
