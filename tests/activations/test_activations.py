import jax
import keras
import numpy as np
import pytest

import clarinet
from clarinet import activations
from tests.checks import assert_close, normal

NAMES = [name for name in dir(keras.activations) if name[0] != "_" and name not in ("get", "serialize", "deserialize")]
CASES = [(name, {}) for name in NAMES if name != "threshold"] + [
    ("threshold", {"threshold": 0.5, "default_value": -2.0}),
    ("gelu", {"approximate": True}),
    ("relu", {"max_value": 6}),
    ("relu", {"max_value": 1.5}),
    ("relu", {"negative_slope": 0.1}),
    ("relu", {"threshold": 0.5}),
    ("relu", {"negative_slope": 0.1, "max_value": 1.5, "threshold": 0.5}),
]
X = 4 * normal(5, 6)


@pytest.fixture(scope="module")
def expected():
    def outcome(name, options, x):
        y, backward = jax.vjp(lambda x: getattr(keras.activations, name)(x, **options), x)
        return y, backward(normal(*y.shape, seed=1))[0]

    return jax.jit(lambda x: [outcome(*case, x) for case in CASES])(X)


@pytest.mark.parametrize("position", range(len(CASES)), ids=[name for name, _ in CASES])
def test_values_and_gradients_match_keras(reference, expected, position):
    name, options = CASES[position]
    x = clarinet.Variable(X)
    with clarinet.GradientTape() as tape:
        y = activations.get(name)(x.value, **options)
    assert_close((y, tape.gradient(y, x, normal(*y.shape, seed=1))), expected[position])


def test_relu_keeps_a_nan(reference):
    assert np.isnan(activations.relu(np.nan, threshold=1.0).item())


def test_ours_serialize_as_names():
    assert [activations.serialize(activations.get(x)) for x in (None, "swish", "tanh")] == ["linear", "silu", "tanh"]
