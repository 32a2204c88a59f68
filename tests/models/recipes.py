"""Small models and their data, written once for Clarinet and for Keras."""

import numpy as np

import clarinet
from tests.checks import normal

ROWS = 20


def labels(classes, rows=ROWS):
    return np.random.default_rng(classes).integers(0, classes, rows)


def mlp(k):
    layers = k.layers.Dense(8, activation="tanh", kernel_regularizer="l2"), k.layers.Dense(3, activation="softmax")
    settings = {"loss": "sparse_categorical_crossentropy", "metrics": ["accuracy"]}
    return k.Sequential([k.Input((5,)), *layers]), settings, {"x": normal(ROWS, 5), "y": labels(3)}


def weighted(k):
    model = k.Sequential([k.Input((5,)), k.layers.Dense(1, activation="sigmoid")])
    settings = {"loss": "binary_crossentropy", "metrics": ["accuracy"], "weighted_metrics": ["accuracy", "mae"]}
    return model, settings, {"x": normal(ROWS, 5), "y": labels(2), "sample_weight": np.abs(normal(ROWS))}


def class_weighted(k):
    model, settings, data = mlp(k)
    return model, settings, data | {"class_weight": {0: 3.0, 2: 0.5}, "validation_split": 0.2}


def convnet(k):
    inputs = k.Input((7, 7, 2))
    x = k.layers.BatchNormalization()(k.layers.Conv2D(4, 3, padding="same", use_bias=False)(inputs))
    x = k.layers.Flatten()(k.layers.MaxPooling2D()(k.layers.ReLU()(x)))
    settings = {"loss": k.losses.CategoricalCrossentropy(from_logits=True), "metrics": ["acc"]}
    data = {"x": normal(ROWS, 7, 7, 2), "y": np.eye(3)[labels(3)]}
    return k.Model(inputs, k.layers.Dense(3)(x)), settings, data


def branching(k):
    left, right = k.Input((5,), name="left"), k.Input((5,), name="right")
    shared = k.layers.Dense(4, activation="relu")
    x = k.layers.Concatenate()([shared(left), 2 * shared(right) - 1])
    model = k.Model([left, right], [k.layers.Dense(1, name="size")(x), k.layers.Dense(3, "softmax", name="kind")(x)])
    settings = {
        "loss": {"size": "mse", "kind": "sparse_categorical_crossentropy"},
        "loss_weights": {"size": 0.5, "kind": 2.0},
        "metrics": {"size": ["mae"], "kind": ["accuracy"]},
    }
    x = {"left": normal(ROWS, 5), "right": normal(ROWS, 5, seed=1)}
    return model, settings, {"x": x, "y": [normal(ROWS), labels(3)]}


RECIPES = [(mlp, "sgd"), (mlp, "adam"), (weighted, "rmsprop"), (class_weighted, "sgd"), (convnet, "adam")]
RECIPES += [(branching, "rmsprop")]


def compiled(recipe=mlp, optimizer="sgd", k=clarinet, **options):
    """The model, with the same weights in every library, and the arguments of its `fit`."""
    model, settings, data = recipe(k)
    model.set_weights([0.3 * normal(*w.shape) if w.ndim > 1 else w for w in model.get_weights()])
    model.compile(optimizer, **settings | options)
    return model, data | {"batch_size": 8, "verbose": 0}


def trained(recipe, optimizer, k=clarinet, shuffle=False, **options):
    """The logs of two epochs, and the weights after them."""
    model, data = compiled(recipe, optimizer, k, **options)
    return model.fit(**data, epochs=2, shuffle=shuffle).history, model.get_weights()
