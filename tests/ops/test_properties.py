"""Ops on OpenCL beside NumPy, over seeded random shapes, dtypes and awkward values.

CLARINET_TEST_SEEDS asks for more draws than the one that each run makes.
"""

import copy
import os

import numpy as np
import optree
import pytest

import clarinet
from clarinet.backend import registry
from clarinet.backend.numpy import NumpyBackend
from clarinet.graph import dtypes
from tests import targets
from tests.backend import forms
from tests.ops.cases import ACTIVATIONS, AS_KERAS, AS_NUMPY, AWKWARD, BINARY, REDUCTIONS, UNARY, Case

pytestmark = [
    pytest.mark.device,
    pytest.mark.parametrize("seed", range(int(os.environ.get("CLARINET_TEST_SEEDS", 1)))),
]

REFERENCE = NumpyBackend()
NUMBERS = (*dtypes.FLOATS, "float32", "float32", *dtypes.INTEGERS)
SIZES = (1, 2, 3, 4, 5, 7, 8, 16, 17, 33, 70)
# Several roundings, since most ops are a few primitives.
TOLERANCES = {"float16": 4e-3, "bfloat16": 3e-2, "float32": 1e-5, "float64": 1e-12}


class Draws:
    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)

    def choice(self, options):
        return options[self.rng.integers(len(options))]

    def shape(self, least=0, most=4):
        """Up to 5,000 elements."""
        rank = self.rng.integers(least, most + 1)
        while np.prod(shape := tuple(self.choice(SIZES) for _ in range(rank))) > 5000:
            pass
        return shape

    def axis(self, x):
        return int(self.rng.integers(-x.ndim, x.ndim))

    def axes(self, x):
        return tuple(self.rng.permutation(x.ndim)[: self.rng.integers(1, x.ndim + 1)].tolist())

    def array(self, shape, dtype=None):
        """Small numbers, all negative or mixed, some of which may give way to awkward ones."""
        dtype = dtype or self.choice(NUMBERS)
        values = self.rng.standard_normal(shape) * (2 if dtype in dtypes.FLOATS else 20)
        values = -abs(values) if self.rng.random() < 0.25 else values
        if dtype not in dtypes.FLOATS:
            return np.asarray(abs(values) if dtype.startswith("u") else values).astype(dtype)
        awkward = self.rng.random(shape) < self.choice([0, 0.01, 0.3])
        return np.where(awkward, self.rng.choice(AWKWARD, shape), values).astype(dtypes.NUMPY[dtype])

    def tensor(self, least=1, kinds=NUMBERS):
        return self.array(self.shape(least), self.choice(kinds))

    def broadcasting(self, x):
        """An operand of another shape and dtype that combines with `x`."""
        shape = [self.choice([size, size, 1]) for size in x.shape[self.rng.integers(x.ndim + 1) :]]
        return self.array(shape, self.choice([x.dtype.name, "float32"]))


def unary(draw):
    for name in f"{UNARY} sqrt rsqrt log log1p log2 log10 arcsin arccos arccosh arctanh erf erfc".split():
        yield Case(name, draw.tensor(0))


def binary(draw):
    for name in f"{BINARY} mod fmod floor_divide power squared_difference divide_no_nan".split():
        x = draw.tensor(0)
        yield Case(name, x, draw.broadcasting(x))


def activations(draw):
    for name in ACTIVATIONS.replace("glu ", "").split():
        yield Case(name, draw.tensor(1, dtypes.FLOATS))
    for name in ("softmax", "log_softmax", "logsumexp") * 2:
        x = draw.tensor(1, dtypes.FLOATS)
        yield Case(name, x, axis=draw.axis(x))


def reductions(draw):
    for name in f"{REDUCTIONS} sum max nansum nanmax count_nonzero".split():
        x = draw.tensor()
        # Whether a long product overflows before it underflows depends on its order.
        yield Case(name, np.sign(x) if name == "prod" else x, draw.axes(x))
    for name in ("argmax", "argmin", "cumsum", "sort", "argsort") * 2:
        x = draw.tensor()
        yield Case(name, x, draw.axis(x))


def rearrangements(draw):
    for _ in range(3):
        x = draw.tensor()
        axis = draw.axis(x)
        size = x.shape[axis]
        yield Case("transpose", x, draw.rng.permutation(x.ndim).tolist())
        yield Case(draw.choice(["concatenate", "stack"]), [x, draw.array(x.shape, x.dtype.name)], axis)
        yield Case("split", x, [int(draw.rng.integers(size + 1))], axis)
        yield Case("pad", x, draw.rng.integers(0, 3, (x.ndim, 2)).tolist(), draw.choice(["constant", "symmetric"]))
        yield Case("tile", x, draw.rng.integers(1, 3, x.ndim).tolist())
        yield Case("roll", x, int(draw.rng.integers(-9, 9)), axis)
        yield Case(
            "get_item", x, tuple(slice(draw.choice([None, 1]), None, draw.choice([1, 2, -1, -3])) for _ in x.shape)
        )
        yield Case("take", x, draw.rng.integers(-size, size, draw.shape(0, 1)), axis)
        yield Case(draw.choice(["segment_sum", "segment_max"]), x, draw.rng.integers(-1, 5, len(x)), 5)
        yield Case("top_k", x, int(draw.rng.integers(1, x.shape[-1] + 1)))


def contractions(draw):
    for dtype in (*dtypes.FLOATS, "int32"):
        batch, (m, k, n) = draw.shape(0, 1), draw.shape(3, 3)
        yield Case("matmul", draw.array((*batch, m, k), dtype), draw.array((k, n), dtype))
    for rank in (1, 2, 3):
        dtype, padding = draw.choice(dtypes.FLOATS), draw.choice(["same", "valid"])
        x = draw.array((2, *draw.rng.integers(3, 9, rank), draw.choice(SIZES[:-1])), dtype)
        window, strides = (draw.rng.integers(1, most, rank).tolist() for most in (4, 3))
        # Whether padding meets an infinite weight is left to each kernel.
        kernel = np.nan_to_num(draw.array((*window, x.shape[-1], draw.choice(SIZES)), "float32"), 0, 0, 1, -1)
        yield Case("conv", x, kernel.astype(x.dtype), strides, padding)
        yield Case("max_pool", x, window, strides, padding)
        yield Case("average_pool", x, window, strides, padding)


def compare(cases, backend, cancels):
    """Element by element. Where terms cancel, an error is also allowed in proportion to the largest of them."""
    results = []
    for place in (backend, REFERENCE):
        with clarinet.graph.placed(place):
            compiled = clarinet.function(lambda inputs: [case(*x) for case, x in zip(cases, inputs, strict=True)])
            results.append(compiled([case.inputs for case in cases]))
    for case, actual, expected in zip(cases, *results, strict=True):
        label = f"{case} of {[(x.dtype.name, x.shape) for x in case.inputs]}"
        for got, wanted in zip(*map(optree.tree_leaves, (actual, expected)), strict=True):
            if wanted.dtype not in dtypes.FLOATS:
                np.testing.assert_array_equal(got.numpy(), wanted.numpy(), label, strict=True)
                continue
            tolerance = TOLERANCES[wanted.dtype]
            got, wanted, *inputs = (np.asarray(x, "float64") for x in (got, wanted, *case.inputs))
            scale = max(np.abs(x[np.isfinite(x)]).max(initial=1) for x in (wanted, *inputs)) if cancels else 0.1
            np.testing.assert_allclose(got, wanted, tolerance, tolerance * scale, err_msg=label, strict=True)


@pytest.mark.parametrize("family", [unary, binary, activations, reductions, rearrangements, contractions])
@pytest.mark.parametrize("form", forms.TESTED)
def test_random_calls(family, form, seed):
    compare(
        list(family(Draws(seed))), forms.backend_for(form), cancels=family in (reductions, rearrangements, contractions)
    )


@pytest.mark.parametrize("family", AS_NUMPY | AS_KERAS)
def test_every_case_with_awkward_values(family, seed):
    """The shapes and dtypes are those of the other tests, so that their kernels are already built."""
    rng, cases = np.random.default_rng(seed), []
    for case in (AS_NUMPY | AS_KERAS)[family]:
        inputs = list(case.inputs)
        if inputs and inputs[0].dtype.kind == "f" and case.name != "searchsorted":
            inputs[0] = np.where(rng.random(inputs[0].shape) < 0.1, rng.choice(AWKWARD, inputs[0].shape), inputs[0])
        cases.append(copy.copy(case))
        cases[-1].inputs = inputs
    with targets.use("opencl"):
        compare(cases, registry.current(), cancels=True)
