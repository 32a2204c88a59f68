import copy
import pickle
import zipfile

import numpy as np
import pytest

import clarinet
from clarinet.saving import limits, load_model, save_model
from tests import targets
from tests.checks import assert_close
from tests.saving import models
from tests.saving.models import peak_memory, perceptron, save, state, trained

FORMATS = ["model.keras", "model.h5", "model.weights.h5"]


def reopened(path, build):
    if not path.name.endswith(".weights.h5"):
        return load_model(path)
    model, _, _ = trained(clarinet, build)
    model.load_weights(path)
    return model


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize(
    "build", [models.convnet, models.operations, models.subclassed, models.shared_with_nested, models.stateful]
)
def test_resumes_bit_for_bit(reference, tmp_path, build, name):
    model, x, y = trained(clarinet, build)
    model.fit(x, y, batch_size=4, verbose=0)
    loaded = reopened(save(model, tmp_path / name), build)
    for each in (model, loaded):
        each.fit(x, y, batch_size=4, epochs=2, verbose=0)
    np.testing.assert_equal(state(loaded), state(model))


@pytest.mark.device
def test_resumes_on_a_device_and_opens_on_another(backend, tmp_path):
    model, x, y = trained(clarinet, perceptron)
    loaded = load_model(save(model, tmp_path / "model.keras"))
    for each in (model, loaded):
        each.fit(x, y, batch_size=4, verbose=0)
    np.testing.assert_equal(state(loaded), state(model))
    expected = model.predict(x, verbose=0)
    model.save(tmp_path / "model.keras")
    with targets.use("numpy"):
        assert_close(load_model(tmp_path / "model.keras").predict(x, verbose=0), expected, 2e-3)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))])
def test_pickle_and_deepcopy(reference, duplicate):
    model, _, _ = trained(clarinet, perceptron)
    np.testing.assert_equal(state(duplicate(model)), state(model))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", FORMATS[:2])
def test_without_the_optimizer(reference, tmp_path, name):
    model, _ = perceptron(clarinet)
    model.compile("adam", "mse")
    path = save(model, tmp_path / name)
    assert int(load_model(path).optimizer.iterations) == 0
    assert not load_model(path, compile=False).compiled
    save_model(model, path, include_optimizer=False)
    assert not load_model(path).compiled


@pytest.mark.parametrize("name", FORMATS[:2])
def test_custom_objects(reference, tmp_path, name):
    class Shift(clarinet.layers.Layer):
        def __init__(self, amount, **kwargs):
            super().__init__(**kwargs)
            self.amount = amount

        def call(self, x):
            return x + self.amount

    def cubic(y_true, y_pred):
        return clarinet.ops.abs(y_true - y_pred) ** 3

    model = clarinet.Sequential([clarinet.Input((1,)), Shift(2.0)])
    model.compile("sgd", cubic)
    path = save(model, tmp_path / name)
    with pytest.raises(ValueError, match=rf"{name}.*'Shift'.*custom_objects"):
        load_model(path)
    loaded = load_model(path, {"Shift": Shift, "cubic": cubic})
    assert loaded.evaluate(np.zeros((1, 1)), np.zeros((1, 1)), verbose=0) == pytest.approx(8)


@pytest.mark.parametrize("name", FORMATS)
def test_a_mismatch_changes_nothing_unless_it_is_skipped(reference, tmp_path, name):
    source, (model, _) = perceptron(clarinet)[0], perceptron(clarinet, width=6)
    path, before = save(source, tmp_path / name), model.get_weights()
    with pytest.raises(ValueError, match=rf"{name}.*head/kernel.*\(4, 6\).*\(4, 5\)"):
        model.load_weights(path)
    np.testing.assert_equal(model.get_weights(), before)
    with pytest.warns(UserWarning, match="head/kernel"):
        model.load_weights(path, skip_mismatch=True)
    np.testing.assert_equal(model.get_weights(), source.get_weights()[:2] + before[2:])


def test_weights_for_layers_that_the_model_lacks(reference, tmp_path):
    source, _ = perceptron(clarinet)
    model = clarinet.Sequential([clarinet.Input((4,)), clarinet.layers.Dense(5, name="head")])
    with pytest.raises(ValueError, match="It has 2 layers with weights"):
        model.load_weights(save(source, tmp_path / "model.h5"))
    model.load_weights(tmp_path / "model.h5", by_name=True)
    np.testing.assert_equal(model.get_weights(), source.get_weights()[2:])
    model = clarinet.Sequential([clarinet.Input((4,)), clarinet.layers.Dense(4)])
    with pytest.warns(UserWarning, match="no layer for the weights at layers/dense_1"):
        model.load_weights(save(source, tmp_path / "model.weights.h5"))


def test_the_state_of_another_optimizer_is_left_out(reference, tmp_path):
    source, _, _ = trained(clarinet, perceptron)
    model, _, _ = trained(clarinet, perceptron, "rmsprop")
    before = state(model)
    with pytest.warns(UserWarning, match="was not loaded: its 6 variables do not match the 10"):
        model.load_weights(save(source, tmp_path / "model.weights.h5"))
    np.testing.assert_equal(state(model), source.get_weights() + before[4:])


@pytest.mark.parametrize("name", FORMATS)
def test_weights_load_whatever_is_frozen(reference, tmp_path, name):
    (source, _), (model, _) = models.frozen(clarinet), models.frozen(clarinet)
    model.trainable = True
    model.load_weights(save(source, tmp_path / name))
    np.testing.assert_equal(model.get_weights(), source.get_weights())


def test_an_archive_that_was_compressed_afterwards(reference, tmp_path):
    model, _ = perceptron(clarinet)
    with (
        zipfile.ZipFile(save(model, tmp_path / "model.keras")) as plain,
        zipfile.ZipFile(tmp_path / "small.keras", "w", zipfile.ZIP_DEFLATED) as small,
    ):
        for name in plain.namelist():
            small.writestr(name, plain.read(name))
    np.testing.assert_equal(load_model(tmp_path / "small.keras").get_weights(), model.get_weights())


def test_mistakes(reference, tmp_path):
    model, _ = perceptron(clarinet)
    unbuilt = clarinet.Sequential([clarinet.layers.Dense(1)])
    with_lambda = clarinet.Sequential([clarinet.Input((1,)), clarinet.layers.Lambda(lambda x: x)])
    weights = save(model, tmp_path / "model.weights.h5")
    for action, message in [
        (lambda: model.save(tmp_path / "model.pt"), r"must end in \.keras or \.h5"),
        (lambda: model.save_weights(tmp_path / "model.h5"), r"must end in \.weights\.h5"),
        (lambda: unbuilt.save_weights(weights), "no weights to save yet"),
        (lambda: unbuilt.load_weights(weights), "no weights to load yet"),
        (lambda: with_lambda.save(tmp_path / "model.keras"), "define it with `def`"),
        (lambda: load_model(weights), "holds no model, only weights"),
        (lambda: model.load_weights(weights, by_name=True), "`by_name` cannot be used"),
    ]:
        with pytest.raises(ValueError, match=message):
            action()
    with pytest.raises(FileNotFoundError, match=r"absent\.keras"):
        load_model(tmp_path / "absent.keras")
    assert list(tmp_path.iterdir()) == [weights]


def test_a_file_that_would_not_load_is_not_written(reference, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_JSON_BYTES", 100)
    with pytest.raises(ValueError, match=r"would not load.*the limit is 100"):
        perceptron(clarinet)[0].save(tmp_path / "model.keras")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", FORMATS[:2])
def test_needs_little_more_memory_than_the_model(reference, tmp_path, name):
    model = clarinet.Sequential([clarinet.Input((512,)), *(clarinet.layers.Dense(512) for _ in range(10))])
    model.compile("adam", "mse")
    model.optimizer.build(model.trainable_variables)
    size = 3 * 4 * model.count_params()
    assert peak_memory(lambda: model.save(tmp_path / name)) < 0.2 * size
    assert peak_memory(lambda: load_model(tmp_path / name)) < 1.2 * size
