import numpy as np
import pytest

import clarinet
from clarinet import GradientTape, Variable, ops
from tests.checks import assert_close

pytestmark = pytest.mark.usefixtures("reference")


def test_only_trainable_variables_and_watched_values_get_gradients():
    weight, frozen, watched, plain = Variable(2.0), Variable(3.0, trainable=False), ops.array(5.0), ops.array(7.0)
    with GradientTape() as tape:
        tape.watch(watched)
        loss = weight * weight * frozen * watched * plain
    assert tape.watched_variables() == [weight]
    found = tape.gradient(loss, {"weight": weight, "frozen": frozen, "rest": [watched, plain]})
    assert (found["weight"].item(), found["frozen"], found["rest"][0].item(), found["rest"][1]) == (420, None, 84, None)


def test_ops_outside_the_block_are_not_recorded():
    weight = Variable(2.0)
    before = weight * 3
    with GradientTape(persistent=True) as tape:
        inside = before * weight
    assert tape.gradient(inside, weight).item() == 6
    assert tape.gradient(inside * 2, weight) is None


def test_an_intermediate_has_a_gradient_even_after_it_was_read():
    weight = Variable([-1.0, 2.0])
    with GradientTape() as tape:
        hidden = weight * 3
        assert hidden.tolist() == [-3, 6]
        loss = ops.relu(hidden)
    assert_close(tape.gradient(loss, [hidden, weight], np.array([1, 10])), [np.array([0, 10]), np.array([0, 30])])


def test_a_gradient_uses_the_value_that_was_read():
    weight = Variable(3.0)
    with GradientTape() as tape:
        loss = weight * weight
    weight.assign(100.0)
    assert tape.gradient(loss, weight).item() == 6


def test_a_tape_answers_once_unless_it_is_persistent():
    weight = Variable(3.0)
    with GradientTape() as tape:
        loss = weight * 2
    assert tape.gradient(loss, weight).item() == 2
    with pytest.raises(RuntimeError, match="persistent"):
        tape.gradient(loss, weight)


@pytest.mark.parametrize("prepare", [lambda body: body, clarinet.function], ids=["eager", "compiled"])
def test_nested_tapes_give_a_gradient_penalty(prepare):
    weight = Variable(3.0)

    def penalty_slope(x):
        with GradientTape() as outer:
            with GradientTape() as inner:
                inner.watch(x)
                score = weight * x * x
            penalty = ops.square(inner.gradient(score, x))
        return outer.gradient(penalty, weight)

    assert prepare(penalty_slope)(ops.array(2.0)).item() == 8 * 3 * 2**2


def test_gradients_cross_long_chains_and_compiled_functions():
    weight, grow = Variable(1.0), clarinet.function(lambda x, by: x + by)
    with GradientTape() as tape:
        total = ops.zeros(())
        for _ in range(600):
            total = grow(total, weight)
    assert tape.gradient(total, weight).item() == 600
