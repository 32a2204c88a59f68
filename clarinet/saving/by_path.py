"""The layout of `.weights.h5`, also inside `.keras`: each object's own variables are at `<path>/vars/<number>`."""

import posixpath
import warnings
from typing import Any

import numpy as np

from clarinet.optimizers import Optimizer
from clarinet.saving import mismatch
from clarinet.saving.hdf5 import Reader, Writer
from clarinet.saving.owners import own_variables, owners


def write(file: Writer, model: Any, include_optimizer: bool = True) -> None:
    for path, owner in owners(model).items():
        if include_optimizer or not isinstance(owner, Optimizer):
            group = posixpath.join(path, "vars")
            file.label(group, owner.name)
            for name, value in own_variables(owner).items():
                file.array(f"{group}/{name}", value)


def read(file: Reader, model: Any, skip_mismatch: bool) -> None:
    groups = {posixpath.join(path, "vars"): owner for path, owner in owners(model).items()}
    for group, owner in groups.items():
        store = {name: file.stored(f"{group}/{name}") for name in file.members[group]}
        if isinstance(owner, Optimizer):
            mismatch.load_optimizer(owner, store)
        else:
            arrays = {name: np.asarray(value) for name, value in store.items()}  # Damage is never skipped.
            with mismatch.skipped_if(skip_mismatch):
                owner.load_own_variables(arrays)
    filled = {group for group, names in file.members.items() if names and posixpath.basename(group) == "vars"}
    if unused := sorted(group for group in filled - groups.keys() if "optimizer" not in group):
        warnings.warn(f"The model has no layer for the weights at {', '.join(unused)}.", stacklevel=2)
