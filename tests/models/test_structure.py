import copy
import pickle
import re

import numpy as np
import pytest

import clarinet
from clarinet import Input, Model, Sequential, layers, models
from tests.checks import assert_close, normal
from tests.models import recipes

pytestmark = pytest.mark.usefixtures("reference")


def test_a_sequential_model_builds_as_it_grows():
    model = Sequential()
    model.add(layers.Dense(4, input_shape=(3,)))
    model.add(layers.Dense(2))
    assert (model.input_shape, model.output_shape, model.count_params()) == ((None, 3), (None, 2), 26)
    assert model.weights[0].path == f"{model.name}/{model.layers[0].name}/kernel"
    model.pop()
    assert model(normal(5, 3)).shape == (5, 4)


def test_a_sequential_model_without_an_input_takes_any_length():
    model = Sequential([layers.Dense(2)])
    assert not model.built
    assert [model.predict_on_batch(normal(1, length, 3)).shape for length in (4, 6)] == [(1, 4, 2), (1, 6, 2)]


def test_models_cut_from_another_share_its_layers():
    model, _ = recipes.compiled()
    hidden, x = model.layers[0].output, normal(4, 5)
    head, tail = Model(model.inputs, hidden), Model(hidden, model.outputs)
    assert tail.layers[1] is model.layers[1]
    assert_close(tail(head(x)), model(x))


def test_inputs_are_matched_by_name_and_by_rank():
    a, b = Input((1,), name="a"), Input((), dtype="int32", name="b")
    model = Model({"b": b, "a": a}, {"sum": a[:, 0] + b})
    assert_close(model.predict_on_batch({"a": [0.5, 1.5], "b": [[1], [2]]}), {"sum": np.array([1.5, 3.5])})


def test_an_optional_input_may_be_left_out():
    class Shift(layers.Layer):
        def call(self, x, shift=None):
            return x if shift is None else x + shift

    x, shift = Input((1,), name="x"), Input((1,), name="shift", optional=True)
    model = Model([x, shift], Shift(name="moved")(x, shift))
    assert [model.predict_on_batch(given).item() for given in ({"x": [1]}, {"x": [1], "shift": [2]})] == [1, 3]


def test_training_reaches_nested_models_unless_the_graph_fixes_it():
    inputs = Input((50,))
    outputs = [Sequential([layers.Dropout(0.5)])(inputs), layers.Dropout(0.5)(inputs, training=False)]
    dropped = [not y.numpy().all() for y in Model(inputs, outputs)(np.ones((1, 50)), training=True)]
    assert dropped == [True, False]


def test_depth_meets_no_recursion_limit():
    x = inputs = Input((1,))
    for _ in range(600):
        x = layers.Identity()(x) + 1
    model = Model(inputs, x)
    for twin in (Model.from_config(model.get_config()), copy.deepcopy(model)):
        assert twin.predict_on_batch([0]).item() == 600


def test_a_pickled_model_trains_on_as_the_original_does():
    model, data = recipes.compiled(recipes.branching, "adam")
    model.fit(**data)
    twin = pickle.loads(pickle.dumps(model))
    assert twin.fit(**data).history == model.fit(**data).history


class Scaled(Model):
    def __init__(self, units, **kwargs):
        super().__init__(**kwargs)
        self.dense = layers.Dense(units)

    def call(self, x):
        return 2 * self.dense(x)


class Wrapped(Model):
    def __init__(self, units, name=None):
        inputs = Input((3,))
        super().__init__(inputs, layers.Dense(units)(inputs), name=name)


@pytest.mark.parametrize("kind", [Scaled, Wrapped])
def test_a_subclass_is_remade_from_its_arguments(kind):
    model = kind(4, name="mine")
    model(normal(1, 3))
    twin = models.model_from_json(model.to_json(), {kind.__name__: kind})
    assert (type(twin), twin.name, twin.count_params()) == (kind, "mine", 16)


def test_a_config_keeps_what_is_frozen():
    model, _ = recipes.compiled(recipes.convnet)
    model.trainable = False
    model.layers[-1].trainable = True
    twin = Model.from_config(model.get_config())
    assert [x.trainable for x in (twin, *twin.layers[1:])] == [x.trainable for x in (model, *model.layers[1:])]


@pytest.mark.parametrize("recipe", [recipes.mlp, recipes.branching])
def test_a_clone_has_the_same_form_and_new_weights(recipe):
    model, data = recipes.compiled(recipe)
    clone = models.clone_model(model)
    assert not set(clone.weights) & set(model.weights)
    clone.set_weights(model.get_weights())
    assert clone.evaluate(**data) == model.evaluate(**data)


def test_a_clone_may_replace_layers_and_calls():
    inputs = Input((2,))
    model = Model(inputs, Sequential([layers.ReLU()])(inputs))
    x = np.array([[-1.0, 1.0]])
    linear = models.clone_model(model, clone_function=lambda layer: layers.Identity(), recursive=True)
    shifted = models.clone_model(model, call_function=lambda layer, x: layer(x) + 1)
    assert_close([linear(x), shifted(x)], [x, np.array([[1, 2]])])


def summary_of(model, **options):
    printed = []
    model.summary(print_fn=printed.append, **options)
    return printed[0]


def test_summary():
    clarinet.backend.clear_session(free_memory=False)
    a, b = Input((3,), name="a"), Input((3,), name="b")
    model = Model([a, b], Sequential([layers.Dense(400), layers.BatchNormalization()])(a + b))
    lines = summary_of(model, expand_nested=True, show_trainable=True).splitlines()
    assert [re.split(r"(?<=\S)  +", line) for line in lines if not line.startswith("-")] == [
        ['Functional "functional"'],
        ["Layer", "Output shape", "Parameters", "Inputs", "Trainable"],
        ["a (InputLayer)", "(None, 3)", "0"],
        ["b (InputLayer)", "(None, 3)", "0"],
        ["add (add)", "(None, 3)", "0", "a, b"],
        ["sequential (Sequential)", "(None, 400)", "3,200", "add", "yes"],
        ["  dense (Dense)", "(None, 400)", "1,600", "yes"],
        ["  batch_normalization (BatchNormalization)", "(None, 400)", "1,600", "dense", "yes"],
        ["Total parameters: 3,200 (12.50 KiB)"],
        ["Trainable parameters: 2,400 (9.38 KiB)"],
        ["Non-trainable parameters: 800 (3.12 KiB)"],
    ]
    assert max(map(len, summary_of(model, line_length=40).splitlines()[:-3])) <= 40
    assert "InputLayer" not in summary_of(model, layer_range=["add", "seq"])


def test_the_summary_of_a_subclass_has_shapes_once_it_is_built():
    model = Scaled(4)
    assert "unbuilt" in summary_of(model)
    model(normal(2, 3))
    assert "(2, 4)" in summary_of(model)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda x: Model(Input((2,)), layers.ReLU()(x)), "depend on the input 'x', which is not among `inputs`"),
        (lambda x: Model(x, np.ones(2)), "`outputs` are KerasTensors"),
        (lambda x: Model([x, x], x), "same tensor twice"),
        (lambda x: Model(x, layers.ReLU(name="x")(x)), "2 are called 'x'"),
        (lambda x: Model(x), "both `inputs` and `outputs`"),
        (lambda x: Model(x, layers.ReLU(name="head")(x)).get_layer("haed"), "did you mean 'head'"),
        (lambda x: Sequential([layers.ReLU(), x]), "only come first"),
        (lambda x: Sequential([layers.ReLU]), "holds layers"),
        (lambda x: Model()(x), "must define `call`"),
    ],
)
def test_mistakes(mistake, message):
    with pytest.raises((ValueError, TypeError, NotImplementedError), match=message):
        mistake(Input((2,), name="x"))


def test_a_config_that_goes_in_a_circle_is_refused():
    inputs = Input((2,))
    config = Model(inputs, layers.ReLU(name="loop")(inputs)).get_config()
    config["layers"][1]["inbound_nodes"][0]["args"][0]["config"]["keras_history"] = ["loop", 0, 0]
    with pytest.raises(ValueError, match="never computes the inputs of 'loop'"):
        Model.from_config(config)


def test_the_module_paths_of_keras():
    from clarinet.backend import clear_session, epsilon, floatx
    from clarinet.preprocessing.sequence import pad_sequences

    layers.ReLU()
    clear_session()
    assert (layers.ReLU().name, floatx(), epsilon(), clarinet.backend.backend()) == ("re_lu", "float32", 1e-7, "numpy")
    assert pad_sequences is clarinet.utils.pad_sequences
