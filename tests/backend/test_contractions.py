"""Products and the three convolution passes, against loops in float64."""

import itertools

import numpy as np
import pytest

from clarinet import graph
from clarinet.graph import Window, apply
from clarinet.graph.contraction import swapped
from tests.backend.forms import check_graph, run
from tests.checks import assert_close, normal

pytestmark = pytest.mark.device


def exact(*shape, seed=0):
    """Multiples of 1/16, which tf32 holds exactly: tensor cores get no looser tolerance."""
    return np.round(normal(*shape, seed=seed) * 16) / 16


# (batch, m, n, k): edges of vectors, register tiles, chunks of k, split sums and resident steps.
PRODUCTS = [
    (1, 1, 1, 1),
    (1, 1, 37, 70),
    (1, 5, 10, 3),
    (3, 13, 17, 19),
    (1, 49, 64, 257),
    (1, 200, 44, 513),
    (2, 97, 131, 130),
    (1, 20, 24, 9000),
    (1, 2100, 16, 40),
    (1, 260, 264, 72),
]


@pytest.mark.parametrize(("batch", "m", "n", "k"), PRODUCTS)
def test_products_in_each_orientation(form, batch, m, n, k):
    a, b = exact(batch, m, k), exact(batch, k, n, seed=1)

    def build(a, b, at, bt):
        return [graph.matmul(a, b), graph.matmul(swapped(at), b), graph.matmul(a, swapped(bt))]

    results = run(form, build, [a, b, a.swapaxes(1, 2), b.swapaxes(1, 2)])
    assert_close(results, [a.astype("float64") @ b] * 3)


@pytest.mark.parametrize(("m", "n", "k"), [(33, 20, 44), (700, 48, 300), (24, 16, 5000), (16, 16, 1500)])
def test_loaders_epilogue_and_sums(form, m, n, k):
    def build(a, at, b, bias):
        y = graph.matmul(apply("maximum", a, 0), b) + graph.broadcast(bias, (m, n))
        z = apply("tanh", graph.matmul(swapped(-at), b) * 0.01)
        return [y, graph.reduce(y, "add", [0]), graph.variance(y, [0]), z]

    check_graph(form, build, exact(m, k), exact(k, m), exact(k, n, seed=1), normal(n))


def test_products_have_no_bias(form):
    a, b = np.abs(normal(64, 512)), np.abs(normal(512, 64))
    (result,) = run(form, graph.matmul, [a, b])
    assert abs(np.mean(result / (a.astype("float64") @ b)) - 1) < 5e-5


@pytest.mark.parametrize("dtype", ["float64", "int32", "float16", "bfloat16"])
def test_products_of_other_dtypes(form, dtype):
    a, b = (np.round(normal(*shape)).astype(graph.dtypes.NUMPY[dtype]) for shape in [(21, 35), (35, 18)])
    (result,) = run(form, graph.matmul, [a, b])
    assert result.dtype == a.dtype
    np.testing.assert_array_equal(result.astype("float64"), a.astype("float64") @ b.astype("float64"))


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
@pytest.mark.parametrize(("m", "n", "k"), [(200, 136, 328), (44, 20, 36)])
def test_half_products_in_each_orientation(form, dtype, m, n, k):
    a, b = (np.sign(normal(*shape)).astype(graph.dtypes.NUMPY[dtype]) for shape in [(m, k), (k, n)])

    def build(a, b, at, bt):
        return [graph.matmul(a, b), graph.matmul(swapped(at), swapped(bt)), graph.matmul(-a, -b)]

    assert_close(run(form, build, [a, b, a.T, b.T]), [a.astype("float64") @ b.astype("float64")] * 3, 0)


def convolve(x, kernel, upstream, sliding):
    """The convolution and both gradients, a tap and a group at a time."""
    padded = np.pad(x.astype("float64"), [(0, 0), *sliding.padding, (0, 0)])
    y, dx, dw = np.zeros(upstream.shape), np.zeros(padded.shape), np.zeros(kernel.shape)
    depth = kernel.shape[-2]
    groups = x.shape[-1] // depth
    filters = kernel.shape[-1] // groups
    for tap, group in itertools.product(np.ndindex(*sliding.size), range(groups)):
        axes = zip(tap, sliding.dilation, sliding.strides, upstream.shape[1:-1], strict=True)
        cells = [slice(t * d, t * d + (n - 1) * s + 1, s) for t, d, s, n in axes]
        seen, made = (
            (slice(None), *cells, slice(group * depth, (group + 1) * depth)),
            slice(group * filters, (group + 1) * filters),
        )
        y[..., made] += padded[seen] @ kernel[tap][:, made]
        dx[seen] += upstream[..., made] @ kernel[tap][:, made].T.astype("float64")
        dw[tap][:, made] = padded[seen].reshape(-1, depth).T @ upstream[..., made].reshape(-1, filters)
    inside = [slice(before, before + n) for (before, _), n in zip(sliding.padding, x.shape[1:-1], strict=True)]
    return [y, dx[(slice(None), *inside)], dw]


# (image, size, strides, dilation, padding, filters, groups)
CONVOLUTIONS = [
    ((2, 9, 11, 1), (3, 3), (1, 1), (1, 1), ((0, 0), (0, 0)), 32, 1),
    ((3, 12, 35, 3), (3, 3), (1, 1), (1, 1), ((1, 1), (1, 1)), 16, 1),
    ((5, 16, 16, 32), (3, 3), (1, 1), (1, 1), ((1, 1), (1, 1)), 64, 1),
    ((2, 14, 15, 20), (3, 3), (2, 2), (1, 1), ((0, 1), (1, 1)), 44, 1),
    ((1, 19, 23, 3), (7, 7), (2, 2), (1, 1), ((3, 3), (2, 3)), 10, 1),
    ((2, 13, 17, 5), (2, 3), (1, 3), (3, 2), ((2, 0), (1, 4)), 7, 1),
    ((2, 8, 8, 16), (1, 1), (2, 2), (1, 1), ((0, 0), (0, 0)), 24, 1),
    ((1, 7, 7, 200), (3, 3), (1, 1), (1, 1), ((1, 1), (1, 1)), 136, 1),
    ((9, 13, 15, 44), (3, 3), (1, 1), (1, 1), ((0, 0), (2, 1)), 40, 1),
    ((40, 8, 8, 144), (3, 3), (1, 1), (1, 1), ((1, 1), (1, 1)), 16, 1),
    ((70, 19, 21, 16), (3, 3), (1, 1), (1, 2), ((1, 1), (2, 0)), 12, 1),
    ((90, 300, 32), (4,), (1,), (1,), ((3, 0),), 32, 1),
    ((2, 2, 2, 37), (3, 3), (1, 1), (1, 1), ((1, 1), (1, 1)), 5, 1),
    ((2, 9, 8, 12), (3, 2), (2, 1), (1, 1), ((1, 1), (0, 1)), 18, 3),
    ((2, 10, 9, 32), (3, 3), (2, 2), (1, 1), ((0, 1), (1, 1)), 32, 32),
    ((2, 9, 9, 5), (5, 5), (1, 1), (1, 1), ((2, 2), (2, 2)), 10, 5),
    ((3, 50, 20), (5,), (2,), (1,), ((4, 0),), 33, 1),
    ((1, 3000, 16), (3,), (1,), (2,), ((2, 2),), 8, 1),
    ((2, 5, 6, 7, 4), (2, 3, 3), (1, 2, 1), (1, 1, 2), ((0, 1), (1, 1), (2, 2)), 6, 1),
]


@pytest.mark.parametrize(("image", "size", "strides", "dilation", "padding", "filters", "groups"), CONVOLUTIONS)
def test_convolution_passes(form, image, size, strides, dilation, padding, filters, groups):
    sliding = Window(size, strides, dilation, padding)
    x, kernel = exact(*image), exact(*size, image[-1] // groups, filters)
    upstream = exact(image[0], *sliding.positions(image[1:-1]), filters, seed=1)

    def build(x, kernel, upstream):
        return [
            graph.conv(x, kernel, sliding),
            graph.conv_input_gradient(upstream, kernel, sliding, image),
            graph.conv_filter_gradient(x, upstream, sliding, groups),
        ]

    assert_close(run(form, build, [x, kernel, upstream]), convolve(x, kernel, upstream, sliding))


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_half_convolutions(form, dtype):
    sliding, half = Window((3, 3), (1, 1), (1, 1), ((1, 1), (1, 1))), graph.dtypes.NUMPY[dtype]
    x, kernel, upstream = (
        np.sign(normal(48, 20, 20, 32)),
        np.sign(normal(3, 3, 32, 32)),
        normal(48, 20, 20, 32, seed=1) > 3,
    )

    def build(x, kernel, upstream):
        return [graph.conv(x, kernel, sliding), graph.conv_filter_gradient(x, upstream, sliding, 1)]

    results = run(form, build, [value.astype(half) for value in (x, kernel, upstream)])
    assert_close(results, convolve(x, kernel, upstream.astype("float64"), sliding)[::2])


@pytest.mark.parametrize("channels", [16, 20])
def test_convolution_between_batch_norms(form, channels):
    """The padding stays zero under a fused loader, and a large mean costs the variance no digits."""
    sliding = Window((3, 3), (1, 1), (1, 1), ((1, 1), (1, 1)))

    def build(x, shift, kernel):
        activated = apply("maximum", x + graph.broadcast(shift, x.shape), 0)
        y = graph.conv(activated, kernel, sliding) + 10000
        return [
            graph.variance(y, [0, 1, 2]),
            graph.reduce(y, "add", [0, 1, 2]),
            graph.conv_filter_gradient(activated, -x, sliding, 1),
        ]

    check_graph(form, build, exact(6, 15, 14, channels), exact(channels) + 1, exact(3, 3, channels, channels))
