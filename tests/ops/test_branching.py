import numpy as np
import pytest

import clarinet
from clarinet import KerasTensor, Variable, ops

pytestmark = pytest.mark.usefixtures("reference")


def test_a_known_predicate_runs_one_branch():
    assert ops.cond(ops.array(2) > 1, lambda: "yes", lambda: pytest.fail("ran")) == "yes"


@pytest.mark.parametrize("prepare", [lambda body: body, clarinet.function], ids=["eager", "compiled"])
def test_only_the_chosen_branch_assigns(prepare):
    ups, downs = Variable(0), Variable(0)
    step = prepare(lambda x: ops.cond(x > 0, lambda: ups.assign_add(1) + downs, lambda: -downs.assign_add(1)))
    assert [step(np.array(x)).item() for x in (1, -1, 1, 1)] == [1, -1, 3, 4]
    assert (ups.item(), downs.item()) == (3, 1)


@pytest.mark.parametrize("prepare", [lambda body: body, clarinet.function], ids=["eager", "compiled"])
def test_switch_limits_its_index_and_has_gradients(prepare):
    branches = [ops.negative, ops.square, lambda x: 5 * x]
    slope = prepare(ops.grad(lambda x, index: ops.switch(index, branches, x)))
    assert [slope(3.0, np.array(index)).item() for index in (-1, 0, 1, 2, 9)] == [-1, -1, 6, 5, 5]


def test_a_symbolic_predicate_gives_a_symbolic_result():
    x = KerasTensor((None, 3))
    assert ops.cond(ops.sum(x) > 0, lambda: x, lambda: -x).shape == (None, 3)


def test_traced_branches_need_one_shape():
    with pytest.raises(ValueError, match=r"\(1,\) and \(2,\)"):
        clarinet.function(lambda x: ops.cond(x[0] > 0, lambda: x, lambda: x[:1]))(np.ones(2))
