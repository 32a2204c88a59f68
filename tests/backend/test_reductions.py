"""Reductions, row programs, pooling and the kernels that keep an order."""

import numpy as np
import pytest

from clarinet import graph
from clarinet.graph import Window, apply, broadcast, reduce
from tests.backend.forms import check_graph, run
from tests.checks import assert_close, normal

pytestmark = pytest.mark.device

# Both sides of: unrolling, one tile or several, one block of columns or several, and splitting a long row.
REDUCTIONS = [
    ((9, 21), [0]),
    ((10, 21), [0]),
    ((3, 11, 20), [1]),
    ((2, 9000, 36), [1]),
    ((40000, 5), [0]),
    ((13, 1030), [0]),
    ((37, 3), [1]),
    ((5, 1001), [1]),
    ((700, 64), [1]),
    ((8192,), [0]),
    ((8193,), [0]),
    ((3, 20000), [1]),
    ((4, 5, 6, 7), [0, 2]),
    ((4, 5, 6, 7), [0, 1, 3]),
    ((0, 4), [0]),
    ((1, 4), [0]),
]


@pytest.mark.parametrize(("shape", "axes"), REDUCTIONS)
def test_reductions(form, shape, axes):
    def build(x):
        negative, zero = -(x * x) - 1, apply("less", x, -3)
        return [
            reduce(negative, "add", axes),
            reduce(negative, "maximum", axes),
            reduce(x, "minimum", axes),
            reduce(graph.where(zero, graph.constant(-1, shape, x.dtype), 1), "multiply", axes),
            reduce(zero, "maximum", axes),
            reduce(graph.cast(zero, "int64"), "add", axes),
            graph.variance(x, axes),
        ]

    check_graph(form, build, normal(*shape))


@pytest.mark.parametrize(("rows", "classes"), [(1, 2), (130, 10), (7, 1000), (33, 257)])
def test_softmax_cross_entropy_with_its_gradient(form, rows, classes):
    logits = normal(rows, classes) * 3
    logits[0] = np.resize([1e4, -1e4], classes)
    labels = np.random.default_rng(0).integers(0, classes, (rows, 1)).astype("int32")

    def build(logits, labels):
        shifted = logits - broadcast(reduce(logits, "maximum", [1]), logits.shape)
        total = reduce(apply("exp", shifted), "add", [1])
        chosen = apply("equal", broadcast(graph.iota(classes), logits.shape), broadcast(labels, logits.shape))
        loss = apply("log", total) - reduce(graph.where(chosen, shifted, 0), "add", [1])
        gradient = apply("exp", shifted) / broadcast(total, logits.shape) - graph.cast(chosen, logits.dtype)
        return [loss, gradient, graph.argmax(logits, 1)]

    wide = logits.astype("float64")
    log_probabilities = wide - np.logaddexp.reduce(wide, 1, keepdims=True)
    loss, gradient = -np.take_along_axis(log_probabilities, labels, 1), np.exp(log_probabilities)
    results = run(form, build, [logits, labels])
    assert_close(results[1:], [gradient - np.eye(classes)[labels[:, 0]], wide.argmax(1, keepdims=True)])
    np.testing.assert_allclose(results[0], loss, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize(("size", "stride", "channels"), [(2, 2, 32), (3, 2, 20), (3, 1, 1), (4, 3, 7)])
def test_pooling_with_its_gradient(form, size, stride, channels):
    sliding = Window((size, size), (stride, stride), (1, 1), ((0, 1), (1, 1)))

    def build(x):
        largest = reduce(graph.patches(x, sliding, -np.inf), "maximum", [3])
        total = reduce(graph.patches(x, sliding), "add", [3])
        first = graph.argmax(graph.patches(x, sliding, -np.inf), 3, "uint8")
        return [largest, total, first, *graph.gradients([(largest, total), (total, largest)], [x])]

    check_graph(form, build, normal(3, 11, 13, channels) - 5)


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
@pytest.mark.parametrize(("shape", "axis"), [((50, 37), 1), ((6, 700, 21), 1), ((3000, 5), 0)])
def test_a_maximum_is_found_again_among_computed_values(form, dtype, shape, axis):
    """Two kernels that each computed the values might round them differently."""

    def build(x):
        values = apply("sin", x) * x + x * 0.3
        largest = reduce(values, "maximum", [axis])
        (gradient,) = graph.gradients([(largest, graph.constant(1, largest.shape, dtype))], [values])
        return reduce(graph.cast(gradient, "float32"), "add", [axis])

    (total,) = run(form, build, [normal(*shape).astype(graph.dtypes.NUMPY[dtype])])
    np.testing.assert_allclose(total, 1, rtol=2**-8 if dtype == "bfloat16" else 1e-6)


@pytest.mark.parametrize(("count", "rows", "columns"), [(5, 3, 1), (700, 50, 20), (300, 2000, 128), (9, 4, 1100)])
def test_take_and_scatter(form, count, rows, columns):
    indices = np.random.default_rng(0).integers(-1, rows + 1, count).astype("int32")

    def build(x, indices):
        total = graph.scatter(x, indices, rows)
        return [total, graph.scatter(x, indices, rows, "maximum"), graph.take(total, indices)]

    check_graph(form, build, normal(count, columns), indices)


@pytest.mark.parametrize(("shape", "axis"), [((5, 7, 19), 1), ((300, 33), 1), ((1024,), 0), ((2, 1025, 3), 1)])
def test_cumsum(form, shape, axis):
    check_graph(form, lambda x: graph.cumsum(x, axis), normal(*shape))


@pytest.mark.parametrize("shape", [(1,), (3, 2), (4, 37), (600,)])
def test_argsort_is_stable_and_puts_nans_last(form, shape):
    x = np.round(normal(*shape) * 2)
    check_graph(form, graph.argsort, np.where(x == 1, np.nan, x))
