import math

import numpy as np
import optree
import pytest

import clarinet
from clarinet import KerasTensor, ops
from tests import targets
from tests.checks import assert_close, check_gradient, normal
from tests.ops.cases import ACTIVATIONS, AS_KERAS, AS_NUMPY, AWKWARD, EDGES, MATRIX, X, flat, ints

FAMILIES = AS_NUMPY | AS_KERAS | EDGES


def assert_each_close(actual, expected, tolerance=1e-5):
    """Compares element by element, for results of very different sizes."""
    for got, wanted in zip(optree.tree_leaves(actual), optree.tree_leaves(expected), strict=True):
        np.testing.assert_allclose(
            np.asarray(got, "float64"), np.asarray(wanted, "float64"), tolerance, 1e-30, strict=True
        )


@pytest.mark.parametrize("case", flat(AS_NUMPY), ids=repr)
def test_values_are_numpys(case, reference):
    assert_close(clarinet.function(case.__call__)(*case.inputs), case.call(np, case.inputs))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("case", flat(EDGES), ids=repr)
def test_edge_values_are_numpys(case, reference):
    assert_each_close(case(*case.inputs), case.call(np, case.inputs))


@pytest.mark.parametrize("case", flat(AS_NUMPY, AS_KERAS), ids=repr)
def test_gradients_match_differences(case, reference):
    with np.errstate(all="ignore"):
        check_gradient(
            lambda *inputs: [ops.cast(y, "float64") for y in optree.tree_leaves(case(*inputs))],
            *case.inputs,
            tolerance=1e-5,
        )


@pytest.mark.parametrize("family", [*AS_NUMPY, *AS_KERAS])
def test_symbolic_calls_know_shapes_and_dtypes(family, reference):
    for case in FAMILIES[family]:
        symbols = optree.tree_leaves(case(*[KerasTensor(x.shape, x.dtype) for x in case.inputs]))
        tensors = optree.tree_leaves(case(*case.inputs))
        assert [(type(x), x.shape, x.dtype) for x in symbols] == [(KerasTensor, x.shape, x.dtype) for x in tensors], (
            case
        )


@pytest.mark.device
@pytest.mark.parametrize("family", FAMILIES)
def test_kernels_agree_with_the_reference(family):
    cases, results = FAMILIES[family], []
    for backend in ("opencl", "numpy"):
        with targets.use(backend):
            compiled = clarinet.function(lambda inputs: [case(*x) for case, x in zip(cases, inputs, strict=True)])
            results.append(compiled([case.inputs for case in cases]))
    for case, actual, expected in zip(cases, *results, strict=True):
        print(case)  # Names the op in the report of a failure.
        (assert_each_close if family in EDGES else assert_close)(actual, expected)


KEYS = [
    1,
    np.s_[-1, ::-1],
    np.s_[..., None, 1:100:2],
    np.s_[:, 2:0:-1, None, -2],
    np.s_[5:, -9::-1],
    (),
    [],
    [1, 0, 1],
    np.s_[:, ints([0, -1], [2, 2])],
    np.s_[:, ints(0, 2), ints([1], [3])],
    np.s_[ints(0, 1), :, ints(1, 3)],
    np.s_[1, :, ints(1, 3)],
    np.s_[None, 1, ints(1, 2), ::2],
    np.s_[:, 1, ..., ints(1, 3)],
    np.s_[np.array(1), ..., 0],
    X > 0,
    np.s_[..., MATRIX > 0],
    np.s_[0, [True, False, True], None],
]


@pytest.mark.parametrize("key", KEYS)
def test_indexing_is_numpys(key, reference):
    assert_close(ops.array(X)[key], X[key])
    check_gradient(lambda x: x[key], X)


@pytest.mark.parametrize(
    ("name", "args"),
    [
        *[("arange", args) for args in ((5,), (2, -7, -3), (0.5, 2, 0.25), (3, 3))],
        *[(name, (3, 4, -1)) for name in ("eye", "tri")],
        *[(name, (5,)) for name in ("zeros", "ones", "identity", "bartlett", "blackman", "hamming", "hanning")],
        *[("linspace", (0, 1, count)) for count in (0, 1, 7)],
        ("kaiser", (6, 3.0)),
        ("full", ((2, 3), [1, 2, 3])),
        ("bincount", ([3, 1, 3],)),
    ],
)
def test_creation_is_numpys(name, args, reference):
    assert_close(getattr(ops, name)(*args), getattr(np, name)(*args))


def test_indices_of_non_zeros(reference):
    assert_close(ops.where(X > 0), np.stack(np.nonzero(X > 0)))


def test_nan_positions_are_minus_one(reference):
    rows = np.array([[np.nan, -np.inf, -np.inf], [np.nan] * 3, [2, np.nan, 1]], "float32")
    assert ops.nanargmax(rows, 1).tolist() == [1, -1, 0]
    assert ops.nanargmin(rows, 1).tolist() == [1, -1, 2]


@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 2e-5), ("float64", 1e-12)])
def test_error_functions_keep_their_tails(dtype, tolerance, reference):
    x = np.linspace(-3, 8, 89, dtype=dtype)
    assert_each_close(ops.erfc(x), np.vectorize(math.erfc)(x.astype("float64")), tolerance)
    tails = 2.0 ** -np.arange(1, 23)
    assert_each_close(np.vectorize(math.erfc)(ops.erfinv((1 - tails).astype(dtype)).tolist()), tails, tolerance)
    assert_each_close(np.vectorize(math.erf)(ops.erfinv(tails.astype(dtype)).tolist()), tails, tolerance)
    assert_each_close(ops.erfinv(np.array([-1, 0, 1, 2], dtype)), np.array([-np.inf, 0, np.inf, np.nan]))


@pytest.mark.parametrize("name", [name for name in ACTIVATIONS.split() if name not in ("glu", "sparsemax")])
def test_activations_keep_nan_and_survive_large_inputs(name, reference):
    activation, x = getattr(ops, name), np.array([-1e4, 0, 1e4], "float32")
    assert np.isnan(activation(AWKWARD[:1]).item())
    assert np.isfinite([activation(x).numpy(), ops.grad(activation)(x).numpy()]).all()


def test_cross_entropies_use_the_logits_behind_probabilities(reference):
    logits = ops.array([[60.0, -60.0]])
    assert ops.sparse_categorical_crossentropy([1], ops.softmax(logits)).tolist() == [120]
    assert ops.categorical_crossentropy([[0, 1]], ops.cast(ops.softmax(logits), "float64")).tolist() == [120]
    assert ops.binary_crossentropy([[0, 1]], ops.sigmoid(logits)).tolist() == [[60, 60]]
    assert ops.grad(lambda x: ops.binary_crossentropy([1], x, from_logits=True))(ops.zeros(1)).tolist() == [-0.5]


def test_logsumexp_of_infinities(reference):
    rows = np.array([[-np.inf, -np.inf], [np.inf, 0], [1e4, -1e4]], "float32")
    assert ops.logsumexp(rows, 1).tolist() == [-np.inf, np.inf, 1e4]


@pytest.mark.parametrize("size", [2, 17])
def test_max_pool_gives_a_tie_to_the_first(size, reference):
    gradient = ops.grad(lambda x: ops.max_pool(x, size))(ops.ones((1, size, size, 1)))
    assert gradient.numpy().ravel().tolist() == [1] + [0] * (size * size - 1)


def test_half_precision_is_summed_in_float32(reference):
    x = ops.full((100_000,), 3, "float16")
    assert (ops.mean(x).item(), ops.mean(x).dtype, ops.std(x * 100).item()) == (3, "float16", 0)


def test_squareplus_does_not_overflow_in_half_precision(reference):
    assert ops.squareplus(np.float16([300, -300])).tolist() == pytest.approx([300, 1 / 300], rel=1e-2)


def test_the_last_update_of_a_place_wins(reference):
    assert ops.scatter_update([0, 0, 0], [[1], [1], [-1]], [4, 5, 6]).tolist() == [0, 5, 6]


def test_segments_are_counted_from_their_ids(reference):
    assert ops.segment_max(np.array([5, -3], "int8"), [2, 0]).tolist() == [-3, -128, 5]


def test_attention_caps_its_logits(reference):
    q, k, v = (normal(1, 3, 1, 4, seed=seed) for seed in range(3))
    weights = ops.softmax(np.tanh(q[0, :, 0] @ k[0, :, 0].T / 2 / 0.5) * 0.5)
    assert_close(ops.dot_product_attention(q, k, v, attn_logits_soft_cap=0.5)[0, :, 0], weights @ v[0, :, 0])


def test_affine_transform_divides_by_the_projection(reference):
    ramp = np.arange(4, dtype="float32").reshape(1, 4, 1)
    assert_close(ops.image.affine_transform(ramp, [1, 0, 0, 0, 1, 0, 0.5, 0]), ramp / (0.5 * ramp + 1))


def test_rearrangements(reference):
    merged = X.reshape(2, 3, 2, 2).transpose(3, 0, 2, 1).reshape(4, 2, 3)
    assert_close(ops.rearrange(X, "a b (c d) -> (d a) c b", d=2), merged)
    assert ops.extract_sequences([1, 2, 3, 4, 5, 6], 3, 2).tolist() == [[1, 2, 3], [3, 4, 5]]


def test_saturation_reaches_the_ends_of_the_range(reference):
    assert ops.saturate_cast([-np.inf, 3e9, -2.5], "int32").tolist() == [-(2**31), 2**31 - 1, -2]
    assert ops.saturate_cast([-(10**6), 7], "float16").tolist() == [-65504, 7]
