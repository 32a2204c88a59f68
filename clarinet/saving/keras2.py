"""Rewrites what Keras 2 put in an `.h5` file as Keras 3 would have put it."""

import re
from collections import defaultdict
from typing import Any

import numpy as np

from clarinet.serialization import lookup

_RECURRENT = "RNN|SimpleRNN|LSTM|GRU|ConvLSTM.D|Bidirectional"
_UNUSED_KERNEL = ["groups", "kernel_initializer", "kernel_regularizer", "kernel_constraint"]
# Arguments that have gone, and never changed what the classes that match a pattern compute.
_DROPPED = {
    "(Depthwise|Separable)Conv.D": _UNUSED_KERNEL,
    "Conv.DTranspose": ["groups"],
    "Embedding": ["input_length"],
    "Lambda": ["module", "output_shape_module"],
    "SpatialDropout.D": ["noise_shape"],
    "(LSTM|GRU)(Cell)?": ["implementation"],
    "MultiHeadAttention": ["query_shape", "key_shape", "value_shape"],
}
# Arguments that have gone, and that are refused unless they are off.
_DROPPED_IF_OFF = ["time_major", "softmax_robust_masking", "decay"]
_RENAMED = {"InputLayer": {"batch_input_shape": "batch_shape"}, "LeakyReLU": {"alpha": "negative_slope"}}


def upgrade(config: Any) -> Any:
    """`config`, with each object inside it rewritten."""
    if isinstance(config, list):
        return [upgrade(item) for item in config]
    if not isinstance(config, dict):
        return config
    if config.get("class_name") == "__tuple__":
        return upgrade(config["items"])
    config = {key: upgrade(item) for key, item in config.items()}
    if "class_name" not in config or not isinstance(config.get("config"), dict):
        return config
    name, arguments = config["class_name"], config["config"]
    if name == "MeanMetricWrapper" and isinstance(arguments.get("fn"), str):  # What a metric's name was turned into.
        return arguments["name"] if arguments["name"] in ("accuracy", "acc") else arguments["fn"]
    if name.startswith("Custom>") and lookup("keras.optimizers", bare := name.removeprefix("Custom>")):
        config["class_name"] = name = bare
    if name in ("Model", "Functional"):
        config["class_name"] = "Functional"
        _upgrade_graph(arguments)
    config["config"] = _upgraded_arguments(name, arguments)
    return config


def _upgraded_arguments(name: str, arguments: dict[str, Any]) -> dict[str, Any]:
    dropped = [key for pattern, keys in _DROPPED.items() if re.fullmatch(pattern, name) for key in keys]
    dropped += [key for key in _DROPPED_IF_OFF if not arguments.get(key)]
    if "lr" in arguments and lookup("keras.optimizers", name):
        arguments["learning_rate"] = arguments.pop("lr")
    if "learning_rate" in arguments:
        dropped += ["jit_compile", "is_legacy_optimizer"]
    if name == "BatchNormalization" and isinstance(axis := arguments["axis"], list) and len(axis) == 1:
        arguments["axis"] = axis[0]
    if isinstance(arguments.get("dtype"), dict):
        arguments["dtype"] = arguments["dtype"]["config"]["name"]
    if isinstance(arguments.get("name"), str):
        arguments["name"] = _without_slashes(arguments["name"])
    if lookup("keras.losses", name):
        dropped += ["fn", "reduction"] if arguments.get("reduction") == "auto" else ["fn"]
    for key in ("function", "output_shape") if name == "Lambda" else ():
        if (kind := arguments.pop(f"{key}_type", "raw")) != "raw":
            arguments[key] = {
                "class_name": "function" if kind == "function" else "__lambda__",
                "config": arguments[key],
            }
    return {_RENAMED.get(name, {}).get(key, key): value for key, value in arguments.items() if key not in dropped}


def _without_slashes(name: str) -> str:
    return name.replace("/", "_")


def _upgrade_graph(model: dict[str, Any]) -> None:
    """Keras 2 wrote a call as a list of `[layer, call, output, keyword arguments]`, one for each input."""
    kinds = {layer["name"]: layer["class_name"] for layer in model["layers"]}
    histories: defaultdict[str, list[list[Any]]] = defaultdict(list)

    def tensors(value: Any, wrapped: bool = True) -> Any:
        if isinstance(value, dict):
            return {key: tensors(item, wrapped) for key, item in value.items()}
        if not isinstance(value, list):
            return value
        if len(value) < 3 or not isinstance(value[0], str) or value[0] not in kinds:
            return [tensors(item, wrapped) for item in value]
        history = [_without_slashes(value[0]), *value[1:3]]
        histories[value[0]].append(history)
        if len(value) > 3:
            keywords.update(tensors(value[3]))
        return {"class_name": "__keras_tensor__", "config": {"keras_history": history}} if wrapped else history

    for layer in model["layers"]:
        calls = []
        for call in layer["inbound_nodes"]:
            keywords: dict[str, Any] = {}
            inputs = tensors(call)
            if isinstance(inputs, list) and (len(inputs) == 1 or re.fullmatch(_RECURRENT, layer["class_name"])):
                inputs, *states = inputs
                keywords |= {"initial_state": states} if states else {}
            calls.append({"args": [inputs], "kwargs": keywords})
        layer.update(name=_without_slashes(layer["name"]), inbound_nodes=calls)
    ends = {key: tensors(model[key], wrapped=False) for key in ("input_layers", "output_layers")}
    model.update({key: end[0] if isinstance(end, list) and len(end) == 1 else end for key, end in ends.items()})
    for uses in histories.values():  # The calls of some nested models are numbered from 1.
        first = min(history[1] for history in uses)
        for history in uses:
            history[1] -= first
    for end in ends["output_layers"].values() if isinstance(ends["output_layers"], dict) else ends["output_layers"]:
        end[1] += kinds.get(end[0]) == "Functional"  # Among the outputs, Keras 3 still numbers those from 1.


def optimizer_values(values: list[Any], optimizer: Any, config: dict[str, Any]) -> list[Any]:
    """Keras 2 stored no learning rate after the count of steps. Before 2.11, it ordered slots in ways of its own."""
    if config["config"].get("is_legacy_optimizer", True):
        return values[:1]
    rate = [np.asarray(variable) for variable in optimizer.variables[1:2] if variable.name == "learning_rate"]
    return [*values[:1], *rate, *values[1:]]
