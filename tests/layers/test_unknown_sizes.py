import pytest

from clarinet import layers, ops

pytestmark = pytest.mark.usefixtures("reference")


class Around(layers.Layer):
    def __init__(self, before, inner):
        super().__init__()
        self.before, self.inner = before, inner

    def call(self, inputs):
        return self.inner(self.before(inputs))


@pytest.mark.parametrize(
    ("shape", "before", "expected"),
    [
        ((None, None, 3), lambda x: layers.MaxPooling2D()(x), (None, None, None, 3)),
        ((None, 8, 3), lambda x: layers.MaxPooling2D(3, 2)(x), (None, None, 3, 3)),
        ((4, None), lambda x: x, (None, 4, None)),
        ((4, 3), lambda x: ops.reshape(x, (-1, 3)), (None, 3)),
        ((26880, 26880), lambda x: x, (None, 26880, 26880)),  # Real sizes that equal the stand-in.
    ],
)
def test_an_inner_layer_is_built_with_none_for_what_is_unknown(shape, before, expected):
    inner = layers.Identity()
    outer = Around(layers.Activation("relu"), Around(before, inner))
    assert outer(layers.Input(shape)).shape == expected
    assert inner.get_build_config() == {"input_shape": expected}


@pytest.mark.parametrize(
    ("shape", "before", "inner"),
    [((None, None, 3), layers.MaxPooling2D, layers.PReLU), ((None,), layers.Identity, lambda: layers.Dense(2))],
)
def test_an_inner_weight_of_unknown_size_is_an_error(shape, before, inner):
    outer = Around(before(), inner())
    with pytest.raises(ValueError, match="must be known"):
        outer(layers.Input(shape))
    assert not outer.weights


def test_a_deep_layer_is_not_traced_again_for_each_layer_inside():
    class Deep(layers.Layer):
        traces = 0

        def __init__(self):
            super().__init__()
            self.stack = [layers.Dense(2) for _ in range(50)]

        def call(self, x):
            Deep.traces += 1
            for layer in self.stack:
                x = layer(x)
            return x

    assert Deep()(layers.Input((2,))).shape == (None, 2) and Deep.traces == 3
