"""What one library writes, the other opens."""

import h5py
import keras
import numpy as np
import pytest

import clarinet
from tests.checks import assert_close, normal
from tests.saving import models
from tests.saving.models import (
    branches,
    convnet,
    frozen,
    functional_subclass,
    masked,
    operations,
    other_weights,
    sequences,
    subclassed,
)

pytestmark = pytest.mark.usefixtures("reference")

# Keras cannot read these back from an .h5 file of its own.
NOT_IN_H5 = {(subclassed, keras), (subclassed, clarinet)}


def prepared(library, build):
    """A compiled model in which no two variables are alike."""
    model, x = build(library)
    rate = library.optimizers.schedules.ExponentialDecay(0.1, 2, 0.5) if build is frozen else 0.1
    metrics = ["mae", library.metrics.MeanSquaredError()]
    model.compile(library.optimizers.Adam(rate, beta_1=0.8), library.losses.Huber(0.5), metrics=metrics)
    model.optimizer.build(model.trainable_variables)
    for variable in (*model.weights, *model.optimizer.variables[1:]):
        variable.assign(np.random.uniform(0.1, 0.5, variable.shape).astype("float32"))
    model.optimizer.iterations.assign(7)
    return model, x


@pytest.mark.filterwarnings("error:.*(optimizer|not loaded|no layer for)")
@pytest.mark.parametrize(("writer", "reader"), [(clarinet, keras), (keras, clarinet)], ids=["to_keras", "from_keras"])
@pytest.mark.parametrize(
    "build", [convnet, branches, frozen, operations, masked, sequences, other_weights, functional_subclass, subclassed]
)
def test_files_cross_over(tmp_path, build, writer, reader):
    model, x = prepared(writer, build)
    expected = model.predict(x, verbose=0)

    twin, _ = prepared(reader, build)
    twin.load_weights(models.save(model, tmp_path / "model.weights.h5"))
    np.testing.assert_equal(models.state(twin), models.state(model))

    for name in ["model.keras"] if (build, writer) in NOT_IN_H5 else ["model.keras", "model.h5"]:
        custom = {"Net": type(twin)}  # Keras looks for the outermost class of an .h5 file by its bare name.
        loaded = reader.saving.load_model(models.save(model, tmp_path / name), custom)
        np.testing.assert_equal(loaded.get_weights(), model.get_weights())
        if (name, reader) != ("model.h5", keras):  # Keras skips the optimizer's state in this format, even its own.
            np.testing.assert_equal(models.state(loaded), models.state(model))
        assert (loaded.optimizer.beta_1, loaded.loss.get_config()["delta"]) == (0.8, 0.5)
        assert_close(loaded.predict(x, verbose=0), expected)


@pytest.mark.parametrize(
    ("name", "writer", "reader"),
    [("model.keras", clarinet, keras), ("model.keras", keras, clarinet), ("model.h5", keras, clarinet)],
)
def test_training_goes_on_alike(tmp_path, name, writer, reader):
    model, x = prepared(writer, frozen)
    loaded = reader.saving.load_model(models.save(model, tmp_path / name))
    ours, theirs = (each.train_on_batch(x, normal(8, 3), return_dict=True) for each in (model, loaded))
    assert_close(ours, theirs)
    assert_close(loaded.get_weights(), model.get_weights(), 1e-4)


@pytest.mark.parametrize(("writer", "reader"), [(clarinet, keras), (keras, clarinet)], ids=["to_keras", "from_keras"])
def test_bfloat16(tmp_path, writer, reader):
    model, twin = (k.Sequential([k.Input((4,)), k.layers.Dense(3, dtype="bfloat16")]) for k in (writer, reader))
    twin.load_weights(models.save(model, tmp_path / "model.weights.h5"))
    assert twin.get_weights()[0].tobytes() == model.get_weights()[0].tobytes()


def test_h5_lists_the_optimizer_variables_that_keras_lists(tmp_path):
    shapes = []
    for library in (clarinet, keras):
        with h5py.File(models.save(prepared(library, convnet)[0], tmp_path / "model.h5")) as file:
            group = file["optimizer_weights"]
            shapes.append([group[name].shape for name in group.attrs["weight_names"]])
    assert shapes[0] == shapes[1]


@pytest.mark.parametrize("name", ["model.keras", "model.h5"])
def test_a_custom_loss_from_keras(tmp_path, name):
    def constant(y_true, y_pred):
        return 0 * y_pred + 3

    model, x = models.perceptron(keras)
    model.compile("sgd", constant)
    loaded = clarinet.saving.load_model(models.save(model, tmp_path / name), {"constant": constant})
    assert loaded.evaluate(x, normal(8, 5), verbose=0) == pytest.approx(3)
