"""Each elementwise primitive and cast, in vectors and in their tails, on awkward values."""

import numpy as np
import pytest

from clarinet import graph
from clarinet.backend.numpy import NumpyBackend
from clarinet.graph import apply, dtypes
from tests.backend.forms import run
from tests.checks import normal

pytestmark = pytest.mark.device

COMMON = "add multiply maximum minimum equal not_equal less less_equal"
NUMERIC = f"{COMMON} subtract remainder floor_divide power"
BITWISE = "bitwise_and bitwise_or bitwise_xor"
FLOAT_UNARY = (
    "negative abs sign sqrt rsqrt exp expm1 log log1p sin cos tan arcsin arccos arctan sinh cosh tanh arcsinh arccosh "
    "arctanh erf floor ceil rint trunc"
)


def pairs(dtype):
    """Every pair of some awkward values, and enough others to leave a tail after whole vectors."""
    if dtype in dtypes.FLOATS:
        values = [0, -0.0, 1, -1, 0.5, -2.5, 3, 1e-3, 20, -200, 1e4, np.inf, -np.inf, np.nan, *normal(19)]
    elif dtype == "bool":
        values = [False, True] * 16 + [True]
    else:
        low, high = dtypes.limits(dtype)
        values = [x for x in [*range(-15, 36), 70, low, high] if low <= x <= high]
    values = np.array(values, dtypes.NUMPY[dtype])
    return np.repeat(values, len(values)), np.tile(values, len(values))


def compare(form, builders, *values, tolerance=0):
    def build(*nodes):
        return [builder(*nodes) for builder in builders.values()]

    for name, got, wanted in zip(builders, run(form, build, values), run(NumpyBackend(), build, values), strict=True):
        assert got.dtype == wanted.dtype
        if got.dtype.name in dtypes.FLOATS:
            got, wanted = got.astype("float64"), wanted.astype("float64")
            np.testing.assert_allclose(got, wanted, rtol=tolerance, atol=1e-37 * bool(tolerance), err_msg=name)
        else:
            np.testing.assert_array_equal(got, wanted, err_msg=name)


def builders(unary, binary):
    table = {op: lambda x, y, op=op: apply(op, x) for op in unary.split()}
    table |= {op: lambda x, y, op=op: apply(op, x, y) for op in binary.split()}
    return table | {"where": lambda x, y: graph.where(apply("less", x, y), y, x)}


# OpenCL allows its functions up to 16 units in the last place. Half-precision results are rounded once.
@pytest.mark.parametrize(
    ("dtype", "tolerance"), [("float32", 2e-6), ("float64", 4e-15), ("float16", 1e-3), ("bfloat16", 8e-3)]
)
def test_floats(form, dtype, tolerance):
    compare(form, builders(FLOAT_UNARY, f"{NUMERIC} divide arctan2"), *pairs(dtype), tolerance=tolerance)


def test_functions_over_their_whole_range(form):
    x = np.concatenate([np.linspace(-11, 11, 200_001), np.geomspace(1e-30, 10, 50_000)]).astype("float32")
    compare(form, {op: lambda x, op=op: apply(op, x) for op in ("erf", "tanh")}, x, tolerance=7e-7)


@pytest.mark.parametrize("dtype", dtypes.INTEGERS)
def test_integers(form, dtype):
    compare(form, builders("negative abs sign invert", f"{NUMERIC} {BITWISE} left_shift right_shift"), *pairs(dtype))


def test_bools(form):
    compare(form, builders("invert", f"{COMMON} {BITWISE}"), *pairs("bool"))


@pytest.mark.parametrize("source", dtypes.ALL)
def test_casts(form, source):
    values = (np.arange(1061) * 0.117).astype(dtypes.NUMPY[source])
    direct = {target: lambda x, target=target: graph.cast(x, target) for target in dtypes.ALL}
    rounded = {
        f"through {half}": lambda x, half=half: graph.cast(graph.cast(x, half), "float64")
        for half in ("float16", "bfloat16")
    }
    compare(form, direct | rounded, values)


@pytest.mark.parametrize(
    ("shape", "axes", "dtype"),
    [((131, 270), (1, 0), "float32"), ((3, 40, 5, 33), (0, 3, 2, 1), "int8"), ((64, 8, 32), (2, 0, 1), "bool")],
)
def test_transposes(form, shape, axes, dtype):
    x = np.round(normal(*shape)).astype(dtype)
    fused = {"fused": lambda x: graph.cast(graph.transpose(x * x, axes), "float32") + 1}
    compare(form, {"plain": lambda x: graph.transpose(x, axes)} | fused, x)


def test_random_bits(form):
    def bits(first, second):
        return graph.hashed(graph.iota(1500, "uint32"), *(graph.broadcast(key, (1500,)) for key in (first, second)))

    compare(form, {"hash": bits}, np.array(7, "uint32"), np.array(4_000_000_000, "uint32"))
