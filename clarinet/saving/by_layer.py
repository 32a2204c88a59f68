"""The older layout of weights, in `.h5`: a group for each of a model's layers, with a list of names that orders it."""

import posixpath
from collections.abc import Sequence
from typing import Any

import numpy as np

from clarinet.core import Variable
from clarinet.saving import mismatch
from clarinet.saving.hdf5 import Reader, Stored, Writer

_MODEL, _OWN, _OPTIMIZER = "model_weights", "top_level_model_weights", "optimizer_weights"


def is_layout_of(file: Reader) -> bool:
    return _MODEL in file.groups or file.has("", "layer_names") or file.has("", "layer_names0")


def write(file: Writer, model: Any) -> None:
    names = _distinct([_OWN, *(layer.name for layer in model.layers)])[1:]
    file.attribute(_MODEL, "layer_names", names)
    for name, layer in zip(names, model.layers, strict=True):
        weights = _trainable_first(layer)
        _write_list(file, f"{_MODEL}/{name}", weights)
        # Keras's order changes with what is frozen, which would swap weights of one shape unnoticed.
        places = {weight: str(place) for place, weight in enumerate(layer.weights)}
        file.attribute(f"{_MODEL}/{name}", "clarinet_places", [places[weight] for weight in weights])
    _write_list(file, f"{_MODEL}/{_OWN}", model._own_weights())


def write_optimizer(file: Writer, optimizer: Any) -> None:
    _write_list(file, _OPTIMIZER, optimizer.variables)


def read(file: Reader, model: Any, skip_mismatch: bool, by_name: bool) -> None:
    root = _MODEL if _MODEL in file.groups else ""
    groups = {name: posixpath.join(root, name) for name in file.texts(root, "layer_names")}
    if by_name:
        pairs = [(layer, groups[layer.name]) for layer in model.layers if layer.name in groups]
    else:
        layers = [layer for layer in model.layers if layer.weights]
        filled = [group for group in groups.values() if file.texts(group, "weight_names")]
        if len(layers) != len(filled):
            raise ValueError(f"It has {len(filled)} layers with weights, but {model} has {len(layers)}.")
        pairs = list(zip(layers, filled, strict=True))
    for layer, group in pairs:
        weights, places = _trainable_first(layer), file.texts(group, "clarinet_places")
        if len(places) == len(weights):
            in_order = layer.weights
            weights = [in_order[int(place)] for place in places]
        _read_into(file, group, layer, weights, skip_mismatch)
    if (group := posixpath.join(root, _OWN)) in file.groups:
        _read_into(file, group, model, model._own_weights(), skip_mismatch)


def optimizer_values(file: Reader) -> list[Stored]:
    return _read_list(file, _OPTIMIZER)


def _trainable_first(layer: Any) -> list[Variable]:
    return [*layer.trainable_weights, *layer.non_trainable_weights]


def _distinct(names: Sequence[str]) -> list[str]:
    taken: dict[str, None] = {}
    for name in names:
        while name in taken:
            name += f"_{len(taken)}"
        taken[name] = None
    return list(taken)


def _write_list(file: Writer, group: str, variables: Sequence[Variable]) -> None:
    names = _distinct([variable.path for variable in variables])
    file.attribute(group, "weight_names", names)
    for name, variable in zip(names, variables, strict=True):
        file.array(f"{group}/{name}", variable)


def _read_list(file: Reader, group: str) -> list[Stored]:
    names = file.texts(group, "weight_names")
    if len(set(names)) != len(names):
        raise ValueError(f"It is corrupted: {group} lists a weight twice.")
    return [file.stored(f"{group}/{name}") for name in names]


def _read_into(file: Reader, group: str, layer: Any, weights: Sequence[Variable], skip_mismatch: bool) -> None:
    values = [np.asarray(value) for value in _read_list(file, group)]
    with mismatch.skipped_if(skip_mismatch):
        layer._assign(weights, values)
