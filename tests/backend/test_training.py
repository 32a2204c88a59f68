"""Whole training steps on each form of the kernels, beside the NumPy backend."""

import numpy as np
import pytest

import clarinet
from clarinet import layers
from clarinet.backend import registry
from tests import targets
from tests.checks import assert_close, normal

pytestmark = pytest.mark.device


def convnet():
    inputs = clarinet.Input((9, 10, 3))
    x = layers.ReLU()(layers.BatchNormalization()(layers.Conv2D(8, 3, padding="same", use_bias=False)(inputs)))
    x = layers.Concatenate()([layers.MaxPooling2D()(x), layers.Conv2D(5, 2, 2, activation="tanh")(x)])
    x = layers.Dropout(0.2)(layers.Flatten()(layers.DepthwiseConv2D(2)(x)))
    return clarinet.Model(inputs, layers.Dense(4, activation="softmax")(x)), normal(12, 9, 10, 3)


def sequence():
    inputs = clarinet.Input((5,), dtype="int32")
    x = layers.GRU(6, return_sequences=True)(layers.Embedding(11, 8)(inputs))
    x = layers.LayerNormalization()(x + layers.MultiHeadAttention(2, 4)(x, x))
    outputs = layers.Dense(4, activation="softmax")(layers.GlobalAveragePooling1D()(x))
    return clarinet.Model(inputs, outputs), np.arange(60).reshape(12, 5) * 7 % 11


def trained(build):
    clarinet.utils.set_random_seed(1)
    model, x = build()
    model.compile(clarinet.optimizers.SGD(0.1, 0.9), "sparse_categorical_crossentropy", metrics=["accuracy"])
    logs = model.fit(x, np.arange(len(x)) % 4, batch_size=6, verbose=0).history
    return logs, np.concatenate([weight.ravel() for weight in model.get_weights()])


@pytest.mark.parametrize("build", [convnet, sequence])
def test_training_matches_numpy_and_repeats_exactly(form, build, monkeypatch):
    with targets.use("numpy"):
        expected = trained(build)
    monkeypatch.setenv("CLARINET_MATMUL_PRECISION", "float32")
    monkeypatch.setattr(registry, "_current", form)
    first = trained(build)
    assert_close(first, expected)
    assert_close(trained(build), first, tolerance=0)
