import numpy as np
import pytest

import clarinet
from clarinet import ops
from tests.checks import assert_close, check, check_gradient, normal


def recurrence(scan, numerics, h, xs, weights, bias, reverse=False):
    def step(h, x):
        z = x + h @ weights + bias
        units = h.shape[1]
        h = numerics.tanh(z[:, :units]) * numerics.sin(z[:, units:]) + h * 0.5
        return h, h * 2

    return scan(step, h, xs, reverse=reverse)


def unrolled(step, carry, xs, reverse, stack=np.stack):
    ys = {}
    for moment in range(len(xs))[:: -1 if reverse else 1]:
        carry, ys[moment] = step(carry, xs[moment])
    return carry, stack([ys[moment] for moment in range(len(xs))])


def operands(rows, units, length=6):
    return normal(rows, units), normal(length, rows, 2 * units), normal(units, 2 * units) / units, normal(2 * units)


@pytest.mark.device
@pytest.mark.parametrize(("rows", "units", "reverse"), [(1, 3, False), (64, 32, True), (50, 20, False), (7, 200, True)])
def test_a_recurrence_and_its_gradients(backend, rows, units, reverse):
    def with_gradients(scan, *inputs):
        with clarinet.GradientTape() as tape:
            tape.watch(inputs)
            result = recurrence(scan, ops, *inputs, reverse)
        return result, tape.gradient(result, inputs)

    inputs = operands(rows, units)
    expected = clarinet.function(with_gradients)(lambda *a, reverse: unrolled(*a, reverse, ops.stack), *inputs)
    assert_close(expected[0], recurrence(unrolled, np, *inputs, reverse))
    assert_close(clarinet.function(with_gradients)(ops.scan, *inputs), expected)


def test_first_and_second_derivatives():
    def first(*inputs):
        with clarinet.GradientTape() as tape:
            tape.watch(inputs)
            last, ys = recurrence(ops.scan, ops, *inputs)
            loss = ops.sum(last * last) + ops.sum(ys)
        return tape.gradient(loss, inputs)

    check_gradient(lambda *inputs: recurrence(ops.scan, ops, *inputs), *operands(2, 3, 4))
    check_gradient(first, *operands(2, 3, 4))


@pytest.mark.device
def test_rows_that_meet_and_nested_loops(backend):
    def centred(scan, numerics, x):
        def inner(total, row):
            return total + row, total

        def outer(carry, rows):
            total, partial = scan(inner, carry[0], rows, reverse=False)
            return carry + total - numerics.mean(carry, axis=0), partial

        return scan(outer, x[0], x, reverse=False)

    check(lambda x: centred(ops.scan, ops, x), lambda x: centred(unrolled, np, x), normal(3, 40, 300))


def test_a_step_can_assign_variables(backend):
    count = clarinet.Variable(0)

    def step(carry, x):
        count.assign_add(1)
        return carry, x * count

    np.testing.assert_array_equal(ops.scan(step, None, np.ones(4, "int32"))[1], [1, 2, 3, 4])
    assert int(count) == 4


def test_the_other_loops(backend):
    def doubling(x):
        return ops.while_loop(lambda x: x < 100, lambda x: x * 2, x, maximum_iterations=20)

    assert int(ops.fori_loop(2, 6, lambda i, total: total + i, 0)) == 14
    assert int(ops.fori_loop(6, 2, lambda i, total: total + i, 7)) == 7
    assert int(doubling(3)) == int(clarinet.function(doubling)(np.array(3))) == 192
    assert_close(ops.map(ops.sum, np.arange(6.0).reshape(3, 2)), np.array([1.0, 5.0, 9.0]))


def test_mistakes(reference):
    with pytest.raises(ValueError, match=r"one length, but got \[2, 3\]"):
        ops.scan(lambda carry, x: (carry, x), 0, (np.ones(2), np.ones(3)))
    with pytest.raises(ValueError, match="must keep its shape"):
        ops.scan(lambda carry, x: (carry + x, x), 0.0, np.ones((2, 3), "float32"))
