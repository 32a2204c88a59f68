import numpy as np
import pytest

import clarinet
from clarinet import Variable, ops
from tests.checks import assert_close, check_gradient, normal

pytestmark = pytest.mark.usefixtures("reference")


def test_grad_picks_arguments_and_keeps_their_structure():
    def loss(weights, x, unused):
        return weights["a"] * x * x + weights["b"]

    weights, x, unused = ops.grad(loss, (0, 1, 2))({"a": 2.0, "b": 1.0}, ops.array([1.0, 3.0]), 5.0)
    assert_close([weights, x, unused], [{"a": 10, "b": 2}, np.array([4, 12]), 0])


def test_grad_tells_an_argument_from_other_uses_of_its_tensor():
    x = ops.array(3.0)
    assert ops.grad(lambda a, b: a * b * x)(x, x).item() == 9


def test_grad_nests_and_compiles():
    third = ops.grad(ops.grad(ops.grad(ops.sin)))
    for function in (third, clarinet.function(third)):
        assert_close(function(normal(3)), -np.cos(normal(3)))


@pytest.mark.parametrize(
    "function",
    [
        *[getattr(ops, name) for name in ("relu", "sigmoid", "softplus", "softmax", "erfc", "var")],
        lambda x: ops.max_pool(x, 2),
        lambda x: ops.binary_crossentropy(x, x * 2, from_logits=True),
    ],
)
def test_written_gradients_have_gradients(function):
    check_gradient(ops.grad(lambda x: ops.sin(function(x))), normal(2, 4, 3))


def test_grad_refuses_integers():
    with pytest.raises(TypeError, match="int32"):
        ops.grad(ops.square)(3)


def test_stop_gradient():
    assert ops.grad(lambda x: x * ops.stop_gradient(x))(3.0).item() == 3


def test_custom_gradient_replaces_the_derived_one():
    @ops.custom_gradient
    def scaled(x, y, factor):
        return (x * y, x + y), lambda upstream: (upstream[0] * factor + upstream[1], None)

    def loss(x, y):
        product, total = scaled(x, y, 7)
        return 2 * product + total

    assert loss(ops.array(2.0), ops.array(3.0)).item() == 17
    assert_close(ops.grad(loss, (0, 1))(2.0, 3.0), (15, 0))


@pytest.mark.parametrize(
    ("backward", "message"), [(lambda g: (g, g), "2 gradients for 1"), (lambda g: g[:1], r"shape \(1,\)")]
)
def test_a_custom_gradient_must_fit(backward, message):
    with pytest.raises(ValueError, match=message):
        ops.grad(ops.custom_gradient(lambda x: (x, backward)))(normal(3))


def test_a_custom_gradient_cannot_hide_a_weight():
    weight = Variable(2.0, name="scale")
    with pytest.raises(ValueError, match="scale"):
        ops.custom_gradient(lambda x: (x * weight, lambda upstream: upstream))(normal(3))
