"""The loop of `predict`."""

import math
from contextlib import closing
from typing import Any

import numpy as np
import optree
from numpy.typing import NDArray

from clarinet import graph
from clarinet.backend import registry
from clarinet.callbacks import CallbackList, ProgbarLogger
from clarinet.core import Tensor, Trace
from clarinet.data import Feed, Given, Runs, Source, Table, TableFeed
from clarinet.graph import dtypes
from clarinet.models.logs import LazyLogs
from clarinet.models.loop import Pace
from clarinet.models.steps import Steps

# How much output may wait on the device. A download waits for all queued work, so each should fetch many batches.
MAX_WAITING_BYTES = 64 << 20
MAX_WAITING_RUNS = 256

# Small batches go up in blocks, and their outputs come down in blocks. Each step rewrites its whole block of outputs.
MAX_BLOCK_INPUT_BYTES = 16 << 20
MAX_BLOCK_OUTPUT_BYTES = 64 << 10
MIN_BLOCK_BATCHES, MAX_BLOCK_BATCHES = 4, 64
MIN_BATCHES_FOR_BLOCKS = 32  # Fewer do not repay the compiling of another step.


def to_host(outputs: Any) -> Any:
    return outputs.numpy() if isinstance(outputs, Tensor) else optree.tree_map(Tensor.numpy, outputs)


def _bytes(tensors: Any) -> int:
    return sum(x.size * dtypes.itemsize(x.dtype) for x in optree.tree_leaves(tensors))


class Prediction:
    """Queues batches without waiting for them, and downloads their outputs in groups."""

    def __init__(self, model: Any, callbacks: CallbackList) -> None:
        self.model, self.callbacks = model, callbacks
        self.follows_batches = callbacks.follows_batches("predict")
        self.steps: Steps = model._compiled_steps
        self.watch = registry.current().watch()
        self.latest: Any = None  # The outputs of the last batch that ran by itself.
        self.waiting: list[tuple[Any, int]] = []  # The outputs of a batch, with 0; or of a block, with its steps.
        self.waiting_bytes = 0
        self.results: list[Any] = []

    def run(self, feed: Feed) -> Any:
        pace, done = Pace(self.callbacks.find(ProgbarLogger)), 0
        self.steps.refresh()
        feed.begin()
        with closing(self._runs(feed)) as runs:
            for source, steps in runs:
                if self.follows_batches:
                    self.callbacks.on_predict_batch_begin(done)
                self._queue(source, steps)
                if self.follows_batches:
                    self.callbacks.on_predict_batch_end(done, self._logs(self.latest))
                    if self.model.stop_predicting:
                        break
                done += steps
                if done >= pace.due or self.waiting_bytes > MAX_WAITING_BYTES or len(self.waiting) >= MAX_WAITING_RUNS:
                    self._download()
                    pace.report(done, {})
        self._download()
        pace.report(done, {})
        return optree.tree_map(_joined, *self.results)

    def _runs(self, feed: Feed) -> Runs:
        """The first batch shows how large the outputs are, and so how many make a block."""
        one_by_one = self.follows_batches or self.model.run_eagerly or feed.limit
        if isinstance(feed, TableFeed) and not one_by_one and feed.whole >= MIN_BATCHES_FOR_BLOCKS:
            with closing(feed.epoch()) as runs:
                first, _ = next(runs)
            yield first, 1
            limits = (MAX_BLOCK_INPUT_BYTES, first.data), (MAX_BLOCK_OUTPUT_BYTES, self.latest)
            span = min(MAX_BLOCK_BATCHES, *(limit // max(_bytes(batch), 1) for limit, batch in limits))
            if span >= MIN_BLOCK_BATCHES:
                yield from feed.blocks(span)
        yield from feed.epoch()

    def _queue(self, source: Source, steps: int) -> None:
        if isinstance(source, Given):
            outputs = self.latest = self.steps.run(Steps.predict, source.data, watch=self.watch)
            self.waiting.append((outputs, 0))
        else:
            outputs = self.steps.run_block(source, steps, self.latest, self.watch)
            self.waiting.append((outputs, steps))
        self.waiting_bytes += _bytes(outputs)

    def _download(self) -> None:
        self.watch.check()
        for outputs, steps in self.waiting:
            arrays = to_host(outputs)
            self.results.append(_unstacked(arrays, steps) if steps else arrays)
        self.waiting, self.waiting_bytes = [], 0

    def _logs(self, outputs: Any) -> LazyLogs:
        def read() -> dict[str, Any]:
            self.watch.check()
            return {"outputs": to_host(outputs)}

        return LazyLogs(read)


def _unstacked(blocks: Any, steps: int) -> Any:
    """(steps, batch, ...) to (rows, ...)."""
    return optree.tree_map(lambda y: y[:steps].reshape(steps * math.prod(y.shape[1:2]), *y.shape[2:]), blocks)


def _joined(*parts: NDArray[Any]) -> NDArray[Any]:
    """An output with no rows of its own has one value for each batch."""
    if len(shapes := {part.shape[1:] for part in parts}) > 1:
        raise ValueError(f"Batches gave rows of different shapes, {sorted(shapes)}; use `predict_on_batch` for each.")
    return np.concatenate(np.atleast_1d(*parts)) if len(parts) > 1 else np.atleast_1d(parts[0])


def of_no_rows(model: Any, table: Table) -> Any:
    """Empty outputs. Their shapes come from tracing one row, which computes nothing."""
    shapes = [column.shape for column in table.columns]
    if shapes == [(0,)] and model._inputs is not None:  # An empty list says nothing of its rows.
        shapes = [tuple(size or 1 for size in model.inputs[0].shape)]
    pairs = zip(shapes, table.columns, strict=True)
    rows = [Tensor(graph.placeholder((1, *shape[1:]), column.dtype)) for shape, column in pairs]
    with Trace():
        outputs = model.predict_step(table.structure.unflatten(rows))
    return optree.tree_map(lambda y: np.empty((0, *y.shape[1:]), dtypes.NUMPY[y.dtype]), outputs)
