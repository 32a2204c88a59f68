"""Trains a strided convnet on scikit-learn's handwritten digits. Each run goes on from the file that the last saved."""

import argparse
from pathlib import Path

from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

import clarinet as keras
from clarinet import layers

BATCH_SIZE = 32

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--model", type=Path, default=Path("digits.keras"), help="default: %(default)s")
parser.add_argument("--epochs", type=int, default=5, help="how many more to train for (default: %(default)s)")
options = parser.parse_args()

keras.utils.set_random_seed(0)

digits = load_digits()
x_train, x_test, y_train, y_test = train_test_split(digits.images / 16, digits.target, train_size=1408, random_state=0)

if options.model.exists():
    model = keras.models.load_model(options.model)
else:
    model = keras.Sequential(
        [
            keras.Input((8, 8, 1)),
            layers.Conv2D(32, 3, strides=2, padding="same", activation="relu"),
            layers.Conv2D(64, 3, strides=2, padding="same", activation="relu"),
            layers.Flatten(),
            layers.Dropout(0.2),
            layers.Dense(10, activation="softmax"),
        ]
    )
    model.compile(keras.optimizers.Adam(0.005), "sparse_categorical_crossentropy", metrics=["accuracy"])

done = int(model.optimizer.iterations) // (len(x_train) // BATCH_SIZE)
checkpoint = keras.callbacks.ModelCheckpoint(options.model)
model.fit(x_train, y_train, BATCH_SIZE, epochs=done + options.epochs, initial_epoch=done, callbacks=[checkpoint])

loss, accuracy = model.evaluate(x_test, y_test, batch_size=len(x_test), verbose=0)
print(f"Test accuracy: {accuracy:.3f}")
