"""Data sets that users write as a class."""

import itertools
from collections.abc import Iterator
from typing import Any


class PyDataset:
    """Gives batch number `index` as `(x,)`, `(x, y)` or `(x, y, sample_weight)`.

    A subclass defines `__getitem__`, and `__len__` unless it is endless. `workers` threads, or processes if
    `use_multiprocessing`, keep up to `max_queue_size` batches ready.
    """

    workers = 1
    use_multiprocessing = False
    max_queue_size = 10

    def __init__(self, workers: int = 1, use_multiprocessing: bool = False, max_queue_size: int = 10) -> None:
        self.workers = workers
        self.use_multiprocessing = use_multiprocessing
        self.max_queue_size = max_queue_size

    def __getitem__(self, index: int) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define `__getitem__`, which returns one batch.")

    def __iter__(self) -> Iterator[Any]:
        count = self.num_batches
        return (self[index] for index in (itertools.count() if count is None else range(count)))

    @property
    def num_batches(self) -> int | None:
        return self.__len__() if hasattr(self, "__len__") else None

    def on_epoch_begin(self) -> None:
        """Called before each epoch's first batch is asked for."""

    def on_epoch_end(self) -> None:
        """Called after each epoch, when no worker is running."""
