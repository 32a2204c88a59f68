"""Trains a transformer to predict the next character of Python's own help pages, and lets it write."""

import argparse
from pydoc_data.topics import topics

import numpy as np

import clarinet as keras
from clarinet import layers, ops

CONTEXT = 64
BATCH_SIZE = 32

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--width", type=int, default=128)
parser.add_argument("--blocks", type=int, default=3)
parser.add_argument("--steps", type=int, default=300, help="in an epoch (default: %(default)s)")
parser.add_argument("--epochs", type=int, default=10)
options = parser.parse_args()

keras.utils.set_random_seed(0)

text = " ".join(" ".join(topics.values()).split())
alphabet, tokens = np.unique(list(text), return_inverse=True)


def batches():
    while True:
        windows = tokens[np.random.randint(len(tokens) - CONTEXT, size=(BATCH_SIZE, 1)) + np.arange(CONTEXT + 1)]
        yield windows[:, :-1], windows[:, 1:]


class Positions(layers.Layer):
    """Adds a learned vector for each place in the sequence."""

    def build(self, input_shape):
        self.vectors = self.add_weight(shape=input_shape[1:], initializer="random_normal")

    def call(self, x):
        return x + self.vectors


def block(x):
    y = layers.LayerNormalization()(x)
    x = x + layers.MultiHeadAttention(4, options.width // 4)(y, y, use_causal_mask=True)
    y = layers.Dense(4 * options.width, activation="gelu")(layers.LayerNormalization()(x))
    return x + layers.Dense(options.width)(y)


inputs = keras.Input((CONTEXT,), dtype="int32")
x = Positions()(layers.Embedding(len(alphabet), options.width)(inputs))
for _ in range(options.blocks):
    x = block(x)
model = keras.Model(inputs, layers.Dense(len(alphabet))(layers.LayerNormalization()(x)))

rate = keras.optimizers.schedules.CosineDecay(0.004, options.steps * options.epochs)
model.compile(keras.optimizers.AdamW(rate), keras.losses.SparseCategoricalCrossentropy(from_logits=True))
history = model.fit(batches(), steps_per_epoch=options.steps, epochs=options.epochs)


@keras.function
def advanced(window):
    """Drops the first character, and draws one more."""
    drawn = keras.random.categorical(model(window)[:, -1] / 0.7, 1)
    return ops.concatenate([window[:, 1:], drawn], axis=1)


window = ops.convert_to_tensor(tokens[np.newaxis, :CONTEXT], "int32")
for _ in range(4):
    print("".join(alphabet[window.numpy()[0]]))
    for _ in range(CONTEXT):
        window = advanced(window)
print(f"Bits a character: {history.history['loss'][-1] / np.log(2):.2f}")
