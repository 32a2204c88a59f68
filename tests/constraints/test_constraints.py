import jax
import keras
import pytest

from clarinet import constraints
from tests.checks import assert_close, normal


@pytest.mark.parametrize(
    ("name", "arguments"),
    [("NonNeg", ()), ("MaxNorm", ()), ("MaxNorm", (3, [0, 1])), ("UnitNorm", (1,)), ("MinMaxNorm", (1.5, 2.0, 0.7))],
)
def test_constraints_match_keras(reference, name, arguments):
    weight = normal(4, 3, 5) * [0, 0.1, 1, 1, 3]
    ours, theirs = (getattr(module, name)(*arguments) for module in (constraints, keras.constraints))
    assert_close(ours(weight), jax.jit(theirs.__call__)(weight))
