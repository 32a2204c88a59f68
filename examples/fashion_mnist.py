"""Trains a convnet on Fashion-MNIST, saves it, and checks that the NumPy backend predicts the same from the file."""

import argparse
from pathlib import Path

import numpy as np

import clarinet as keras
from clarinet import layers

BATCH_SIZE = 128
COMPARED_IMAGES = 1000

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--data", type=Path, metavar="FOLDER", help="holds the four .gz files; without it, they download")
parser.add_argument("--output", type=Path, default=Path("model.h5"), help="where to save (default: %(default)s)")
parser.add_argument("--epochs", type=int, default=5)
options = parser.parse_args()

keras.utils.set_random_seed(0)

(x_train, y_train), (x_test, y_test) = keras.datasets.fashion_mnist.load_data(folder=options.data)


def block(filters):
    return [
        layers.Conv2D(filters, 3, padding="same", use_bias=False),
        layers.BatchNormalization(momentum=0.9),
        layers.ReLU(),
        layers.MaxPooling2D(),
    ]


# The images stay bytes on the device; the model scales them.
model = keras.Sequential(
    [
        keras.Input((28, 28, 1)),
        layers.Rescaling(1 / 255),
        *block(32),
        *block(64),
        layers.Flatten(),
        layers.Dropout(0.25),
        layers.Dense(128, activation="relu"),
        layers.Dense(10, activation="softmax"),
    ]
)
model.summary()

steps = options.epochs * max(len(x_train) // BATCH_SIZE, 1)
rate = keras.optimizers.schedules.CosineDecay(0.002, steps)
model.compile(keras.optimizers.Adam(rate), "sparse_categorical_crossentropy", metrics=["accuracy"])
model.fit(x_train, y_train, batch_size=BATCH_SIZE, epochs=options.epochs, validation_split=0.05)

loss, accuracy = model.evaluate(x_test, y_test, batch_size=BATCH_SIZE, verbose=0)
print(f"Test accuracy on {keras.config.backend()} ({keras.config.device()}): {accuracy:.4f}")

model.save(options.output)
sample = x_test[:COMPARED_IMAGES]
trained = model.predict(sample, batch_size=BATCH_SIZE, verbose=0)
keras.config.set_backend("numpy")
reloaded = keras.models.load_model(options.output).predict(sample, batch_size=BATCH_SIZE, verbose=0)
agreeing = np.sum(trained.argmax(axis=1) == reloaded.argmax(axis=1))
print(f"{options.output} on numpy gives the same class for {agreeing} of {len(sample)} images.")
print(f"Largest difference in a probability: {np.abs(trained - reloaded).max():.1e}")
