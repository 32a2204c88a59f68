"""One check of a function's values and one of its gradient, so that most tests are a row in a table."""

import numpy as np
import optree

import clarinet
from clarinet.core import convert
from tests import targets


def normal(*shape, dtype="float32", seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape).astype(dtype)


def assert_close(actual, expected, tolerance=1e-5):
    """Same shapes, and no error above `tolerance` times the largest finite expected value."""
    for got, wanted in zip(optree.tree_leaves(actual), optree.tree_leaves(expected), strict=True):
        got, wanted = np.asarray(got), np.asarray(wanted)
        assert got.shape == wanted.shape
        if got.dtype.kind in "biu" and wanted.dtype.kind in "biu":
            np.testing.assert_array_equal(got, wanted)
        else:
            got, wanted = got.astype("float64"), wanted.astype("float64")
            scale = np.abs(wanted[np.isfinite(wanted)]).max(initial=1e-30)
            np.testing.assert_allclose(got, wanted, rtol=0, atol=tolerance * scale)


def check(function, expected, *inputs, tolerance=1e-5):
    """Compiles `function` on the backend in use, and compares it with `expected` of the inputs in float64."""
    wide = [x.astype("float64") if x.dtype.kind == "f" else x for x in inputs]
    assert_close(clarinet.function(function)(*inputs), expected(*wide), tolerance)


def check_gradient(function, *inputs, step=1e-6, tolerance=1e-6):
    """Compares the gradient for each float input with central differences along random directions, in float64."""
    rng = np.random.default_rng(0)
    inputs = [x.astype("float64") if x.dtype.kind == "f" else x for x in inputs]

    def outputs(values):
        return [np.asarray(y) for y in optree.tree_leaves(function(*map(convert, values)))]

    with targets.use("numpy"):
        weights = [rng.standard_normal(y.shape) for y in outputs(inputs)]
        tensors = [convert(x) for x in inputs]
        with clarinet.GradientTape() as tape:
            tape.watch(tensors)
            result = function(*tensors)
        gradients = tape.gradient(result, tensors, weights)
        for position, (x, gradient) in enumerate(zip(inputs, gradients, strict=True)):
            for _ in range(2 if x.dtype.kind == "f" else 0):
                direction = rng.standard_normal(x.shape)
                above, below = (
                    outputs([*inputs[:position], x + sign * step * direction, *inputs[position + 1 :]])
                    for sign in (1, -1)
                )
                measured = sum(np.sum((a - b) * w) for a, b, w in zip(above, below, weights, strict=True)) / (2 * step)
                derived = 0 if gradient is None else np.sum(gradient.numpy() * direction)
                np.testing.assert_allclose(derived, measured, rtol=tolerance, atol=tolerance)
