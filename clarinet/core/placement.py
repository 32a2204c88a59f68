"""Choosing the device for a part of a program."""

from contextlib import AbstractContextManager

from clarinet import graph
from clarinet.backend import Backend, registry
from clarinet.core.tracing import state


def devices() -> list[str]:
    """The names of the devices that work with the backend in use, best first."""
    return registry.current().devices()


def device(name: str) -> AbstractContextManager[None]:
    """Inside `with device("gpu:1"):`, this thread's tensors, compiled functions and models compute on that device."""
    return graph.placed(backend_on(name))


def backend_on(name: str) -> Backend:
    if not isinstance(name, str):
        raise TypeError(f'A device is named by a string such as "gpu:0", but got {name!r}.')
    current = registry.current()
    backend = current.on(name)
    if state.trace and backend is not current:
        raise ValueError(f"A compiled function runs on one device, here {current.device_name}, but asked for {name!r}.")
    return backend
