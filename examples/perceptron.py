"""Trains a deep perceptron on scikit-learn's handwritten digits, with dropout and a decaying learning rate."""

import argparse

from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

import clarinet as keras
from clarinet import layers

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--epochs", type=int, default=30)
parser.add_argument("--plot", metavar="FILE", help="where to draw the learning curves")
options = parser.parse_args()

keras.utils.set_random_seed(0)

x_train, x_test, y_train, y_test = train_test_split(*load_digits(return_X_y=True), train_size=1408, random_state=0)

model = keras.Sequential([keras.Input((64,)), layers.Rescaling(1 / 16)])
for width in (256, 128, 64):
    model.add(layers.Dense(width, activation="relu"))
    model.add(layers.Dropout(0.2))
model.add(layers.Dense(10, activation="softmax"))

rate = keras.optimizers.schedules.ExponentialDecay(0.003, decay_steps=400, decay_rate=0.5)
model.compile(keras.optimizers.Adam(rate), "sparse_categorical_crossentropy", metrics=["accuracy"])
history = model.fit(
    x_train, y_train, epochs=options.epochs, validation_data=(x_test, y_test), validation_batch_size=len(x_test)
)

if options.plot:
    history.plot(options.plot)
print(f"Test accuracy: {history.history['val_accuracy'][-1]:.3f}")
