"""Fits a softmax classifier to scikit-learn's handwritten digits, with a training loop written by hand."""

from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

import clarinet
from clarinet import ops

pixels, labels = load_digits(return_X_y=True)
parts = train_test_split(pixels.astype("float32") / 16, labels, test_size=0.2, random_state=0)
x_train, x_test, y_train, y_test = map(ops.array, parts)

weights, bias = clarinet.Variable(ops.zeros((64, 10))), clarinet.Variable(ops.zeros(10))


@clarinet.function
def step(x, y):
    with clarinet.GradientTape() as tape:
        loss = ops.mean(ops.sparse_categorical_crossentropy(y, x @ weights + bias, from_logits=True))
    for variable, gradient in zip([weights, bias], tape.gradient(loss, [weights, bias]), strict=True):
        variable.assign_sub(2 * gradient)
    return loss


for count in range(1, 501):
    loss = step(x_train, y_train)
    if count % 100 == 0:
        print(f"Step {count}: loss {loss:.4f}")

print(f"Test accuracy: {ops.mean(ops.argmax(x_test @ weights + bias, axis=1) == y_test):.3f}")
