"""The base of initializers, and those that draw nothing."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from clarinet import config
from clarinet.core.tensor import host_array
from clarinet.graph import Shape, dtypes
from clarinet.serialization import Configurable


class Initializer(Configurable):
    """Gives a weight its first value. Ours compute on the host, so building a model needs no device.

    A subclass defines `__call__`, and may return an array or a tensor.
    """

    def __call__(self, shape: Sequence[int], dtype: Any = None) -> NDArray[Any]:
        return host_array(self._values(tuple(shape)), dtypes.standardize(dtype or config.floatx()))

    def _values(self, shape: Shape) -> NDArray[Any]:
        raise NotImplementedError(f"{type(self).__name__} must define `__call__(shape, dtype=None)`.")

    def clone(self) -> Self:
        """A new initializer with the same arguments. Unless one of them is a seed, it draws other numbers."""
        return self.from_config(self.get_config())


class Constant(Initializer):
    """Fills a weight with `value`: a number, or an array that broadcasts to the weight's shape."""

    def __init__(self, value: ArrayLike = 0.0) -> None:
        self.value = value

    def _values(self, shape: Shape) -> NDArray[Any]:
        value = np.asarray(self.value)
        try:
            return np.broadcast_to(value, shape)
        except ValueError:
            raise ValueError(f"A constant of shape {value.shape} cannot fill a weight of shape {shape}.") from None


class Zeros(Initializer):
    """Fills a weight with zeros."""

    def _values(self, shape: Shape) -> NDArray[Any]:
        return np.zeros(shape, bool)


class Ones(Initializer):
    """Fills a weight with ones."""

    def _values(self, shape: Shape) -> NDArray[Any]:
        return np.ones(shape, bool)


class Identity(Initializer):
    """A matrix with `gain` on its diagonal."""

    def __init__(self, gain: float = 1.0) -> None:
        self.gain = gain

    def _values(self, shape: Shape) -> NDArray[Any]:
        if len(shape) != 2:
            raise ValueError(f"Identity initializes matrices, but got shape {shape}.")
        return self.gain * np.eye(shape[0], shape[1])
