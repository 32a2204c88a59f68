import numpy as np
import pytest

from clarinet import Variable, initializers
from clarinet.core import SeedGenerator, Trace
from tests.checks import assert_close

SHAPE = (3, 3, 40, 100)  # A fan of 360 in and 900 out.
CUT = 2 / 0.8796257  # Where a truncated normal ends, in its own deviations.


@pytest.mark.parametrize(
    ("initializer", "mean", "variance", "reach"),
    [
        ("glorot_uniform", 0, 2 / 1260, 3**0.5),
        ("glorot_normal", 0, 2 / 1260, CUT),
        ("he_uniform", 0, 2 / 360, 3**0.5),
        ("he_normal", 0, 2 / 360, CUT),
        ("lecun_uniform", 0, 1 / 360, 3**0.5),
        ("lecun_normal", 0, 1 / 360, CUT),
        (initializers.HeNormal(0, input_axes=[3], output_axes=[2]), 0, 2 / 100, CUT),
        (initializers.VarianceScaling(3, "fan_out", "untruncated_normal", 0), 0, 3 / 900, None),
        (initializers.RandomNormal(1, 2, 0), 1, 4, None),
        (initializers.TruncatedNormal(1, 2, 0), 1, (4 / CUT) ** 2, CUT),
        (initializers.RandomUniform(1, 3, 0), 2, 1 / 3, 3**0.5),
    ],
)
def test_distributions(initializer, mean, variance, reach):
    values = initializers.get(initializer)(SHAPE)
    assert (values.shape, values.dtype) == (SHAPE, "float32")
    scores = (values - mean) / variance**0.5
    assert abs(scores.mean()) < 0.02
    assert scores.var() == pytest.approx(1, abs=0.03)
    assert 0.99 * reach < abs(scores).max() < 1.0001 * reach if reach else abs(scores).max() > 3.5


@pytest.mark.parametrize("shape", [(5, 5), (3, 8), (2, 4, 3)])
def test_orthogonal(shape):
    matrix = initializers.Orthogonal(gain=2)(shape).reshape(-1, shape[-1])
    assert_close(np.linalg.svd(matrix, compute_uv=False), np.full(min(matrix.shape), 2.0))


@pytest.mark.parametrize(
    ("initializer", "expected"),
    [
        ("zeros", [[0, 0], [0, 0]]),
        ("ones", [[1, 1], [1, 1]]),
        (initializers.Identity(3), [[3, 0], [0, 3]]),
        (initializers.Constant([1, 2]), [[1, 2], [1, 2]]),
        (np.array([[1, 2], [3, 4]]), [[1, 2], [3, 4]]),
    ],
)
@pytest.mark.parametrize("dtype", ["int32", "bfloat16", "float64"])
def test_constants(initializer, expected, dtype):
    values = initializers.get(initializer)((2, 2), dtype)
    assert (values.dtype.name, values.tolist()) == (dtype, expected)


def test_an_instance_repeats_itself_and_its_clone_does_not():
    unseeded, seeded = initializers.HeNormal(), initializers.HeNormal(seed=1)
    assert np.array_equal(unseeded((4,)), unseeded((4,)))
    assert not np.array_equal(unseeded((4,)), unseeded.clone()((4,)))
    assert np.array_equal(seeded((4,)), seeded.clone()((4,)))


def test_a_seed_generator_gives_new_values_even_in_a_trace():
    initializer = initializers.RandomNormal(seed=SeedGenerator(1))
    with Trace():
        first, second = Variable(initializer, (4,)), Variable(initializer, (4,))
    assert not np.array_equal(first.numpy(), second.numpy())


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: initializers.Constant([1, 2, 3])((2, 2)), r"shape \(3,\) cannot fill a weight of shape \(2, 2\)"),
        (lambda: initializers.Constant(300)((2,), "uint8"), "cannot hold the value 300"),
        (lambda: initializers.Identity()((2,)), "matrices"),
        (lambda: initializers.Orthogonal()((2,)), "two or more axes"),
        (lambda: initializers.VarianceScaling(mode="fanin"), "did you mean 'fan_in'"),
        (lambda: initializers.VarianceScaling(input_axes=[0]), "together"),
    ],
)
def test_mistakes(mistake, message):
    with pytest.raises(ValueError, match=message):
        mistake()
