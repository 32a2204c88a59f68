import numpy as np
import pytest

import clarinet
from clarinet import KerasTensor, Variable, ops
from tests.checks import assert_close


def test_a_known_predicate_runs_one_branch(reference):
    assert ops.cond(ops.array(2) > 1, lambda: "yes", lambda: pytest.fail("ran")) == "yes"


@pytest.mark.parametrize("prepare", [lambda body: body, clarinet.function], ids=["eager", "compiled"])
def test_only_the_chosen_branch_assigns(prepare, reference):
    ups, downs = Variable(0), Variable(0)
    step = prepare(lambda x: ops.cond(x > 0, lambda: ups.assign_add(1) + downs, lambda: -downs.assign_add(1)))
    assert [step(np.array(x)).item() for x in (1, -1, 1, 1)] == [1, -1, 3, 4]
    assert (ups.item(), downs.item()) == (3, 1)


@pytest.mark.parametrize("prepare", [lambda body: body, clarinet.function], ids=["eager", "compiled"])
def test_switch_limits_its_index_and_has_gradients(prepare, reference):
    branches = [ops.negative, ops.square, lambda x: 5 * x]
    slope = prepare(ops.grad(lambda x, index: ops.switch(index, branches, x)))
    assert [slope(3.0, np.array(index)).item() for index in (-1, 0, 1, 2, 9)] == [-1, -1, 6, 5, 5]


def test_a_symbolic_predicate_gives_a_symbolic_result(reference):
    x = KerasTensor((None, 3))
    assert ops.cond(ops.sum(x) > 0, lambda: x, lambda: -x).shape == (None, 3)


def test_traced_branches_need_one_shape(reference):
    with pytest.raises(ValueError, match=r"\(1,\) and \(2,\)"):
        clarinet.function(lambda x: ops.cond(x[0] > 0, lambda: x, lambda: x[:1]))(np.ones(2))


@pytest.mark.device
def test_only_the_chosen_branch_is_checked(backend):
    @clarinet.function
    def pick(index, outer, inner):
        return ops.cond(outer, lambda: ops.cond(inner, lambda: ops.arange(3)[index], lambda: -1), lambda: -2)

    yes, no = np.array(True), np.array(False)
    assert [pick(np.array(7), *flags).item() for flags in ((no, yes), (yes, no), (no, no))] == [-2, -1, -2]
    assert pick(np.array(2), yes, yes).item() == 2
    with pytest.raises(IndexError, match="Index 7"):
        pick(np.array(7), yes, yes)


@pytest.mark.device
def test_the_discarded_iterations_of_a_loop_do_not_count(backend):
    visits = Variable(0)

    @clarinet.function
    def total(x, stop):
        def body(i, total):
            visits.assign_add(1)
            return i + 1, total + x[i]

        return ops.while_loop(lambda i, total: i < stop, body, (0, 0), maximum_iterations=9)[1]

    assert (total(np.int32([1, 2, 4]), np.array(3)).item(), visits.item()) == (7, 3)
    with pytest.raises(IndexError, match="Index 3"):
        total(np.int32([1, 2, 4]), np.array(4))


def root_by_cond(x):
    return ops.cond(x > 0, lambda: ops.sqrt(x), lambda: x * x)


def root_by_while_loop(x):
    return ops.while_loop(lambda i, y: (i < 1) & (x > 0), lambda i, y: (i + 1, ops.sqrt(x)), (0, x * x), 3)[1]


def root_in_a_scan(x):
    return ops.scan(lambda _, sign: (ops.cond(sign > 0, lambda: ops.sqrt(x), lambda: x * x), None), x, x[None])[0]


def root_by_a_scan(x):
    return ops.cond(x > 0, lambda: ops.fori_loop(0, 2, lambda i, y: ops.sqrt(x), x), lambda: x * x)


@pytest.mark.device
@pytest.mark.parametrize("root", [root_by_cond, root_by_while_loop, root_in_a_scan, root_by_a_scan])
def test_the_gradients_of_a_branch_that_is_not_chosen_stay_in_it(root, backend):
    slopes = clarinet.function(lambda x: [ops.grad(root)(x), ops.grad(ops.grad(root))(x)])
    assert_close([slopes(np.array(x, "float32")) for x in (4, -3, 0)], [[0.25, -1 / 32], [-6.0, 2.0], [0.0, 2.0]])


def test_a_variable_that_only_another_branch_reads_gets_a_zero_gradient(reference):
    weight = Variable(-1.0)

    @clarinet.function
    def slope(flag):
        with clarinet.GradientTape() as tape:
            loss = ops.cond(flag, lambda: ops.sqrt(weight), lambda: 1.0)
        return tape.gradient(loss, weight)

    assert slope(np.array(False)).item() == 0
    assert np.isnan(slope(np.array(True)).item())
