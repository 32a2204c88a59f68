"""Copies of a model's architecture."""

import functools
from collections.abc import Callable
from typing import Any

import optree

from clarinet.core import KerasTensor
from clarinet.layers import InputLayer, Layer, nests
from clarinet.models.model import Functional, Model, takes_graph
from clarinet.models.network import source_of
from clarinet.models.sequential import Sequential
from clarinet.serialization import custom_object_scope


def clone_model(
    model: Model,
    input_tensors: Any = None,
    clone_function: Callable[[Layer], Layer] | None = None,
    call_function: Callable[..., Any] | None = None,
    recursive: bool = False,
) -> Model:
    """A model like `model`, with new layers and new weights, compiled as it is.

    `clone_function(layer)` makes each layer, and `call_function(layer, *args, **kwargs)` calls it. With `recursive`,
    they also apply to the layers of nested models.
    """

    @functools.cache  # A shared layer stays shared.
    def cloned_layer(layer: Layer) -> Layer:
        if recursive and (isinstance(layer, Sequential) or getattr(layer, "_network", None)):
            return cloned(layer, None)
        return (clone_function or _from_config)(layer)

    def apply(operation: Any, /, *args: Any, **kwargs: Any) -> Any:
        if not isinstance(operation, Layer):
            return operation(*args, **kwargs)
        layer = cloned_layer(operation)
        return call_function(layer, *args, **kwargs) if call_function else layer(*args, **kwargs)

    def cloned(original: Any, inputs: Any) -> Model:
        if inputs is None:
            inputs = nests.each(_new_input, original._inputs)
        if isinstance(original, Sequential):
            layers = [*optree.tree_leaves(inputs), *map(cloned_layer, original.layers)]
            return Sequential(layers, original.trainable, original.name)
        if len(leaves := optree.tree_leaves(inputs)) != len(original.inputs):
            raise ValueError(f"{original} has {len(original.inputs)} inputs, but `input_tensors` has {len(leaves)}.")
        kind = type(original) if takes_graph(type(original)) else Functional
        return kind(inputs, original._network.run(leaves, apply), name=original.name)

    if model._network is None and call_function:
        raise ValueError(f"`call_function` applies to functional models, but got {model}.")
    if model._network or isinstance(model, Sequential):
        clone = cloned(model, input_tensors)
    elif input_tensors is not None or clone_function:
        raise ValueError(f"{model} defines its own `call`, so it is cloned from its config alone.")
    else:
        clone = _from_config(model)
        clone.build_from_config(model.get_build_config())
    if model.compiled:
        clone.compile_from_config(model.get_compile_config())
    return clone


def _from_config(layer: Any) -> Any:
    """The classes inside `layer` need no registration, since they are at hand."""
    with custom_object_scope({type(part).__name__: type(part) for part in layer._flatten_layers()}):
        return type(layer).from_config(layer.get_config())


def _new_input(tensor: KerasTensor) -> Any:
    return InputLayer.from_config(source_of(tensor).operation.get_config()).output
