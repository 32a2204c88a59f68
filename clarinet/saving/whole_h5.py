"""The whole-model `.h5` file: JSON attributes for the model and its training, beside the weights."""

import json
from typing import Any

from clarinet.saving import by_layer, keras2, limits, mismatch
from clarinet.saving.archive import KERAS_VERSION
from clarinet.saving.hdf5 import Reader, Writer
from clarinet.serialization import get_registered_object, lookup


def write(file: Writer, model: Any, config: dict[str, Any]) -> None:
    """`model_config` is the config that a `.keras` file has. `training_config` repeats a part of it for Keras."""
    for layer in config["config"]["layers"] if config["class_name"] == "Sequential" else ():
        if layer["class_name"] == "InputLayer":
            del layer["module"]  # In this format, Keras builds a Sequential model only if some layer has none.
    file.attribute("", "keras_version", KERAS_VERSION)
    file.attribute("", "model_config", json.dumps(config))
    by_layer.write(file, model)
    if (training := dict(config.get("compile_config") or {})).get("optimizer"):
        training["optimizer_config"] = training.pop("optimizer")
        file.attribute("", "training_config", json.dumps(training))
        by_layer.write_optimizer(file, model.optimizer)


def read_config(file: Reader) -> dict[str, Any]:
    """The model's config, as a `.keras` file would have it."""
    if not file.has("", "model_config"):
        raise ValueError("It holds no model, only weights; build the model and call its `load_weights`.")
    config = _json(file, "model_config")
    if file.checksums is None:
        if file.has("", "training_config"):
            config["compile_config"] = _compile_config(_json(file, "training_config"))
        if _is_from_keras2(file):
            config = keras2.upgrade(config)
    return config


def read_optimizer(file: Reader, optimizer: Any) -> None:
    values = by_layer.optimizer_values(file)
    if values and _is_from_keras2(file):
        values = keras2.optimizer_values(values, optimizer, _json(file, "training_config")["optimizer_config"])
    mismatch.load_optimizer(optimizer, {str(position): value for position, value in enumerate(values)})


def _json(file: Reader, name: str) -> dict[str, Any]:
    return limits.parse_json("".join(file.texts("", name)))


def _is_from_keras2(file: Reader) -> bool:
    return "".join(file.texts("", "keras_version")).startswith("2.")


def _compile_config(training: dict[str, Any]) -> dict[str, Any]:
    training["optimizer"] = training.pop("optimizer_config")
    homes = {"optimizer": "optimizers", "loss": "losses", "metrics": "metrics", "weighted_metrics": "metrics"}
    config = {key: _with_modules(training.get(key), f"keras.{home}") for key, home in homes.items()}
    return config | {"loss_weights": training.get("loss_weights")}


def _with_modules(config: Any, module: str) -> Any:
    """Keras leaves modules out of this format, yet a loss and a metric may have the same name."""
    if isinstance(config, list):
        return [_with_modules(item, module) for item in config]
    if isinstance(config, str):  # It writes a custom function as a bare name.
        return get_registered_object(config) or config
    if not isinstance(config, dict):
        return config
    if "class_name" not in config:
        return {key: _with_modules(item, module) for key, item in config.items()}
    return {"module": module, **config} if lookup(module, config["class_name"]) else config
