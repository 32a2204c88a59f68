import numpy as np
import pytest
from scipy import stats

import clarinet
from clarinet import ops, random
from tests import targets
from tests.checks import assert_close

N = 20_000
CONTINUOUS = [
    (lambda seed: random.uniform(N, -1, 3, seed=seed), stats.uniform(-1, 4)),
    (lambda seed: random.normal(N, 1, 2, seed=seed), stats.norm(1, 2)),
    (lambda seed: random.truncated_normal(N, 1, 2, seed=seed), stats.truncnorm(-2, 2, 1, 2)),
    (lambda seed: random.uniform(N, dtype="float64", seed=seed), stats.uniform()),
    (lambda seed: random.gamma(N, 0.2, seed=seed), stats.gamma(0.2)),
    (lambda seed: random.gamma(N, 7, seed=seed), stats.gamma(7)),
    (lambda seed: random.beta(N, 0.5, 3, seed=seed), stats.beta(0.5, 3)),
]
DISCRETE = [
    (lambda seed: random.randint(N, -3, 4, "int8", seed) + 3, [1 / 7] * 7),
    (lambda seed: random.categorical(np.log(np.float32([[1, 2, 5]])), N, seed=seed)[0], [1 / 8, 2 / 8, 5 / 8]),
    (lambda seed: random.dropout(ops.ones(N), 0.3, seed=seed) > 0, [0.3, 0.7]),
    (lambda seed: random.binomial(N, 6, 0.4, seed=seed), stats.binom(6, 0.4).pmf(range(7))),
]


@pytest.mark.parametrize(("draw", "distribution"), CONTINUOUS)
def test_continuous_draws_follow_their_distribution(draw, distribution, reference):
    assert stats.kstest(draw(1).numpy(), distribution.cdf).pvalue > 1e-3


@pytest.mark.parametrize(("draw", "chances"), DISCRETE)
def test_discrete_draws_follow_their_distribution(draw, chances, reference):
    assert stats.chisquare(np.bincount(draw(1).numpy().astype(int)), np.multiply(chances, N)).pvalue > 1e-3


@pytest.mark.device
def test_backends_draw_the_same_stream():
    def draws():
        generator = random.SeedGenerator(5)
        chosen = [draw for draw, _ in CONTINUOUS[:3] + DISCRETE[:3]] + [lambda seed: random.shuffle(range(99), 0, seed)]
        return clarinet.function(lambda: [draw(generator) for draw in chosen])()

    with targets.use("opencl"):
        actual = draws()
    with targets.use("numpy"):
        assert_close(actual, draws())


def test_an_integer_seed_repeats_and_a_generator_moves_on(reference):
    assert random.normal(4, seed=3).tolist() == random.normal(4, seed=3).tolist()
    first, second = random.SeedGenerator(3), random.SeedGenerator(3)
    compiled = clarinet.function(lambda: random.normal(4, seed=second))
    eager = [random.normal(4, seed=first).tolist() for _ in range(2)]
    assert eager == [compiled().tolist() for _ in range(2)]
    assert eager[0] != eager[1]


def test_the_global_seed_restarts_the_default_stream(reference):
    first = random.uniform(4).tolist()
    assert random.uniform(4).tolist() != first
    clarinet.core.set_random_seed(0)
    assert random.uniform(4).tolist() == first


def test_neighbouring_seeds_steps_and_elements_are_uncorrelated(reference):
    generators = [random.SeedGenerator(seed) for seed in range(3)]
    rows = [random.uniform(N + 1, seed=generator).numpy() for generator in generators for _ in range(3)]
    correlations = np.corrcoef([row[:-1] for row in rows] + [row[1:] for row in rows])
    assert abs(correlations - np.eye(18)).max() < 4.5 / np.sqrt(N)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_half_precision_draws_stay_below_one(dtype, reference):
    draws = random.uniform(N, dtype=dtype)
    assert (draws.dtype, draws.max().item() < 1) == (dtype, True)


def test_shuffle_permutes_whole_slices(reference):
    columns = random.shuffle(ops.tile(ops.arange(50), (2, 1)), axis=1).tolist()
    assert columns[0] == columns[1] != sorted(columns[0]) == list(range(50))


def test_dropout_scales_shares_and_passes_gradients(reference):
    def dropped(x):
        return random.dropout(x, 0.5, (None, 1), seed=1)

    x = ops.ones((40, 3))
    assert {tuple(row) for row in dropped(x).tolist()} == {(0, 0, 0), (2, 2, 2)}
    assert_close(ops.grad(dropped)(x), dropped(x))
    assert [random.dropout(x, rate).sum().item() for rate in (0, 1)] == [120, 0]


def test_binomial_takes_traced_counts(reference):
    draws = clarinet.function(lambda counts: random.binomial(4, counts, [0.5, 1, 0, 0.25]))(np.array([0, 9, 9, 10**6]))
    assert draws.tolist() == [0, 9, 0, pytest.approx(250_000, abs=2000)]


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: random.uniform(3, dtype="int32"), "randint"),
        (lambda: random.randint(3, 2, 2), "above"),
        (lambda: random.randint(3, 0, 300, "uint8"), "299"),
        (lambda: random.gamma(3, -1.0), "positive"),
        (lambda: random.binomial(3, 5, 1.5), "1.5 is not a probability"),
        (lambda: random.dropout(ops.ones(3), 1.5), "rate"),
        (lambda: random.dropout(ops.ones(3), 0.5, (2,)), "broadcast"),
        (lambda: random.normal(3, seed="one"), "seed"),
    ],
)
def test_bad_parameters_raise(draw, message):
    with pytest.raises((ValueError, TypeError), match=message):
        draw()
