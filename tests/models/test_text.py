import copy
import zipfile

import numpy as np
import pandas as pd
import pytest

import clarinet
from clarinet import Input, Model, Sequential, layers
from clarinet.saving import load_model
from tests.checks import assert_close

TEXTS = ["a fine film", "dull, dull plot", "Fine acting", "so dull"] * 8
LABELS = np.array([1, 0, 1, 0] * 8)


def vectorizer(**options):
    layer = layers.TextVectorization(**options)
    layer.adapt(TEXTS)
    return layer


def embedded():
    return [layers.Embedding(16, 4, mask_zero=True), layers.GlobalAveragePooling1D(), layers.Dense(1)]


def functional():
    text = Input((1,), dtype="string")
    bags = [vectorizer(output_mode="tf_idf")(text), layers.Hashing(8, output_mode="one_hot")(text)]
    return Model(text, layers.Dense(1)(layers.concatenate(bags)))


def nested():
    text = Input((), dtype="string")
    return Model(text, Sequential([functional()])(text))


MODELS = {
    "undeclared": lambda: Sequential([vectorizer(), *embedded()]),
    "declared": lambda: Sequential([Input((1,), dtype="string"), vectorizer(output_sequence_length=4), *embedded()]),
    "padded": lambda: Sequential(
        [vectorizer(output_mode="tf_idf", max_tokens=20, pad_to_max_tokens=True), layers.Dense(1)]
    ),
    "functional": functional,
    "nested": nested,
}


@pytest.mark.device
@pytest.mark.parametrize("name", MODELS)
def test_a_model_trains_on_strings_and_keeps_its_vocabulary(name, backend, tmp_path):
    model = MODELS[name]()
    model.compile(clarinet.optimizers.Adam(0.1), "mse")
    history = model.fit(TEXTS, LABELS, batch_size=8, epochs=12, validation_split=0.25, verbose=0).history
    assert history["val_loss"][-1] < 0.05
    expected = model.predict(np.array(TEXTS[:8]), verbose=0)
    assert_close(model(TEXTS[:8]), expected)
    model.save(tmp_path / "text.keras")
    assert_close(load_model(tmp_path / "text.keras").predict(pd.Series(TEXTS[:8]), verbose=0), expected)


def test_strings_come_in_batches_too(reference):
    model = MODELS["undeclared"]()
    model.compile("sgd", "mse")
    model.train_on_batch(TEXTS, LABELS)
    assert model.inputs[0].dtype == "string" and model.output_shape == (None, 1)
    batches = ((TEXTS[start : start + 8], LABELS[start : start + 8]) for start in range(0, 32, 8))
    assert model.evaluate(batches, verbose=0) == pytest.approx(model.test_on_batch(TEXTS, LABELS))
    assert_close(copy.deepcopy(model).predict_on_batch(TEXTS), model.predict_on_batch(TEXTS))
    assert model.predict([], verbose=0).shape == (0, 1)


def test_columns_of_strings_and_numbers_mix(backend):
    inputs = {"city": Input((1,), dtype="string"), "code": Input((1,), dtype="int64"), "age": Input((1,))}
    features = [
        layers.StringLookup(vocabulary=["Oslo", "Rome"], output_mode="one_hot")(inputs["city"]),
        layers.Hashing(1000, salt=133, dtype="int32")(inputs["code"]),
        layers.IntegerLookup(vocabulary=[2])(layers.Discretization([18, 65])(inputs["age"])),
    ]
    table = pd.DataFrame({"city": ["Rome", "Bonn"], "code": [12, 0], "age": [70.0, 30.0]})
    outputs = Model(inputs, features).predict(dict(table), verbose=0)
    assert [y.tolist() for y in outputs] == [[[0, 0, 1], [1, 0, 0]], [[609], [385]], [[1], [0]]]


def test_a_new_vocabulary_reaches_a_compiled_step(reference):
    model = Sequential([Input((), dtype="int64"), lookup := layers.IntegerLookup()])
    for vocabulary, expected in ([5, 7], [2]), ([7, 5], [1]):
        lookup.set_vocabulary(vocabulary)
        assert model.predict_on_batch([7]).tolist() == expected


def test_the_vocabulary_is_stored_where_keras_looks(reference, tmp_path):
    Sequential([Input((), dtype="string"), vectorizer(max_tokens=4)]).save(path := tmp_path / "text.keras")
    with zipfile.ZipFile(path) as archive:
        for folder in "text_vectorization", "text_vectorization/_lookup_layer":
            assert archive.read(f"assets/layers/{folder}/vocabulary.txt") == b"\n[UNK]\ndull\nfine"
    other = Sequential([Input((), dtype="string"), layers.TextVectorization()])
    other.load_weights(path)
    assert other.layers[0].get_vocabulary() == ["", "[UNK]", "dull", "fine"]
    with pytest.raises(ValueError, match=r"only a \.keras file holds"):
        other.save(tmp_path / "text.h5")


class Letters(layers.Layer):
    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.lookup = layers.StringLookup()

    def call(self, inputs):
        return self.lookup(inputs)


def test_line_breaks_survive_as_tokens(reference, tmp_path):
    model = Sequential([Input((), dtype="string"), Letters()])
    model.layers[0].lookup.set_vocabulary(tokens := ["\n", "a", "\r", "\u2028", ""])
    model.save(tmp_path / "letters.keras")
    loaded = load_model(tmp_path / "letters.keras", {"Letters": Letters})
    assert loaded.layers[0].lookup.get_vocabulary(include_special_tokens=False) == tokens


def test_a_newline_is_read_from_the_lines_that_keras_writes(tmp_path):
    (tmp_path / "vocabulary.txt").write_text("\n".join(tokens := ["", "[UNK]", " ", "\n", "a"]))
    layer = layers.TextVectorization(split="character")
    layer.load_assets(tmp_path)
    assert layer.get_vocabulary() == tokens


def test_a_host_layer_must_have_its_input_to_itself(reference):
    with pytest.raises(ValueError, match="straight after an input"):
        Sequential([Input((1,)), layers.Discretization([0.5]), layers.Hashing(4)]).predict([[1.0]], verbose=0)
    with pytest.raises(ValueError, match="gives strings, which a model cannot"):
        Sequential([layers.StringLookup(vocabulary=["a"], invert=True)]).predict([1], verbose=0)
    x = Input((1,), dtype="int64")
    with pytest.raises(ValueError, match="cannot share its input"):
        Model(x, layers.Hashing(4)(x) + x).predict([[1]], verbose=0)
