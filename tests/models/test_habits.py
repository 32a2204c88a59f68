"""Things that Keras scripts do to their models."""

import numpy as np
import pytest

from clarinet import Input, Model, Sequential, layers, ops
from tests.checks import assert_close, normal


@pytest.mark.parametrize(("first", "second"), [("tanh", None), (None, ops.tanh), ("relu", "tanh")])
def test_replacing_an_activation(reference, first, second):
    model, x = Sequential([layers.Dense(2, first)]), normal(3, 4)
    before = model.predict_on_batch(x)
    model.layers[0].activation = second
    assert_close(model.predict_on_batch(x), model(x))
    assert not np.allclose(model.predict_on_batch(x), before)


def test_setting_a_string(reference):
    model, x = Sequential([layers.UpSampling2D()]), normal(1, 3, 3, 1)
    model.predict_on_batch(x)
    model.layers[0].interpolation = "bilinear"
    assert_close(model.predict_on_batch(x), layers.UpSampling2D(interpolation="bilinear")(x))


@pytest.mark.device
def test_a_stateful_layer_predicts_many_batches_in_order(backend):
    rnn = layers.SimpleRNN(3, stateful=True)
    model, x = Sequential([Input((2, 1), batch_size=2), rnn]), normal(140, 2, 1)
    at_once = model.predict(x, batch_size=2, verbose=0), rnn.states[0].numpy()
    rnn.reset_state()
    in_turn = np.concatenate([model.predict_on_batch(batch) for batch in np.split(x, 70)])
    assert_close(at_once, (in_turn, rnn.states[0].numpy()))


def test_the_weights_of_a_model_that_is_never_called(reference, tmp_path):
    class Pair(Model):
        def __init__(self):
            super().__init__()
            self.generator, self.critic = (Sequential([Input((2,)), layers.Dense(2)]) for _ in range(2))

    model, twin = Pair(), Pair()
    model.save_weights(tmp_path / "pair.weights.h5")
    twin.load_weights(tmp_path / "pair.weights.h5")
    np.testing.assert_equal(twin.get_weights(), model.get_weights())
    assert twin.count_params() == 12
