"""Trains a model whose activation, x + sin(x)^2, is written in OpenCL C together with its gradient."""

import numpy as np

import clarinet
from clarinet import layers

snake_gradient = clarinet.Kernel(
    "snake_gradient",
    ["upstream", "x"],
    "out[i] = upstream[i] * (1 + sin(2 * x[i]));",
    reference=lambda upstream, x: upstream * (1 + np.sin(2 * x)),
)
snake = clarinet.Kernel(
    "snake",
    ["x"],
    "out[i] = x[i] + sin(x[i]) * sin(x[i]);",
    gradient=lambda upstream, result, x: snake_gradient(upstream, x),
    reference=lambda x: x + np.sin(x) ** 2,
)


class Snake(layers.Layer):
    def call(self, x):
        return snake(x)


clarinet.utils.set_random_seed(0)
x = np.linspace(-3, 3, 512, dtype="float32")[:, None]
y = np.sin(3 * x)

frequencies = layers.Dense(32, kernel_initializer=clarinet.initializers.RandomNormal(stddev=1))
model = clarinet.Sequential([clarinet.Input((1,)), frequencies, Snake(), layers.Dense(1)])
model.compile(clarinet.optimizers.Adam(0.01), "mse")
model.fit(x, y, epochs=100, verbose=0)
print(f"Mean squared error: {model.evaluate(x, y, verbose=0):.4f}")
