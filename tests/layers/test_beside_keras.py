import inspect
import json

import jax
import keras
import numpy as np
import optree
import pytest
from keras.src.backend.common.masking import get_keras_mask, set_keras_mask

from clarinet import layers, serialization
from clarinet.core import KerasTensor
from clarinet.layers.preprocessing.host import HostLayer
from tests.checks import assert_close, normal
from tests.layers import cases

pytestmark = pytest.mark.usefixtures("reference")

CLASSES = {name: member for name, member in vars(layers).items() if inspect.isclass(member) and name != "Family"}
CUSTOM = {"halved": cases.halved}


def built(case, library, tensor_type):
    """The case's layer, called on symbolic inputs with an unknown batch, and the shapes that it gave."""
    symbols = [tensor_type((None, *x.shape[1:]), x.dtype) for x in cases.arrays(case)]
    options = {name: x for name, x in case.options.items() if not isinstance(x, np.ndarray)}
    layer = case.make(library)
    outputs = layer(*cases.arguments(case, symbols, lambda x, mask: None), **options)
    return layer, [y.shape for y in optree.tree_leaves(outputs)]


def run_keras(case, layer):
    """What `cases.run` gives, and the weights afterwards."""
    inputs = cases.arrays(case)
    floats = {position: x for position, x in enumerate(inputs) if x.dtype == "float32"}

    def loss(trainable, floats):
        tensors = [floats.get(position, jax.numpy.asarray(x)) for position, x in enumerate(inputs)]
        state = list(zip(layer.trainable_weights, trainable, strict=True))
        with keras.StatelessScope(state, collect_losses=True) as scope:
            args = cases.arguments(case, tensors, lambda x, mask: set_keras_mask(x, jax.numpy.asarray(mask)))
            outputs = optree.tree_leaves(layer(*args, **case.options))
            penalty = sum(layer.losses, 0.0)
        weights = [scope.get_current_value(w) if id(w) in scope.state_mapping else w.value for w in layer.weights]
        total = penalty + sum((y * cases.probe(y)).sum() for y in outputs)
        return total, (outputs, get_keras_mask(outputs[0]), penalty, weights)

    step = jax.jit(jax.grad(loss, (0, 1), has_aux=True), compiler_options={"xla_backend_optimization_level": 0})
    gradients, (outputs, mask, penalty, weights) = step([w.value for w in layer.trainable_weights], floats)
    return (outputs, mask, penalty, [*gradients[0], *gradients[1].values()]), weights


def start_at_zero(variable, initializer):
    variable._initialize(np.zeros(variable.shape, variable.dtype))


def describe(layer):
    return [(w.path.partition("/")[2].split("/")[-2:], w.shape, w.dtype, w.trainable) for w in layer.weights]


@pytest.mark.parametrize("case", cases.CASES, ids=lambda case: case.name)
def test_a_layer_computes_what_it_does_in_keras(case, monkeypatch):
    # Keras's own draws cost a compilation each, and are overwritten below.
    monkeypatch.setattr(keras.Variable, "_initialize_with_initializer", start_at_zero)
    keras.backend.clear_session(free_memory=False)
    serialization.reset_names()
    ours, shapes = built(case, layers, KerasTensor)
    theirs, _ = built(case, keras.layers, keras.KerasTensor)
    assert describe(ours) == describe(theirs)

    weights = [
        np.abs(normal(*w.shape, seed=i)) if "variance" in w.name else normal(*w.shape, seed=i)
        for i, w in enumerate(ours.weights)
    ]
    weights = [np.asarray(value / 2, w.dtype) for value, w in zip(weights, ours.weights, strict=True)]
    ours.set_weights(weights)
    theirs.set_weights(weights)
    if case.name == "Normalization":
        theirs.finalize_state()
    expected, expected_weights = run_keras(case, theirs)
    *results, gradients = cases.run(case, ours)
    assert_close(results, expected[:3], 2e-5)
    assert shapes == [(None, *y.shape[1:]) for y in expected[0]]
    assert [y.dtype for y in results[0]] == [y.dtype.name for y in expected[0]]
    flat = [np.concatenate([np.ravel(g) for g in side] or [[]]) for side in (gradients, expected[3])]
    assert_close(*flat, 5e-5)
    assert_close(ours.get_weights(), expected_weights)


@pytest.mark.parametrize("case", cases.CASES, ids=lambda case: case.name)
def test_each_library_reads_the_other_s_config(case):
    def written(library, layer):
        return json.loads(json.dumps(library.serialize(layer)))

    def essence(config):
        """The arguments, without names and without the classes' addresses."""
        if not isinstance(config, dict):
            return np.float32(config) if isinstance(config, float) else config
        dropped = ("name", "module", "registered_name", "shared_object_id")
        return {key: essence(value) for key, value in config.items() if key not in dropped}

    ours, theirs = case.make(layers), case.make(keras.layers)
    read_there = keras.layers.deserialize(written(layers, ours), CUSTOM)
    read_here = layers.deserialize(written(keras.layers, theirs), CUSTOM)
    assert (read_there.name, read_here.name) == (ours.name, theirs.name)
    assert essence(written(layers, read_here)) == essence(written(layers, ours))
    again = layers.deserialize(written(keras.layers, read_there), CUSTOM)
    assert essence(written(layers, again)) == essence(written(layers, ours))


def test_every_layer_has_a_case():
    covered = {CLASSES[case.name] for case in cases.CASES}
    covered |= {cls for cls in CLASSES.values() if ".recurrent." in cls.__module__}  # They have a table of their own.
    covered |= {cls for cls in CLASSES.values() if issubclass(cls, HostLayer)}  # Keras needs TensorFlow for these.
    assert {cls.__name__ for cls in set(CLASSES.values()) - covered} == {
        "InputLayer",
        "InputSpec",
        "Layer",
        "Pipeline",
        "Wrapper",
    }
