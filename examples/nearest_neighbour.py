"""Labels each of scikit-learn's handwritten digits as the nearest digit of the training set is labelled."""

from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

from clarinet import ops

pixels, labels = load_digits(return_X_y=True)
parts = train_test_split(pixels.astype("float32"), labels, test_size=0.2, random_state=0)
x_train, x_test, y_train, y_test = map(ops.array, parts)

# The differences, of shape (test, train, pixel), are fused into their sum and never stored.
distances = ops.sum(ops.abs(x_test[:, None] - x_train), axis=-1)
guesses = y_train[ops.argmin(distances, axis=1)]

print(f"Test accuracy: {ops.mean(guesses == y_test):.3f}")
