import functools
import json

import keras
import numpy as np
import pytest

import clarinet
from tests.checks import assert_close, normal
from tests.models import recipes


@functools.cache
def in_keras(recipe, optimizer):
    return recipes.trained(recipe, optimizer, keras)


@pytest.mark.parametrize(("recipe", "optimizer"), recipes.RECIPES)
def test_logs_and_weights_after_several_steps(backend, recipe, optimizer):
    logs, weights = recipes.trained(recipe, optimizer)
    expected_logs, expected_weights = in_keras(recipe, optimizer)
    assert list(logs) == list(expected_logs)
    assert_close(logs, expected_logs, 1e-4)
    assert_close(weights, expected_weights, 1e-4)


def test_results_come_in_the_same_order(reference):
    def results(k):
        model, data = recipes.compiled(recipes.branching, k=k)
        return model.evaluate(**data), model.test_on_batch(data["x"], data["y"]), model.predict(data["x"], verbose=0)

    assert_close(results(clarinet), results(keras))


def tangled(k):
    """Nested models, shared layers, ops and an unused input."""
    k.backend.clear_session(free_memory=False)
    entry = k.Input((4,))
    inner = k.Model(entry, k.layers.Dense(4)(entry))
    stack = k.Sequential([k.Input((4,)), k.layers.Dense(4), k.layers.ReLU()])
    a, b, c = (k.Input((4,), name=name) for name in "abc")
    shared = k.layers.Dense(4)
    x = shared(stack(inner(shared(a))))
    y = k.ops.concatenate([k.ops.relu(x)[:, 1:3], k.layers.Add()([b, x]) * np.arange(1, 5, dtype="float32")], axis=1)
    outputs = {"first": k.ops.sum(2 * y, axis=1, keepdims=True), "second": inner(k.layers.Dropout(0.5)(b))}
    return k.Model({"a": a, "b": b, "c": c}, outputs, name="tangled")


def outline(config):
    """A model's config as JSON holds it, without the settings of each layer."""
    config = json.loads(json.dumps(config))
    for entry in config["layers"]:
        entry.pop("shared_object_id", None)
        if "layers" in entry["config"]:
            entry["config"] = outline(entry["config"])
        elif entry["module"] == "keras.layers":
            entry["config"] = entry["config"]["name"]
            entry.pop("build_config", None)
    config.pop("dtype", None)
    return config


def test_configs_have_the_same_form(reference):
    assert outline(tangled(clarinet).get_config()) == outline(tangled(keras).get_config())


@pytest.mark.parametrize(("writer", "reader"), [(clarinet, keras), (keras, clarinet), (clarinet, clarinet)])
def test_each_reads_the_config_of_the_other(reference, writer, reader):
    model = tangled(writer)
    copy = reader.models.model_from_json(model.to_json())
    copy.set_weights(model.get_weights())
    x = {name: normal(3, 4, seed=ord(name)) for name in "abc"}
    assert_close(copy.predict_on_batch(x), model.predict_on_batch(x))


def with_ops(k):
    x = k.Input((4, 4, 2))
    ops = k.ops
    rows = ops.reshape(x, (-1, 32))
    outputs = [
        ops.clip(-x, -0.5, 0.5),
        ops.where(x > 0, ops.log1p(abs(x)), x**2),
        ops.einsum("bi,bj->bij", rows, rows),
        ops.pad(x, [(0, 0), (1, 1), (0, 2), (0, 0)], constant_values=3.0),
        ops.transpose(x, (0, 3, 1, 2))[:, None, 0, ::-1],
        ops.take(x, np.array([1, 0]), axis=3),
        ops.mean(ops.softmax(x, axis=1), axis=(2, 3)),
        ops.one_hot(ops.argmax(rows, axis=1), 32),
        ops.cast(ops.max_pool(x, 2, 2), "int32"),
        ops.top_k(rows, 2)[0],
        ops.diff(ops.swish(rows), 2),
        ops.split(x, 2, axis=1)[1],
        ops.stack([rows, ops.stop_gradient(rows)], axis=1),
        ops.leaky_relu(rows, 0.1) @ np.ones((32, 2), "float32"),
    ]
    return k.Model(x, outputs)


@pytest.mark.parametrize(("writer", "reader"), [(clarinet, keras), (keras, clarinet)])
def test_ops_between_layers_cross_over(reference, writer, reader):
    model, x = with_ops(writer), normal(2, 4, 4, 2)
    assert_close(reader.models.model_from_json(model.to_json()).predict_on_batch(x), model.predict_on_batch(x))


def test_compile_configs_cross_over(reference):
    model, data = recipes.compiled(recipes.branching, "adam")
    peer, _ = recipes.compiled(recipes.branching, "sgd", keras)
    peer.compile_from_config(model.get_compile_config())
    model.compile_from_config(peer.get_compile_config())
    assert type(model.optimizer) is clarinet.optimizers.Adam
    assert model.optimizer.built
    assert_close(model.evaluate(**data, return_dict=True), peer.evaluate(**data, return_dict=True))


def test_callbacks_are_shown_the_same(reference):
    def calls(k):
        seen = []

        def recorder(hook):
            def record(*args, logs=None):
                *numbers, logs = args if logs is None and args and not isinstance(args[-1], int) else (*args, logs)
                seen.append((hook, numbers, {name: float(value) for name, value in (logs or {}).items()}))

            return record

        callback = k.callbacks.Callback()
        for hook in clarinet.callbacks.callback.HOOKS:
            setattr(callback, hook, recorder(hook))
        model, data = recipes.compiled(k=k)
        model.fit(**data, epochs=2, shuffle=False, validation_split=0.2, validation_freq=2, callbacks=[callback])
        return seen, callback.params

    (seen, params), (expected, expected_params) = calls(clarinet), calls(keras)
    assert params == expected_params
    assert sorted(call[:2] for call in seen) == sorted(call[:2] for call in expected)
    by_hook = functools.partial(sorted, key=lambda call: call[0])  # Keras calls batch hooks from other threads.
    assert_close([call[2] for call in by_hook(seen)], [call[2] for call in by_hook(expected)])
