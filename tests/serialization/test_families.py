"""The names and configs of every family, beside Keras's."""

import importlib
import inspect
import json

import keras
import pytest

from clarinet import serialization

FAMILIES = [
    "activations",
    "constraints",
    "initializers",
    "losses",
    "metrics",
    "optimizers",
    "optimizers.schedules",
    "regularizers",
]
ABSENT = {
    "initializers": {"STFT", "STFTInitializer", "stft"},
    "optimizers": {"MultiOptimizer", "OptimizerMap", "ScheduleFreeAdamW"},
}
BASES = {"Constraint", "Initializer", "LearningRateSchedule", "Loss", "Metric", "Optimizer", "Regularizer"}
REQUIRED = {
    "boundaries": [5],
    "decay_rate": 0.5,
    "decay_steps": 10,
    "first_decay_steps": 10,
    "initial_learning_rate": 0.25,
    "num_classes": 3,
    "precision": 0.5,
    "recall": 0.5,
    "sensitivity": 0.5,
    "specificity": 0.5,
    "target_class_ids": [0, 2],
    "values": [0.5, 0.25],
}


def modules(family):
    return [importlib.import_module(f"{library}.{family}") for library in ("clarinet", "keras")]


def members(family):
    ours, theirs = modules(family)
    for name in sorted(set(dir(theirs)) - ABSENT.get(family, set())):
        if callable(getattr(theirs, name)) and name not in ("get", "serialize", "deserialize"):
            yield name, getattr(ours, name), getattr(theirs, name)


def parameters(target):
    named = inspect.signature(target).parameters.values()
    return {x.name: x.default for x in named if x.kind not in (x.VAR_KEYWORD, x.VAR_POSITIONAL)}


def made(library, cls):
    given = {"fn": library.losses.huber, "inner_optimizer": "SGD"} | REQUIRED
    arguments = {key: given[key] for key, default in parameters(cls).items() if default is inspect.Parameter.empty}
    if "inner_optimizer" in arguments:
        arguments["inner_optimizer"] = library.optimizers.SGD(0.5, name="inner")
    return cls(**arguments)


def plain(value):
    """What JSON keeps of `value`, to float32's precision."""
    return json.loads(json.dumps(value), parse_float=lambda text: float(f"{float(text):.6g}"))


@pytest.mark.parametrize("family", FAMILIES[1:])
def test_each_side_reads_the_others_configs(family):
    clarinet = importlib.import_module("clarinet")
    modules("losses")
    for name, ours, theirs in members(family):
        if not inspect.isclass(ours) or name in BASES or name != ours.__name__:
            continue
        written = plain(serialization.serialize_keras_object(made(clarinet, ours)))
        wanted = plain(keras.saving.serialize_keras_object(made(keras, theirs)))
        assert type(keras.saving.deserialize_keras_object(plain(written))) is theirs
        again = plain(serialization.serialize_keras_object(serialization.deserialize_keras_object(wanted)))
        assert again | {"config": None} == wanted | {"config": None}
        for key in wanted["config"].keys() - {"fn"}:
            assert again["config"][key] == wanted["config"][key], (name, key)


@pytest.mark.parametrize("family", [family for family in FAMILIES if "." not in family])
def test_strings_name_the_same_things(family):
    ours, theirs = modules(family)
    table = importlib.import_module(f"keras.src.{family}").ALL_OBJECTS_DICT
    for text, member in table.items():
        needs_arguments = inspect.isclass(member) and inspect.Parameter.empty in parameters(member).values()
        if hasattr(theirs, member.__name__) and member.__name__ not in ABSENT.get(family, ()) and not needs_arguments:
            found = ours.get(text)
            assert getattr(found, "__name__", type(found).__name__) == member.__name__, text
