"""Each primitive's gradient rule against finite differences."""

import numpy as np
import pytest

from clarinet import graph
from clarinet.core import Tensor
from clarinet.graph import Window, apply
from tests.checks import check_gradient, normal

X, Y = normal(3, 5), normal(3, 5, seed=1)
UNIT = np.tanh(X) * 0.9
ROWS = np.array([2, 0, 2], "int32")


def on_tensors(build):
    return lambda *tensors: Tensor(build(*(tensor.node for tensor in tensors)))


ANYWHERE = "negative abs exp expm1 sin cos arctan sinh cosh tanh arcsinh erf floor sign"
UNARY = dict.fromkeys(ANYWHERE.split(), X) | dict.fromkeys(["log1p", "tan", "arcsin", "arccos", "arctanh"], UNIT)
UNARY |= dict.fromkeys(["sqrt", "rsqrt", "log", "arccosh"], UNIT + 2)


@pytest.mark.parametrize("op", UNARY)
def test_unary(op):
    check_gradient(on_tensors(lambda x: apply(op, x)), UNARY[op])


BINARY = "add subtract multiply divide remainder power maximum minimum arctan2"


@pytest.mark.parametrize("op", BINARY.split())
def test_binary(op):
    check_gradient(on_tensors(lambda x, y: apply(op, x, y)), UNIT + 1, Y)


CASES = {
    "where": lambda x: graph.where(apply("less", x, 0), x * x, x),
    "transpose": lambda x: graph.transpose(graph.reshape(x, (5, 1, 3)), (2, 0, 1)),
    "broadcast": lambda x: graph.broadcast(graph.reshape(x, (3, 1, 5)), (2, 3, 4, 5)),
    "slice": lambda x: graph.strided_slice(x, [range(1, 3), range(4, -1, -2)]),
    "pad": lambda x: graph.pad(x, [(1, 2), (-1, 3)], 7),
    "concatenate": lambda x: graph.concatenate([x, x * x, graph.narrow(x, 1, range(2))], 1),
    "window": lambda x: graph.window(x, 1, 3, 2),
    "dilated window": lambda x: graph.window(x, 1, 2, 1, 3),
    "sparse window": lambda x: graph.window(x, 1, 2, 3),
    "sum": lambda x: graph.reduce(x, "add", [0]),
    "product": lambda x: graph.reduce(x, "multiply", [1]),
    "maximum": lambda x: graph.reduce(x, "maximum", [0, 1]),
    "variance": lambda x: graph.variance(x, [0]),
    "cumsum": lambda x: graph.cumsum(x, 1),
    "matmul": lambda x: graph.matmul(x, graph.transpose(x * x, (1, 0))),
}


@pytest.mark.parametrize("name", CASES)
def test_structure(name):
    check_gradient(on_tensors(CASES[name]), X)


def test_product_with_zeros():
    check_gradient(on_tensors(CASES["product"]), np.array([[0, 2, 3], [0, 0, 3], [1, 2, 3]], "float32"))


def test_take():
    check_gradient(on_tensors(graph.take), X, ROWS)


@pytest.mark.parametrize("combine", ["add", "maximum"])
def test_scatter(combine):
    check_gradient(on_tensors(lambda x, rows: graph.scatter(x, rows, 2, combine)), X, np.array([1, 0, 1], "int32"))


@pytest.mark.parametrize("seed", range(40))
def test_convolution_and_its_filter_gradient(seed):
    rng = np.random.default_rng(seed)
    rank, groups, depth, filters = rng.integers(1, 4, 4).tolist()
    size, strides, dilation = (tuple(rng.integers(1, 4, rank).tolist()) for _ in range(3))
    sliding = Window(size, strides, dilation, tuple(map(tuple, rng.integers(0, 3, (rank, 2)).tolist())))
    x = normal(2, *rng.integers(7, 10, rank).tolist(), groups * depth)
    upstream = normal(2, *sliding.positions(x.shape[1:-1]), groups * filters)
    check_gradient(on_tensors(lambda x, w: graph.conv(x, w, sliding)), x, normal(*size, depth, groups * filters))
    check_gradient(on_tensors(lambda x, y: graph.conv_filter_gradient(x, y, sliding, groups)), x, upstream)
