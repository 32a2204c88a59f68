"""What an exact resume needs and Keras does not store: the places of the random streams, and recurrent states.

All of it lies in one group that Keras never opens. What a file lacks stays as it is in the model.
"""

import posixpath
from collections.abc import Iterator
from typing import Any

import numpy as np
import optree
from numpy.typing import NDArray

from clarinet.core import SeedGenerator, Variable
from clarinet.layers import RNN, Layer
from clarinet.saving.hdf5 import Reader, Writer
from clarinet.saving.owners import owners

GROUP = "__clarinet__"  # Keras skips attributes that start with two underscores, so no layer has this path.
_SHUFFLE = f"{GROUP}/shuffle"


def write(file: Writer, model: Any) -> None:
    for path, variable in _variables(model):
        file.array(path, variable)
    if hasattr(model, "shuffle_seed"):
        file.array(_SHUFFLE, np.array([model.shuffle_seed, model.shuffle_count], "uint64"))


def read(file: Reader) -> dict[str, NDArray[Any]]:
    return {path: file.array(path) for path in file.datasets if path.startswith(f"{GROUP}/")}


def restore(model: Any, values: dict[str, NDArray[Any]]) -> None:
    if _SHUFFLE in values and hasattr(model, "shuffle_seed"):
        model.shuffle_seed, model.shuffle_count = map(int, values[_SHUFFLE])
    for path, variable in _variables(model):
        # Recurrent states have another shape in a model for another batch size, where they mean nothing.
        if path in values and (values[path].shape, values[path].dtype.name) == (variable.shape, variable.dtype):
            variable.assign(values[path])


def _variables(model: Any) -> Iterator[tuple[str, Variable]]:
    for path, owner in owners(model).items():
        for attribute, value in vars(owner).items():
            members = optree.tree_leaves(value) if isinstance(owner, Layer) else []
            variables = [member.state for member in members if isinstance(member, SeedGenerator)]
            if isinstance(owner, RNN) and attribute == "states":
                variables = members
            for number, variable in enumerate(variables):
                yield posixpath.join(GROUP, "state", path, attribute, str(number)), variable
