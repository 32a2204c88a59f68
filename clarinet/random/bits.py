"""Random bits: a hash of each element's position, so that they fuse and are the same on every backend."""

import math

import numpy as np

from clarinet import graph, ops
from clarinet.core import SeedGenerator, Tensor, seeds
from clarinet.graph import Shape, dtypes
from clarinet.ops.arguments import float_info, wide_dtype

Seed = int | SeedGenerator | Tensor | None


def float_dtype(dtype: str) -> str:
    """The dtype in which floats of `dtype` are drawn."""
    if dtype not in dtypes.FLOATS:
        raise ValueError(f"This distribution needs a float dtype, but got {dtype}. For integers, use `randint`.")
    return wide_dtype(dtype)


class Stream:
    """Independent draws from one seed.

    An integer gives the same draws each time; a SeedGenerator, or the global one for None, gives new ones.
    """

    def __init__(self, seed: Seed) -> None:
        if seed is None or isinstance(seed, SeedGenerator):
            pair = (seed or seeds.default_generator).next()
        elif isinstance(seed, int | np.integer):
            pair = ops.array([int(seed) % 2**32, 0], "uint32")
        elif isinstance(seed, Tensor) and seed.shape == (2,):
            pair = ops.cast(seed, "uint32")
        else:
            raise TypeError(f"A seed is an integer, a SeedGenerator or None, but got {seed!r}.")
        self._pair = [part.node for part in ops.unstack(pair)]
        self._keys = 0

    def _key(self, first: graph.Node, second: graph.Node) -> graph.Node:
        self._keys += 1
        salt = graph.constant(self._keys * 0x9E3779B9 % 2**32, (), "uint32")  # Steps of 2³² / the golden ratio.
        return graph.hashed(first, salt, second)

    def bits(self, shape: Shape) -> Tensor:
        """Uniform uint32."""
        counter = graph.reshape(graph.iota(math.prod(shape), "uint32"), shape)
        keys = self._key(*self._pair), self._key(*self._pair[::-1])
        return Tensor(graph.hashed(counter, *(graph.broadcast(key, shape) for key in keys)))

    def long_bits(self, shape: Shape) -> Tensor:
        """Uniform uint64."""
        return ops.cast(self.bits(shape), "uint64") << 32 | self.bits(shape)

    def uniform(self, shape: Shape, dtype: str) -> Tensor:
        """Uniform in [0, 1), with as many digits as `dtype` holds, in at least 32 bits."""
        working = float_dtype(dtype)
        digits = int(float_info(dtype).nmant) + 1
        whole = self.long_bits(shape) >> (64 - digits) if digits > 32 else self.bits(shape) >> (32 - digits)
        return ops.cast(whole, working) * 2.0**-digits

    def normal(self, shape: Shape, dtype: str) -> Tensor:
        """Standard normal, by the Box-Muller transform, in at least 32 bits."""
        dtype = float_dtype(dtype)
        radius = ops.sqrt(-2 * ops.log(1 - self.uniform(shape, dtype)))
        return radius * ops.cos(2 * math.pi * self.uniform(shape, dtype))
