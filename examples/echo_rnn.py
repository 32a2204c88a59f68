"""Trains a stateful RNN to echo a stream of bits a few steps late.

The stream is cut into short pieces, so most echoes can only come from the state that the layer keeps from one batch to
the next.
"""

import argparse

import numpy as np

import clarinet as keras
from clarinet import layers

STREAMS = 32
PIECE = 4  # Steps in a batch. Gradients flow no further back than this.
DELAY = 3

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--pieces", type=int, default=500, help="batches in an epoch (default: %(default)s)")
parser.add_argument("--epochs", type=int, default=3)
options = parser.parse_args()

keras.utils.set_random_seed(0)


def echoes():
    """Bits and their echoes, ordered so that each row of a batch goes on where that row of the one before ended."""
    bits = np.random.randint(0, 2, (STREAMS, options.pieces * PIECE)).astype("float32")
    late = np.pad(bits, [(0, 0), (DELAY, 0)])[:, :-DELAY]
    return [x.reshape(STREAMS, -1, PIECE).swapaxes(0, 1).reshape(-1, PIECE, 1) for x in (bits, late)]


rnn = layers.SimpleRNN(16, return_sequences=True, stateful=True)
model = keras.Sequential([keras.Input((PIECE, 1), batch_size=STREAMS), rnn, layers.Dense(1, activation="sigmoid")])
model.compile(keras.optimizers.Adam(0.01), "binary_crossentropy", metrics=["accuracy"])

restart = keras.callbacks.LambdaCallback(on_epoch_end=lambda epoch, logs: rnn.reset_state())
model.fit(*echoes(), batch_size=STREAMS, epochs=options.epochs, shuffle=False, callbacks=[restart])

loss, accuracy = model.evaluate(*echoes(), batch_size=STREAMS, verbose=0)
print(f"Accuracy on new streams: {accuracy:.3f}")
