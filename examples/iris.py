"""Tells Fisher's three species of iris apart by four measurements."""

from sklearn.datasets import load_iris
from sklearn.model_selection import train_test_split

import clarinet as keras
from clarinet import layers

keras.utils.set_random_seed(0)

x_train, x_test, y_train, y_test = train_test_split(*load_iris(return_X_y=True), test_size=0.2, random_state=0)

standardize = layers.Normalization()
standardize.adapt(x_train)
model = keras.Sequential(
    [keras.Input((4,)), standardize, layers.Dense(16, activation="relu"), layers.Dense(3, activation="softmax")]
)
model.compile(keras.optimizers.Adam(0.01), "sparse_categorical_crossentropy", metrics=["accuracy"])
model.fit(x_train, y_train, batch_size=30, epochs=100, verbose=0)

loss, accuracy = model.evaluate(x_test, y_test, verbose=0)
print(f"Test accuracy: {accuracy:.3f}")
