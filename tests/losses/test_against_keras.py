import jax
import keras
import numpy as np
import pytest

import clarinet
from clarinet import losses
from clarinet.core import convert
from tests.checks import assert_close, normal
from tests.losses.samples import sample

LOGITS = {"from_logits": True}
CASES = [
    ("MeanSquaredError", {}, "reals scores"),
    ("MeanSquaredError", {"reduction": "sum"}, "reals scores"),
    ("MeanSquaredError", {"reduction": "mean_with_sample_weight"}, "reals scores"),
    ("MeanAbsoluteError", {}, "reals scores"),
    ("MeanAbsolutePercentageError", {}, "reals scores"),
    ("MeanSquaredLogarithmicError", {}, "reals scores"),
    ("Huber", {"delta": 1.5}, "reals scores"),
    ("LogCosh", {}, "reals scores"),
    ("CosineSimilarity", {}, "reals scores"),
    ("Poisson", {}, "counts chances"),
    ("Hinge", {}, "bits scores"),
    ("SquaredHinge", {}, "signs scores"),
    ("CategoricalHinge", {}, "one_hot scores"),
    ("Circle", {"gamma": 8.0}, "labels directions"),
    ("CTC", {}, "words frames"),
    ("Dice", {}, "bits chances"),
    ("Tversky", {"alpha": 0.3, "beta": 0.6, "axis": 1}, "bits chances"),
    ("KLDivergence", {}, "one_hot probabilities"),
    ("BinaryCrossentropy", {}, "bits chances"),
    ("BinaryCrossentropy", {"label_smoothing": 0.2, **LOGITS}, "bits scores"),
    ("BinaryFocalCrossentropy", {"apply_class_balancing": True}, "bits chances"),
    ("BinaryFocalCrossentropy", {"gamma": 0.5, "label_smoothing": 0.2, **LOGITS}, "bits scores"),
    ("CategoricalCrossentropy", {}, "one_hot chances"),
    ("CategoricalCrossentropy", {"label_smoothing": 0.2, "axis": 0, **LOGITS}, "one_hot scores"),
    ("CategoricalFocalCrossentropy", {"alpha": [0.1, 0.2, 0.3, 0.4]}, "one_hot probabilities"),
    ("CategoricalFocalCrossentropy", {"label_smoothing": 0.2, **LOGITS}, "one_hot scores"),
    ("CategoricalGeneralizedCrossEntropy", {"q": 0.7}, "labels probabilities"),
    ("SparseCategoricalCrossentropy", {}, "labels probabilities"),
    ("SparseCategoricalCrossentropy", {"ignore_class": 1, **LOGITS}, "labels scores"),
    ("SparseCategoricalCrossentropy", {"label_smoothing": 0.2}, "labels probabilities"),
    ("SparseCategoricalFocalCrossentropy", {"ignore_class": 2, **LOGITS}, "labels scores"),
]


@pytest.mark.parametrize(("name", "options", "kind"), CASES)
def test_values_and_gradients(reference, name, options, kind):
    y_true, y_pred = sample(kind)
    ours, theirs = (getattr(module, name)(**options) for module in (losses, keras.losses))
    weights = np.abs(normal(y_pred.shape[1 if options.get("axis") == 0 else 0]))
    expected = jax.jit(lambda y: (theirs(y_true, y), jax.value_and_grad(lambda y: theirs(y_true, y, weights))(y)))
    predictions = clarinet.Variable(y_pred)
    with clarinet.GradientTape() as tape:
        weighted = ours(y_true, predictions, weights)
    assert_close((ours(y_true, y_pred), (weighted, tape.gradient(weighted, predictions))), expected(y_pred))


@pytest.mark.parametrize("reduction", ["sum_over_batch_size", "mean_with_sample_weight", "sum", None])
def test_masks(reference, reduction):
    y_true, y_pred, weights = normal(3, 5, 2), normal(3, 5, 2, seed=1), np.abs(normal(3, 5))
    ours, theirs = convert(y_pred), jax.numpy.asarray(y_pred)
    ours.mask = convert(weights < 1)
    theirs._keras_mask = weights < 1
    for given in (None, weights):
        expected = keras.losses.MeanSquaredError(reduction)(y_true, theirs, given)
        assert_close(losses.MeanSquaredError(reduction)(y_true, ours, given), expected)
