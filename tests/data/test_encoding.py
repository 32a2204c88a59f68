import keras
import numpy as np
import pytest

from clarinet import utils

SEQUENCES = [[1, 2, 3], [], [4]]


@pytest.mark.parametrize(
    ("name", "args", "kwargs"),
    [
        ("to_categorical", ([0, 2, 1],), {}),
        ("to_categorical", ([[1.0], [0.0]], 4), {}),
        ("to_categorical", ([[1, 2], [0, 1]],), {}),
        ("to_categorical", (2, 3), {}),
        ("pad_sequences", (SEQUENCES,), {}),
        ("pad_sequences", (SEQUENCES, 2), {"padding": "post", "value": -1}),
        ("pad_sequences", (SEQUENCES, 2, "float32"), {"truncating": "post"}),
        ("pad_sequences", ([[[1, 2]], [[3, 4], [5, 6]]],), {}),
        ("pad_sequences", ([["a"], ["long", "b"]],), {"dtype": object, "value": "_"}),
        ("normalize", (np.array([[3.0, 4.0], [0.0, 0.0]]),), {}),
        ("normalize", (np.array([[3.0, 4.0], [1.0, 0.0]]), 0, 1), {}),
    ],
)
def test_beside_keras(name, args, kwargs):
    expected = getattr(keras.utils, name)(*args, **kwargs)
    np.testing.assert_array_equal(getattr(utils, name)(*args, **kwargs), expected, strict=True)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: utils.to_categorical([5], 5), "label 5 is out of range for 5 classes"),
        (lambda: utils.to_categorical([0.5]), "whole numbers"),
        (lambda: utils.pad_sequences([1, 2]), "list of sequences"),
        (lambda: utils.pad_sequences(SEQUENCES, padding="pots"), "did you mean 'post'"),
    ],
)
def test_mistakes(mistake, message):
    with pytest.raises(ValueError, match=message):
        mistake()
