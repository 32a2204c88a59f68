"""Gives a loop its batches, epoch by epoch: from arrays that stay on the device, or as a stream."""

import collections
import functools
import itertools
import math
import sys
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sized
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np
import optree
from numpy.typing import NDArray

from clarinet import graph
from clarinet.core import Tensor, Variable
from clarinet.data.arrays import Templates, unpack_x_y_sample_weight
from clarinet.data.prefetch import prefetched
from clarinet.data.py_dataset import PyDataset
from clarinet.data.table import Table, all_finite, wrapped

DEFAULT_BATCH_SIZE = 32
PREFETCH_DEPTH = 2

Shuffler = Callable[[], np.random.Generator]  # Gives the generator for the next pass.


class Given(NamedTuple):
    """A batch that is passed to its step."""

    data: Any

    def batch(self, cursor: Variable) -> Any:
        return self.data


class Resident(NamedTuple):
    """Whole arrays, from which a step picks `size` rows of batch number `cursor` on the device."""

    data: Any
    order: Tensor | None
    batch_size: int
    size: int

    def batch(self, cursor: Variable) -> Any:
        rows = graph.broadcast(cursor.value.node * self.batch_size, (self.size,)) + graph.iota(self.size)
        if self.order is not None:
            rows = graph.take(self.order.node, rows)
        return optree.tree_map(lambda x: Tensor(graph.take(x.node, rows)), self.data)


Source = Given | Resident
Runs = Generator[tuple[Source, int], None, None]  # Each source, with the number of steps that it serves.


class Feed(ABC):
    """A pass over the data has `length` batches, if that is known. An epoch is one pass, or `limit` batches of one."""

    def __init__(self, length: int | None, limit: int | None) -> None:
        self.length, self.limit = length, limit
        self.position = 0  # Batches of this pass that were handed out.
        self.finished = True

    @property
    def steps(self) -> int | None:
        return self.limit or self.length

    def begin(self, resume: bool = False) -> int:
        """Starts an epoch and returns its first position. With `resume`, it goes on with an unfinished pass."""
        if self.finished or not resume:
            self.position, self.finished = 0, False
            self._start_pass()
        return self.position

    def seek(self, position: int, finished: bool) -> Source:
        """Starts a pass as if `position` batches of it, at least one, had been handed out. Returns the first."""
        self.begin()
        with closing(self._runs(range(1))) as runs:
            first, _ = next(runs)
        self.position, self.finished = position, finished
        return first

    def epoch(self, done: int = 0) -> Runs:
        """The rest of an epoch of which `done` steps have run."""
        wanted = self.position + self.limit - done if self.limit else sys.maxsize
        if positions := range(self.position, min(wanted, self.length or wanted)):
            with closing(self._runs(positions)) as runs:
                for source, steps in runs:
                    self.position += steps
                    yield source, steps
        self.finished = self.position < wanted or self.position == self.length
        if self.position < wanted:
            if not self.position:
                raise ValueError(
                    "The data gave no batch. A generator lasts for one pass: for several epochs, make it endless and "
                    "pass `steps_per_epoch`."
                )
            if self.limit:
                warnings.warn(f"The data ran out {wanted - self.position} steps before the epoch's end.", stacklevel=2)

    @abstractmethod
    def _start_pass(self) -> None: ...

    @abstractmethod
    def _runs(self, positions: range) -> Runs: ...

    @abstractmethod
    def is_finite(self, position: int) -> bool:
        """Whether a batch of this pass is free of NaNs and infinities."""


class TableFeed(Feed):
    """Cuts a table into batches. It stays on the device if it is `resident`, and is otherwise read batch by batch."""

    def __init__(
        self, table: Table, batch_size: int, limit: int | None, shuffler: Shuffler | None, mix: bool, resident: bool
    ) -> None:
        super().__init__(math.ceil(len(table) / batch_size), limit)
        self.table, self.batch_size = table, batch_size
        self.whole, self.rest = divmod(len(table), batch_size)
        self.shuffler, self.mix = shuffler, mix
        self.order: NDArray[np.int32] | None = None
        self.data = table.tensors(table.read()) if resident else None

    def _start_pass(self) -> None:
        if self.shuffler:
            self.order = self.shuffler().permutation(len(self.table)).astype("int32")
            if not self.mix:  # Each row stays in its batch.
                self.order = self.order[np.argsort(self.order // self.batch_size, kind="stable")]

    def _read(self, position: int) -> list[NDArray[Any]]:
        rows = slice(position * self.batch_size, (position + 1) * self.batch_size)
        return self.table.read(rows if self.order is None else self.order[rows])

    def _runs(self, positions: range) -> Runs:
        if self.data is None:
            is_slow = self.order is not None or any(column.streams for column in self.table.columns)
            with closing(prefetched(self._read, positions, PREFETCH_DEPTH, workers=int(is_slow))) as batches:
                yield from ((Given(self.table.tensors(arrays)), 1) for arrays in batches)
            return
        order = None if self.order is None else wrapped(self.order)
        if steps := min(positions.stop, self.whole) - positions.start:
            yield Resident(self.data, order, self.batch_size, self.batch_size), steps
        if positions.stop > self.whole:
            yield Resident(self.data, order, self.batch_size, self.rest), 1

    def blocks(self, span: int) -> Runs:
        """The pass's other whole batches, in their order, `span` to an upload."""
        size = self.batch_size
        while steps := min(span, self.whole - self.position):
            arrays = self.table.read(slice(self.position * size, (self.position + steps) * size))
            if steps < span:  # No step reads the filling; it only gives every block one shape.
                arrays = [np.resize(array, (span * size, *array.shape[1:])) for array in arrays]
            self.position += steps
            yield Resident(self.table.tensors(arrays), None, size, size), steps

    def is_finite(self, position: int) -> bool:
        return all_finite(self._read(position))


class _Prepared(NamedTuple):
    data: Any
    is_finite: bool


class StreamFeed(Feed):
    """Batches that the user's code makes."""

    def __init__(self, length: int | None, limit: int | None, tabled: Callable[[Any], Table]) -> None:
        super().__init__(length, limit)
        self.tabled = tabled
        self.not_finite: set[int] = set()

    def _start_pass(self) -> None:
        self.not_finite.clear()

    def _prepare(self, batch: Any) -> _Prepared:
        table = self.tabled(batch)
        arrays = [np.array(array) for array in table.read()]  # The user's code may refill its buffers.
        return _Prepared(table.tensors(arrays), all_finite(arrays))

    @abstractmethod
    def _batches(self, positions: range) -> Generator[_Prepared | None, None, None]:
        """None marks the end of the data."""

    def _runs(self, positions: range) -> Runs:
        with closing(self._batches(positions)) as batches:
            for position, batch in enumerate(batches, positions.start):
                if batch is None:
                    return
                if not batch.is_finite:
                    self.not_finite.add(position)
                yield Given(batch.data), 1

    def is_finite(self, position: int) -> bool:
        return position not in self.not_finite


class IterableFeed(StreamFeed):
    def __init__(self, batches: Iterable[Any], limit: int | None, tabled: Callable[[Any], Table]) -> None:
        try:
            length = len(batches) if isinstance(batches, Sized) else None
        except TypeError:  # Loaders have `__len__` even when what they load does not.
            length = None
        super().__init__(length, limit, tabled)
        self.iterable = batches
        self.iterator: Iterator[Any]

    def _start_pass(self) -> None:
        super()._start_pass()
        self.iterator = iter(self.iterable)

    def seek(self, position: int, finished: bool) -> Source:
        first = super().seek(position, finished)
        if not finished:
            collections.deque(itertools.islice(self.iterator, position - 1), maxlen=0)
        return first

    def _next(self, position: int) -> _Prepared | None:
        return next(map(self._prepare, self.iterator), None)

    def _batches(self, positions: range) -> Generator[_Prepared | None, None, None]:
        return prefetched(self._next, positions, PREFETCH_DEPTH)


class PyDatasetFeed(StreamFeed):
    def __init__(
        self, dataset: PyDataset, limit: int | None, tabled: Callable[[Any], Table], shuffler: Shuffler | None
    ) -> None:
        super().__init__(dataset.num_batches, limit, tabled)
        if self.length == 0:
            raise ValueError(f"{type(dataset).__name__} has no batches.")
        if self.steps is None:
            raise ValueError(f"{type(dataset).__name__} is endless: give it `__len__`, or pass a number of steps.")
        self.dataset, self.shuffler = dataset, shuffler
        self.order: list[int] | None = None

    def _start_pass(self) -> None:
        super()._start_pass()
        self.length = self.dataset.num_batches
        if self.shuffler and self.length:
            self.order = self.shuffler().permutation(self.length).tolist()

    def _item(self, index: int) -> _Prepared:
        return self._prepare(self.dataset[index])

    def _batches(self, positions: range) -> Generator[_Prepared | None, None, None]:
        dataset = self.dataset
        indices = positions if self.order is None else self.order[positions.start : positions.stop]
        dataset.on_epoch_begin()
        if dataset.use_multiprocessing:
            items = prefetched(dataset.__getitem__, indices, dataset.max_queue_size, dataset.workers, processes=True)
            with closing(items):
                yield from map(self._prepare, items)
        else:
            yield from prefetched(self._item, indices, dataset.max_queue_size, dataset.workers)
        dataset.on_epoch_end()


def open_feed(
    data: Table | Iterable[Any],
    templates: Templates,
    batch_size: int | None,
    steps: int | None,
    resident_bytes: int,
    shuffler: Shuffler | None = None,
    mix: bool = True,
    class_weight: Mapping[int, float] | None = None,
) -> Feed:
    """The feed for a table or a stream. A table stays on the device if no array takes more than `resident_bytes`."""
    for name, count in (("`batch_size`", batch_size), ("A number of steps", steps)):
        if count is not None and not (isinstance(count, int | np.integer) and count > 0):
            raise ValueError(f"{name} must be a positive integer, but got {count!r}.")
    if isinstance(data, Table):
        if not len(data):
            raise ValueError("There is no data: x has no rows.")
        batch_size = int(batch_size or (math.ceil(len(data) / steps) if steps else DEFAULT_BATCH_SIZE))
        return TableFeed(data, batch_size, steps, shuffler, mix, data.fits(resident_bytes))
    tabled = functools.partial(_tabled, templates=templates, class_weight=class_weight)
    if isinstance(data, PyDataset):
        return PyDatasetFeed(data, steps, tabled, shuffler)
    return IterableFeed(data, steps, tabled)


def _tabled(batch: Any, templates: Templates, class_weight: Mapping[int, float] | None) -> Table:
    return Table(*unpack_x_y_sample_weight(batch), templates, class_weight)
