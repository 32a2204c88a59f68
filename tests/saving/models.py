"""Small models that either library can build. Each function gives a model and a batch of its inputs."""

import tracemalloc

import numpy as np

from tests.checks import normal


def convnet(keras):
    layers = keras.layers
    stack = [layers.Conv2D(2, 3, activation="relu", kernel_regularizer="l2"), layers.BatchNormalization()]
    stack += [layers.MaxPooling2D(), layers.Flatten(), layers.Dropout(0.3), layers.Dense(3)]
    return keras.Sequential([keras.Input((6, 6, 1)), *stack]), normal(8, 6, 6, 1)


def perceptron(keras, width=5):
    layers = [keras.layers.Dense(4, name="body"), keras.layers.Dropout(0.5), keras.layers.Dense(width, name="head")]
    return keras.Sequential([keras.Input((4,)), *layers]), normal(8, 4)


def branches(keras):
    """Shares a layer, nests models of both kinds, and makes its layers in another order than it calls them."""
    dense = keras.layers.Dense
    inner_input = keras.Input((4,))
    shared = dense(4)
    inner = keras.Model(inner_input, keras.layers.BatchNormalization()(dense(4)(inner_input)))
    stack = keras.Sequential([dense(4, "tanh"), dense(4)])
    left, right = keras.Input((4,), name="left"), keras.Input((4,), name="right")
    short = dense(4)(right)
    long = stack(inner(inner(shared(left))))
    joined = keras.layers.Concatenate()([short, long, dense(4)(shared(right))])
    return keras.Model([left, right], dense(3)(joined)), [normal(8, 4), normal(8, 4, seed=1)]


def shared_with_nested(keras):
    shared, x = keras.layers.Dense(4), keras.Input((4,))
    return keras.Model(x, shared(keras.Sequential([shared, keras.layers.Dropout(0.5)])(x))), normal(8, 4)


def frozen(keras):
    base = keras.Sequential([keras.layers.Dense(4), keras.layers.BatchNormalization(), keras.layers.Dense(4)])
    model = keras.Sequential([keras.Input((4,)), base, keras.layers.Dense(3)])
    base.layers[0].trainable = False
    return model, normal(8, 4)


def operations(keras):
    x = keras.Input((4,))
    y = keras.ops.tanh(keras.layers.Dense(4)(x) + x) * 2.0
    return keras.Model(x, keras.ops.concatenate([y[:, :2], keras.ops.sum(y, axis=1, keepdims=True)], 1)), normal(8, 4)


def masked(keras):
    """Keras writes the op that computes the mask as a part of the model."""
    tokens = keras.Input((5,), dtype="int32")
    x = keras.layers.GlobalAveragePooling1D()(keras.layers.Embedding(9, 3, mask_zero=True)(tokens))
    return keras.Model(tokens, x), np.arange(40, dtype="int32").reshape(8, 5) % 9


def sequences(keras):
    layers = keras.layers
    tokens = keras.Input((5,), dtype="int32")
    x = layers.Bidirectional(layers.LSTM(2, return_sequences=True))(layers.Embedding(9, 4)(tokens))
    x = layers.TimeDistributed(layers.Dense(4))(layers.LayerNormalization()(layers.MultiHeadAttention(2, 2)(x, x)))
    return keras.Model(tokens, layers.GRU(3)(x)), np.arange(40, dtype="int32").reshape(8, 5) % 9


def stateful(keras):
    layers = keras.layers
    stack = [layers.Conv1D(3, 2, activation="relu"), layers.BatchNormalization(), layers.Dropout(0.3)]
    stack += [layers.GRU(3, stateful=True, dropout=0.2), layers.Dense(2)]
    return keras.Sequential([keras.Input((3, 2), batch_size=4), *stack]), normal(4, 3, 2)


def other_weights(keras):
    """Each remaining kind of layer that has weights."""
    layers, x = keras.layers, keras.Input((4, 4))
    normalization = layers.Normalization()
    normalization.adapt(normal(8, 4, 4))
    stack = [normalization, layers.PReLU(), layers.GroupNormalization(2), layers.RMSNormalization()]
    stack += [layers.SpectralNormalization(layers.Dense(4)), layers.EinsumDense("abc,cd->abd", (4, 4), bias_axes="d")]
    stack += [layers.SeparableConv1D(4, 2), layers.Conv1DTranspose(4, 2), layers.DepthwiseConv1D(2)]
    y = layers.GroupQueryAttention(2, 2, 1)(keras.Sequential(stack)(x), x)
    y = layers.AdditiveAttention()([layers.Attention(use_scale=True, score_mode="concat")([y, x]), x])
    return keras.Model(x, layers.RNN([layers.SimpleRNNCell(2), layers.GRUCell(2)])(y)), normal(8, 4, 4)


def functional_subclass(keras):
    """Its attribute sorts before "layers", yet the layer is stored among those."""

    class Net(keras.Model):
        def __init__(self, **kwargs):
            x, head = keras.Input((4,)), keras.layers.Dense(3)
            super().__init__(x, head(x), **kwargs)
            self.head = head

    keras.saving.register_keras_serializable("tests")(Net)
    return Net(), normal(8, 4)


def subclassed(keras):
    class Scale(keras.layers.Layer):
        def build(self, input_shape):
            self.offset = self.add_weight(input_shape[-1:], "random_normal", trainable=False)
            self.scale = self.add_weight(input_shape[-1:], "random_normal")

        def call(self, x):
            return x * self.scale + self.offset

    class Tower(keras.Model):
        def __init__(self, width=4, **kwargs):
            super().__init__(**kwargs)
            self.out = keras.layers.Dense(3)
            self.dense1 = keras.layers.Dense(width)
            self._hidden = keras.layers.Dense(width)
            self.blocks = [[keras.layers.Dense(width), Scale()], {"last": keras.layers.Dense(width)}]
            self.gain = self.add_weight((), "ones")

        def call(self, x):
            for layer in (self.dense1, self._hidden, *self.blocks[0], self.blocks[1]["last"]):
                x = layer(x)
            return self.out(x) * self.gain

        def get_config(self):
            return {**super().get_config(), "width": self.dense1.units}

    keras.saving.register_keras_serializable("tests")(Tower)
    model, x = Tower(5), normal(8, 4)
    model(x)
    return model, x


def trained(keras, build, optimizer="adam"):
    model, x = build(keras)
    model.compile(optimizer, keras.losses.Huber(0.5), metrics=["mae", keras.metrics.MeanSquaredError()])
    y = normal(*model.predict(x, verbose=0).shape)
    model.fit(x, y, batch_size=4, verbose=0)
    return model, x, y


def state(model):
    return [np.asarray(variable) for variable in (*model.weights, *model.optimizer.variables)]


def save(model, path):
    (model.save_weights if path.name.endswith(".weights.h5") else model.save)(path)
    return path


def peak_memory(action):
    tracemalloc.start()
    try:
        action()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
