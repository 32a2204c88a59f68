"""Turns the settings into a backend."""

import warnings
from collections.abc import Callable
from functools import cache

from clarinet import settings
from clarinet.backend.interface import Backend, NoDeviceError
from clarinet.backend.numpy import NumpyBackend
from clarinet.graph.node import placement

Factory = Callable[[str], Backend]

_current: Backend | None = None


def _opencl(device: str) -> Backend:
    from clarinet.backend.cl import open_backend  # Importing pyopencl takes longer than the rest of Clarinet.

    return open_backend(device)


def _numpy(device: str) -> Backend:
    return NumpyBackend()


def _auto(device: str) -> Backend:
    try:
        return _open("opencl", device)
    except NoDeviceError as error:
        if device != "auto":
            raise
        warnings.warn(f"Clarinet is running on NumPy, which is slow. {error}", stacklevel=2)
        return _open("numpy", device)


_FACTORIES: dict[str, Factory] = {"auto": _auto, "opencl": _opencl, "numpy": _numpy}


def register(name: str, factory: Factory) -> None:
    """Lets `set_backend(name)` choose the `clarinet.backend.Backend` that `factory(device)` returns."""
    if name in _FACTORIES:
        raise ValueError(f"There is already a backend named {name!r}.")
    _FACTORIES[name] = factory


@cache
def _open(name: str, device: str) -> Backend:
    if name not in _FACTORIES:
        raise ValueError(f"There is no backend named {name!r}; the choices are {', '.join(_FACTORIES)}.")
    return _FACTORIES[name](device)


def current() -> Backend:
    """The backend in use on this thread."""
    return placement.get() or default()


def default() -> Backend:
    """The backend that the settings choose. The first call opens it."""
    global _current
    if _current is None:
        if (precision := settings.get("matmul_precision")) not in ("tf32", "float32"):
            raise ValueError(f'The matmul precision must be "tf32" or "float32", but got {precision!r}.')
        _current = _open(settings.get("backend"), settings.get("device"))
    return _current


def choose(setting: str, value: str | None) -> None:
    """Changes a setting and opens the backend that it leads to. If that fails, the old choice stays."""
    global _current
    before = settings.chosen.get(setting, ""), _current
    settings.chosen[setting], _current = value or "", None
    try:
        if value:
            default()
    except BaseException:
        settings.chosen[setting], _current = before
        raise
