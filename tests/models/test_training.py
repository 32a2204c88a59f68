import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import clarinet
from clarinet import callbacks, layers, ops
from clarinet.backend import registry
from clarinet.core import Function
from tests import targets
from tests.checks import assert_close, normal
from tests.models import recipes
from tests.models.recipes import compiled


@pytest.fixture
def compiles(reference, monkeypatch):
    """The graphs that the backend is asked to compile."""
    graphs, backend = [], registry.current()
    compile_graph = backend.compile
    monkeypatch.setattr(backend, "compile", lambda graph: graphs.append(graph) or compile_graph(graph))
    return graphs


@pytest.mark.device
@pytest.mark.parametrize(("recipe", "optimizer"), recipes.RECIPES)
def test_opencl_trains_as_numpy_does(recipe, optimizer):
    def trained(backend):
        with targets.use(backend):
            clarinet.utils.set_random_seed(1)
            return recipes.trained(recipe, optimizer, shuffle=recipe is recipes.mlp)

    assert_close(trained("opencl"), trained("numpy"), 1e-4)


@pytest.mark.device
def test_a_nan_in_the_data_names_its_step_and_changes_nothing(backend):
    model, data = compiled()
    twin, _ = compiled()
    data["x"][9, 2] = np.nan
    with pytest.raises(FloatingPointError, match=r"epoch 1, step 2: .* batch holds a NaN"):
        model.fit(**data, shuffle=False)
    twin.train_on_batch(data["x"][:8], data["y"][:8])
    assert_close(model.get_weights(), twin.get_weights())
    data["x"][9, 2] = 0
    assert np.isfinite(model.fit(**data, shuffle=False).history["loss"][0])


@pytest.mark.device
def test_a_bad_label_names_its_step(backend):
    model, data = compiled()
    data["y"][17] = 3
    with pytest.raises(IndexError, match=r"epoch 1, step 3: .*3"):
        model.fit(**data, shuffle=False)


@pytest.mark.device
def test_predict_from_many_threads(backend):
    model, _ = compiled()
    inputs = [normal(rows, 5) for rows in (8, 16, 24, 2000) * 4]
    with ThreadPoolExecutor(8) as pool:
        outputs = list(pool.map(lambda x: model.predict(x, batch_size=8, verbose=0), inputs))
    with targets.use("numpy"):
        assert_close(outputs, [model(x) for x in inputs])


@pytest.mark.parametrize("run_eagerly", [False, True])
def test_divergence_is_told_from_bad_data(reference, run_eagerly):
    model = clarinet.Sequential([layers.Dense(1)])
    model.compile(clarinet.optimizers.SGD(1e4), "mse", run_eagerly=run_eagerly)
    with pytest.raises(FloatingPointError, match=r"epoch \d+, step \d: .* diverged"):
        model.fit(normal(20, 5), normal(20), batch_size=8, epochs=20, verbose=0)
    assert all(np.isfinite(weight).all() for weight in model.get_weights())


def test_every_way_of_running_steps_trains_alike(reference, monkeypatch):
    def trained(hooks=(), **options):
        clarinet.utils.set_random_seed(1)
        model, data = compiled(**options)
        return model.fit(**data, epochs=2, callbacks=hooks).history, model.get_weights()

    expected = trained()
    assert_close(trained(run_eagerly=True), expected)
    assert_close(trained(steps_per_execution=4, jit_compile=False), expected)
    assert_close(trained(callbacks.LambdaCallback(on_batch_end=lambda batch, logs: None)), expected)
    monkeypatch.setattr(registry.current(), "resident_bytes", 10)
    assert_close(trained(), expected)


def test_an_epoch_is_two_replays_and_later_calls_compile_nothing(compiles, monkeypatch):
    model, data = compiled(optimizer="adam")
    replays, replay = [], Function.replay
    monkeypatch.setattr(Function, "replay", lambda *args, **kw: replays.append(kw["times"]) or replay(*args, **kw))
    model.fit(**data | {"batch_size": 3}, epochs=2)
    assert replays == [6, 1, 6, 1]
    assert [len(graph.outputs) for graph in compiles] == [0, 0]
    model.optimizer.learning_rate = 0.1
    model.fit(**data | {"batch_size": 3})
    assert len(compiles) == 2


def test_predict_compiles_for_batch_sizes_and_not_for_row_counts(compiles):
    model = clarinet.Sequential([layers.Dense(2)])
    for rows in range(1, 20):
        assert model.predict(normal(rows, 5), batch_size=4, verbose=0).shape == (rows, 2)
    assert len(compiles) == 4


@pytest.mark.device
@pytest.mark.parametrize("rows", [2 * 32, 2 * 65 + 1, 2 * 129])
def test_predict_in_blocks(backend, rows):
    inputs = clarinet.Input((3,), dtype="int32")
    model = clarinet.Model(inputs, {"rows": inputs > 4, "batch": ops.sum(inputs)})
    x = np.arange(3 * rows, dtype="int32").reshape(rows, 3) % 11
    sums = np.add.reduceat(x.sum(axis=1), range(0, rows, 2))
    assert_close(model.predict(x, batch_size=2, verbose=0), {"rows": x > 4, "batch": sums})


def test_freezing_takes_effect_and_toggling_compiles_once(compiles):
    model, data = compiled()
    first = model.layers[0]
    for trainable in (True, False, True, False):
        first.trainable, before = trainable, first.get_weights()[0]
        model.train_on_batch(data["x"], data["y"])
        assert np.array_equal(first.get_weights()[0], before) != trainable
    assert len(compiles) == 2


def test_no_change_is_served_stale(reference):
    inner = clarinet.Sequential([clarinet.Input((2,)), layers.LeakyReLU(0.5)])
    model, x = clarinet.Sequential([inner]), np.array([[-4.0, 1.0]])
    assert_close(model.predict_on_batch(x), np.array([[-2, 1]]))
    inner.layers[0].negative_slope = 0.25
    assert_close(model.predict_on_batch(x), np.array([[-1, 1]]))
    inner.add(layers.ReLU())
    assert_close(model.predict_on_batch(x), np.array([[0, 1]]))
    x[0, 1] = 3
    for loss, expected in (("mae", 1.5), ("mse", 4.5)):
        model.compile(loss=loss)
        assert model.evaluate(x, np.zeros((1, 2)), verbose=0) == expected


def test_a_changed_optimizer_takes_effect(reference):
    model, data = compiled()
    model.fit(**data)
    model.optimizer.clipvalue, before = 1e-30, model.get_weights()
    model.fit(**data)
    assert_close(model.get_weights(), before, 1e-20)


class Autoencoder(clarinet.Model):
    def __init__(self):
        super().__init__()
        self.parts = [layers.Dense(2), layers.Dense(5)]
        self.error = clarinet.metrics.Mean(name="error")

    @property
    def metrics(self):
        return [self.error]

    def call(self, x):
        return self.parts[1](self.parts[0](x))

    def train_step(self, x):
        with clarinet.GradientTape() as tape:
            loss = ops.mean(ops.square(self(x) - x))
        self.optimizer.apply(tape.gradient(loss, self.trainable_weights), self.trainable_weights)
        self.error.update_state(loss)
        return {"error": self.error.result(), "rows": x.shape[0]}


def test_a_custom_train_step_has_its_own_logs(reference):
    model = Autoencoder()
    model.compile(clarinet.optimizers.Adam(0.05))
    history = model.fit(normal(20, 5), batch_size=8, epochs=5, verbose=0).history
    assert history["rows"] == [4] * 5
    assert history["error"][-1] < 0.8 * history["error"][0]


def test_a_step_may_update_the_compiled_metrics_itself(reference):
    class Manual(clarinet.Model):
        def test_step(self, data):
            x, y = data
            y_pred = self(x)
            for metric in self.metrics:
                metric.update_state(
                    *([self.compute_loss(y=y, y_pred=y_pred)] if metric.name == "loss" else [y, y_pred])
                )
            return {metric.name: metric.result() for metric in self.metrics}

    inputs = clarinet.Input((1,))
    model = Manual(inputs, 2 * inputs)
    model.compile(loss="mse", metrics=["mae"])
    assert model.evaluate([[1], [2]], [0, 0], verbose=0, return_dict=True) == {"loss": 10, "mae": 3}


def test_added_losses_and_compute_loss(reference):
    class Penalised(layers.Layer):
        def call(self, x):
            self.add_loss(ops.sum(x))
            return x

    class Doubled(clarinet.Sequential):
        def compute_loss(self, x, y, y_pred, sample_weight):
            return 2 * super().compute_loss(x, y, y_pred, sample_weight)

    model = Doubled([Penalised()])
    model.compile()
    assert model.evaluate(np.ones((4, 3)), batch_size=2, verbose=0) == 12


def test_a_nested_model_keeps_its_metrics_to_itself(reference):
    inner, data = compiled()
    inner.fit(**data)
    outer = clarinet.Sequential([inner])
    outer.compile(loss="sparse_categorical_crossentropy")
    assert list(outer.fit(**data).history) == ["loss"]


def test_training_in_two_calls_equals_one(reference):
    def weights(*spans):
        clarinet.utils.set_random_seed(1)
        model, data = compiled(optimizer="adam")
        epochs = [model.fit(**data, initial_epoch=first, epochs=last).epoch for first, last in spans]
        return epochs, model.get_weights()

    (epochs, resumed), (_, unbroken) = weights((0, 1), (1, 3)), weights((0, 3))
    assert epochs == [[0], [1, 2]]
    assert_close(resumed, unbroken, 0)


def test_training_goes_on_after_an_interrupt(reference):
    def interrupt(batch, logs):
        raise KeyboardInterrupt

    model, data = compiled()
    threads = threading.active_count()
    with pytest.raises(KeyboardInterrupt):
        batches = iter(lambda: (data["x"], data["y"]), None)
        model.fit(batches, callbacks=callbacks.LambdaCallback(on_batch_end=interrupt), verbose=0)
    assert threading.active_count() == threads
    model.fit(**data)
    assert int(model.optimizer.iterations) == 4


def test_predict_on_no_rows_and_on_lists(reference):
    model, _ = compiled()
    assert model.predict(np.zeros((0, 5))).shape == model.predict([]).shape == (0, 3)
    assert_close(model.predict([[1, 2, 3, 4, 5]], verbose=0), model(np.array([[1, 2, 3, 4, 5]])))
    model, data = compiled(recipes.branching)
    as_lists = [x.tolist() for x in data["x"].values()]
    assert_close(model.predict(as_lists, verbose=0), model.predict_on_batch(data["x"]))


X, Y = np.zeros((6, 5)), np.zeros(6)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"x": X, "y": Y[:5]}, "x has 6 rows, but y has 5"),
        ({"x": X, "y": Y, "sample_weight": Y[:2]}, "sample_weight has 2"),
        ({"x": X[:, :4], "y": Y}, r"takes shape \(None, 5\) .* got shape \(6, 4\)"),
        ({"x": X[:, None], "y": Y}, r"got shape \(6, 1, 5\)"),
        ({"x": [X, X], "y": Y}, "takes 1 input, but got 2 arrays"),
        ({"x": {"pixels": X}, "y": Y}, "needs the input 'input_layer.*', but got 'pixels'"),
        ({"x": [[1, 2], [3]], "y": [0, 1]}, "rows of x differ in length"),
        ({"x": X, "y": ["cat"] * 6}, "y must hold numbers, but got text"),
        ({"x": X}, "no targets"),
        ({"x": X, "y": [Y, Y]}, "1 output, but `y` has 2"),
        ({"x": X[:0], "y": Y[:0]}, "no rows"),
        ({"x": X, "y": Y, "batch_size": 0}, "`batch_size` must be a positive integer"),
        ({"x": X, "y": Y, "validation_split": 0.99}, "leaves one of the two parts empty"),
        ({"x": X, "y": Y, "validation_data": (X, Y[:1])}, "y has 1"),
        ({"x": X, "y": Y, "sample_weight": Y, "class_weight": {0: 1}}, "not both"),
        ({"x": iter([]), "y": Y}, "batches must hold the targets"),
        ({"x": iter([])}, "gave no batch"),
        ({"x": X, "y": Y, "callbacks": [callbacks.History]}, "instances"),
    ],
)
def test_bad_data_is_refused_before_any_step(reference, arguments, message):
    model, _ = compiled()
    with pytest.raises((ValueError, TypeError), match=message):
        model.fit(**arguments, verbose=0)
    assert int(model.optimizer.iterations) == 0


def test_bad_compilation_is_refused(reference):
    model, _, data = recipes.branching(clarinet)
    with pytest.raises(ValueError, match="Call `compile` before `fit`"):
        model.fit(**data)
    with pytest.raises(ValueError, match="Unknown metric 'acuracy'"):
        model.compile(loss="mse", metrics=["acuracy"])
    for settings, message in [
        ({"loss": {"sise": "mse"}}, "did you mean 'size'"),
        ({"loss": ["mse"] * 3}, "2 outputs, but `loss` has 3"),
        ({}, "nothing to minimise"),
    ]:
        model.compile(**settings)
        with pytest.raises(ValueError, match=message):
            model.fit(**data, verbose=0)
