"""What happens when stored variables do not fit a layer or an optimizer."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from clarinet.saving.owners import own_variables


@contextmanager
def skipped_if(skip_mismatch: bool) -> Iterator[None]:
    try:
        yield
    except (KeyError, ValueError) as error:
        if not skip_mismatch:
            raise
        warnings.warn(f"Some weights were not loaded: {error}", stacklevel=2)


def load_optimizer(optimizer: Any, store: dict[str, Any]) -> None:
    """The state of another optimizer is no reason to refuse a model's weights, so it only brings a warning."""
    wanted = own_variables(optimizer)
    if {name: x.shape for name, x in wanted.items()} == {name: x.shape for name, x in store.items()}:
        optimizer.load_own_variables(store)
    elif np.any(np.asarray(store.get("0", 0))):  # The count of steps: before the first, there is no state to lose.
        advice = "" if optimizer.built else " To resume, call `optimizer.build(model.trainable_variables)` first."
        warnings.warn(
            f'The state of optimizer "{optimizer.name}" was not loaded: '
            f"its {len(wanted)} variables do not match the {len(store)} in the file.{advice}",
            stacklevel=2,
        )
