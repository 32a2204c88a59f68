import operator

import numpy as np
import pytest

from clarinet import KerasTensor, Tensor, Variable, ops
from clarinet.core import convert
from clarinet.core.tensor import MAX_LAZY_DEPTH
from tests.checks import assert_close, normal

pytestmark = pytest.mark.usefixtures("reference")
OPERATORS = "add sub mul truediv floordiv mod pow matmul and_ or_ xor lt le gt ge eq ne"


@pytest.mark.parametrize(
    ("value", "dtype"),
    [
        (1.5, "float32"),
        ([[1, 2]], "int32"),
        ([2**40], "int64"),
        (True, "bool"),
        ([], "float32"),
        (np.ones(2), "float64"),
        (np.uint8(3), "uint8"),
        ([convert(1), 2.5], "float32"),
    ],
)
def test_conversion_keeps_the_value(value, dtype):
    assert (convert(value).dtype, convert(value).tolist()) == (dtype, np.array(value).tolist())


@pytest.mark.parametrize(("value", "dtype"), [(300, "uint8"), (-1, "uint16"), (2, "bool"), (100000.0, "float16")])
def test_a_value_that_does_not_fit_is_named(value, dtype):
    with pytest.raises(ValueError, match=f"{dtype} cannot hold the value {value}"):
        convert([0, value], dtype)


def test_cast_wraps_as_numpy_does():
    assert ops.cast([300, -1], "uint8").tolist() == ops.cast(convert([300, -1]), "uint8").tolist() == [44, 255]


def test_text_is_refused():
    with pytest.raises(TypeError, match="holds numbers"):
        convert(["a"])


@pytest.mark.parametrize("name", OPERATORS.split())
def test_operators_are_numpys_from_either_side(name):
    apply, a, b = getattr(operator, name), np.int32([[3, 4], [5, 2]]), np.int32([2, 4])
    for result in (apply(convert(a), b), apply(a, convert(b)), apply(Variable(a), convert(b))):
        assert isinstance(result, Tensor)
        assert_close(result, apply(a, b))


def test_numbers_and_float64_arrays_adapt_to_a_tensor():
    half = ops.ones(2, "float16")
    assert [(half * x).dtype for x in (2, 0.5, np.ones(2), convert(np.ones(2)))] == ["float16"] * 3 + ["float64"]


def test_python_protocols():
    x = convert([[1.5, 2], [3, 4]])
    assert (len(x), [row.tolist() for row in x], float(x[0, 0]), f"{x[1, 1]:.1f}") == (2, x.tolist(), 1.5, "4.0")
    assert "abc"[convert(1)] == "b"
    assert repr(x[0]) == "Tensor([1.5, 2. ], shape=(2,), dtype=float32)"
    with pytest.raises(TypeError, match="scalar"):
        len(x[0, 0])


def test_arrays_are_copied_in_and_out():
    source = np.ones(2, "float32")
    x = convert(source)
    source[0] = x.numpy()[1] = 5
    assert x.tolist() == [1, 1]


def test_dlpack_goes_both_ways():
    class Exporter:
        __dlpack__, __dlpack_device__ = normal(2, 3).__dlpack__, normal(2, 3).__dlpack_device__

    assert_close(np.from_dlpack(convert(Exporter()).T), normal(2, 3).T)


def test_a_long_chain_of_ops_stays_shallow():
    x = convert(0)
    for _ in range(3 * MAX_LAZY_DEPTH):
        x = x + 1
    assert x.node.depth <= MAX_LAZY_DEPTH
    assert x.item() == 3 * MAX_LAZY_DEPTH


def test_an_eager_loop_compiles_once(monkeypatch):
    def step(x, rate):
        return convert((x - rate * ops.tanh(x)).numpy())

    x = step(convert(normal(5)), 0.3)
    monkeypatch.setattr("clarinet.backend.numpy.NumpyBackend.compile", lambda *_: pytest.fail("compiled again"))
    assert_close(step(x, 0.7), x.numpy() - 0.7 * np.tanh(x.numpy()))


def test_graphs_that_differ_only_in_their_wiring_are_told_apart():
    a, b = convert([5.0]), convert([2.0])
    results = [
        a - b,
        b - a,
        a - a,
        ops.stop_gradient(b) - a,
        b - ops.stop_gradient(a) * a,
        b - ops.stop_gradient(b) * a,
    ]
    assert [x.item() for x in results] == [3, -3, 0, -3, -23, -8]


def test_fill_keeps_the_shape_and_dtype():
    x = ops.zeros((1, 2), "uint8")
    assert (x.fill(7).tolist(), x.fill(7).dtype, x.tolist()) == ([[7, 7]], "uint8", [[0, 0]])
    with pytest.raises(ValueError, match="cannot hold the value 300"):
        x.fill(300)


def test_symbolic_tensors_keep_unknown_sizes_and_have_no_value():
    x = KerasTensor((None, None, 6))
    assert ops.concatenate([x[:, ::2, :2], ops.relu(x[:, ::2] + 1)], -1).shape == (None, None, 8)
    assert ops.sum(x > 0, 1).shape == (None, 6)
    with pytest.raises(TypeError, match="no value"):
        bool(x)


@pytest.mark.parametrize("name", ["sum", "mean", "std", "max", "min", "argmax", "argmin", "any", "all"])
def test_reductions_as_methods_and_through_numpy(reference, name):
    array = np.array([[1, 0, 4], [2, 8, 3]], "float32")
    tensor, expected = ops.array(array), getattr(np, name)(array, axis=1)
    np.testing.assert_allclose(getattr(tensor, name)(axis=1).numpy(), expected, rtol=1e-6)
    np.testing.assert_array_equal(getattr(np, name)(tensor, axis=1), expected, strict=True)
    assert isinstance(getattr(np, name)(tensor), np.generic)


def test_flatten_round_and_numpys_squeeze(reference):
    tensor = ops.array([[[1.26], [2.0]]])
    assert tensor.flatten().shape == (2,)
    assert isinstance(np.squeeze(tensor), np.ndarray)
    assert round(tensor[0, 0, 0], 1) == 1.3
