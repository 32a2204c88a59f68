import numpy as np
import optree
import pytest

import clarinet
from clarinet import metrics, ops
from clarinet.backend import registry
from clarinet.core import convert
from tests import targets
from tests.checks import assert_close, normal
from tests.losses.samples import ROWS, sample


@pytest.mark.device
def test_compiled_metrics_match_the_reference(backend):
    def results(wrap):
        cases = [
            (metrics.SparseCategoricalAccuracy(), "labels scores"),
            (metrics.SparseTopKCategoricalAccuracy(2), "labels scores"),
            (metrics.Precision(top_k=2), "bits chances"),
            (metrics.AUC(curve="PR", multi_label=True), "bits chances"),
            (metrics.F1Score(), "one_hot scores"),
            (metrics.R2Score(), "reals scores"),
            (metrics.MeanIoU(4), "labels guesses"),
        ]
        step = wrap(lambda batches, weights: [m(*x, weights) for (m, _), x in zip(cases, batches, strict=True)])
        outcomes = [step([sample(kind, seed) for _, kind in cases], np.abs(normal(ROWS))) for seed in range(2)]
        return optree.tree_map(np.asarray, outcomes)

    with targets.use("numpy"):
        expected = results(lambda body: body)
    assert_close(results(clarinet.function), expected)


def test_resetting_compiles_nothing(reference, monkeypatch):
    metric = metrics.Mean()
    metric.update_state([1, 2])
    monkeypatch.setattr(registry.current(), "compile", None)
    metric.reset_state()
    assert [variable.numpy() for variable in metric.variables] == [0, 0]


def test_masked_steps_and_ignored_labels_do_not_count(reference):
    y_pred = convert([[[0.5, 0.5], [0.75, 0.25], [0.9, 0.1]]])
    y_pred.mask = convert([[True, True, False]])
    assert metrics.SparseCategoricalAccuracy()([[0, 1, 1]], y_pred).item() == 0.5
    assert_close(metrics.SparseCategoricalCrossentropy(ignore_class=9)([[9, 1, 1]], y_pred), np.log(4))


def test_half_precision_predictions_do_not_round_the_targets(reference):
    assert metrics.MeanAbsoluteError()([[257.0]], convert([[256.0]], "bfloat16")).item() == 1


def test_accuracy_tells_large_integers_apart(reference):
    assert metrics.Accuracy()([2**24 + 1, 5], [2**24, 5]).item() == 0.5


def test_a_nan_is_no_hit(reference):
    assert metrics.SparseTopKCategoricalAccuracy(2)([0], np.full((1, 3), np.nan)).item() == 0


def test_r2_keeps_its_digits_under_a_large_mean_and_adjusts(reference):
    y_true = (1e5 + normal(50, 1)).astype("float32")
    y_pred = (y_true + 0.5 * normal(50, 1, seed=1)).astype("float32")
    unexplained = np.mean((y_true - y_pred) ** 2) / y_true.astype("float64").var()
    assert_close(metrics.R2Score()(y_true, y_pred), 1 - unexplained)
    assert_close(metrics.R2Score(num_regressors=9)(y_true, y_pred), 1 - unexplained * 49 / 40)


def test_a_users_metric_resets_the_metrics_that_it_holds(reference):
    class Gap(metrics.Metric):
        def __init__(self, **kwargs):
            super().__init__(**kwargs)
            self.means = {"true": metrics.Mean(), "predicted": metrics.Mean()}
            self.peak = self.add_variable((), "zeros", name="peak")

        def update_state(self, y_true, y_pred, sample_weight=None):
            self.means["true"].update_state(y_true)
            self.means["predicted"].update_state(y_pred)
            self.peak.assign(ops.maximum(self.peak, ops.max(y_pred)))

        def result(self):
            return self.means["true"].result() - self.means["predicted"].result() + self.peak

    gap = Gap()
    assert gap([10.0, 20.0], [1.0, 3.0]).item() == 16
    gap.reset_state()
    assert (len(gap.variables), gap.result().item()) == (5, 0)


@pytest.mark.parametrize(
    ("names", "direction"), [(["accuracy", "AUC", "cosine_similarity", "r2_score"], "up"), (["mae", "hinge"], "down")]
)
def test_directions(names, direction):
    assert {metrics.get(name)._direction for name in names} == {direction}


@pytest.mark.parametrize(
    ("metric", "kind", "error", "message"),
    [
        (metrics.Accuracy(), "labels scores", ValueError, r"\(12,\) and \(12, 4\)"),
        (metrics.CategoricalAccuracy(), "labels scores", ValueError, "use sparse_categorical_accuracy"),
        (metrics.SparseCategoricalAccuracy(), "one_hot scores", ValueError, "use categorical_accuracy"),
        (metrics.Precision(), "labels chances", ValueError, "Precision needs targets and predictions of one shape"),
        (metrics.Recall(class_id=4), "bits chances", ValueError, "no class 4"),
        (metrics.AUC(multi_label=True, num_labels=3), "bits chances", ValueError, r"\(rows, 3\)"),
        (metrics.MeanIoU(3), "labels guesses", IndexError, "Label 3.* 3 classes.*MeanIoU"),
        (metrics.MeanIoU(2), "bits chances", IndexError, r"Label 0\.\d+ "),
    ],
)
def test_mistakes(reference, metric, kind, error, message):
    with pytest.raises(error, match=message):
        metric(*sample(kind)).numpy()


@pytest.mark.parametrize("metric", [metrics.F1Score(), metrics.R2Score()])
def test_the_count_of_outputs_cannot_change(reference, metric):
    metric.update_state(*sample("bits chances"))
    with pytest.raises(ValueError, match=r"takes shapes \(rows, 4\), but got \(5, 1\)"):
        metric.update_state(np.ones((5, 1)), np.ones((5, 1)))


@pytest.mark.parametrize("count", [1, 2**20 + 1])
def test_limits_on_the_count_of_thresholds(count):
    with pytest.raises(ValueError, match="must be between 2 and 1048576"):
        metrics.AUC(count)
