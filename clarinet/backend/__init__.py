"""Where graphs run: the interface that a backend fills, and the registry that picks one."""

import importlib
from typing import Any

from clarinet.backend.interface import Backend, Executable, Watch

# What Keras offers under this path. It is made in rooms that import this one, so it is looked up on first use.
_KERAS_NAMES = {
    "config": (
        "backend",
        "epsilon",
        "floatx",
        "image_data_format",
        "set_epsilon",
        "set_floatx",
        "set_image_data_format",
    ),
    "utils": ("clear_session", "is_keras_tensor", "standardize_dtype"),
}


def __getattr__(name: str) -> Any:
    for room, names in _KERAS_NAMES.items():
        if name in names:
            return getattr(importlib.import_module(f"clarinet.{room}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
