"""Keras needs TensorFlow for these layers, so the expected values are recorded from Keras 3.16."""

import numpy as np
import pytest

from clarinet import layers
from clarinet.layers import Hashing, IntegerLookup, StringLookup, TextVectorization
from tests.checks import assert_close

TEXTS = ["The cat, the HAT!", "A cat\tsat; Élan élan", "it's the dog"], ["the bird sat", "", "Cat cat ÉLAN hat"]
WORDS = [["a", "c", "b"], ["c", "a", "c"]], [["a", "z", ""], ["c", "c", "y"]]
NUMBERS = [[12, 36, 1138], [36, -5, 36]], [[12, 0, -7], [36, 36, 1000]]
DATA = {TextVectorization: TEXTS, StringLookup: WORDS, IntegerLookup: NUMBERS}

# fmt: off
ADAPTED = [
    (TextVectorization, {}, "|[UNK]|the|cat|élan|Élan|sat|its|hat|dog|a", [[2, 1, 6, 0], [0, 0, 0, 0], [3, 3, 5, 8]]),
    (TextVectorization, {"max_tokens": 5, "output_sequence_length": 3}, "|[UNK]|the|cat|élan",
     [[2, 1, 1], [0, 0, 0], [3, 3, 1]]),
    (TextVectorization, {"ngrams": 2, "max_tokens": 8}, "|[UNK]|the|cat|élan|Élan élan|Élan|the hat",
     [[2, 1, 1, 1, 1, 0, 0], [0] * 7, [3, 3, 6, 1, 1, 1, 1]]),
    (TextVectorization, {"ngrams": (2, 3), "max_tokens": 3, "output_mode": "count"}, "[UNK]|Élan élan|the hat",
     [[3, 0, 0], [0, 0, 0], [5, 0, 0]]),
    (TextVectorization, {"output_mode": "multi_hot", "max_tokens": 5}, "[UNK]|the|cat|élan|Élan",
     [[1, 1, 0, 0, 0], [0] * 5, [1, 0, 1, 0, 1]]),
    (TextVectorization, {"output_mode": "tf_idf", "max_tokens": 4}, "[UNK]|the|cat|élan",
     [[1.53506, 0.69315, 0, 0], [0] * 4, [1.53506, 0, 1.38629, 0]]),
    (TextVectorization, {"split": "character", "max_tokens": 6, "output_sequence_length": 5}, "|[UNK]|t| |a|h",
     [[2, 5, 1, 3, 1], [0] * 5, [1, 4, 2, 3, 1]]),
    (TextVectorization, {"standardize": "lower", "max_tokens": 6}, "|[UNK]|the|élan|Élan|sat;",
     [[2, 1, 1, 0], [0] * 4, [1, 1, 4, 1]]),
    (TextVectorization, {"split": None, "max_tokens": 3}, "|[UNK]|the cat the hat", [1, 0, 1]),
    (StringLookup, {}, "[UNK]|c|a|b", [[2, 0, 0], [1, 1, 0]]),
    (StringLookup, {"mask_token": "", "num_oov_indices": 3}, "|[UNK]|[UNK]|[UNK]|c|a|b", [[5, 2, 0], [4, 4, 3]]),
    (StringLookup, {"num_oov_indices": 3, "salt": 7}, "[UNK]|[UNK]|[UNK]|c|a|b", [[4, 0, 1], [3, 3, 2]]),
    (StringLookup, {"output_mode": "one_hot", "mask_token": ""}, "[UNK]|c|a|b",
     [[[0, 0, 1, 0], [1, 0, 0, 0], [0, 0, 0, 0]], [[0, 1, 0, 0], [0, 1, 0, 0], [1, 0, 0, 0]]]),
    (StringLookup, {"output_mode": "tf_idf"}, "[UNK]|c|a|b", [[1.1432, 0, 0.51083, 0], [0.5716, 1.02165, 0, 0]]),
    (IntegerLookup, {}, "-1|36|1138|12|-5", [[3, 0, 0], [1, 1, 0]]),
    (IntegerLookup, {"mask_token": 0, "num_oov_indices": 3}, "0|-1|-1|-1|36|1138|12|-5", [[6, 0, 3], [4, 4, 2]]),
    (IntegerLookup, {"num_oov_indices": 3, "oov_method": "farmhash"}, "-1|-1|-1|36|1138|12|-5", [[5, 1, 2], [3, 3, 2]]),
    (IntegerLookup, {"output_mode": "multi_hot", "mask_token": 0, "max_tokens": 6, "pad_to_max_tokens": True},
     "-1|36|1138|12|-5", [[1, 0, 0, 1, 0, 0], [1, 1, 0, 0, 0, 0]]),
]
HASHED = [
    ({}, WORDS[1], [[939, 137, 263], [872, 872, 105]]),
    ({"mask_value": ""}, WORDS[1], [[958, 518, 0], [350, 350, 558]]),
    ({"salt": [133, 137]}, WORDS[1], [[354, 888, 900], [861, 861, 658]]),
    ({"salt": 133}, NUMBERS[1], [[609, 385, 757], [955, 955, 602]]),
    ({"mask_value": 0}, NUMBERS[1], [[125, 0, 30], [63, 63, 288]]),
    ({"num_bins": 3, "output_mode": "count"}, WORDS[1], [[1, 1, 1], [0, 2, 1]]),
    ({"num_bins": 3, "output_mode": "one_hot"}, [["a"], ["c"]], [[1, 0, 0], [0, 1, 0]]),
]
BINS_BY_LENGTH = {
    0: 34397263, 1: 809363939, 3: 478574187, 4: 127745170, 7: 539222794, 8: 63147040, 16: 830929246, 17: 417572890,
    32: 960157628, 33: 94301868, 64: 185634462, 65: 444695309, 128: 166395277, 129: 972533880, 300: 151464326,
}
# fmt: on


@pytest.mark.parametrize(("kind", "options", "vocabulary", "expected"), ADAPTED)
def test_a_lookup_adapts_and_computes_as_in_keras(kind, options, vocabulary, expected, backend):
    corpus, queries = DATA[kind]
    layer = kind(**options)
    layer.adapt(corpus)
    assert "|".join(map(str, layer.get_vocabulary())) == vocabulary
    assert_close(layer(np.array(queries)), np.array(expected))
    assert_close(layer(queries), np.array(expected))


@pytest.mark.parametrize(("options", "values", "expected"), HASHED)
def test_hashing_gives_the_bins_of_keras(options, values, expected, reference):
    layer = layers.deserialize(layers.serialize(Hashing(**{"num_bins": 1000} | options)))
    assert_close(layer(values), np.array(expected))


def test_strings_of_every_length_class_hash_as_in_keras(reference):
    text = "".join(chr(97 + i * 7 % 26) for i in range(300))
    assert Hashing(10**9)([text[:length] for length in BINS_BY_LENGTH]).tolist() == list(BINS_BY_LENGTH.values())


def test_inverted_lookups_give_tokens(reference):
    words = StringLookup(vocabulary=["a", "c"], invert=True, mask_token="")
    assert words([0, 1, 2, 3, 4, -1]).tolist() == ["", "[UNK]", "a", "c", "[UNK]", "[UNK]"]
    numbers = IntegerLookup(vocabulary=[36, 2**40], invert=True, mask_token=0)
    assert numbers([0, 1, 2, 3, 9, -1]).tolist() == [0, -1, 36, 2**40, -1, -1]


@pytest.mark.device
def test_the_device_finds_every_integer_of_a_long_vocabulary(backend):
    tokens = np.random.default_rng(0).permutation(1000) * 3**30
    found = IntegerLookup(vocabulary=tokens)(np.stack([tokens, tokens + 1, tokens - 1]))
    assert_close(found, np.stack([np.arange(1, 1001), np.zeros(1000, int), np.zeros(1000, int)]))


def test_adapt_reads_batches_and_bytes(reference):
    batches = [(np.array([b"b a", "é".encode()]), np.zeros(2)), (np.array([b"a"]), np.zeros(1)), (np.array([b"z"]),)]
    for data in iter(batches), batches[:2], iter([["b a", "é"], ["a"], ["z"]]):
        layer = TextVectorization()
        layer.adapt(data, steps=2)
        assert layer.get_vocabulary(include_special_tokens=False) == ["a", "é", "b"]


def test_functions_standardize_and_split(reference):
    layer = TextVectorization(standardize=np.char.upper, split=lambda texts: [text.split(",") for text in texts])
    layer.adapt(["a b,c", "c"])
    assert layer.get_vocabulary() == ["", "[UNK]", "C", "A B"]
    assert layer([["a b,x,c"]]).tolist() == [[3, 1, 2]]


def test_a_vocabulary_file_may_come_from_windows(tmp_path, reference):
    (path := tmp_path / "words.txt").write_bytes("\ufeffcafé\r\nthé\r\n".encode())
    layer = StringLookup(vocabulary=path)
    assert layer.get_vocabulary() == ["[UNK]", "café", "thé"] and layer.get_config()["vocabulary"] is None


@pytest.mark.parametrize("kind", DATA)
def test_a_config_cannot_name_a_file(kind, tmp_path):
    (path := tmp_path / "words.txt").write_text("1\n2")
    with pytest.raises(ValueError, match="which is never read"):
        kind.from_config(kind().get_config() | {"vocabulary": str(path)})


def resized_after_use():
    layer = StringLookup(vocabulary=["a"], output_mode="count")
    layer(["a"])
    layer.set_vocabulary(["a", "b"])


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: TextVectorization()(["a"]), "no vocabulary yet"),
        (lambda: IntegerLookup()([1]), "no vocabulary yet"),
        (lambda: TextVectorization().adapt(["", "?"]), "without tokens"),
        (lambda: TextVectorization().adapt(["a", float("nan")]), "takes strings, but got"),
        (lambda: TextVectorization(vocabulary=["a"])([["a", "b"]]), r"\(batch, 1\), but got shape \(1, 2\)"),
        (lambda: TextVectorization(vocabulary=["a"])(layers.Input((1,))), 'dtype="string"'),
        (lambda: TextVectorization(output_mode="count", output_sequence_length=3), "needs `output_mode"),
        (lambda: StringLookup(vocabulary=["a"])([["a"], ["a", "b"]]), "rows of one length"),
        (lambda: StringLookup(vocabulary=["a", "b", "a"]), "'a' 2 times"),
        (lambda: StringLookup(vocabulary=["a", ""], mask_token=""), "special token ''"),
        (lambda: StringLookup(vocabulary=["a", "b"], max_tokens=2), "needs 3"),
        (lambda: StringLookup(vocabulary=["a"], output_mode="tf_idf"), "idf_weights"),
        (lambda: StringLookup(vocabulary=["a"], num_oov_indices=0)(["b"]), "got 'b', which is not in"),
        (lambda: IntegerLookup(vocabulary=[1], num_oov_indices=0)([1, 7]).numpy(), "got 7, which is not in"),
        (lambda: Hashing(4, salt=[1, 2, 3]), "one integer or two"),
        (lambda: layers.Dense(1)(layers.Input((1,), dtype="string")), "strings go straight to"),
        (resized_after_use, "already gives vectors of 2"),
    ],
)
def test_a_mistake_is_named(mistake, message, reference):
    with pytest.raises((TypeError, ValueError), match=message):
        mistake()
