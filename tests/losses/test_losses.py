import numpy as np
import pytest

import clarinet
from clarinet import activations, losses, ops
from clarinet.core import convert
from tests import targets
from tests.checks import assert_close, normal
from tests.losses.samples import sample

SCORES = normal(2, 3)


@pytest.mark.device
def test_compiled_losses_and_gradients_match_the_reference(backend):
    cases = [
        (losses.SparseCategoricalCrossentropy(from_logits=True, ignore_class=1), "labels scores"),
        (losses.CategoricalCrossentropy(label_smoothing=0.1), "one_hot probabilities"),
        (losses.BinaryFocalCrossentropy(from_logits=True), "bits scores"),
        (losses.CTC(), "words frames"),
        (losses.Huber(), "reals scores"),
        (losses.Hinge(), "bits scores"),
        (losses.Dice(), "bits chances"),
    ]

    def outcomes(samples):
        predictions = [convert(y_pred) for _, y_pred in samples]
        with clarinet.GradientTape() as tape:
            tape.watch(predictions)
            values = [loss(y[0], y_pred) for (loss, _), y, y_pred in zip(cases, samples, predictions, strict=True)]
        return values, tape.gradient(values, predictions)

    samples = [sample(kind) for _, kind in cases]
    with targets.use("numpy"):
        expected = outcomes(samples)
    assert_close(clarinet.function(outcomes)(samples), expected)


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
@pytest.mark.parametrize(
    ("loss", "activation", "logits", "y_true"),
    [
        (losses.SparseCategoricalCrossentropy(), "softmax", [[60, -60]], [1]),
        (losses.SparseCategoricalCrossentropy(ignore_class=-1), "softmax", [[60, -60], [0, 0]], [1, -1]),
        (losses.CategoricalCrossentropy(), "softmax", [[60, -60]], [[0, 1]]),
        (losses.BinaryCrossentropy(), "sigmoid", [[120]], [0]),
        (losses.BinaryCrossentropy(), "sigmoid", [[[120], [-120]]], [[0, 1]]),
        (losses.LossFunctionWrapper(lambda *pair: losses.binary_crossentropy(*pair)), "sigmoid", [[120]], [0]),
    ],
)
def test_confident_mistakes_are_not_clipped(reference, loss, activation, logits, y_true, dtype):
    assert loss(y_true, activations.get(activation)(convert(logits, dtype))).item() == 120


@pytest.mark.parametrize(
    "function", [losses.sparse_categorical_crossentropy, losses.sparse_categorical_focal_crossentropy]
)
def test_classes_along_another_axis(reference, function):
    labels, scores = sample("labels scores")
    assert_close(function(labels, scores.T, from_logits=True, axis=0), function(labels, scores, from_logits=True))


def test_a_vector_of_targets_matches_a_column_of_outputs(reference):
    assert losses.MeanSquaredError(None)([1, 2], [[2], [4]]).tolist() == [1, 4]


def test_a_masked_sequence_of_single_outputs(reference):
    y_pred = convert([[[1.0], [3.0], [np.nan]]])
    y_pred.mask = convert([[True, True, False]])
    assert losses.MeanSquaredError()([[0, 0, 0]], y_pred).item() == 5


def test_a_weight_for_each_row_covers_its_steps(reference):
    loss = losses.MeanAbsoluteError("sum")
    assert loss(np.zeros((2, 2, 1)), np.arange(4).reshape(2, 2, 1), [1, 10]).item() == 51


def test_a_users_loss_gets_floats_in_their_nests(reference):
    class Both(losses.Loss):
        def call(self, y_true, y_pred):
            assert {x.dtype for x in (*y_true.values(), y_pred)} == {"float32"}
            return ops.sum(y_pred - y_true["low"] + y_true["high"], -1)

    assert Both()({"low": np.ones((2, 1), int), "high": np.full((2, 1), 5)}, np.zeros((2, 1))).item() == 4


@pytest.mark.parametrize(
    ("loss", "y_true", "y_pred", "message"),
    [
        ("mse", np.zeros((2, 1)), SCORES, r"mean_squared_error .* \(2, 1\) and \(2, 3\)"),
        ("mae", np.zeros(3), SCORES, r"\(3,\) and \(2, 3\)"),
        ("categorical_crossentropy", np.ones((2, 1)), np.ones((2, 1)), "use binary cross-entropy"),
        ("sparse_categorical_crossentropy", [0, 0], np.ones((2, 1)), "use binary cross-entropy"),
        ("categorical_crossentropy", [0, 2], SCORES, "use sparse_categorical_crossentropy"),
        ("sparse_categorical_crossentropy", np.eye(3)[:2], SCORES, "one-hot labels, use categorical_crossentropy"),
        (losses.BinaryCrossentropy(label_smoothing=2), SCORES, SCORES, "between 0 and 1"),
        (lambda *pair: losses.Huber()(*pair, [1, 2, 3]), SCORES, SCORES, r"sample weights of shape \(3,\)"),
    ],
)
def test_mistakes(reference, loss, y_true, y_pred, message):
    with pytest.raises(ValueError, match=message):
        losses.get(loss)(y_true, y_pred)


@pytest.mark.parametrize("label", [3, -1, 1.5])
@pytest.mark.parametrize(
    "loss",
    [
        losses.SparseCategoricalCrossentropy(ignore_class=255),
        losses.SparseCategoricalCrossentropy(label_smoothing=0.1),
        losses.SparseCategoricalFocalCrossentropy(),
        losses.CategoricalGeneralizedCrossEntropy(),
    ],
)
def test_a_label_that_is_no_class(reference, loss, label):
    with pytest.raises(IndexError, match=f"Label {label} is not one of the 3 classes"):
        loss([0, label], np.abs(SCORES)).numpy()


@pytest.mark.parametrize(("dtype", "ignored"), [("uint8", 255), ("uint8", -1), ("int8", 255), ("float32", -100)])
def test_any_class_can_be_ignored_whatever_the_labels_dtype(reference, dtype, ignored):
    loss = losses.SparseCategoricalCrossentropy(from_logits=True, ignore_class=ignored)
    assert_close(loss(np.array([0, 1], dtype), np.zeros((2, 2))), np.log(2))
