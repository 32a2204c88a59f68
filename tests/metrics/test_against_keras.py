import jax
import keras
import numpy as np
import pytest

from clarinet import metrics
from tests.checks import assert_close
from tests.losses.samples import ROWS, sample

LABEL_WEIGHTS = [1.0, 2.0, 0.5, 0.0]
CASES = [
    ("Sum", {}, "reals"),
    ("Mean", {}, "reals"),
    ("Accuracy", {}, "labels guesses"),
    ("BinaryAccuracy", {"threshold": 0.7}, "bits chances"),
    ("CategoricalAccuracy", {}, "one_hot scores"),
    ("SparseCategoricalAccuracy", {}, "labels scores"),
    ("TopKCategoricalAccuracy", {"k": 2}, "one_hot scores"),
    ("SparseTopKCategoricalAccuracy", {"k": 2}, "labels scores"),
    ("SparseTopKCategoricalAccuracy", {"k": 2, "from_sorted_ids": True}, "labels ranking"),
    ("MeanSquaredError", {}, "reals scores"),
    ("MeanAbsoluteError", {}, "reals scores"),
    ("MeanAbsolutePercentageError", {}, "reals scores"),
    ("MeanSquaredLogarithmicError", {}, "reals scores"),
    ("RootMeanSquaredError", {}, "reals scores"),
    ("LogCoshError", {}, "reals scores"),
    ("CosineSimilarity", {}, "reals scores"),
    ("PearsonCorrelation", {}, "reals scores"),
    ("ConcordanceCorrelation", {}, "reals scores"),
    ("R2Score", {"class_aggregation": None}, "reals scores"),
    ("R2Score", {"class_aggregation": "variance_weighted_average"}, "reals scores"),
    ("Poisson", {}, "counts chances"),
    ("KLDivergence", {}, "one_hot probabilities"),
    ("Hinge", {}, "bits scores"),
    ("SquaredHinge", {}, "signs scores"),
    ("CategoricalHinge", {}, "one_hot scores"),
    ("BinaryCrossentropy", {"label_smoothing": 0.1}, "bits chances"),
    ("CategoricalCrossentropy", {"from_logits": True}, "one_hot scores"),
    ("SparseCategoricalCrossentropy", {}, "labels probabilities"),
    ("TruePositives", {}, "bits chances"),
    ("FalsePositives", {"thresholds": [0.2, 0.6]}, "bits chances"),
    ("TrueNegatives", {"thresholds": 0.3}, "bits chances"),
    ("FalseNegatives", {}, "bits chances"),
    ("Precision", {"thresholds": [0.2, 0.6]}, "bits chances"),
    ("Precision", {"top_k": 2}, "bits chances"),
    ("Recall", {"top_k": 2, "thresholds": 0.6, "class_id": 1}, "bits chances"),
    ("PrecisionAtRecall", {"recall": 0.8}, "bits chances"),
    ("RecallAtPrecision", {"precision": 0.83, "class_id": 2}, "bits chances"),
    ("SensitivityAtSpecificity", {"specificity": 0.7}, "bits chances"),
    ("SpecificityAtSensitivity", {"sensitivity": 0.7, "num_thresholds": 9}, "bits chances"),
    ("AUC", {"from_logits": True}, "bits scores"),
    ("AUC", {"curve": "PR", "label_weights": LABEL_WEIGHTS}, "bits chances"),
    ("AUC", {"curve": "PR", "summation_method": "minoring", "thresholds": [0.7, 0.2]}, "bits chances"),
    ("AUC", {"curve": "PRGAIN", "summation_method": "majoring"}, "bits chances"),
    ("AUC", {"multi_label": True, "label_weights": LABEL_WEIGHTS}, "bits chances"),
    ("F1Score", {}, "one_hot probabilities"),
    ("F1Score", {"average": "macro"}, "one_hot scores"),
    ("FBetaScore", {"average": "micro", "beta": 2.0, "threshold": 0.4}, "bits chances"),
    ("FBetaScore", {"average": "weighted", "beta": 0.5}, "one_hot probabilities"),
    ("IoU", {"num_classes": 5, "target_class_ids": [0, 2, 4], "dtype": "float32"}, "labels guesses"),
    ("MeanIoU", {"num_classes": 4, "ignore_class": 1, "sparse_y_pred": False, "dtype": "float32"}, "labels scores"),
    ("OneHotIoU", {"num_classes": 4, "target_class_ids": [1], "dtype": "float32"}, "one_hot scores"),
    ("OneHotMeanIoU", {"num_classes": 4, "dtype": "float32"}, "one_hot scores"),
    ("BinaryIoU", {"threshold": 0.4, "dtype": "float32"}, "bits chances"),
]


@pytest.mark.parametrize(("name", "options", "kind"), CASES)
def test_a_plain_and_a_weighted_batch(reference, name, options, kind):
    shape = sample(kind)[0].shape if name == "BinaryIoU" else ROWS
    weights = np.random.default_rng(0).uniform(0.1, 2, shape).astype("float32")
    batches = [sample(kind), [*sample(kind, seed=1), weights]]

    def expected(batches):
        with keras.StatelessScope():
            theirs = getattr(keras.metrics, name)(**options)
            return [theirs(*batch) for batch in batches]

    ours = getattr(metrics, name)(**options)
    ours.update_state(*sample(kind, seed=2))
    ours.reset_state()
    assert_close([ours(*batch) for batch in batches], jax.jit(expected)(batches))
