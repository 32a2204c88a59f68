"""What scripts call between one model and the next."""

import gc
from typing import Any

from clarinet import mixed_precision
from clarinet.core import KerasTensor
from clarinet.serialization import reset_names


def clear_session(free_memory: bool = True) -> None:
    """Restarts the numbering of layer names and resets the dtype policy. `free_memory` collects dropped models."""
    reset_names()
    mixed_precision.set_dtype_policy(None)
    if free_memory:
        gc.collect()


def is_keras_tensor(x: Any) -> bool:
    return isinstance(x, KerasTensor)
