"""Random streams. They are counter-based, so every backend draws the same numbers from the same seed."""

import random

import numpy as np

from clarinet.core.tensor import Tensor
from clarinet.core.variable import Variable


class SeedGenerator:
    """A stream of seeds, whose position is a Variable: a compiled step draws new numbers each time it runs."""

    def __init__(self, seed: int | None = None, name: str | None = None) -> None:
        if seed is not None and not isinstance(seed, int | np.integer):
            raise TypeError(f"A seed is an integer or None, but got {seed!r}.")
        self.name = name or "seed_generator"
        self.state = Variable(np.zeros(2, "uint32"), trainable=False, name="seed_generator_state")
        self.reset(seed)

    def reset(self, seed: int | None) -> None:
        self.state.storage.write(np.array([_seed_or_draw(seed), 0], "uint32"))

    def next(self) -> Tensor:
        """The uint32 pair (seed, count of earlier draws)."""
        seed = self.state.value
        self.state.assign(seed + np.array([0, 1], "uint32"))
        return seed


def _seed_or_draw(seed: int | None) -> int:
    return random.getrandbits(32) if seed is None else int(seed) % 2**32


def host_generator(seed: int | None = None) -> np.random.Generator:
    """A generator for what the host draws: initial weights and the order of rows."""
    return np.random.default_rng(_seed_or_draw(seed))


def set_random_seed(seed: int) -> None:
    """Seeds Python, NumPy and Clarinet, so that a program repeats bit for bit on one device."""
    if not isinstance(seed, int | np.integer):
        raise TypeError(f"A seed is an integer, but got {seed!r}.")
    random.seed(int(seed))
    np.random.seed(seed)
    default_generator.state.release_readers()
    default_generator.reset(seed)


default_generator = SeedGenerator(random.SystemRandom().getrandbits(32))
