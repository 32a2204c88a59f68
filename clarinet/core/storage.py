"""Memory that follows the backend in use."""

import threading
from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from clarinet.backend.interface import Array, Backend

_moving = threading.Lock()


class Storage:
    """An array on one backend, or on the host (`backend` is None) until something computes with it."""

    __slots__ = ("array", "backend")

    def __init__(self, array: Array, backend: Backend | None = None) -> None:
        self.array = array
        self.backend = backend

    def numpy(self) -> NDArray[Any]:
        with _moving:
            array, backend = self.array, self.backend
        return backend.download(array) if backend else array.copy()

    def copy(self) -> "Storage":
        return Storage(self.backend.copy(self.array) if self.backend else self.array, self.backend)

    def write(self, value: NDArray[Any]) -> None:
        """Takes ownership of `value`."""
        if self.backend:
            self.backend.write(self.array, value)
        else:
            self.array = value


def arrays_on(backend: Backend, storages: Sequence[Storage]) -> list[Array]:
    """Each storage's array. Those that are elsewhere move to `backend` together."""
    with _moving:
        if absent := list(dict.fromkeys(storage for storage in storages if storage.backend is not backend)):
            values = [s.backend.download(s.array) if s.backend else s.array for s in absent]
            for storage, array in zip(absent, backend.upload(values), strict=True):
                storage.array, storage.backend = array, backend
        return [storage.array for storage in storages]
