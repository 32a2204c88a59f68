import jax
import keras
import pytest

from clarinet import regularizers
from tests.checks import assert_close, check_gradient, normal


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("L1", ()),
        ("L2", (0.5,)),
        ("L1L2", (0.1, 0.2)),
        ("OrthogonalRegularizer", (0.3,)),
        ("OrthogonalRegularizer", (0.3, "columns")),
    ],
)
def test_penalties_match_keras(reference, name, arguments):
    ours, theirs = (getattr(module, name)(*arguments) for module in (regularizers, keras.regularizers))
    assert_close(ours(normal(4, 3)), jax.jit(theirs.__call__)(normal(4, 3)))
    check_gradient(ours, normal(4, 3))


def test_no_strength_is_no_penalty(reference):
    assert regularizers.L1L2()(normal(3)).item() == 0


@pytest.mark.parametrize("strength", [-1, float("nan"), "0.1", True])
def test_bad_strengths(strength):
    with pytest.raises(ValueError, match="`l2` is a finite number"):
        regularizers.L2(strength)
