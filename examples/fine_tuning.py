"""Learns the digits 0 to 4 from many pictures, then adapts that network to the digits 5 to 9 from few."""

import argparse

from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

import clarinet as keras
from clarinet import layers

BATCH_SIZE = 25

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--epochs", type=int, default=20, help="in each of the three stages (default: %(default)s)")
options = parser.parse_args()

keras.utils.set_random_seed(0)

digits = load_digits()
images, is_low = digits.images / 16, digits.target < 5
x_low, y_low = images[is_low][:900], digits.target[is_low][:900]
x_high, y_high = images[~is_low], digits.target[~is_low] - 5
x_few, x_test, y_few, y_test = train_test_split(x_high, y_high, train_size=100, random_state=0)


def train(model, rate, x, y):
    model.compile(keras.optimizers.Adam(rate), "sparse_categorical_crossentropy", metrics=["accuracy"])
    model.fit(x, y, BATCH_SIZE, options.epochs, verbose=0)


def report(stage):
    loss, accuracy = model.evaluate(x_test, y_test, batch_size=len(x_test), verbose=0)
    print(f"Loss and accuracy on new pictures, {stage}: {loss:.3f} {accuracy:.3f}")


base = keras.Sequential(
    [keras.Input((8, 8, 1)), layers.Conv2D(32, 3, activation="relu"), layers.MaxPooling2D(), layers.Flatten()]
)
train(keras.Sequential([base, layers.Dense(5, activation="softmax")]), 0.003, x_low, y_low)

# A new head learns alone at first, since its early gradients would undo what the base knows.
base.trainable = False
model = keras.Sequential([base, layers.Dense(5, activation="softmax")])
train(model, 0.01, x_few, y_few)
report("with the base frozen")

base.trainable = True
train(model, 0.003, x_few, y_few)
report("after fine-tuning")
