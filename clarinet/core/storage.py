"""Memory that is wherever it is needed."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from clarinet.backend.interface import Array, Backend


class Storage:
    """One value, with an array on each backend that has read it. Until one does, it is on the host, under None.

    A reader adds its array to the table of `arrays`, and a writer replaces the table once its work is queued. So a
    copy that was made too early lands in a table that nobody holds, and no thread waits for another's device.
    """

    __slots__ = ("arrays",)

    def __init__(self, array: Array, backend: Backend | None = None) -> None:
        self.arrays = {backend: array}

    @property
    def home(self) -> tuple[Backend | None, Array]:
        """The backend that wrote the value, or read it first, and its array."""
        return _first(self.arrays)

    def numpy(self) -> NDArray[Any]:
        backend, array = self.home
        return backend.download(array) if backend else array.copy()

    def copy(self) -> "Storage":
        backend, array = self.home
        return Storage(backend.copy(array) if backend else array, backend)

    def write(self, value: NDArray[Any]) -> None:
        """Takes ownership of `value`."""
        backend, array = self.home
        if backend:
            backend.write(array, value)
        self.arrays = {backend: array if backend else value}


def _first(table: dict[Backend | None, Array]) -> tuple[Backend | None, Array]:
    return next(iter(table.copy().items()))  # Another thread may be adding to the table.


def arrays_on(backend: Backend, storages: Sequence[Storage]) -> list[Array]:
    """Each storage's array. Those that `backend` lacks are copied to it together."""
    try:
        return [storage.arrays[backend] for storage in storages]
    except KeyError:
        tables = {storage: storage.arrays for storage in storages}
    absent = [table for table in tables.values() if backend not in table]
    values = [home.download(array) if home else array for home, array in map(_first, absent)]
    for table, array in zip(absent, backend.upload(values), strict=True):
        table.setdefault(backend, array)
        table.pop(None, None)
    return [tables[storage][backend] for storage in storages]


def overwritten(backend: Backend, storages: Sequence[Storage], arrays: Sequence[Array]) -> None:
    """Notes that work is queued which updates these arrays in place, so that all other copies are stale."""
    for storage, array in zip(storages, arrays, strict=True):
        storage.arrays = {backend: array}
