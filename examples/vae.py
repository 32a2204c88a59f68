"""Trains a variational autoencoder with its own `train_step` on handwritten digits, and draws what it has learned."""

import argparse

import numpy as np
from sklearn.datasets import load_digits

import clarinet as keras
from clarinet import layers, ops

LATENT = 2
GRID = 12

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--epochs", type=int, default=100)
parser.add_argument("--output", default="latent.png", help="default: %(default)s")
options = parser.parse_args()

keras.utils.set_random_seed(0)


class VAE(keras.Model):
    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.encoder = keras.Sequential([layers.Dense(128, activation="relu"), layers.Dense(2 * LATENT)])
        self.decoder = keras.Sequential([layers.Dense(128, activation="relu"), layers.Dense(64, activation="sigmoid")])
        self.seeds = keras.random.SeedGenerator()
        self.reconstruction = keras.metrics.Mean(name="reconstruction")
        self.divergence = keras.metrics.Mean(name="divergence")

    @property
    def metrics(self):
        return [self.reconstruction, self.divergence]

    def train_step(self, pixels):
        with keras.GradientTape() as tape:
            mean, log_variance = ops.split(self.encoder(pixels), 2, axis=1)
            code = mean + ops.exp(log_variance / 2) * keras.random.normal(mean.shape, seed=self.seeds)
            reconstruction = ops.sum(ops.binary_crossentropy(pixels, self.decoder(code)), axis=1)
            divergence = ops.sum(ops.square(mean) + ops.exp(log_variance) - log_variance - 1, axis=1) / 2
            loss = ops.mean(reconstruction + divergence)
        self.optimizer.apply(tape.gradient(loss, self.trainable_weights), self.trainable_weights)
        self.reconstruction.update_state(reconstruction)
        self.divergence.update_state(divergence)
        return self.get_metrics_result()


vae = VAE()
vae.compile(keras.optimizers.Adam(0.003))
history = vae.fit(load_digits().data[:1792] / 16, batch_size=64, epochs=options.epochs).history

axis = np.linspace(-2, 2, GRID)
codes = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, LATENT)
sheet = vae.decoder.predict_on_batch(codes).reshape(GRID, GRID, 8, 8).swapaxes(1, 2).reshape(8 * GRID, 8 * GRID, 1)
keras.utils.save_img(options.output, sheet)
print(f"Wrote {options.output}. Nats an image: {history['reconstruction'][-1] + history['divergence'][-1]:.1f}")
