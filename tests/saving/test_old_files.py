"""Files in `files/` are never written again: every release must open them. A new format adds new ones."""

from pathlib import Path

import numpy as np
import pytest

import clarinet
from clarinet.saving import load_model
from tests.checks import assert_close
from tests.saving import models

pytestmark = [pytest.mark.usefixtures("reference"), pytest.mark.filterwarnings("error")]

FILES = Path(__file__).parent / "files"


@pytest.mark.parametrize("suffix", [".keras", ".h5", ".weights.h5"])
def test_format_1(suffix):
    """`trained(clarinet, stateful)` beside its weights and optimizer, its seeds, and its next predictions."""
    if suffix == ".weights.h5":
        model, _, _ = models.trained(clarinet, models.stateful)
        model.load_weights(FILES / f"format1{suffix}")
    else:
        model = load_model(FILES / f"format1{suffix}")
    with np.load(FILES / "format1.npz") as expected:
        np.testing.assert_array_equal(np.concatenate(models.state(model), axis=None), expected["state"])
        assert model.layers[2].seed_generator.state.tolist() == expected["dropout"].tolist()
        assert [model.shuffle_seed, model.shuffle_count] == expected["shuffle"].tolist()
        assert_close(model.predict(expected["x"], verbose=0), expected["predictions"])


@pytest.mark.parametrize("name", ["sequential", "functional"])
def test_keras_2(name):
    """Written by tf-keras 2.22 after two steps of Adam: a convnet, and attention, RNNs and nested models."""
    model = load_model(FILES / f"keras2_{name}.h5")
    with np.load(FILES / "keras2.npz") as expected:
        x, y = expected[f"{name}_x"], expected[f"{name}_y"]
    assert_close(model.predict(x, verbose=0), y)
    assert int(model.optimizer.iterations) == 2
    assert set(model.train_on_batch(x, np.array([0, 1, 2, 1]), return_dict=True)) == {"loss", "accuracy"}


def test_keras_2_with_two_outputs_and_an_optimizer_from_before_2_11():
    with pytest.warns(UserWarning, match='optimizer "Adam" was not loaded'):
        model = load_model(FILES / "keras2_outputs.h5")
    with np.load(FILES / "keras2.npz") as expected:
        assert_close(model.predict(expected["outputs_x"], verbose=0)[0], expected["outputs_y"])
    assert isinstance(model.loss[1], clarinet.losses.CategoricalCrossentropy)


def test_keras_2_bytecode_is_refused():
    with pytest.raises(ValueError, match=r"keras2_lambda\.h5.*never run"):
        load_model(FILES / "keras2_lambda.h5")
