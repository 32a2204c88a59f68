import copy
import pickle

import numpy as np
import pytest

from clarinet import Variable, optimizers
from clarinet.backend import registry
from clarinet.optimizers import schedules
from tests import targets
from tests.checks import assert_close, normal

ONES = np.ones(2, "float32")


def state(optimizer, weights):
    return [x.numpy() for x in (*weights, *optimizer.variables)]


@pytest.mark.device
@pytest.mark.parametrize(
    "make",
    [
        lambda: optimizers.AdamW(schedules.CosineDecay(0.1, 5), global_clipnorm=1.0, use_ema=True),
        lambda: optimizers.RMSprop(0.1, momentum=0.5, gradient_accumulation_steps=2),
        lambda: optimizers.LossScaleOptimizer(optimizers.Adafactor(0.1), 2.0, 2),
    ],
)
def test_steps_match_the_reference(backend, make):
    def trained():
        optimizer, weights = make(), [Variable(normal(*shape)) for shape in [(), (5,), (33, 7), (2, 3, 4)]]
        for step in range(4):
            optimizer.apply([normal(*x.shape, seed=step + 1) for x in weights], weights)
        return state(optimizer, weights)

    with targets.use("numpy"):
        expected = trained()
    assert_close(trained(), expected)


@pytest.mark.device
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_non_finite_gradient_changes_nothing(backend, bad):
    optimizer, weights = optimizers.Adam(clipvalue=1.0), [Variable(ONES), Variable(ONES)]
    optimizer.apply([ONES, ONES], weights)
    before = state(optimizer, weights)
    with pytest.raises(FloatingPointError, match=f"A gradient holds {bad}"):
        optimizer.apply([ONES, np.array([1, bad], "float32")], weights)
    np.testing.assert_equal(state(optimizer, weights), before)


def test_the_rate_changes_without_compiling(reference, monkeypatch):
    optimizer, weight = optimizers.SGD(0.5), Variable(ONES)
    optimizer.apply([ONES], [weight])
    monkeypatch.setattr(registry.current(), "compile", None)
    optimizer.learning_rate = 0.25
    optimizer.apply([ONES])
    assert (float(optimizer.learning_rate), int(optimizer.iterations), weight.tolist()) == (0.25, 2, [0.25, 0.25])


def test_other_changes_take_effect_too(reference):
    optimizer, weight = optimizers.SGD(1.0), Variable(0.0)
    optimizer.apply([4.0], [weight])
    optimizer.clipvalue = 1.0
    optimizer.apply([4.0], [weight])
    optimizer.learning_rate = schedules.PiecewiseConstantDecay([1], [0.0, 0.5])
    optimizer.apply([4.0], [weight])
    assert (weight.item(), len(optimizer.variables)) == (-5.5, 1)
    with pytest.raises(TypeError, match="follows a schedule"):
        optimizer.learning_rate = 0.1


def test_weights_can_be_spared_from_decay(reference):
    weights = [Variable(1.0, name=name) for name in ("kernel", "bias", "gamma")]
    optimizer = optimizers.SGD(1.0, weight_decay=0.5)
    optimizer.exclude_from_weight_decay([weights[2]], ["^bi"])
    optimizer.apply_gradients((0.0, weight) for weight in weights)
    assert [weight.item() for weight in weights] == [0.5, 1, 1]


def test_finalizing_takes_the_averages(reference):
    optimizer, weight = optimizers.SGD(1.0, use_ema=True, ema_momentum=0.5), Variable(7.0)
    optimizer.build([weight])
    optimizer.finalize_variable_values([weight])
    for _ in range(2):
        optimizer.apply([2.0])
    optimizer.finalize_variable_values([weight])
    assert weight.item() == 4


def test_a_missing_gradient_warns(reference):
    used, unused = Variable(1.0), Variable(1.0, name="unused")
    with pytest.warns(UserWarning, match="does not depend on unused"):
        optimizers.SGD(1.0, weight_decay=0.5).apply([1.0, None], [used, unused])
    assert (used.item(), unused.item()) == (-0.5, 1)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_trains_on_alike(reference, duplicate):
    original = optimizers.Adam(), [Variable(ONES)]
    original[0].apply([ONES], original[1])
    twin = duplicate(original)
    for optimizer, weights in (original, twin):
        optimizer.apply([-ONES], weights)
    np.testing.assert_equal(state(*twin), state(*original))


def test_set_weights_is_all_or_nothing(reference):
    optimizer = optimizers.SGD(momentum=0.5)
    optimizer.build([Variable(ONES)])
    with pytest.raises(ValueError, match=r"has shape \(2,\), but got a value of shape \(3,\)"):
        optimizer.set_weights([5, 0.5, np.ones(3)])
    assert int(optimizer.iterations) == 0
    optimizer.set_weights([5, 0.5, ONES])
    np.testing.assert_equal(state(optimizer, []), [5, 0.5, ONES])


@pytest.mark.parametrize(("first", "growth"), [(1000, 2), (7, 3), (50, 10), (64, 1.5)])
def test_restarts_come_on_their_step(reference, first, growth):
    starts = np.cumsum(first * growth ** np.arange(5)).astype("int32")
    rates = schedules.CosineDecayRestarts(1.0, first, growth)(np.array([starts - 1, starts])).numpy()
    assert rates.round().tolist() == [[0] * 5, [1] * 5]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda sgd, weight: sgd.apply([ONES], [Variable(ONES, name="new")]), 'built without "new"'),
        (lambda sgd, weight: sgd.apply([ONES, ONES]), "2 gradients for 1 weights"),
        (lambda sgd, weight: sgd.apply([ONES, ONES], [weight, weight]), "two gradients"),
        (lambda sgd, weight: sgd.apply([1.0]), r"its gradient has shape \(\)"),
        (lambda sgd, weight: sgd.apply([None]), "No weight has a gradient"),
        (lambda sgd, weight: optimizers.SGD(clipnorm=1, clipvalue=1), "only one of"),
        (lambda sgd, weight: optimizers.SGD(-0.1), "at least 0"),
        (lambda sgd, weight: optimizers.Adam(beta_1=9), "between 0 and 1"),
        (lambda sgd, weight: optimizers.get("adamm"), "did you mean"),
        (lambda sgd, weight: schedules.CosineDecay(0.1, 0), "must be positive"),
    ],
)
def test_mistakes(reference, mistake, message):
    sgd, weight = optimizers.SGD(), Variable(ONES)
    sgd.build([weight])
    with pytest.raises(ValueError, match=message):
        mistake(sgd, weight)
