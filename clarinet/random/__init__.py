"""Random tensors, drawn on the device. One seed gives the same stream on every backend."""

from clarinet.core import SeedGenerator
from clarinet.random.distributions import (
    beta,
    binomial,
    categorical,
    dropout,
    gamma,
    normal,
    randint,
    shuffle,
    truncated_normal,
    uniform,
)
