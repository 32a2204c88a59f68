"""CIFAR and IMDB are published as pickles. These may hold arrays and plain values, and nothing that runs code."""

import pickle
from typing import IO, Any

import numpy as np


class _ArrayUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        allowed = {"ndarray": np.ndarray, "dtype": np.dtype, "_reconstruct": np.empty(0).__reduce__()[0]}
        if module.partition(".")[0] != "numpy" or name not in allowed:
            raise ValueError(f"it refers to {module}.{name}, but may hold only arrays.")
        return allowed[name]


def unpickle(file: IO[bytes]) -> Any:
    return _ArrayUnpickler(file, encoding="latin1").load()
