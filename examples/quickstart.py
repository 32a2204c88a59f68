"""Trains a small convnet on scikit-learn's handwritten digits, saves it, and loads it again."""

import tempfile
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

import clarinet as keras
from clarinet import layers

keras.utils.set_random_seed(0)

digits = load_digits()
images = digits.images[..., np.newaxis] / 16
x_train, x_test, y_train, y_test = train_test_split(images, digits.target, test_size=0.2, random_state=0)

model = keras.Sequential(
    [
        keras.Input((8, 8, 1)),
        layers.Conv2D(32, 3, activation="relu"),
        layers.MaxPooling2D(),
        layers.Flatten(),
        layers.Dropout(0.2),
        layers.Dense(10, activation="softmax"),
    ]
)
model.compile(keras.optimizers.Adam(0.01), "sparse_categorical_crossentropy", metrics=["accuracy"])
model.fit(x_train, y_train, epochs=10)

with tempfile.TemporaryDirectory() as folder:
    path = Path(folder) / "digits.h5"
    model.save(path)
    reloaded = keras.models.load_model(path)

accuracy = np.mean(reloaded.predict(x_test, verbose=0).argmax(axis=1) == y_test)
print(f"Backend: {keras.config.backend()}, device: {keras.config.device()}")
print(f"Test accuracy of the reloaded model: {accuracy:.3f}")
