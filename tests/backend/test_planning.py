"""Fusion, shared launches, memory, the commit and the fault word."""

import numpy as np
import pytest

from clarinet import graph
from clarinet.backend.cl.plan import plan
from clarinet.backend.numpy import NumpyBackend
from clarinet.graph import Fault, Graph, apply, broadcast, reduce, reshape
from tests.backend import forms
from tests.checks import assert_close, normal

pytestmark = pytest.mark.device


def random_step(rng, x, pool):
    """One op on `x`, chosen among views, elementwise ops and reductions."""
    axis = int(rng.integers(x.ndim))
    size = x.shape[axis]
    other = rng.choice([y for y in pool if y.size == x.size])
    choices = [
        lambda: apply("tanh", x),
        lambda: x * reshape(other, x.shape),
        lambda: graph.where(apply("less", x, 2.5), x + reshape(other, x.shape), 0.25),
        lambda: graph.transpose(x, rng.permutation(x.ndim).tolist()),
        lambda: reshape(x, rng.permutation(x.shape).tolist()),
        lambda: graph.narrow(x, axis, range(size)[:: int(rng.choice([-1, 2, -3]))]),
        lambda: graph.pad(
            x,
            [rng.choice([-1, 0, 3, 16], 2).tolist() if a == axis and size > 2 else (0, 0) for a in range(x.ndim)],
            0.5,
        ),
        lambda: graph.concatenate([x, reshape(other, x.shape)], axis),
        lambda: x - broadcast(reduce(x, "add", [axis]) * (1 / size), x.shape),
        lambda: x * broadcast(reduce(apply("tanh", x), "maximum", [axis]), x.shape),
        lambda: reduce(graph.window(x, axis, min(size, 3), 2), "add", [axis + 1]),
    ]
    return rng.choice(choices)()


@pytest.mark.parametrize("seed", range(24))
def test_random_graphs_are_the_same_fused_and_unfused(form, seed):
    shape = np.random.default_rng(seed).choice([1, 3, 4, 7, 16, 20, 32], 3).tolist()

    def build(*inputs):
        rng, pool = np.random.default_rng(seed), list(inputs)
        for _ in range(14):
            result = random_step(rng, rng.choice(pool[-3:]), pool)
            pool.append(result if result.size < 100_000 else pool[-1])
        return [pool[-1], pool[-2], pool[-6]]

    forms.check_graph(form, build, normal(*shape), normal(*shape, seed=1))


def test_long_chains_and_many_parts(form):
    def build(x):
        chain, shrunk = x, x
        for _ in range(500):
            chain, shrunk = -chain + 0.5, graph.narrow(shrunk, 0, range(1, shrunk.shape[0]))
        return [chain, shrunk, graph.concatenate([graph.narrow(x, 0, range(n, n + 2)) for n in range(70)], 0)]

    forms.check_graph(form, build, normal(520))


def updated(backend, build, values, times=1):
    inputs = tuple(graph.placeholder(x.shape, x.dtype.name) for x in values)
    arrays, watch = backend.upload(values), backend.watch()
    backend.compile(Graph(inputs, (), build(*inputs))).run(arrays, watch, times)
    return [backend.download(array) for array in arrays], watch


@pytest.mark.parametrize("size", [5, 700])
def test_updates_all_read_the_old_values(form, size):
    def build(a, b, c, count):
        return {a: b, b: a + b, c: graph.transpose(c, (1, 0)) * broadcast(count, c.shape) + a, count: count + 1}

    values = [normal(size, size, seed=seed) for seed in range(3)] + [np.array(2, "float32")]
    assert_close(updated(form, build, values, 3)[0], updated(NumpyBackend(), build, values, 3)[0])


@pytest.mark.parametrize("size", [37, 1_000_000])
def test_a_fault_stops_its_step_and_those_behind_it(form, size):
    def build(x, steps):
        grown = x + 1
        return {x: graph.require(grown, apply("less", grown, 4), Fault(OverflowError, "got {value}")), steps: steps + 1}

    x = np.zeros(size, "float32")
    x[-2] = 0.5
    (after, steps), watch = updated(form, build, [x, np.array(0, "int32")], 5)
    assert steps == 3
    np.testing.assert_array_equal(after, x + 3)
    with pytest.raises(OverflowError, match=r"got 4\.[05]"):
        watch.check()


def test_a_fault_without_a_watch_is_raised_once(form):
    def build(x):
        return graph.require(x, apply("less", x, 10), Fault(IndexError, "label {value}"))

    with pytest.raises(IndexError, match="label 12345678901"):
        forms.run(form, build, [np.array([1, 12345678901, 2])])
    forms.check_graph(form, build, np.array([1, 3, 2]))


def test_small_limits_split_arenas_and_launches():
    backend = forms.backend_for("native", allocation_bytes=1 << 20, pointers=6)

    def build(*inputs):
        products = [graph.matmul(x, graph.transpose(x, (1, 0))) for x in inputs]
        return [graph.matmul(product, x) for product, x in zip(products, inputs, strict=True)]

    forms.check_graph(backend, build, *[np.round(normal(400, 8, seed=seed)) for seed in range(9)])
    with pytest.raises(MemoryError, match="1,440,000 bytes"):
        forms.run(backend, build, [normal(600, 8)])


def test_an_optimizer_updates_every_weight_in_one_launch(form):
    weights = [graph.placeholder((size, 1000), "float32") for size in range(1, 200)]
    gradients = [graph.placeholder(weight.shape, "float32") for weight in weights]
    updates = {weight: weight - gradient * 0.1 for weight, gradient in zip(weights, gradients, strict=True)}
    (launch,) = plan(Graph((*weights, *gradients), (), updates), form.hardware).launches
    assert len(launch) == len(weights)
    assert len({routine.function for routine in launch}) == 1


def test_a_new_row_count_needs_no_new_code(form):
    def functions(rows):
        x, w = graph.placeholder((rows, 300), "float32"), graph.placeholder((300, 40), "float32")
        y = graph.matmul(x, w)
        outputs = (reduce(apply("exp", y), "add", [1]) * (1 / rows),)
        launches = plan(Graph((x, w), outputs, {}), form.hardware).launches
        return {routine.function for launch in launches for routine in launch}

    assert functions(4000) == functions(4001)
