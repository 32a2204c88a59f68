"""Streams of samples or batches, with the methods that scripts call on a `tf.data.Dataset`."""

import collections
import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from typing import Any

import numpy as np
import optree
from numpy.typing import NDArray

from clarinet.core import host_generator
from clarinet.data.prefetch import prefetched
from clarinet.layers.arguments import count as checked_count

AUTOTUNE = -1
_DEFAULT_DEPTH = 2
_END = object()


class Values(np.ndarray[Any, Any]):
    """An array that also has a tensor's `numpy()`."""

    def numpy(self) -> Any:
        return np.asarray(self)[()]


class Dataset:
    """Gives arrays, or tuples or dicts of them, anew for each pass. Each method returns a new Dataset.

    `elements()` starts a pass, which has `length` elements if that is known. Arguments that only tune TensorFlow's
    speed, such as `num_parallel_calls`, change nothing.
    """

    class_names: list[str] | None
    file_paths: list[str]

    def __init__(self, elements: Callable[[], Iterable[Any]], length: int | None = None) -> None:
        self._elements, self._length = elements, length

    def __iter__(self) -> Iterator[Any]:
        return (optree.tree_map(lambda x: x.view(Values), element) for element in self.as_numpy_iterator())

    def as_numpy_iterator(self) -> Iterator[Any]:
        return (optree.tree_map(_array, element, is_leaf=_is_list) for element in self._elements())

    def __len__(self) -> int:
        if self._length is None:
            raise TypeError("The length of this Dataset is not known.")
        return self._length

    def __bool__(self) -> bool:
        return True

    def cardinality(self) -> Values:
        """The length, or -2 if that is not known."""
        return np.array(-2 if self._length is None else self._length).view(Values)

    def _derived(self, elements: Callable[[Iterator[Any]], Iterable[Any]], length: Callable[[int], Any]) -> "Dataset":
        known = None if self._length is None else int(length(self._length))
        return Dataset(lambda: elements(self.as_numpy_iterator()), known)

    def map(
        self, map_func: Callable[..., Any], num_parallel_calls: int | None = None, deterministic: bool | None = None
    ) -> "Dataset":
        """`map_func` of each element; a tuple is spread over its arguments. It may call layers and ops."""
        return Dataset(lambda: (_applied(map_func, element) for element in self), self._length)

    def filter(self, predicate: Callable[..., Any]) -> "Dataset":
        return Dataset(lambda: (element for element in self if _applied(predicate, element)))

    def take(self, count: int) -> "Dataset":
        """The first `count` elements, or all for -1."""
        if (count := int(count)) < 0:
            return self
        return self._derived(lambda elements: itertools.islice(elements, count), lambda length: min(length, count))

    def skip(self, count: int) -> "Dataset":
        """The elements after the first `count`, or none for -1."""
        if (count := int(count)) < 0:
            return self.take(0)
        return self._derived(lambda elements: itertools.islice(elements, count, None), lambda n: max(n - count, 0))

    def repeat(self, count: int | None = None) -> "Dataset":
        """`count` passes as one, or endlessly many."""
        endless = count is None or count < 0

        def passes() -> Iterator[Any]:
            for _ in itertools.count() if endless else range(count or 0):
                element = _END
                for element in self.as_numpy_iterator():
                    yield element
                if element is _END:
                    return

        return Dataset(passes, None if endless or self._length is None else self._length * (count or 0))

    def concatenate(self, dataset: "Dataset") -> "Dataset":
        length = None if self._length is None or dataset._length is None else self._length + dataset._length
        return Dataset(lambda: itertools.chain(self, dataset), length)

    def batch(self, batch_size: int, drop_remainder: bool = False, num_parallel_calls: int | None = None) -> "Dataset":
        size = checked_count("batch_size", batch_size)

        def batches(elements: Iterator[Any]) -> Iterator[Any]:
            while len(group := list(itertools.islice(elements, size))) >= (size if drop_remainder else 1):
                yield optree.tree_map(lambda *rows: np.stack(rows), *group)

        return self._derived(batches, lambda length: length // size if drop_remainder else math.ceil(length / size))

    def unbatch(self) -> "Dataset":
        def rows() -> Iterator[Any]:
            for batch in self.as_numpy_iterator():
                arrays, structure = optree.tree_flatten(batch)
                yield from map(structure.unflatten, zip(*arrays, strict=True))

        return Dataset(rows)

    def shuffle(self, buffer_size: int, seed: int | None = None, reshuffle_each_iteration: bool = True) -> "Dataset":
        """Draws each element from among the next `buffer_size`."""
        size = checked_count("buffer_size", int(buffer_size))
        generators = pass_generators(seed, reshuffle_each_iteration)

        def shuffled(elements: Iterator[Any]) -> Iterator[Any]:
            generator, buffer = next(generators), list(itertools.islice(elements, size))
            while buffer:
                place = generator.integers(len(buffer))
                buffer[place], buffer[-1] = buffer[-1], buffer[place]
                yield buffer.pop()
                buffer += itertools.islice(elements, 1)

        return self._derived(shuffled, int)

    def cache(self, filename: str = "") -> "Dataset":
        """Keeps the first whole pass in memory, for the later ones."""
        if filename:
            raise NotImplementedError("A Dataset is cached in memory only; call `cache()` without a file.")
        passes: collections.deque[list[Any]] = collections.deque(maxlen=1)

        def cached() -> Iterator[Any]:
            if passes:
                yield from map(_copied, passes[0])
                return
            kept = []
            for element in self.as_numpy_iterator():
                kept.append(_copied(element))
                if len(kept) == self._length:  # A reader that knows the length does not ask for more.
                    passes.append(kept)
                yield element
            passes.append(kept)

        return Dataset(cached, self._length)

    def prefetch(self, buffer_size: int = AUTOTUNE) -> "Dataset":
        """Has a thread make up to `buffer_size` elements ahead."""
        depth = _DEFAULT_DEPTH if buffer_size < 0 else buffer_size

        def ahead(elements: Iterator[Any]) -> Iterator[Any]:
            with closing(prefetched(lambda _: next(elements, _END), itertools.count(), depth)) as results:
                yield from itertools.takewhile(lambda element: element is not _END, results)

        return self._derived(ahead, int)


def pass_generators(seed: int | None, differ: bool = True) -> Iterator[np.random.Generator]:
    """A random generator for each pass over a data set."""
    start = int(host_generator().integers(2**32)) if seed is None else seed
    return (np.random.default_rng([start, number]) for number in itertools.count(step=int(differ)))


def from_rows(
    read: Callable[[NDArray[Any]], Any], count: int, batch_size: int | None, shuffle: bool, seed: int | None
) -> Dataset:
    """`read(row numbers)` for each batch of `count` rows. Without a `batch_size`, the rows come singly."""
    size = 1 if batch_size is None else checked_count("batch_size", batch_size)
    generators = pass_generators(seed) if shuffle else None

    def batches() -> Iterator[Any]:
        order = next(generators).permutation(count) if generators else np.arange(count)
        return (read(order[start : start + size]) for start in range(0, count, size))

    dataset = Dataset(batches, math.ceil(count / size))
    return Dataset(dataset.unbatch().as_numpy_iterator, count) if batch_size is None else dataset


def _applied(function: Callable[..., Any], element: Any) -> Any:
    return function(*element) if isinstance(element, tuple) else function(element)


def _is_list(value: Any) -> bool:
    """Whether `value` is a list of plain values, which stands for one array."""
    return isinstance(value, list) and all(isinstance(x, int | float | str | bytes) or _is_list(x) for x in value)


def _array(value: Any) -> NDArray[Any]:
    return np.asarray(value, object if isinstance(value, str | bytes) else None)


def _copied(element: Any) -> Any:
    """What is handed out may be changed in place."""
    return optree.tree_map(np.copy, element)
