"""Which backend and device compute, and in what precision. Each can change while the program runs."""

import importlib
from typing import Any

from clarinet import settings
from clarinet.backend import registry
from clarinet.backend.registry import register as register_backend
from clarinet.graph import dtypes

__all__ = [
    "backend",
    "device",
    "epsilon",
    "floatx",
    "image_data_format",
    "matmul_precision",
    "register_backend",
    "set_backend",
    "set_device",
    "set_epsilon",
    "set_floatx",
    "set_image_data_format",
    "set_matmul_precision",
]

_floatx = "float32"
_epsilon = 1e-7
_image_data_format = "channels_last"


def backend() -> str:
    """The name of the backend in use."""
    return registry.current().name


def set_backend(backend: str | None) -> None:
    """Computes on "opencl", "numpy" or a registered backend from now on. `None` withdraws the choice."""
    registry.choose("backend", backend)


def device() -> str:
    """The name of the device in use, such as "gpu:0"."""
    return registry.current().device_name


def set_device(name: str | None) -> None:
    """Computes on a device that `python -m clarinet` lists: "gpu", "cpu:1", or a part of its description."""
    registry.choose("device", name)


def matmul_precision() -> str:
    return settings.get("matmul_precision")


def set_matmul_precision(precision: str | None) -> None:
    """With "tf32", float32 products may use tensor cores, as in Keras. With "float32", they are strict."""
    registry.choose("matmul_precision", precision)


def floatx() -> str:
    """The dtype of new layers, and of tensors made from Python floats."""
    return _floatx


def set_floatx(value: str) -> None:
    global _floatx
    if value not in dtypes.FLOATS:
        raise ValueError(f"floatx must be one of {', '.join(dtypes.FLOATS)}, but got {value!r}.")
    _floatx = value


def epsilon() -> float:
    """The small number that keeps divisors and logarithms away from zero."""
    return _epsilon


def set_epsilon(value: float) -> None:
    global _epsilon
    _epsilon = value


def image_data_format() -> str:
    return _image_data_format


def set_image_data_format(data_format: str) -> None:
    global _image_data_format
    if data_format not in ("channels_last", "channels_first"):
        raise ValueError(f'The data format must be "channels_last" or "channels_first", but got {data_format!r}.')
    _image_data_format = data_format


def __getattr__(name: str) -> Any:
    """Keras offers the dtype policy here too. It is kept in a room that imports this one."""
    if name not in ("dtype_policy", "set_dtype_policy"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module("clarinet.mixed_precision"), name)
